"""Storing a vote, and changing it."""

import logging
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext_noop

from annotation.access import Actor
from annotation.errors import BadInput, Conflict, Refusal
from annotation.models import Item, Lease, Member, Project, Round, Vote, statements
from annotation.models.sql import insert
from annotation.protocol.gold import is_right
from annotation.protocol.stages import CROWD, REVIEW
from annotation.queries.changes.state import check_not_reached
from annotation.queries.projects.history import protocols_of
from annotation.queries.work.worksheet import find_lease, shown_fields, task_of
from annotation.services.changes.waiting import after_any_change
from annotation.services.items.settle import settle
from annotation.services.locks import check_not_archived, lock_member
from annotation.services.paid_crowd import checks
from annotation.services.work.last_items import has_plan
from annotation.services.work.leases import TAKEN_OVER, NoWork, offer_next
from annotation.services.work.turns import turn_in

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Receipt:
    project: Project
    qualification: checks.QualificationResult | None
    """Only for the member's last qualification item."""
    next: Lease | NoWork | None
    """What `take_next` would give, if it was asked for and found at once."""


class _NextFailed(Exception):
    """The search for the next item failed, and took the vote's transaction with it."""


@after_any_change
def submit(actor: Actor, lease_uid: str, answers: Any, revision: int = 0, *, with_next: bool = False) -> Receipt:
    """Once this returns, the vote is on disk. The same revision again changes nothing; a higher one supersedes it.

    `with_next` also looks for the next item, so that one write to the disk serves both. That never costs the vote.
    """
    try:
        return _submit(actor, lease_uid, answers, revision, with_next=with_next)
    except _NextFailed:
        return _submit(actor, lease_uid, answers, revision, with_next=False)


def _submit(actor: Actor, lease_uid: str, answers: Any, revision: int, *, with_next: bool) -> Receipt:
    member, lease = find_lease(actor, lease_uid)
    project = lease.task.project
    with turn_in(project), transaction.atomic():
        member = lock_member(member)
        round_ = _hold(lease)
        task = task_of(lease)
        clean = task.turned(task.clean_answers(answers, shown_fields(lease)), lease.swapped)
        earlier = {} if lease.state == Lease.State.OPEN else {vote.revision: vote for vote in lease.votes.all()}
        if revision not in earlier or earlier[revision].answers != clean:
            _check_may_vote(member, project)
            given = {"answers": clean, "revision": revision, "protocol_version": _version_seen(lease, answers)}
            _store(given, member, lease, round_, earlier[max(earlier)] if earlier else None)
        found = _next(member, project) if with_next and _may_go_on(member, lease) else None
    finished = lease.stage == checks.QUALIFICATION
    return Receipt(project, checks.qualification_result(member, last=lease) if finished else None, found)


def _may_go_on(member: Member, lease: Lease) -> bool:
    """Whether to look for the next item while this vote's rows are locked.

    With a repeat or a change, the member may hold another lease, and waiting for that could deadlock with an import.
    A qualification may end with a result, and no seat is taken while the member reads that. Among the last items,
    voters queue for their turn, and their locked rounds would spoil each other's plans.
    """
    is_first_vote = lease.state == Lease.State.OPEN
    return is_first_vote and lease.stage != checks.QUALIFICATION and not has_plan(member)


def _next(member: Member, project: Project) -> Lease | NoWork | None:
    try:
        return offer_next(member, project)
    except Exception as error:
        if not isinstance(error, Refusal):
            logger.exception("The next item could not be found, so the vote is stored without it.")
        raise _NextFailed from error


def _hold(lease: Lease) -> Round | None:
    """Lock the lease, its round and that round's item, and bring the lease and its project up to date.

    An edit of the protocol holds every member, so the version that is read here stays until the vote is stored.
    """
    project = lease.task.project
    held, *rounds, version, project.state, changing = (
        statements.LOCK_SEAT if lease.round_id else statements.LOCK_LEASE
    ).first(project.pk, lease.pk)
    if changing:
        check_not_reached(lease.item)
    lease.state, lease.seat, lease.free_at, lease.started_at = held.state, held.seat, held.free_at, held.started_at
    # A change may have ended since that statement began.
    if changing or version != project.version:
        project.refresh_from_db()
        lease.item.refresh_from_db()
    return rounds[0] if rounds else None


