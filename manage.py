#!/usr/bin/env python
"""Goldsmith's commands, as `goldsmith` has them, and Django's own."""

from annotation.cli import manage

if __name__ == "__main__":
    manage()
