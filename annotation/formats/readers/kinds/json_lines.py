"""JSON Lines: one object on each line."""

import re
from collections.abc import Iterator

from annotation.formats import limits
from annotation.formats.readers.encodings import read_lines
from annotation.formats.readers.files import DataFile
from annotation.formats.readers.kinds.json_document import NOT_AN_OBJECT, outline
from annotation.formats.readers.rows import BadRow
from annotation.formats.readers.tables import Record, Request, RowFault, Table, table_of
from annotation.formats.readers.values import JsonParser, check_blanks, row_too_long


def recognises(start: bytes, name: str) -> bool:
    """A file of one object is left to the JSON reader, which can tell a row from a wrapper around rows."""
    lines = [line for line in outline(start).splitlines() if line.strip()]
    if len(lines) < 2 or lines[0].startswith(b"["):
        return False
    if lines[0].startswith(b"{"):
        return lines[0].rstrip().endswith(b"}") or re.match(rb'\{\s*"', lines[1]) is not None
    return all(re.match(rb'\{\s*".*\}\s*$', line) for line in lines[1:3]) and name.lower().endswith("jsonl")


def read(file: DataFile, request: Request) -> Table:
    return table_of(_records(read_lines(file, request), file.name), file)


def _records(lines: Iterator[str], name: str) -> Iterator[Record | BadRow]:
    parser, blanks = JsonParser(), 0
    for number, line in enumerate(lines, 1):
        place = f"{name} line {number}"
        if len(line) > limits.ROW_CHARACTERS:
            raise row_too_long(place)
        if line.isspace():
            check_blanks(name, blanks := blanks + 1, number)
            continue
        try:
            value = parser.parse_whole(line)
        except RowFault as fault:
            yield BadRow(place, str(fault))
        else:
            yield (place, value) if isinstance(value, dict) else BadRow(place, NOT_AN_OBJECT)
