"""Writes. Each function that takes an actor checks access and owns its transaction. `locks` gives the lock order."""
