"""Reads. Those that take an actor check access."""
