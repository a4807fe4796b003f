"""Give a member their next item, and let them skip it or renew its lease."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Case, Exists, F, OuterRef, Value, When
from django.utils import timezone
from django.utils.translation import gettext_noop

from annotation.access import Actor, require_voter
from annotation.errors import Busy, Conflict
from annotation.models import Item, Lease, Member, Project, Role, Round, TaskRow, statements
from annotation.models.fields import to_json
from annotation.models.sql import insert
from annotation.protocol.item_placement import is_swapped
from annotation.protocol.stages import CROWD, EXPERT, REVIEW
from annotation.queries.changes.state import check_not_reached
from annotation.queries.paid_crowd.visits import has_crowd_work
from annotation.queries.projects.lookup import by_name
from annotation.queries.work.worksheet import find_lease
from annotation.services.changes.waiting import after_any_change
from annotation.services.locks import lock_item, lock_member
from annotation.services.paid_crowd import checks
from annotation.services.paid_crowd.budget import Funding, reserve
from annotation.services.paid_crowd.completion_codes import note_no_work
from annotation.services.paid_crowd.gates import LIMIT_REACHED, batch_is_done, shut_out
from annotation.services.texts import typed
from annotation.services.work.last_items import LastItems
from annotation.services.work.seats import Queue, Seat, unseen
from annotation.services.work.turns import turn_in

TAKEN_OVER = gettext_noop("This item is no longer yours: its seat went to someone else, or the item was withdrawn.")
_TRIES, _PAUSE_SECONDS = 100, 0.02


@dataclass(frozen=True)
class NoWork:
    reason: str


def take_next(actor: Actor, project: Project) -> Lease | NoWork:
    """The lease that the member holds, else a new one. Pass it to `worksheet`."""
    member = require_voter(actor, project)
    try:
        with turn_in(project):
            return _take_next(member, project)
    except Busy:
        return NoWork("wait")


def _take_next(member: Member, project: Project) -> Lease | NoWork:
    for _ in range(_TRIES):
        with transaction.atomic():
            found = offer_next(lock_member(member), project)
        if found is not None:
            return found
        # Every open seat is locked by a request that is about to end. Waiting with no lock held cannot deadlock.
        time.sleep(_PAUSE_SECONDS)
    return NoWork("wait")


def offer_next(member: Member, project: Project) -> Lease | NoWork | None:
    """One try of `take_next`, for a caller who holds the member. None means that other requests are in the way."""
    found = _offer(member, project)
    if isinstance(found, NoWork):
        note_no_work(member, project, found.reason)
    return found


@after_any_change
def skip(actor: Actor, lease_uid: str, reason: str = "") -> None:
    """Free the seat. The member never gets this item again. Skipping again, or too late, changes nothing."""
    member, lease = find_lease(actor, lease_uid)
    reason = typed(reason, "reason")
    with turn_in(lease.task.project), transaction.atomic():
        member = lock_member(member)
        lock_item(lease.item_id)
        mine = Lease.objects.filter(pk=lease.pk)
        skipped = mine.filter(state=Lease.State.OPEN).update(
            state=Lease.State.SKIPPED, free_at=timezone.now(), reason=reason
        )
        if skipped and lease.stage == checks.QUALIFICATION:
            checks.finish_qualification(member, lease.task.project)
        if not skipped and lease.votes.exists():
            raise Conflict(gettext_noop("You have already answered this item, so it cannot be skipped."))


def renew(actor: Actor, lease_uid: str) -> None:
    """Keep the seat for another `lease_seconds`."""
    _, lease = find_lease(actor, lease_uid)
    if not Lease.objects.filter(pk=lease.pk, state=Lease.State.OPEN).update(**_renewal(lease.task.project, lease.task)):
        check_not_reached(lease.item)
        raise Conflict(gettext_noop("This item is no longer open to you."))


def _offer(member: Member, project: Project) -> Lease | NoWork | None:
    """None means that what the member needs is locked by other requests."""
    reason = shut_out(member, project)
    if _came_too_late(member, project, reason):
        return NoWork("finished")
    if reason:
        return NoWork(reason)
    found = statements.TASKS_AND_ANY_OPEN_LEASE.all(member.pk, project.pk)
    tasks = by_name(project, (row for row, _ in found))
    rows = [row for name, row in tasks.items() if not member.tasks or name in member.tasks]
    if any(row.changing for row in rows):
        raise Busy
    if any(has_lease for _, has_lease in found) and (held := _resume(member, project)):
        return held
    if batch_is_done(member, project):
        return NoWork(LIMIT_REACHED)
    if checks.must_qualify(member, project):
        return _offer_qualification(member, project, rows)
    busy = False
    for queue in _queues_with_a_seat(member, rows):
        if (funding := reserve(member, project)) != Funding.COVERED:
            return _unfunded(funding)
        if lease := _offer_seat(member, project, rows, queue):
            return lease
        busy = True
    if busy:
        return None
    return NoWork("wait" if _may_open(member, project, rows) else "finished")


def _came_too_late(member: Member, project: Project, reason: str | None) -> bool:
    """Whether a new worker is about to be asked for consent or a qualification, although no work is left."""
    if member.role != Role.WORKER or member.answered:
        return False
    is_at_the_door = reason == "consent_required" or (not reason and checks.must_qualify(member, project))
    return is_at_the_door and not has_crowd_work(project, member.tasks, member)


def _unfunded(funding: Funding) -> NoWork | None:
    return NoWork(LIMIT_REACHED) if funding == Funding.SPENT else None


def _offer_qualification(member: Member, project: Project, rows: list[TaskRow]) -> Lease | NoWork | None:
    item = checks.next_qualification_item(member, project)
    if item is None:
        # The items that were left have gone, or there are none yet.
        checks.finish_qualification(member, project)
        if member.qualified is not None:
            return _offer(member, project)
        if (item := checks.next_qualification_item(member, project)) is None:
            return NoWork("paused")
    if (funding := reserve(member, project)) != Funding.COVERED:
        return _unfunded(funding)
    return _lease(member, project, next(row for row in rows if row.pk == item.task_id), checks.QUALIFICATION, item.pk)


def _offer_seat(member: Member, project: Project, rows: list[TaskRow], queue: Queue) -> Lease | None:
    last = LastItems(member, project, rows) if project.protocol.limits.per_worker else None
    planned = last.next_task() if last and last.are_reached(queue) else None
    row = planned or queue.task
    if check := checks.due_check(member, project, row):
        return _lease(member, project, row, checks.CHECK, check)
    row, seat = (last.take() or (row, None)) if last and planned else (row, queue.take())
    if seat is None:
        return None
    member.place["queue"] = (row.pk, queue.stage)
    if queue.stage == CROWD:
        checks.count_real_item(member, project, row.name)
    return _lease(member, project, row, queue.stage, seat.item_id, seat)


def _stages(member: Member) -> tuple[str, ...]:
    return (CROWD,) if member.role == Role.WORKER else (EXPERT, REVIEW)


def _queues_with_a_seat(member: Member, rows: list[TaskRow]) -> Iterator[Queue]:
    """In the order to try them. The member's current task and stage come first."""
    task, stage = member.place.get("queue", (None, None))
    order = sorted(
        ((row, name) for row in rows for name in _stages(member)), key=lambda one: (one[0].pk != task, one[1] != stage)
    )
    if order and (queue := Queue(member, *order[0])).has_seat():
        yield queue
    tasks_with_a_seat: dict[str, set[int]] = {}
    for row, name in order[1:]:
        if name not in tasks_with_a_seat:
            ids = [other.pk for other, its_stage in order[1:] if its_stage == name]
            found = statements.TASKS_WITH_A_SEAT.all(
                ids, name, name == CROWD, member.pk, name, timezone.now(), member.pk
            )
            tasks_with_a_seat[name] = {pk for (pk,) in found}
        if row.pk in tasks_with_a_seat[name] and (queue := Queue(member, row, name)).has_seat():
            yield queue


