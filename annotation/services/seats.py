"""Seats: finding one, taking it, and giving it up.

A round hands out seat numbers with its `taken` counter. A seat that was given up, by expiry, a skip or a voided vote,
is a lease row whose `free_at` has passed, and is taken over before any new seat. So nothing has to sweep.

A member's mark remembers where they last found work in a queue, so that a search does not grow with their history. It
is only a hint: before anyone hears that there is no work, the queue is searched from its start.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from django.db.models import Case, F, OuterRef, QuerySet, Subquery, Value, When
from django.utils import timezone

from annotation.models import Lease, Member, Round, TaskRow
from annotation.protocol.stages import CROWD
from annotation.queries.chunks import chunks

Rows = TypeVar("Rows", Lease, Round)

_START = -(2**63)
# A seat freed by a transaction that has not committed yet carries a time a little in the past.
_SLACK_SECONDS = 5


@dataclass(frozen=True)
class Seat:
    round_id: int
    item_id: int
    number: int


def unseen(rows: QuerySet[Rows], member: Member) -> QuerySet[Rows]:
    """A scalar subquery probes one index entry per row. NOT EXISTS would read the member's whole history."""
    bar = Lease.objects.filter(item=OuterRef("item_id"), member=member).exclude(state=Lease.State.LOST)
    return rows.alias(bar=Subquery(bar.values("id")[:1])).filter(bar__isnull=True)


class Queue:
    """The seats of one task and stage that one member could take. The caller holds the member, and saves `place`."""

    def __init__(self, member: Member, task: TaskRow, stage: str) -> None:
        self.member, self.task, self.stage = member, task, stage
        self.name = f"{task.pk}:{stage}"
        epoch, self._position, self._freed = member.place.get(self.name, (None, _START, 0))
        if epoch != task.epoch:
            self._position, self._freed = _START, 0
        self._freed_seat = False

    def has_seat(self) -> bool:
        """Takes no lock. Moves the mark to the first seat that is open to the member."""
        marked = (self._position, self._freed) != (_START, 0)
        found = self._look()
        if not found and marked:
            self._position, self._freed = _START, 0
            found = self._look()
        self.member.place[self.name] = (self.task.epoch, self._position, self._freed)
        return found

    def take(self) -> Seat | None:
        """After `has_seat`. None means that others are taking or voting on every such seat right now."""
        if self._freed_seat:
            lease = self._given_up().select_for_update(no_key=True, skip_locked=True, of=["self"]).first()
            if lease and lease.round_id and lease.seat:
                evict(Lease.objects.filter(pk=lease.pk))
                return Seat(lease.round_id, lease.item_id, lease.seat)
        round_ = self._fresh().select_for_update(no_key=True, skip_locked=True).only("item_id", "taken").first()
        if round_ is None:
            return None
        Round.objects.filter(pk=round_.pk).update(taken=F("taken") + 1)
        return Seat(round_.pk, round_.item_id, round_.taken + 1)

    def joinable(self) -> QuerySet[Round]:
        """Rounds that are still collecting and that the member could join, were there a seat."""
        rounds = Round.objects.filter(task=self.task, stage=self.stage, state=Round.State.COLLECTING)
        if self.stage == CROWD and self.task.horizon is not None:
            rounds = rounds.filter(position__lte=self.task.horizon)
        return unseen(rounds, self.member)

    def _look(self) -> bool:
        now = timezone.now().timestamp()
        freed = self._given_up().values_list("free_at", flat=True).first()
        self._freed_seat = freed is not None
        self._freed = min(freed.timestamp() - 1e-5 if freed else now, now - _SLACK_SECONDS)
        if freed:
            return True
        position = self._fresh().values_list("position", flat=True).first()
        if position is not None:
            self._position = position
        return position is not None

    def _given_up(self) -> QuerySet[Lease]:
        since = datetime.fromtimestamp(self._freed, UTC)
        leases = Lease.objects.filter(task=self.task, stage=self.stage, free_at__range=(since, timezone.now()))
        return unseen(leases.filter(round__state=Round.State.COLLECTING), self.member).order_by("free_at")

    def _fresh(self) -> QuerySet[Round]:
        # A round that has closed offers no more than it has handed out, so its state need not be asked.
        rounds = Round.objects.filter(task=self.task, stage=self.stage, taken__lt=F("offered"))
        if self.stage == CROWD and self.task.horizon is not None:
            rounds = rounds.filter(position__lte=self.task.horizon)
        return unseen(rounds.filter(position__gte=self._position), self.member).order_by("position")


def evict(leases: QuerySet[Lease]) -> int:
    """Take their seats from these leases. A skip goes on barring its member; a lease that merely lapsed does not."""
    state = Case(
        When(state__in=(Lease.State.OPEN, Lease.State.VACANT), then=Value(Lease.State.LOST)), default=F("state")
    )
    return leases.update(state=state, seat=None, free_at=None)


def vacate(seats: Iterable[tuple[Round, int]]) -> None:
    """Offer seats that no lease holds. Each gets a time of its own, so that a mark can point between them."""
    seats, now = list(seats), timezone.now()
    Lease.objects.bulk_create(
        Lease(
            item_id=round_.item_id,
            task_id=round_.task_id,
            round=round_,
            stage=round_.stage,
            state=Lease.State.VACANT,
            seat=number,
            free_at=now - timedelta(microseconds=20 * (len(seats) - index)),
        )
        for index, (round_, number) in enumerate(seats)
    )


def give_up(member: Member) -> None:
    """Free the seat that the member holds, if any, without barring them from its item."""
    member.leases.filter(state=Lease.State.OPEN).update(state=Lease.State.LOST, free_at=timezone.now())


def cancel(round_ids: Iterable[int]) -> None:
    """End these rounds. Their votes stay as they are. The caller holds their items."""
    for chunk in chunks(round_ids):
        Round.objects.filter(pk__in=chunk).update(state=Round.State.CANCELLED, offered=0)
        evict(Lease.objects.filter(round_id__in=chunk, seat__isnull=False))


def reset_marks(tasks: QuerySet[TaskRow, Any]) -> None:
    """Call after opening seats in bulk, so that they are served first and not once the members' queues run out."""
    tasks.update(epoch=F("epoch") + 1)
