"""Imports. A file is read and checked whole before one transaction stores it, so a bad file leaves nothing behind."""
