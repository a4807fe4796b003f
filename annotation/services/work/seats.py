"""Seats: finding one, taking it, and giving it up.

A round hands out seat numbers with its `taken` counter. A seat that was given up, by expiry, a skip or a voided vote,
is a lease row whose `free_at` has passed, and is taken over before any new seat. So nothing has to sweep.

A member's mark remembers where they last found work in a queue, so that a search does not grow with their history. It
is only a hint: before anyone hears that there is no work, the queue is searched from its start.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from django.db.models import Case, Exists, F, OuterRef, QuerySet, Subquery, Value, When
from django.utils import timezone

from annotation.chunks import chunks
from annotation.models import Lease, Member, Round, TaskRow, statements
from annotation.protocol.stages import CROWD, REVIEW
from annotation.services.locks import lock_items

_Rows = TypeVar("_Rows", bound=QuerySet[Any])

_START, _END = -(2**63), 2**63 - 1
# A seat freed by a transaction that has not committed yet carries a time a little in the past.
_SLACK_SECONDS = 5


@dataclass(frozen=True)
class Seat:
    round_id: int
    item_id: int
    number: int


def unseen(rows: _Rows, member: Member, item: str = "item_id") -> _Rows:
    """The rows whose item the member has not seen. A lease that was lost without an answer does not count as seeing."""
    bar = Lease.objects.filter(item=OuterRef(item), member=member).exclude(state=Lease.State.LOST)
    return rows.alias(bar=Subquery(bar.values("id")[:1])).filter(bar__isnull=True)


class Queue:
    """The seats of one task and stage that one member could take. The caller holds the member, and saves `place`."""

    def __init__(self, member: Member, task: TaskRow, stage: str) -> None:
        self.member, self.task, self.stage = member, task, stage
        self.name = f"{task.pk}:{stage}"
        epoch, self._position, self._freed = member.place.get(self.name, (None, _START, 0))
        if epoch != task.epoch:
            self._position, self._freed = _START, 0
        self._horizon = task.horizon if stage == CROWD and task.horizon is not None else _END
        self._freed_seat = False

    def has_seat(self) -> bool:
        """Whether a seat is open to the member. This takes no lock, and moves their mark to the first such seat."""
        marked = (self._position, self._freed) != (_START, 0)
        found = self._look()
        if not found and marked:
            self._position, self._freed = _START, 0
            found = self._look()
        self.member.place[self.name] = (self.task.epoch, self._position, self._freed)
        return found

    def take(self) -> Seat | None:
        """Take a seat, after `has_seat`. None means that other requests have locked every open seat."""
        if self._freed_seat and (row := statements.LOCK_GIVEN_UP_SEAT.first(*self._given_up())):
            statements.EVICT_LEASE.run(row[0])
            return Seat(*row[1:])
        row = statements.TAKE_FRESH_SEAT.first(*self._fresh())
        return Seat(*row) if row else None

    @property
    def position(self) -> int:
        """Where `has_seat` last found a seat that was never handed out."""
        return int(self._position)

    def _look(self) -> bool:
        now = timezone.now().timestamp()
        freed, fresh = statements.FIRST_OPEN_SEATS.first(*self._given_up(), *self._fresh())
        self._freed_seat = freed is not None
        self._freed = min(freed.replace(tzinfo=UTC).timestamp() - 1e-5 if freed else now, now - _SLACK_SECONDS)
        if fresh is not None:
            self._position = fresh
        return freed is not None or fresh is not None

    def _given_up(self) -> tuple[Any, ...]:
        since = datetime.fromtimestamp(self._freed, UTC)
        return self.task.pk, self.stage, since, timezone.now(), self.member.pk, self._horizon

    def _fresh(self) -> tuple[Any, ...]:
        return self.task.pk, self.stage, self._position, self._horizon, self.member.pk


def take_seat_of(round_id: int, member: Member) -> Seat | None:
    """Take a seat in this round. None if it has none for the member, or another request has locked it."""
    if row := statements.LOCK_GIVEN_UP_SEAT_OF_ROUND.first(round_id, timezone.now(), member.pk):
        statements.EVICT_LEASE.run(row[0])
        return Seat(*row[1:])
    row = statements.TAKE_SEAT_OF_ROUND.first(round_id, member.pk)
    return Seat(*row) if row else None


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


def review_leases(item_ids: Sequence[int]) -> QuerySet[Lease]:
    """The review leases of these items. Each showed its member a suggestion, however it ended."""
    return Lease.objects.filter(round__item_id__in=item_ids, stage=REVIEW, member__isnull=False)


def bar_reviewers(item_ids: Iterable[int]) -> None:
    """Call when these items go to the experts. Whoever was shown a suggestion can no longer vote blind."""
    for chunk in chunks(item_ids):
        if not review_leases(chunk).exists():
            continue
        lock_items(chunk)
        leases = review_leases(chunk)
        leases.filter(state=Lease.State.OPEN).update(state=Lease.State.SHOWN, free_at=timezone.now())
        bars = Lease.objects.filter(item=OuterRef("item_id"), member=OuterRef("member_id"))
        lost = leases.filter(~Exists(bars.exclude(state=Lease.State.LOST)))
        once = {(item, member): pk for pk, item, member in lost.values_list("id", "item_id", "member_id")}
        Lease.objects.filter(pk__in=once.values()).update(state=Lease.State.SHOWN)


def cancel(round_ids: Iterable[int]) -> None:
    """End these rounds. Their votes stay as they are. The caller has locked their items."""
    for chunk in chunks(round_ids):
        Round.objects.filter(pk__in=chunk).update(state=Round.State.CANCELLED, offered=0)
        evict(Lease.objects.filter(round_id__in=chunk, seat__isnull=False))


def reset_marks(tasks: QuerySet[TaskRow, Any]) -> None:
    """Call after opening seats in bulk, so that they are served first and not once the members' queues run out."""
    tasks.update(epoch=F("epoch") + 1)
