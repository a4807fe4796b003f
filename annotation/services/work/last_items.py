"""Hand out a study's last items so that it needs the fewest workers.

In the queue's order, the first N workers would all get the same items, and the last items would need N more workers
who each do part of a batch. So near the end a worker's remaining items are chosen at once: those that lack the most
votes, counting what other workers have been promised. That is Ryser's rule for filling a 0-1 matrix, which fills every
seat whenever that is possible. Since each plan counts the earlier ones, it holds however the workers' requests
interleave.

A plan is a hint in the member's `place`, and holds no seat. Whoever finds nothing else takes a planned seat, and a plan
stops counting when its member's lease would have lapsed.
"""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from django.db.models import Count, F, Q
from django.utils import timezone

from annotation.models import Lease, Member, Project, Role, Round, TaskRow
from annotation.protocol.check_pace import Pace, pace_of
from annotation.protocol.stages import CROWD
from annotation.queries.paid_crowd.estimate import LARGEST_PLANNED_BATCH, known_items, real_items_in_batch
from annotation.queries.paid_crowd.visits import real_answers_in_batch
from annotation.services.paid_crowd.budget import take_turn
from annotation.services.paid_crowd.checks import check_debt
from annotation.services.work.seats import Queue, Seat, take_seat_of, unseen


def has_plan(member: Member) -> bool:
    return "plan" in member.place


class LastItems:
    """One request's view of the end of the queue. The caller holds the member, and saves `place`."""

    def __init__(self, member: Member, project: Project, rows: Sequence[TaskRow]) -> None:
        self._member, self._project = member, project
        self._rows = {row.pk: row for row in rows}
        self._order = {pk: at for at, pk in enumerate(self._rows)}
        self._size = project.protocol.limits.per_worker or 0
        self._plan: list[list[int]] = []
        """Pairs of a task and a round, the next one last."""

    def are_reached(self, queue: Queue) -> bool:
        """Whether the member's next seat, which `queue` has found, is among the last."""
        if self._member.role != Role.WORKER or not 0 < self._size <= LARGEST_PLANNED_BATCH:
            return False
        place = self._member.place
        state = [self._project.version, *self._rows, sum(row.epoch for row in self._rows.values())]
        if place.get("last_items", [None])[0] != state:
            place["last_items"] = [state, self._start()]
            place.pop("plan", None)
        start = place["last_items"][1]
        return has_plan(self._member) or start is None or [self._order[queue.task.pk], queue.position] >= start

    def next_task(self) -> TaskRow | None:
        """Make a plan if there is none, and return the task of its next item. Call this before `take`."""
        take_turn(self._project)
        self._plan = self._member.place.get("plan") or self._choose()
        return self._keep()

    def take(self) -> tuple[TaskRow, Seat] | None:
        """Take the next planned seat. None means that other requests have locked every seat of a new plan."""
        task, round_id = self._plan[-1]
        if seat := take_seat_of(round_id, self._member):
            return self._taken([task, round_id], seat)
        self._plan = self._choose()
        for entry in reversed(self._plan):
            if seat := take_seat_of(entry[1], self._member):
                return self._taken(entry, seat)
        self._keep()
        return None

    def _taken(self, entry: list[int], seat: Seat) -> tuple[TaskRow, Seat]:
        self._plan.remove(entry)
        self._keep()
        return self._rows[entry[0]], seat

    def _keep(self) -> TaskRow | None:
        place = self._member.place
        if not self._plan:
            place.pop("plan", None)
            return None
        row = self._rows[self._plan[-1][0]]
        seconds = self._project.protocol.task[row.name].crowd.lease_seconds
        place["plan"], place["plan_until"] = self._plan, timezone.now().timestamp() + seconds
        return row

    def _start(self) -> list[int] | None:
        """Where the last items begin: a task's place in the protocol, and a position. None if all are among them.

        They are more than N batches, so the few workers who saw an unfinished item before cannot take them all.
        """
        tasks = self._project.protocol.task
        left = self._size * (1 + max(tasks[row.name].crowd.votes for row in self._rows.values()))
        for row in reversed(self._rows.values()):
            rounds = row.rounds.filter(stage=CROWD, taken__lt=F("offered"))
            rounds = rounds if row.horizon is None else rounds.filter(position__lte=row.horizon)
            positions = list(rounds.order_by("-position").values_list("position", flat=True)[: left + 1])
            if len(positions) > left:
                return [self._order[row.pk], positions[left - 1] if left else positions[0]]
            left -= len(positions)
        return None

    def _choose(self) -> list[list[int]]:
        given_up = Lease.objects.filter(task__in=self._rows, stage=CROWD, free_at__lte=timezone.now())
        freed = Counter(dict(given_up.values_list("round_id").annotate(seats=Count("*"))))
        fresh = Q()
        for row in self._rows.values():
            fresh |= Q(task=row) if row.horizon is None else Q(task=row, position__lte=row.horizon)
        rounds = unseen(Round.objects.filter(fresh, stage=CROWD), self._member)
        parts = (
            rounds.filter(taken__lt=F("offered")),
            rounds.filter(pk__in=given_up.values("round_id"), state=Round.State.COLLECTING),
        )
        columns = ("id", "task_id", "position", "seats", "offered", "taken")
        promised, ranked = self._promised(), []
        for pk, task, position, seats, offered, taken in {one for part in parts for one in part.values_list(*columns)}:
            lacking, on_offer = seats - taken + freed[pk], offered - taken + freed[pk]
            urgency = (on_offer <= promised[pk], promised[pk] - lacking, -lacking)
            ranked.append((urgency, self._order[task], position, task, pk))
        pace = pace_of(self._project.protocol)
        weights = {pk: pace.weights[row.name] for pk, row in self._rows.items()}
        real, slots = self._room(pace)
        chosen: list[tuple[Fraction, int, int, int, int]] = []
        for _, order, position, task, pk in sorted(ranked):
            if chosen and len(chosen) >= real and slots <= 0:
                break
            chosen.append((weights[task], order, position, task, pk))
            slots -= 1 + weights[task]
        # The item that overruns the slots is sure of its place only if no lighter one comes after it.
        return [[task, pk] for *_, task, pk in sorted(chosen, reverse=True)]

    def _promised(self) -> Counter[int]:
        """The seats of each round that are in the plans of other workers who are still at work."""
        others = self._project.members.filter(ending="", status=Member.Status.ACTIVE, removed=False, role=Role.WORKER)
        places = others.filter(place__contains='"plan":').exclude(pk=self._member.pk).values_list("place", flat=True)
        now = timezone.now().timestamp()
        return Counter(pk for place in places if place["plan_until"] > now for _, pk in place["plan"])

    def _room(self, pace: Pace) -> tuple[int, Fraction]:
        """The real items that the rest of the batch is sure to hold, and the slots that they and their checks fill."""
        member, real = self._member, real_items_in_batch(self._project.protocol, known_items(self._project), self._size)
        slots = self._size - (member.answered - member.uncounted) - check_debt(member, pace) - pace.ahead
        return real - real_answers_in_batch(member), slots
