"""Writing many rows without building a model object for each."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, groupby
from typing import Any

from django.db import connection, transaction
from django.db.models import Model

from annotation.chunks import chunks
from annotation.models import Item
from annotation.models.sql import Statement
from annotation.services.changes.steps import item_step

_VALUES_IN_A_STATEMENT = 4000


def _target(model: type[Model], columns: Sequence[str]) -> str:
    quote = connection.ops.quote_name
    return f"{quote(model._meta.db_table)} ({', '.join(map(quote, columns))})"


def insert_rows(
    model: type[Model], columns: Sequence[str], rows: Iterable[Sequence[Any]], *, typed: bool = False
) -> None:
    """Values are in the database's own form. `rows` must not run queries.

    `typed` promises that each value has its column's Python type, which spares PostgreSQL the parsing.
    """
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            statement = f"COPY {_target(model, columns)} FROM STDIN (FORMAT {'binary' if typed else 'text'})"
            with connection.wrap_database_errors, cursor.copy(statement) as copy:
                if typed:
                    types = {field.column: str(field.db_type(connection)) for field in model._meta.concrete_fields}
                    copy.set_types([types[column].partition("(")[0] for column in columns])
                for row in rows:
                    copy.write_row(row)
        else:
            # A statement opens every index and prepares every trigger, however few rows it has.
            marks = f"({', '.join(['%s'] * len(columns))})"
            for size, parts in groupby(chunks(rows, _VALUES_IN_A_STATEMENT // len(columns)), len):
                statement = f"INSERT INTO {_target(model, columns)} VALUES {', '.join([marks] * size)}"
                cursor.executemany(statement, [list(chain.from_iterable(part)) for part in parts])


def refresh_statistics(*models: type[Model]) -> None:
    """After a bulk insert, PostgreSQL would otherwise plan the next queries for tables that were empty."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            # A tenth of the usual sample tells a large table from an empty one. Autovacuum later takes a full one.
            cursor.execute("SET LOCAL default_statistics_target = 10")
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(_target(m, _short_columns(m)) for m in models)}")


def _short_columns(model: type[Model]) -> list[str]:
    """Sorting a sample of the long texts would take most of the time, and no plan depends on them."""
    return [str(field.column) for field in model._meta.concrete_fields if field.get_internal_type() != "TextField"]


class Updates:
    """Collects changes to rows, and writes all those that get the same values in one statement.

    Values are in the database's own form.
    """

    def __init__(self, model: type[Model]) -> None:
        self._table, self._of_items = model._meta.db_table, model is Item
        self._ids: dict[tuple[tuple[str, Any], ...], list[int]] = defaultdict(list)

    def add(self, *ids: int, **values: Any) -> None:
        self._ids[tuple(values.items())] += ids

    def change(self, row: Any, **values: Any) -> None:
        if any(getattr(row, name) != value for name, value in values.items()):
            self.add(row.pk, **values)

    def write(self) -> None:
        for values, ids in self._ids.items():
            for chunk in chunks(ids):
                with item_step(chunk if self._of_items else ()):
                    _update(self._table, *(name for name, _ in values)).run(*(value for _, value in values), chunk)
        self._ids.clear()


@cache
def _update(table: str, *columns: str) -> Statement:
    changes = ", ".join(f'"{column}" = %s' for column in columns)
    return Statement(f"UPDATE {table} SET {changes} WHERE id IN LIST")
