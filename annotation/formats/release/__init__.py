"""A release's files, as docs/releases.md describes them. Stored releases and `jsonl` exports share this layout."""

from annotation.formats.release.reading import Frozen

__all__ = ["Frozen"]
