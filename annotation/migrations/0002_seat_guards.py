"""Keeps every live vote's seat within its round's N, which a check constraint cannot see across two tables.

SQLite rebuilds a table to alter it, and these triggers are in the way: a migration that alters votes or rounds must run
`remove` before and `install` after.
"""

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


def install(apps: Any, editor: Any) -> None:
    for name, (event, table, broken) in _GUARDS.items():
        trigger = f"CREATE TRIGGER {name} BEFORE {event} ON {table} FOR EACH ROW"
        if editor.connection.vendor == "sqlite":
            editor.execute(f"{trigger} WHEN {broken.format(lock='')} BEGIN SELECT RAISE(ABORT, '{_MESSAGE}'); END")
        else:
            editor.execute(
                f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
                f"IF {broken.format(lock=' FOR SHARE')} THEN RAISE check_violation USING MESSAGE = '{_MESSAGE}'; "
                "END IF; RETURN NEW; END $$"
            )
            editor.execute(f"{trigger} EXECUTE FUNCTION {name}()")


def remove(apps: Any, editor: Any) -> None:
    for name in _GUARDS:
        sqlite = editor.connection.vendor == "sqlite"
        editor.execute(f"DROP TRIGGER {name}" if sqlite else f"DROP FUNCTION {name}() CASCADE")


class Migration(migrations.Migration):
    dependencies = [("annotation", "0001_initial")]
    operations = [migrations.RunPython(install, remove)]
