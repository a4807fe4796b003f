"""Qualification and hidden checks. Both are items with known answers, leased like any other but with no seat."""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import TypedDict

from django.conf import settings

from annotation.access import SYSTEM
from annotation.models import Item, Lease, Member, Project, Role, TaskRow, Vote, statements
from annotation.protocol import Task
from annotation.protocol.check_pace import Pace, pace_of
from annotation.protocol.sampling import seeded
from annotation.protocol.stages import CROWD, Qualification
from annotation.protocol.values import Answers
from annotation.queries.work.worksheet import task_of
from annotation.services.audit_log import record
from annotation.services.work.seats import unseen

QUALIFICATION, CHECK = Item.Kind.QUALIFICATION.value, Item.Kind.CHECK.value


class QualificationEntry(TypedDict):
    task: str
    correct: bool
    answers: Answers | None
    """None if the item was skipped."""
    expected: Answers
    explanation: str


@dataclass(frozen=True)
class QualificationResult:
    passed: bool
    score: float
    explanations: list[QualificationEntry]
    """One for each item, in the order taken. Empty while a try is left, since they would give the answers away."""
    tries_left: int = 0


def must_qualify(member: Member, project: Project) -> bool:
    return member.role == Role.WORKER and member.qualified is None and bool(_qualifications(member, project))


def next_qualification_item(member: Member, project: Project) -> Item | None:
    items = Item.objects.filter(
        task__in=project.tasks.filter(name__in=_qualifications(member, project)), kind=QUALIFICATION
    )
    items = items.exclude(status=Item.Status.WITHDRAWN)
    return unseen(items, member, item="pk").select_related("task").order_by("task_id", "id").first()


def count_qualification_answer(member: Member) -> None:
    """It is paid, but is no part of their batch. The caller holds the member."""
    member.uncounted += 1
    member.save(update_fields=["uncounted"])


def finish_qualification(member: Member, project: Project) -> None:
    """Pass or fail a member who has no qualification item left. A skip counts as wrong. The caller holds the member."""
    if not must_qualify(member, project) or next_qualification_item(member, project) or not (taken := _taken(member)):
        return
    asked = _qualifications(member, project).values()
    passed = _score(taken) >= max(one.pass_mark for one in asked)
    tries_left = max(one.tries for one in asked) - member.failed_tries - 1
    if passed or tries_left <= 0:
        member.qualified = passed
        member.save(update_fields=["qualified"])
        return
    leases = member.leases.filter(stage=QUALIFICATION).exclude(state=Lease.State.LOST)
    member.failed_tries += 1
    member.place["failed_try"] = [max(leases.values_list("id", flat=True)), _score(taken), tries_left]
    member.save(update_fields=["failed_tries", "place"])
    # A lost lease does not bar its item, so the next try serves the same items.
    leases.update(state=Lease.State.LOST, free_at=None)
    member.votes.filter(stage=QUALIFICATION, state=Vote.State.LIVE).update(state=Vote.State.RETRIED)


def qualification_result(member: Member, *, last: Lease | None = None) -> QualificationResult | None:
    """None until they have finished a try, and also if `last` is given and was not that try's last item."""
    ended_on, score, tries_left = member.place.get("failed_try", (None, 0, 0))
    if last and last.pk == ended_on:
        return QualificationResult(False, score, [], tries_left)
    leases = member.leases.filter(stage=QUALIFICATION).exclude(state=Lease.State.LOST)
    if member.qualified is None or (last and leases.filter(pk__gt=last.pk).exists()):
        return None
    taken = _taken(member)
    return QualificationResult(member.qualified, _score(taken), taken) if taken else None


