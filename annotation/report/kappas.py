"""Compute only the crowd's Fleiss' kappa, to show how it would change with other votes."""

from collections.abc import Iterable
from typing import Any

from agreement.fleiss import fleiss
from annotation.protocol import Protocol
from annotation.protocol.records import ItemRecord
from annotation.protocol.stages import CROWD
from annotation.report.collect import collect
from annotation.report.projections import projections_of
from annotation.report.question_report import interval


def compare_kappas(
    protocol: Protocol, before: Iterable[ItemRecord], after: Iterable[ItemRecord]
) -> list[dict[str, Any]]:
    """A row of `task`, `question`, `before` and `after` for each required question that the crowd answers."""
    old, new = _kappas(protocol, before), _kappas(protocol, after)
    return [{"task": key[0], "question": key[1], "before": old[key], "after": new[key]} for key in old]


def _kappas(protocol: Protocol, items: Iterable[ItemRecord]) -> dict[tuple[str, str], dict[str, Any]]:
    return {
        (task.task.name, coded.question.id): {
            "measure": "fleiss_kappa",
            **interval(fleiss(projections_of(coded, declared=task.declared).whole.votes(CROWD))),
        }
        for task in collect(protocol.task.values(), items)
        for coded in task.questions
        if coded.question.has_gold
    }
