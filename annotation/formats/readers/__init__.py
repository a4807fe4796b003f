"""The one reading layer, for every import, bare votes files and predictions.

A file passes through three steps: `bundles` finds the data files and images, `kinds` turns bytes into a table of
records, and `items` or `layouts` turns records into rows.
"""

from annotation.formats.readers.rows import BadRow, ItemRow, ReadOptions, VoteRow
from annotation.formats.readers.source import Source, open_source

__all__ = ["BadRow", "ItemRow", "ReadOptions", "Source", "VoteRow", "open_source"]
