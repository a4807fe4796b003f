"""What the page shows beside an item: how much work is left, whether there is guidance, and where Back leads."""

import math
from typing import NamedTuple

from django.db.models import Count, F, Q

from annotation.models import Member, Project, Role, Vote, statements
from annotation.protocol.stages import CROWD, EXPERT, REVIEW
from annotation.queries.projects.lookup import task_rows
from annotation.queries.work.worksheet import closed_stage

_COARSE = 10


class Outlook(NamedTuple):
    most_left: int
    """An upper estimate of the items that the member can still get, with the one that they hold.

    It falls by one after a hidden check as after a real item.
    """
    has_examples: bool
    has_replies: bool
    latest: str | None
    """The lease of the first of `recent_votes`."""


def outlook(member: Member, project: Project) -> Outlook:
    """It comes with every item on the page, so it reads running totals in one statement. A pilot adds another."""
    is_worker = member.role == Role.WORKER
    own = [row.pk for name, row in task_rows(project).items() if name in member.tasks] if member.tasks else []
    stages = (CROWD, CROWD) if is_worker else (EXPERT, REVIEW)
    *counts, latest = statements.OUTLOOK.first(
        project.pk, not member.tasks, own, *[member.pk] * 4, closed_stage(member), *stages
    )
    rounds, still_open, known, skipped, voided, examples, replies = map(int, counts)
    if is_worker and (pilot := project.protocol.limits.pilot):
        size = pilot * len(member.tasks or project.protocol.task)
        rounds = min(rounds, size + _outside_pilot(member, size + known))
    # After a redo or a restart, they may be asked about an item again.
    done = member.answered - (member.answered_as_worker or 0) + skipped - voided
    if is_worker and any(task.crowd.checks or task.crowd.qualification for task in project.protocol.task.values()):
        # A vote can close a round and a check cannot, so the exact number would tell them apart.
        left = min(rounds - done, _COARSE * math.ceil(still_open / _COARSE)) + known
    else:
        left = min(rounds - done, still_open)
    if is_worker and (batch := project.protocol.limits.per_worker):
        left = min(left, batch - (member.answered - member.uncounted))
    return Outlook(max(1, left), examples > 0, replies > 0, latest)


def _outside_pilot(member: Member, latest: int) -> int:
    """At most how many of the member's answers were to items beyond the pilot.

    Only the latest are read, as many as the pilot can give one person. Earlier ones are taken to be outside it.
    """
    answers = member.votes.filter(lease__isnull=False).exclude(state=Vote.State.SUPERSEDED).order_by("-lease_id")
    beyond = Count("pk", filter=Q(stage=CROWD, round__position__gt=F("round__task__horizon")))
    outside: int = Vote.objects.filter(pk__in=answers.values("pk")[:latest]).aggregate(n=beyond)["n"]
    return outside + max(0, member.answered - latest)
