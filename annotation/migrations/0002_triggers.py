"""What the database does by itself, whichever code writes to it.

Guards keep every live vote's seat within its round's N, which a check constraint cannot see across two tables. Counters
feed `Total`. SQLite rebuilds a table to alter it, and triggers are in the way: a migration that alters items, rounds,
votes, model labels or totals must run `remove` before and `install` after.
"""

from collections.abc import Iterator
from typing import Any

from django.db import migrations

_SEAT_TOO_HIGH = "NEW.state = 'live' AND NEW.seat > (SELECT seats FROM annotation_round WHERE id = NEW.round_id{lock})"
_TOO_FEW_SEATS = (
    "NEW.seats < OLD.seats AND EXISTS "
    "(SELECT 1 FROM annotation_vote WHERE round_id = NEW.id AND state = 'live' AND seat > NEW.seats)"
)
_GUARDS = {
    "new_vote_has_seat": ("INSERT", "annotation_vote", _SEAT_TOO_HIGH),
    "changed_vote_has_seat": ("UPDATE OF state, seat, round_id", "annotation_vote", _SEAT_TOO_HIGH),
    "round_keeps_seats": ("UPDATE OF seats", "annotation_round", _TOO_FEW_SEATS),
}
_MESSAGE = "a round cannot hold more live votes than its seats"

_KEYS = {"kind": "''", "owner": "0", "name": "''", "batch": "0", "state": "''"}
_SUMS = {"number": "1", "votes": "0", "seats": "0", "fewest": "0", "microseconds": "0"}
# For a row R: whether it counts, the columns that move it, and where its total differs from the above.
_COUNTED = {
    "item": ("R.kind = 'real'", "status", {"kind": "'item'", "owner": "R.task_id", "state": "R.status"}),
    "round": (
        "TRUE",
        'state, "cast", seats, offered',
        {
            "kind": "R.stage",
            "owner": "R.task_id",
            "state": "R.state",
            "votes": 'R."cast"',
            "seats": "R.seats",
            "fewest": 'CASE WHEN R.offered > R."cast" THEN R.offered - R."cast" ELSE 1 END',
        },
    ),
    "vote": (
        "TRUE",
        "state, seconds",
        {
            "kind": "'member'",
            "owner": "R.member_id",
            "name": "R.stage",
            "batch": "R.protocol_version",
            "state": "R.state",
            "microseconds": "CAST(round(coalesce(R.seconds, 0) * 1000000) AS bigint)",
        },
    ),
    "modellabel": (
        "TRUE",
        "source, run_id, contested",
        {
            "kind": "'label'",
            "owner": "(SELECT task_id FROM annotation_item WHERE id = R.item_id)",
            "name": "R.source",
            "batch": "coalesce(R.run_id, 0)",
            "state": "CASE WHEN R.contested THEN 'contested' ELSE '' END",
        },
    ),
}
_REPLACED = ("modellabel",)
"""Other rows are deleted only with their project, and its totals with them."""
_ADD = f"INSERT INTO annotation_total ({', '.join([*_KEYS, *_SUMS])})"


def _function(name: str, body: str) -> str:
    return f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body} RETURN NEW; END $$"


def _guards(sqlite: bool) -> Iterator[str]:
    for name, (event, table, broken) in _GUARDS.items():
        trigger = f"CREATE TRIGGER {name} BEFORE {event} ON {table} FOR EACH ROW"
        if sqlite:
            yield f"{trigger} WHEN {broken.format(lock='')} BEGIN SELECT RAISE(ABORT, '{_MESSAGE}'); END"
        else:
            test = broken.format(lock=" FOR SHARE")
            yield _function(name, f"IF {test} THEN RAISE check_violation USING MESSAGE = '{_MESSAGE}'; END IF;")
            yield f"{trigger} EXECUTE FUNCTION {name}()"


def _counters(sqlite: bool) -> Iterator[str]:
    if sqlite:
        # With one writer at a time, each total can be a single row.
        yield f"CREATE UNIQUE INDEX one_total ON annotation_total ({', '.join(_KEYS)})"
    for model, (counts, columns, own) in _COUNTED.items():
        keys = ", ".join(own.get(column, usual) for column, usual in _KEYS.items())
        sums = {column: own.get(column, usual) for column, usual in _SUMS.items()}
        new = f"({keys}, {', '.join(sums.values())})".replace("R.", "NEW.")
        old = f"({keys}, {', '.join(f'-{value}' for value in sums.values())})".replace("R.", "OLD.")
        table, when = f"annotation_{model}", f"FOR EACH ROW WHEN ({counts.replace('R.', 'NEW.')})"
        inserted = f"CREATE TRIGGER count_new_{model} AFTER INSERT ON {table}"
        updated = f"CREATE TRIGGER count_changed_{model} AFTER UPDATE OF {columns} ON {table} {when}"
        deleted = f"CREATE TRIGGER count_gone_{model} AFTER DELETE ON {table}"
        if sqlite:
            merge = ", ".join(f"{column} = {column} + excluded.{column}" for column in _SUMS)
            upsert = f"ON CONFLICT ({', '.join(_KEYS)}) DO UPDATE SET {merge}"
            yield f"{inserted} {when} BEGIN {_ADD} VALUES {new} {upsert}; END"
            yield f"{updated} BEGIN {_ADD} VALUES {old}, {new} {upsert}; END"
            if model in _REPLACED:
                less = ", ".join(f"{column} = {column} - {value}" for column, value in sums.items())
                update = f"UPDATE annotation_total SET {less} WHERE ({', '.join(_KEYS)}) = ({keys})"
                yield f"{deleted} FOR EACH ROW BEGIN {update.replace('R.', 'OLD.')}; END"
            continue
        yield _function(f"count_changed_{model}", f"{_ADD} VALUES {old}, {new};")
        yield f"{updated} EXECUTE FUNCTION count_changed_{model}()"
        events = [("new", inserted, "NEW", "+"), *([("gone", deleted, "OLD", "-")] if model in _REPLACED else [])]
        for event, trigger, side, sign in events:
            totals = ", ".join(f"{sign}sum({value})" for value in sums.values())
            rows = f"SELECT {keys}, {totals} FROM moved R WHERE {counts} GROUP BY 1, 2, 3, 4, 5"
            yield _function(f"count_{event}_{model}", f"{_ADD} {rows};")
            yield f"{trigger} REFERENCING {side} TABLE AS moved EXECUTE FUNCTION count_{event}_{model}()"


def install(apps: Any, editor: Any) -> None:
    sqlite = editor.connection.vendor == "sqlite"
    for statement in (*_guards(sqlite), *_counters(sqlite)):
        editor.execute(statement)


def remove(apps: Any, editor: Any) -> None:
    sqlite = editor.connection.vendor == "sqlite"
    counters = [f"count_{event}_{model}" for model in _COUNTED for event in ("new", "changed")]
    for name in (*_GUARDS, *counters, *(f"count_gone_{model}" for model in _REPLACED)):
        editor.execute(f"DROP TRIGGER {name}" if sqlite else f"DROP FUNCTION {name}() CASCADE")
    editor.execute("DROP INDEX IF EXISTS one_total")


class Migration(migrations.Migration):
    dependencies = [("annotation", "0001_initial")]
    operations = [migrations.RunPython(install, remove)]
