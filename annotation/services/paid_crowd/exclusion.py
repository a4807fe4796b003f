"""Excluding a member, which voids their votes and reopens the seats, and undoing that."""

from collections.abc import Iterator

from django.db.models import F
from django.utils import timezone

from annotation.access import Action, Actor, require
from annotation.chunks import chunks
from annotation.models import Item, Job, Lease, Member, Project, Round, Vote
from annotation.queries.jobs.parameters import (
    ExclusionParameters,
    ExclusionPreviewParameters,
    MemberChangeParameters,
    MemberParameters,
    ReinstatementParameters,
)
from annotation.services.audit_log import record
from annotation.services.changes.making import Making, changing
from annotation.services.changes.steps import locked_step
from annotation.services.items.rounds import select
from annotation.services.items.settle import settle
from annotation.services.jobs.queue import Run, start_job
from annotation.services.llm.expert_grades import request_check
from annotation.services.locks import lock_member
from annotation.services.texts import typed
from annotation.services.work.seats import cancel, evict, give_up, reset_marks, vacate

_ITEMS_IN_A_STEP = 250


def start_preview(actor: Actor, member: Member) -> Job:
    """Queue the job that works out what excluding the member would do to kappa, gold and cost."""
    require(actor, Action.MANAGE, member.project)
    return start_job(actor, member.project, ExclusionPreviewParameters(member=member.uid))


def start_exclusion(actor: Actor, member: Member, reason: str = "") -> Job:
    require(actor, Action.MANAGE, member.project)
    return start_job(actor, member.project, ExclusionParameters(member=member.uid, reason=typed(reason, "reason")))


def start_reinstatement(actor: Actor, member: Member, reason: str = "") -> Job:
    """Queue the job that undoes a member's exclusion or lifts their suspension."""
    require(actor, Action.MANAGE, member.project)
    return start_job(actor, member.project, ReinstatementParameters(member=member.uid, reason=typed(reason, "reason")))


def exclude(run: Run) -> None:
    project, reason = run.project, MemberChangeParameters.of(run.job).reason
    with changing(project) as change:
        member = _begin(run, change, Vote.State.LIVE)
        voided = _void(project, member, reason)
        with change.last_step():
            # The member may have answered the worksheet that they held.
            voided += _void(project, lock_member(member), reason)
            give_up(member)
            Member.objects.filter(pk=member.pk).update(status=Member.Status.EXCLUDED)
            reset_marks(project.tasks.all())
            details = {"member": member.uid, "reason": reason, "votes": voided}
            record(run.actor, project, "member_excluded", moves_figures=True, **details)
            run.finish({"voided": voided})
    request_check(run.project)


def reinstate(run: Run) -> None:
    project = run.project
    with changing(project) as change:
        member = _begin(run, change, Vote.State.EXCLUDED)
        outcomes: list[bool] = []
        for items in _items_with_votes(member, Vote.State.EXCLUDED):
            with locked_step(items):
                outcomes += map(_restore, _votes_on(items, member, Vote.State.EXCLUDED))
                settle(project, items)
        with change.last_step():
            # The checks that stopped them must not stop them again at once.
            stopped = Member.objects.filter(pk=member.pk).exclude(status=Member.Status.ACTIVE)
            stopped.update(status=Member.Status.ACTIVE, checks_since=timezone.now())
            result = {"restored": outcomes.count(True), "not_restored": outcomes.count(False)}
            details = {"member": member.uid, "reason": MemberChangeParameters.of(run.job).reason, **result}
            record(run.actor, project, "member_reinstated", moves_figures=True, **details)
            run.finish(result)
    request_check(run.project)


def _begin(run: Run, change: Making, state: Vote.State) -> Member:
    member = lock_member(run.project.members.get(uid=MemberParameters.of(run.job).member))
    change.spread(member.votes.filter(state=state).count())
    return member


def _items_with_votes(member: Member, state: Vote.State) -> Iterator[list[int]]:
    votes = member.votes.filter(state=state, round__isnull=False)
    return chunks(dict.fromkeys(votes.order_by("id").values_list("item_id", flat=True)), _ITEMS_IN_A_STEP)


def _votes_on(items: list[int], member: Member, state: Vote.State) -> list[Vote]:
    # With the member in the query, the database may read all their votes for each chunk.
    votes = Vote.objects.filter(item_id__in=items).select_related("round").order_by("id")
    return list(votes.alias(voter=F("member_id") + 0).filter(voter=member.pk, state=state))


def _void(project: Project, member: Member, reason: str) -> int:
    """Void the member's live votes, reopen their seats, and return how many there were."""
    count, any_emptied = 0, False
    for items in _items_with_votes(member, Vote.State.LIVE):
        with locked_step(items):
            votes = _votes_on(items, member, Vote.State.LIVE)
            Vote.objects.filter(pk__in=[v.pk for v in votes]).update(state=Vote.State.EXCLUDED, void_reason=reason)
            seats = [(v.round, v.seat) for v in votes if v.round and v.seat and v.round.state != Round.State.CANCELLED]
            vacate((round_, seat) for round_, seat in seats if not round_.as_is)
            emptied = [round_.pk for round_, seat in seats if round_.as_is and not _remove_seat(round_, seat)]
            cancel(emptied)
            settle(project, items)
        count, any_emptied = count + len(votes), any_emptied or bool(emptied)
    if any_emptied:
        select(project, project.protocol.task)
    return count


def _remove_seat(round_: Round, seat: int) -> int:
    """An imported round's N is its number of votes, so its last vote moves into the gap. Returns the new N."""
    round_.votes.filter(state=Vote.State.LIVE, seat=round_.seats).update(seat=seat)
    seats = round_.seats - 1
    Round.objects.filter(pk=round_.pk).update(seats=seats, offered=seats, taken=seats, cast=seats)
    return seats


def _restore(vote: Vote) -> bool:
    """Give a voided vote its seat back, if that is still free."""
    round_ = Round.objects.select_for_update(no_key=True).get(pk=vote.round_id or 0)
    seat = vote.seat
    if round_.state == Round.State.CANCELLED and not _revive(round_):
        return False
    if round_.as_is:
        seat = round_.seats + 1
        Round.objects.filter(pk=round_.pk).update(seats=F("seats") + 1, taken=F("taken") + 1)
    elif not evict(Lease.objects.filter(round=round_, seat=seat, free_at__lte=timezone.now())):
        return False
    Vote.objects.filter(pk=vote.pk).update(state=Vote.State.LIVE, void_reason="", seat=seat)
    return True


def _revive(round_: Round) -> bool:
    """An imported round that lost its last vote comes back, unless the item has moved on without it."""
    others = Round.objects.filter(item_id=round_.item_id, stage=round_.stage).exclude(state=Round.State.CANCELLED)
    item = round_.item
    if not round_.as_is or round_.seats or item.status == Item.Status.WITHDRAWN or others.filter(cast__gt=0).exists():
        return False
    cancel(others.values_list("id", flat=True))
    Round.objects.filter(pk=round_.pk).update(state=Round.State.COLLECTING)
    return True