def _version_seen(lease: Lease, answers: Any) -> int:
    """The worksheet's version, unless it could not have given these answers, which the newest has accepted."""
    project = lease.task.project
    if lease.protocol_version != project.version:
        try:
            protocols_of(project)[lease.protocol_version].find_task(lease.task.name).clean_answers(
                answers, shown_fields(lease)
            )
        except (BadInput, KeyError):
            return project.version
    return lease.protocol_version


def _check_may_vote(member: Member, project: Project) -> None:
    check_not_archived(project)
    if member.removed or member.status != Member.Status.ACTIVE:
        raise Conflict(gettext_noop("Your work in this project has been stopped, so this answer was not saved."))


def _store(given: dict[str, Any], member: Member, lease: Lease, round_: Round | None, previous: Vote | None) -> None:
    """`given` has the vote's answers, revision and protocol version."""
    project, task, item = lease.task.project, task_of(lease), lease.item
    if round_ and round_.state == Round.State.CANCELLED:
        raise Conflict(TAKEN_OVER)
    vote = given | {"item_id": item.pk, "round_id": lease.round_id, "member_id": member.pk, "lease_id": lease.pk}
    vote |= {"stage": lease.stage, "swapped": lease.swapped}
    newly_answered = 0 if previous else 1
    updates: list[tuple[Any, ...]] = [(statements.COUNT_MEMBER_VOTE, newly_answered, member.pk)]
    if previous:
        _check_may_change(member, lease, previous, given["revision"])
        Vote.objects.filter(pk=previous.pk).update(state=Vote.State.SUPERSEDED)
        vote |= {"seat": previous.seat, "seconds": previous.seconds}
    else:
        vote |= _seat_of(lease)
        updates.append((statements.CLOSE_LEASE, lease.pk))
    may_close = round_ and (previous or round_.cast + 1 >= round_.offered or round_.early_stop)
    if round_ is None:
        vote["correct"] = is_right(task, given["answers"], item.key_answers, item.fields)
    elif not may_close:
        updates.append((statements.COUNT_ROUND_VOTE, round_.pk))
    insert(Vote, vote, *updates)
    member.answered += newly_answered

    if lease.stage == checks.QUALIFICATION:
        if newly_answered:
            checks.count_qualification_answer(member)
        checks.finish_qualification(member, project)
    elif round_ is None:
        checks.watch_accuracy(member, project, task)
    elif may_close:
        settle(project, [item.pk])


def _seat_of(lease: Lease) -> dict[str, Any]:
    """The seat and time of the lease's first vote. A late vote counts for as long as nobody has taken the seat over."""
    if lease.state == Lease.State.SKIPPED:
        raise Conflict(gettext_noop("You skipped this item, so it cannot be answered any more."))
    if lease.state != Lease.State.OPEN or lease.free_at is None:
        raise Conflict(TAKEN_OVER)
    seconds = (min(timezone.now(), lease.free_at) - lease.started_at).total_seconds()
    return {"seat": lease.seat, "seconds": max(0.0, seconds)}


def _check_may_change(member: Member, lease: Lease, previous: Vote, revision: int) -> None:
    if revision <= previous.revision:
        said = gettext_noop(
            "This item already has another answer from you. To change it, send a revision above %(revision)d."
        )
        raise Conflict(said, revision=previous.revision)
    if previous.state != Vote.State.LIVE:
        raise Conflict(gettext_noop("This answer has been voided, so it cannot be changed."))
    if lease.state == Lease.State.SHOWN:
        raise Conflict(gettext_noop("You have since seen this item's votes, so your answer cannot be changed."))
    if lease.stage == checks.QUALIFICATION and member.qualified is not None:
        raise Conflict(gettext_noop("The qualification is over, so its answers cannot be changed."))
    # A check is refused after a release too, or trying would tell it from a real item.
    if lease.stage != checks.QUALIFICATION and _is_used(lease.task.project, lease.item, previous):
        raise Conflict(gettext_noop("This answer has already been used, so it cannot be changed."))


def _is_used(project: Project, item: Item, vote: Vote) -> bool:
    of_crowd = vote.stage == CROWD and project.protocol.task[item.task.name].review.of == CROWD
    return (
        item.rulings.filter(void=False, created_at__gte=vote.created_at).exists()
        or (of_crowd and item.votes.filter(stage=REVIEW, state=Vote.State.LIVE).exists())
        or project.releases.filter(created_at__gte=vote.created_at).exists()
    )