def _may_open(member: Member, project: Project, rows: list[TaskRow]) -> bool:
    """Whether a seat may yet open for the member."""
    ids = [row.pk for row in rows]
    if any(statements.ANY_JOINABLE_ROUND.first(ids, stage, member.pk) for stage in _stages(member)):
        return True
    if member.role == Role.WORKER:
        return False
    # The crowd is still voting on items that will come up for review.
    reviewed = [row.pk for row in rows if project.protocol.task[row.name].review.of == CROWD]
    others = Round.objects.filter(item=OuterRef("item_id")).exclude(stage=CROWD).exclude(state=Round.State.CANCELLED)
    coming = Round.objects.filter(~Exists(others), task__in=reviewed, stage=CROWD, state=Round.State.COLLECTING)
    return unseen(coming.exclude(item__review=Item.Review.NONE), member).exists()


def _resume(member: Member, project: Project) -> Lease | None:
    [lease] = statements.OPEN_LEASE.first(member.pk) or [None]
    if lease is None:
        return None
    mine = Lease.objects.filter(pk=lease.pk, state=Lease.State.OPEN)
    if lease.round and lease.round.state != Round.State.COLLECTING:
        mine.update(state=Lease.State.LOST, free_at=timezone.now())
        return None
    lease.task.project = project
    return lease if mine.update(protocol_version=project.version, **_renewal(project, lease.task)) else None


def _expiry(project: Project, row: TaskRow) -> datetime:
    return timezone.now() + timedelta(seconds=project.protocol.task[row.name].crowd.lease_seconds)


def _renewal(project: Project, row: TaskRow) -> dict[str, object]:
    # Someone who comes back after the lease lapsed was away, and that time is not work.
    now = timezone.now()
    started = Case(When(free_at__lt=now, then=Value(now)), default=F("started_at"))
    return {"free_at": _expiry(project, row), "started_at": started}


def _lease(member: Member, project: Project, row: TaskRow, stage: str, item_id: int, seat: Seat | None = None) -> Lease:
    if stage != checks.QUALIFICATION:
        member.place["served"] = member.place.get("served", 0) + 1
    [item] = statements.ITEM_BY_ID.first(item_id)
    values = {
        "item_id": item_id,
        "task_id": row.pk,
        "round_id": seat.round_id if seat else None,
        "member_id": member.pk,
        "stage": stage,
        "seat": seat.number if seat else None,
        "free_at": _expiry(project, row),
        "protocol_version": project.version,
        "swapped": is_swapped(project.protocol, row.name, item.key, member.uid),
    }
    lease = insert(Lease, values, (statements.SAVE_PLACE, to_json(member.place), member.pk))
    lease.item, lease.task, lease.member = item, row, member
    return lease
