"""Fewer indexes on rounds and votes, and PostgreSQL triggers that run once for a statement, not once for each row.

`install` and `remove` take the place of those in 0002.
"""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

import django.db.models.deletion
from django.db import migrations, models

first = import_module("annotation.migrations.0002_triggers")


def _replace(name: str, event: str, tables: str, body: str) -> Iterator[str]:
    yield f"DROP FUNCTION {name}() CASCADE"
    yield first._function(name, body)
    yield f"CREATE TRIGGER {name} AFTER {event} REFERENCING {tables} EXECUTE FUNCTION {name}()"


def _guard() -> Iterator[str]:
    """The lock keeps the round and its seats until the vote is committed. A round that does not exist has no seat."""
    rounds = """SELECT highest > coalesce((SELECT seats FROM annotation_round WHERE id = round_id FOR SHARE), -1)
    AS is_over FROM (SELECT round_id, max(CASE WHEN state = 'live' THEN seat ELSE 0 END) AS highest
    FROM added WHERE round_id IS NOT NULL GROUP BY round_id) seats"""
    refuse = f"RAISE check_violation USING MESSAGE = '{first._MESSAGE}'"
    body = f"IF EXISTS (SELECT FROM ({rounds}) rounds WHERE is_over) THEN {refuse}; END IF;"
    return _replace("new_vote_has_seat", "INSERT ON annotation_vote", "NEW TABLE AS added", body)


def _counter(model: str) -> Iterator[str]:
    counts, _, own = first._COUNTED[model]
    keys = ", ".join(own.get(column, usual) for column, usual in first._KEYS.items())
    sums = ", ".join(f"sum(R.sign * ({own.get(column, usual)})) AS {column}" for column, usual in first._SUMS.items())
    both = "(SELECT -1 AS sign, * FROM earlier UNION ALL SELECT 1, * FROM later) R"
    moves = f"SELECT {keys}, {sums} FROM {both} WHERE {counts} GROUP BY 1, 2, 3, 4, 5"
    any_moved = " OR ".join(f"{column} <> 0" for column in first._SUMS)
    body = f"{first._ADD} SELECT * FROM ({moves}) moves WHERE {any_moved};"
    tables = "OLD TABLE AS earlier NEW TABLE AS later"
    return _replace(f"count_changed_{model}", f"UPDATE ON annotation_{model}", tables, body)


def install(apps: Any, editor: Any) -> None:
    first.install(apps, editor)
    if editor.connection.vendor == "postgresql":
        for statement in (*_guard(), *_counter("item"), *_counter("round")):
            editor.execute(statement)


def remove(apps: Any, editor: Any) -> None:
    first.remove(apps, editor)


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0011_large_changes"),
    ]

    operations = [
        migrations.RunPython(first.remove, first.install),
        migrations.RemoveConstraint(
            model_name="round",
            name="one_round_per_stage",
        ),
        migrations.RemoveConstraint(
            model_name="vote",
            name="one_vote_per_member",
        ),
        migrations.RemoveConstraint(
            model_name="vote",
            name="one_vote_per_revision",
        ),
        migrations.AlterField(
            model_name="round",
            name="item",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="rounds", to="annotation.item"
            ),
        ),
        migrations.AlterField(
            model_name="vote",
            name="item",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="votes", to="annotation.item"
            ),
        ),
        migrations.AddConstraint(
            model_name="round",
            constraint=models.UniqueConstraint(
                models.F("item"),
                models.Case(models.When(models.Q(("state", "cancelled"), _negated=True), then="stage")),
                name="one_round_per_stage",
            ),
        ),
        migrations.AddConstraint(
            model_name="vote",
            constraint=models.UniqueConstraint(
                models.F("item"), models.Case(models.When(state="live", then="member")), name="one_vote_per_member"
            ),
        ),
        migrations.AddConstraint(
            model_name="vote",
            constraint=models.UniqueConstraint(
                condition=models.Q(("lease__isnull", False)), fields=("lease", "revision"), name="one_vote_per_revision"
            ),
        ),
        migrations.RunPython(install, remove),
    ]
