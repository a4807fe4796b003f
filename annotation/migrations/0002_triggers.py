"""What the database does by itself, whichever code writes to it.

Guards keep every live vote's seat within its round's N, which a check constraint cannot see across two tables. Counters
feed `Total`. SQLite rebuilds a table to alter it, and triggers are in the way: a migration that alters items, rounds,
votes or totals must run `remove` before and `install` after.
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

# For a row R: whether it counts, the columns that move it, and its kind, owner, state, votes and seats.
_COUNTED = {
    "item": ("R.kind = 'real'", "status", ("'item'", "R.task_id", "R.status", "0", "0")),
    "round": ("TRUE", 'state, "cast", seats', ("R.stage", "R.task_id", "R.state", 'R."cast"', "R.seats")),
    "vote": ("R.round_id IS NOT NULL", "state", ("'member'", "R.member_id", "R.state", "0", "0")),
}
_ADD = "INSERT INTO annotation_total (kind, owner, state, number, votes, seats)"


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
        yield "CREATE UNIQUE INDEX one_total ON annotation_total (kind, owner, state)"
    merge = ", ".join(f"{column} = {column} + excluded.{column}" for column in ("number", "votes", "seats"))
    for model, (counts, columns, (kind, owner, state, votes, seats)) in _COUNTED.items():
        table = f"annotation_{model}"
        new = f"({kind}, {owner}, {state}, 1, {votes}, {seats})".replace("R.", "NEW.")
        old = f"({kind}, {owner}, {state}, -1, -{votes}, -{seats})".replace("R.", "OLD.")
        when = f"FOR EACH ROW WHEN ({counts.replace('R.', 'NEW.')})"
        inserted = f"CREATE TRIGGER count_new_{model} AFTER INSERT ON {table}"
        updated = f"CREATE TRIGGER count_changed_{model} AFTER UPDATE OF {columns} ON {table} {when}"
        if sqlite:
            upsert = f"ON CONFLICT (kind, owner, state) DO UPDATE SET {merge}"
            yield f"{inserted} {when} BEGIN {_ADD} VALUES {new} {upsert}; END"
            yield f"{updated} BEGIN {_ADD} VALUES {old}, {new} {upsert}; END"
        else:
            sums = f"{kind}, {owner}, {state}, count(*), sum({votes}), sum({seats})"
            yield _function(f"count_new_{model}", f"{_ADD} SELECT {sums} FROM added R WHERE {counts} GROUP BY 1, 2, 3;")
            yield f"{inserted} REFERENCING NEW TABLE AS added EXECUTE FUNCTION count_new_{model}()"
            yield _function(f"count_changed_{model}", f"{_ADD} VALUES {old}, {new};")
            yield f"{updated} EXECUTE FUNCTION count_changed_{model}()"


def install(apps: Any, editor: Any) -> None:
    sqlite = editor.connection.vendor == "sqlite"
    for statement in (*_guards(sqlite), *_counters(sqlite)):
        editor.execute(statement)


def remove(apps: Any, editor: Any) -> None:
    sqlite = editor.connection.vendor == "sqlite"
    for name in (*_GUARDS, *(f"count_{event}_{model}" for model in _COUNTED for event in ("new", "changed"))):
        editor.execute(f"DROP TRIGGER {name}" if sqlite else f"DROP FUNCTION {name}() CASCADE")
    editor.execute("DROP INDEX IF EXISTS one_total")


class Migration(migrations.Migration):
    dependencies = [("annotation", "0001_initial")]
    operations = [migrations.RunPython(install, remove)]
