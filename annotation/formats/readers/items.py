"""Reads a table with one item in each record."""

from collections.abc import Iterator

from annotation.formats.readers.names import Renamer, find, mapped
from annotation.formats.readers.rows import BadRow, ItemRow
from annotation.formats.readers.tables import Request, RowFault, Table
from annotation.formats.readers.values import as_name, required_name


def read_items(table: Table, request: Request) -> Iterator[ItemRow | BadRow]:
    given = mapped(table, request)
    if "item" in given and "id" not in given:
        given["id"] = given.pop("item")
    has_id = "id" in given or find(table.columns, "id") is not None
    rename = Renamer(given, ["id", "task", *([] if has_id else ["item"]), *request.known], request)
    # Table.each would read more simply, but this loop runs for every row of the largest files.
    for record in table.records:
        if isinstance(record, BadRow):
            yield record
            continue
        place, fields = record[0], rename(record[1])
        try:
            key = "id" if has_id or "id" in fields else "item"
            item = required_name(fields.pop(key), "id") if key in fields else None
            task = as_name(fields.pop("task"), "task") if "task" in fields else None
        except RowFault as fault:
            yield BadRow(place, str(fault))
        else:
            yield ItemRow(place, item, task, fields)
