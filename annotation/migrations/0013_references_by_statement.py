"""On PostgreSQL, triggers take the place of the foreign keys of items, rounds and votes.

A foreign key runs one query for each new row, which was almost half of the database's work in an import. These triggers
take the same locks and refuse the same writes, but look up each distinct id once for a statement. They are not
deferred, so write a row before those that point at it, and delete it after them. SQLite keeps its foreign keys.
"""

from collections.abc import Iterator
from typing import Any

from django.db import migrations

REFERENCES = {
    "item": {"task_id": "taskrow"},
    "round": {"item_id": "item", "task_id": "taskrow"},
    "vote": {"item_id": "item", "round_id": "round", "member_id": "member", "lease_id": "lease"},
}


def _refuse(broken: str, message: str) -> str:
    return f"IF {broken} THEN RAISE foreign_key_violation USING MESSAGE = '{message}'; END IF;"


def _exists(rows: str, child: str, column: str, parent: str) -> str:
    wanted = f"SELECT DISTINCT {column} AS id FROM {rows} WHERE {column} IS NOT NULL"
    found = f"SELECT FROM annotation_{parent} WHERE id = ANY(ARRAY(SELECT id FROM wanted)) FOR KEY SHARE"
    broken = f"(WITH wanted AS ({wanted}) SELECT count(*) > (SELECT count(*) FROM ({found}) found) FROM wanted)"
    return _refuse(broken, f"{child}.{column} names no {parent}")


def _is_unused(child: str, column: str, parent: str) -> str:
    """Planned anew each time. A plan that was kept from a small delete might read the table once for each id."""
    count = f"SELECT count(*) FROM annotation_{child} WHERE {column} IN (SELECT id FROM gone)"
    refusal = _refuse("users > 0", f"{child}.{column} still names this {parent}")
    return f"DECLARE users bigint; BEGIN EXECUTE '{count}' INTO users; {refusal} END;"


def _triggers() -> Iterator[tuple[str, str, str]]:
    """The name, event and body of each."""
    for child, parents in REFERENCES.items():
        table, columns = f"annotation_{child}", ", ".join(parents)
        # The guard on seats (0012) has already found and locked the rounds of new votes.
        added = " ".join(_exists("added", child, *pair) for pair in parents.items() if pair[1] != "round")
        yield f"new_{child}_refers", f"INSERT ON {table} REFERENCING NEW TABLE AS added", added
        moved = " ".join(_exists("(SELECT NEW.*) moved", child, *pair) for pair in parents.items())
        yield f"moved_{child}_refers", f"UPDATE OF {columns} ON {table} FOR EACH ROW", moved
        for column, parent in parents.items():
            event = f"DELETE ON annotation_{parent} REFERENCING OLD TABLE AS gone"
            yield f"{child}_keeps_{parent}", event, _is_unused(child, column, parent)


def install(apps: Any, editor: Any) -> None:
    if editor.connection.vendor != "postgresql":
        return
    for child, parents in REFERENCES.items():
        with editor.connection.cursor() as cursor:
            constraints = editor.connection.introspection.get_constraints(cursor, f"annotation_{child}")
        for name, constraint in constraints.items():
            if constraint["foreign_key"] and constraint["columns"][0] in parents:
                editor.execute(f'ALTER TABLE annotation_{child} DROP CONSTRAINT "{name}"')
    for name, event, body in _triggers():
        editor.execute(
            f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body} RETURN NULL; END $$"
        )
        editor.execute(f"CREATE TRIGGER {name} AFTER {event} EXECUTE FUNCTION {name}()")


def remove(apps: Any, editor: Any) -> None:
    if editor.connection.vendor != "postgresql":
        return
    for name, _, _ in _triggers():
        editor.execute(f"DROP FUNCTION {name}() CASCADE")
    for child, parents in REFERENCES.items():
        for column, parent in parents.items():
            reference = f"FOREIGN KEY ({column}) REFERENCES annotation_{parent} (id) DEFERRABLE INITIALLY DEFERRED"
            editor.execute(f"ALTER TABLE annotation_{child} ADD {reference}")


class Migration(migrations.Migration):
    dependencies = [("annotation", "0012_cheaper_bulk_writes")]
    operations = [migrations.RunPython(install, remove)]
