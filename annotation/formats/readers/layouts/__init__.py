"""The ways in which a table holds votes. Each module has `recognises(table, request)` and `read(tables, request)`."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from annotation.formats.readers.layouts import (
    label_studio_csv,
    label_studio_json,
    long_form,
    mechanical_turk,
    potato,
    released_votes,
    wide_form,
)
from annotation.formats.readers.rows import BadRow, VoteRow
from annotation.formats.readers.tables import Request, Table


class Layout(Protocol):
    def recognises(self, table: Table, request: Request) -> bool: ...

    def read(self, tables: Sequence[Table], request: Request) -> Iterator[VoteRow | BadRow]: ...


# Other tools' exports. Several of one kind may come together, and they can be read for their items alone.
EXPORTS: dict[str, Layout] = {
    "mechanical_turk": mechanical_turk,
    "label_studio_json": label_studio_json,
    "label_studio_csv": label_studio_csv,
    "potato": potato,
}
# The first to recognise a table reads it.
LAYOUTS: dict[str, Layout] = {**EXPORTS, "released": released_votes, "wide": wide_form, "long": long_form}
