"""The kinds of data file. Each module has `recognises(start, name)` and `read(file, request)`."""

from typing import Protocol

from annotation.errors import BadInput
from annotation.formats.readers.files import DataFile
from annotation.formats.readers.kinds import delimited, json_document, json_lines, parquet, workbook
from annotation.formats.readers.tables import Request, Table


class Kind(Protocol):
    def recognises(self, start: bytes, name: str) -> bool: ...

    def read(self, file: DataFile, request: Request) -> Table: ...


# The first to recognise a file reads it.
KINDS: dict[str, Kind] = {
    "parquet": parquet,
    "workbook": workbook,
    "json_lines": json_lines,
    "json": json_document,
    "delimited": delimited,
}

NOT_TABLES = {
    b"%PDF-": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"Rar!\x1a": "a RAR archive",
    b"7z\xbc\xaf": "a 7z archive",
    b"\xfd7zXZ": "an xz archive",
    b"BZh91AY": "a bzip2 archive",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive",
    b"\x1f\x8b": "gzipped twice",
    b"SQLite format": "a database",
    b"ARROW1\0": "an Arrow file",
    b"<?xml": "XML",
    b"<!DOCTYPE": "a web page",
    b"<html": "a web page",
    b"version https://git-lfs": "a Git LFS pointer to the data",
}


def read_table(file: DataFile, request: Request) -> Table:
    start = file.start(2**16)
    what = next((what for mark, what in NOT_TABLES.items() if start.startswith(mark)), None)
    if what or start[257:263] in (b"ustar\0", b"ustar "):
        raise BadInput(
            f"{file.name} is {what or 'a tar archive'}. "
            "Give a CSV, TSV, JSON, JSON Lines, xlsx or Parquet file, on its own, gzipped or in a zip."
        )
    return next(kind for kind in KINDS.values() if kind.recognises(start, file.name)).read(file, request)