def due_check(member: Member, project: Project, row: TaskRow) -> int | None:
    """The check item to serve a worker next, if one is due. The member cannot work out when that is."""
    pace, size = pace_of(project.protocol), project.protocol.limits.per_worker
    if member.role != Role.WORKER or not pace.weights[row.name]:
        return None
    if not member.place.pop("owed_check", False):
        number = member.place.get("checks_due", 0)
        draw = Fraction(1 + seeded(0, settings.SECRET_KEY, member.uid, str(number)), 2**62)
        slots = size - (member.answered - member.uncounted) if size else None
        if not pace.is_due(row.name, check_debt(member, pace), draw, slots):
            return None
        member.place["checks_due"] = number + 1
        _add_debt(member, pace, Fraction(-1))
    # Each member meets the checks in an order of their own.
    step = 1 + seeded(0, settings.SECRET_KEY, member.uid) % (statements.SHUFFLE_PRIME - 1)
    found = statements.NEXT_CHECK.first(row.pk, member.pk, step)
    return int(found[0]) if found else None


def check_debt(member: Member, pace: Pace) -> Fraction:
    """The weight of the real items in the member's batch, less the checks that came due."""
    return _debt(pace, member.place.get("check_debt", 0))


@lru_cache(maxsize=1024)
def _debt(pace: Pace, stored: str | int) -> Fraction:
    """Fractions are slow, and debts take few values."""
    return pace.within_bounds(Fraction(stored))


def count_real_item(member: Member, project: Project, task: str, times: int = 1) -> None:
    """Bring the next check nearer. The caller holds the member, and saves `place`."""
    pace = pace_of(project.protocol)
    if weight := pace.weights[task]:
        _add_debt(member, pace, times * weight)


def take_back_turn(member: Member, project: Project, held: Lease) -> None:
    """Serve this turn again, so that a check comes back as a real item does. The caller holds the member."""
    if held.stage != QUALIFICATION:
        member.place["served"] = member.place.get("served", 1) - 1
        member.place["owed_check"] = held.stage == CHECK
        if held.stage == CROWD:
            count_real_item(member, project, held.task.name, -1)
        if held.round_id and "plan" in member.place:
            member.place["plan"].append([held.task_id, held.round_id])
        member.save(update_fields=["place"])


def _add_debt(member: Member, pace: Pace, more: Fraction) -> None:
    member.place["check_debt"] = str(check_debt(member, pace) + more)


def watch_accuracy(member: Member, project: Project, task: Task) -> None:
    """Suspend a member who has fallen below the protocol's accuracy on checks. The caller has locked the member."""
    if (checks := task.crowd.checks) is None:
        return
    seen, right = statements.CHECKS_ANSWERED.first(member.pk, member.checks_since or member.joined_at)
    if seen >= checks.min_seen and right / seen < checks.min_accuracy:
        member.status = Member.Status.SUSPENDED
        member.save(update_fields=["status"])
        record(SYSTEM, project, "member_suspended", member=member.uid, seen=seen, right=right)


def _qualifications(member: Member, project: Project) -> dict[str, Qualification]:
    """The member's tasks that ask for a qualification. They take it once, over all of these."""
    return {
        name: task.crowd.qualification
        for name, task in project.protocol.task.items()
        if task.crowd.qualification and (not member.tasks or name in member.tasks)
    }


def _taken(member: Member) -> list[QualificationEntry]:
    votes = {vote.lease_id: vote for vote in member.votes.filter(stage=QUALIFICATION, state=Vote.State.LIVE)}
    leases = member.leases.filter(stage=QUALIFICATION, state__in=(Lease.State.VOTED, Lease.State.SKIPPED))
    return [
        {
            "task": lease.task.name,
            "correct": bool(lease.pk in votes and votes[lease.pk].correct),
            "answers": _as_seen(lease, votes[lease.pk].answers) if lease.pk in votes else None,
            "expected": _as_seen(lease, lease.item.key_answers),
            "explanation": lease.item.explanation,
        }
        for lease in leases.select_related("item", "task").order_by("id")
    ]


def _as_seen(lease: Lease, answers: Answers) -> Answers:
    return task_of(lease).turned(answers, swapped=True) if lease.swapped else answers


def _score(taken: list[QualificationEntry]) -> float:
    return sum(entry["correct"] for entry in taken) / len(taken)
