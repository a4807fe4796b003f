"""Run one hand-written SQL statement on either database. `statements` holds those of a vote."""

import re
from collections.abc import Callable
from datetime import datetime
from functools import cache, partial
from typing import Any, TypeVar

import pydantic_core
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model
from django.db.models.base import ModelState

from annotation.models.fields import JSONText, to_json

M = TypeVar("M", bound=Model)

_EITHER = re.compile(r"\[\[(.*?)(?: \|\| (.*?))?\]\]")


class Statement:
    """One statement for both databases, with parameters as `%s`.

    `[[A]]` is for PostgreSQL alone, and `[[A || B]]` gives SQLite B. `IN LIST` takes a list of ids as its parameter,
    and `IN TEXTS` a list of texts as JSON.
    With `i=Item`, `{i}` stands for all columns of the table aliased `i`; such columns come first, in the keywords'
    order, and are returned as instances.
    Write constants into the text: a partial index cannot be matched against a parameter.
    """

    def __init__(self, text: str, **models: type[Model]) -> None:
        self.text, self._models = text, list(models.values())
        text = text.format(**{alias: _columns(model, f"{alias}.") for alias, model in models.items()})
        self._sqlite = re.sub("IN LIST|IN TEXTS", "IN (SELECT value FROM json_each(%s))", _EITHER.sub(r"\2", text))
        text = _EITHER.sub(r"\1", text).replace("IN TEXTS", "= ANY(ARRAY(SELECT json_array_elements_text(%s::json)))")
        self._postgresql = text.replace("IN LIST", "= ANY(%s::bigint[])")
        # PostgreSQL plans a statement anew for each list, but keeps the plan for a single id.
        self._postgresql_for_one = text.replace("IN LIST", "= %s")

    def all(self, *params: Any) -> list[Any]:
        database = connections[DEFAULT_DB_ALIAS]
        with database.wrap_database_errors:
            rows = self._execute(database, params).fetchall()
        return [self._instances(database, row) for row in rows] if self._models else rows

    def first(self, *params: Any) -> Any:
        """The first row, or None."""
        return next(iter(self.all(*params)), None)

    def run(self, *params: Any) -> int:
        """Returns the number of rows that changed."""
        return int(self._execute(connections[DEFAULT_DB_ALIAS], params).rowcount)

    def _execute(self, database: Any, params: tuple[Any, ...]) -> Any:
        """Returns the driver's cursor."""
        if database.vendor == "sqlite":
            text, params = self._sqlite, tuple(_for_sqlite(database, value) for value in params)
            cursor = database.cursor()
        else:
            text, params = self._for_postgresql(params)
            cursor = database.prepared_cursor(text)
        cursor.execute(text, params)
        return cursor.cursor

    def _for_postgresql(self, params: tuple[Any, ...]) -> tuple[str, tuple[Any, ...]]:
        if list not in map(type, params):
            return self._postgresql, params
        if all(len(value) == 1 for value in params if type(value) is list):
            return self._postgresql_for_one, tuple(value[0] if type(value) is list else value for value in params)
        # A list goes as text: a cursor that is kept would type every later list as it typed the first.
        return self._postgresql, tuple(f"{{{_ids(value)[1:-1]}}}" if type(value) is list else value for value in params)

    def _instances(self, database: Any, row: tuple[Any, ...]) -> tuple[Any, ...]:
        found, start = [], 0
        for model in self._models:
            names, converters = _reading(model, database.vendor)
            values = list(row[start : start + len(names)])
            start += len(names)
            for index, convert, column in converters:
                values[index] = convert(values[index], column, database)
            # An outer join that found nothing has no primary key.
            found.append(None if values[0] is None else _instance(model, names, values))
        return (*found, *row[start:])


def _instance(model: type[M], names: list[str], values: list[Any]) -> M:
    """As unpickling does it. `from_db` sets each field through its descriptor, and sends two signals."""
    row = model.__new__(model)
    row._state = ModelState()
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    row.__dict__.update(zip(names, values, strict=True))
    return row


def insert(model: type[M], values: dict[str, Any], *updates: tuple[Any, ...]) -> M:
    """As `model.objects.create`, with values by column. Each update is a statement and its parameters.

    PostgreSQL gets all of it in one round trip, so the updates must be to different rows, and not read each other's.
    """
    database = connections[DEFAULT_DB_ALIAS]
    if database.vendor == "sqlite":
        for update, *params in updates:
            update.run(*params)
        updates = ()
    names, defaults, encoded = _writing(model)
    row = [values[name] if name in values else defaults[name]() for name in names]
    params = [value for update in updates for value in update[1:]]
    params += (to_json(value) if name in encoded else value for name, value in zip(names, row, strict=True))
    [pk] = _inserting(model, *(update[0] for update in updates)).first(*params)
    return _instance(model, ["id", *names], [pk, *row])


def _ids(ids: list[int]) -> str:
    """As JSON."""
    return pydantic_core.to_json(ids).decode()


def _for_sqlite(database: Any, value: Any) -> Any:
    if isinstance(value, datetime):
        return database.ops.adapt_datetimefield_value(value)
    return _ids(value) if isinstance(value, list) else value


def _columns(model: type[Model], prefix: str) -> str:
    return ", ".join(f'{prefix}"{field.column}"' for field in model._meta.concrete_fields)


@cache
def _reading(model: type[Model], vendor: str) -> tuple[list[str], list[tuple[int, Any, Any]]]:
    database = connections[DEFAULT_DB_ALIAS]
    fields: Any = model._meta.concrete_fields
    converters = [
        (index, convert, field.cached_col)
        for index, field in enumerate(fields)
        for convert in (*database.ops.get_db_converters(field.cached_col), *field.get_db_converters(database))
    ]
    return [field.attname for field in fields], converters


@cache
def _writing(model: type[Model]) -> tuple[list[str], dict[str, Callable[[], Any]], set[str]]:
    """The columns after the primary key, what makes each one's default, and those that hold JSON."""
    fields: Any = model._meta.concrete_fields[1:]
    defaults = {f.attname: partial(getattr, f, "db_default") if f.has_db_default() else f.get_default for f in fields}
    return list(defaults), defaults, {field.attname for field in fields if isinstance(field, JSONText)}


@cache
def _inserting(model: type[Model], *updates: Statement) -> Statement:
    names = _writing(model)[0]
    columns, marks = ", ".join(f'"{name}"' for name in names), ", ".join(["%s"] * len(names))
    first = ", ".join(f"update_{number} AS ({update.text})" for number, update in enumerate(updates))
    text = f"INSERT INTO {model._meta.db_table} ({columns}) VALUES ({marks}) RETURNING id"
    return Statement(f"WITH {first} {text}" if first else text)
