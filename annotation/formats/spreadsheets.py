"""CSV for people to open in a spreadsheet: marked as UTF-8, and with no cell that would run as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from annotation.protocol.values import as_text

_CHUNK_CHARACTERS = 64 * 1024
# Spreadsheets skip leading space, and those set to East Asian languages also take the full-width signs.
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def cell_text(value: object) -> str:
    """Null is empty, and a list or mapping is JSON. A text that would be a formula gets an apostrophe in front."""
    text = as_text(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def csv_chunks(header: Sequence[str], rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
    """Reads `rows` as it goes, so a table of any length takes little memory."""
    buffer = io.StringIO()
    # Without the byte order mark, Excel reads UTF-8 in the machine's own encoding.
    buffer.write("\ufeff")
    writer = csv.writer(buffer)
    writer.writerow(map(cell_text, header))
    for row in rows:
        writer.writerow(map(cell_text, row))
        if buffer.tell() >= _CHUNK_CHARACTERS:
            yield buffer.getvalue().encode()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue().encode()
