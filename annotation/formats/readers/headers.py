"""Turns rows of cells, from text or from a workbook, into a table: finds the header and checks each row against it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from annotation.errors import BadInput
from annotation.formats import limits
from annotation.formats.readers.files import DataFile
from annotation.formats.readers.names import ITEM_NAMES, WORKER_NAMES, fold, listed, split_names
from annotation.formats.readers.rows import BadRow
from annotation.formats.readers.summary_rows import without_totals
from annotation.formats.readers.tables import Cells, Record, Request, Table, take_head

MAX_TITLE_ROWS = 20
# Mechanical Turk names these last columns and leaves their cells off.
OPTIONAL_TAIL = ["approve", "reject"]


def expected_names(request: Request) -> set[str]:
    """Return the column names, folded, that mark a row as the header."""
    ours = ("task", "text", "label", "prediction", *ITEM_NAMES, *WORKER_NAMES)
    given = (*request.options.columns.values(), *split_names(request.options.answer_columns))
    return {fold(name) for name in (*ours, *request.known, *request.questions, *given)}


def count_names(cells: Sequence[str], names: set[str]) -> int:
    return len({fold(cell) for cell in cells if len(cell) < 200} & names)


def unnamed(position: int) -> str:
    return f"column {position + 1}"


def tabulate(rows: Iterator[Cells | BadRow], file: DataFile, request: Request) -> Table:
    """Find the header and return the table below it. `rows` must hold no blank rows."""
    first = take_head(rows, file)
    good = [row for row in first if not isinstance(row, BadRow)]
    if not first:
        raise BadInput(f"{file.name} is empty.")
    if isinstance(first[0], BadRow):
        raise BadInput(str(first[0]))
    names = expected_names(request)
    grid = [cells for _, cells in good]
    start = _count_titles(grid, names)
    place, top = good[start]
    if start:
        request.note(f"The table starts at {place}; what is above it was taken for a title.")
    has_header = request.options.header
    if has_header is None:
        has_header = bool(count_names(top, names)) or _is_header(place, top, grid[start + 1 :])
    if has_header:
        columns = _column_names(place, top)
    else:
        columns = [unnamed(position) for position in range(len(top))]
        request.note(f'{file.name} has no header, so its columns are called "column 1", "column 2" and so on.')
    body = first[first.index(good[start]) + has_header :]
    header = top if has_header else None

    def read(rows: Iterator[Cells | BadRow], request: Request) -> Iterator[Record | BadRow]:
        return _records(without_totals(rows, grid[start + has_header :], request), columns, header, request)

    head = [record[1] for record in read(iter(body), Request(request.options)) if not isinstance(record, BadRow)]
    return Table(file.name, columns, head, read(chain(body, rows), request), has_header)


def _filled(cells: Sequence[str]) -> list[str]:
    return [text for cell in cells if (text := cell.strip())]


def _extent(cells: Sequence[str]) -> int:
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)


def _count_titles(grid: list[list[str]], names: set[str]) -> int:
    """Count the title rows above the table: those that are narrower than it, and neither a header nor labels."""
    width = Counter(map(_extent, grid[-200:][::-1])).most_common(1)[0][0]
    scores = [count_names(cells, names) for cells in grid[:MAX_TITLE_ROWS]]
    for at, cells in enumerate(grid[:MAX_TITLE_ROWS]):
        filled = _filled(cells)
        below = grid[at + 1 : MAX_TITLE_ROWS]
        better = any(
            score > scores[at] and _extent(row) > _extent(cells)
            for score, row in zip(scores[at + 1 :], below, strict=True)
        )
        is_remark = filled[0].startswith("#") and filled[0] != "#" and not scores[at] and any(scores)
        is_preamble = not scores[at] and any(
            count_names(row, names) > 1 and count_names(row, {"id", "item"}) for row in below
        )
        if (better and _extent(cells) < max(width, 3)) or is_remark or is_preamble:
            continue
        is_narrow = len(filled) == 1 and _extent(cells) < width
        if scores[at] or not is_narrow or not below or any(filled[0] in row for row in grid[at + 1 :]):
            return at
    return 0


def _is_header(place: str, top: list[str], body: list[list[str]]) -> bool:
    """Guess whether a row is the header. The values of a data row, unlike column names, come again below."""
    # The first column may hold ids, which never come again.
    has_ids = len(top) > 2 and len({row[0] for row in [top, *body]}) == len(body) + 1
    cells = _filled(top[has_ids:])
    is_distinct = len(set(cells)) == len(cells)
    seen = {cell.strip() for row in body if not (is_distinct and row == top) for cell in set(row[has_ids:])}
    again = sum(cell in seen for cell in cells)
    if len(top) == 1 or again * 2 <= len(cells) - (not is_distinct):
        return True
    counts_up = len(cells) > 1 and len(cells) >= len(top) - 1 and all(_follows(*pair) for pair in pairwise(cells))
    if counts_up and again < len(cells):
        return True
    if not counts_up and (again == len(cells) or not is_distinct):
        return False
    raise BadInput(
        f"{place} ({listed(_filled(top), 6)}) could be the names of columns or a row of labels. "
        "Set the option header to true or false, or give the columns names that are not labels."
    )


def _follows(first: str, second: str) -> bool:
    if first.isdecimal() and second.isdecimal() and len(first + second) < 12:
        return int(second) == int(first) + 1
    return len(first) == len(second) == 1 and ord(second) == ord(first) + 1


def _column_names(place: str, header: list[str]) -> list[str]:
    columns = [cell.strip().lstrip("\ufeff") or unnamed(at) for at, cell in enumerate(header[: _extent(header)])]
    if re.search(r"[\x01-\x08\x0e-\x19]", "".join(columns)):
        raise BadInput(f"{place}: this is binary data and not a table. Save it as CSV, JSON Lines, xlsx or Parquet.")
    repeated = [name for name, count in Counter(columns).items() if count > 1]
    if repeated:
        raise BadInput(
            f"{place}: more than one column is called {listed(repeated)}. Rename them, "
            "or set the option header to false if this row is data."
        )
    return columns


def check_width(place: str, cells: Sequence[object]) -> None:
    if len(cells) > limits.COLUMNS:
        raise BadInput(f"{place}: the row is over the limit of {limits.COLUMNS:,} columns.")


def _records(
    rows: Iterator[Cells | BadRow], columns: list[str], header: list[str] | None, request: Request
) -> Iterator[Record | BadRow]:
    width = len(columns)
    least = width - 2 if [fold(name) for name in columns[-2:]] == OPTIONAL_TAIL else width
    nameless = [name for at, name in enumerate(columns) if header and not header[at].strip()]
    for row in rows:
        if isinstance(row, BadRow):
            yield row
            continue
        place, cells = row
        if cells == header:
            request.note("The header comes again further down, and was skipped there.")
            continue
        if len(cells) != width:
            if len(cells) < least or _extent(cells) > width:
                yield BadRow(place, _wrong_width(len(cells) if len(cells) < least else _extent(cells), width))
                continue
            cells = cells + [""] * (width - len(cells))
        values = dict(zip(columns, cells))  # noqa: B905 (the keyword slows every row)
        for name in nameless:
            if not values[name]:
                del values[name]
        yield place, values


def _wrong_width(count: int, width: int) -> str:
    advice = (
        "Add the missing cells, even if they are empty, or remove the row."
        if count < width
        else "Put quotes around a text that holds the separator, or name every column."
    )
    return f"it has {count} cell{'s' * (count != 1)}, but the table has {width} column{'s' * (width != 1)}. {advice}"
