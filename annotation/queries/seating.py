"""Whether the members that a project has can fill the seats that it still offers."""

from dataclasses import dataclass

from django.db.models import F, Func, IntegerField, OuterRef, Q, QuerySet, Subquery

from annotation.models import Item, Lease, Member, Project, Role, Round, TaskRow
from annotation.protocol.stages import CROWD, STAGES


@dataclass(frozen=True)
class Bench:
    """Those who may vote in one stage of one task."""

    task: TaskRow
    stage: str
    members: list[int]

    def starved(self) -> QuerySet[Round]:
        """The rounds that hold up an item, and lack more votes than there are members who could still give one."""
        rounds = self.task.rounds.filter(stage=self.stage, state=Round.State.COLLECTING)
        waiting = rounds.filter(item__status=Item.Status.COLLECTING)
        if self.stage == CROWD and self.task.horizon is not None:
            waiting = waiting.filter(position__lte=self.task.horizon)
        if not self.members:
            return waiting
        bars = Lease.objects.filter(item=OuterRef("item_id"), member__in=self.members)
        bars = bars.exclude(state=Lease.State.LOST).exclude(state=Lease.State.OPEN)
        barred = Subquery(bars.values(total=Func("id", function="COUNT")), output_field=IntegerField())
        short = Q(offered__gt=F("cast") + len(self.members) - barred)
        if self.stage != CROWD:
            return waiting.filter(short)
        # Most rounds of a large project are untouched, and nobody is barred from those.
        redone = self.task.rounds.filter(stage=CROWD, state=Round.State.CANCELLED).values("item_id")
        touched = Q(taken__gt=0) | Q(item__in=redone)
        return waiting.filter(Q(offered__gt=F("cast") + len(self.members)) | (touched & short))


def benches(project: Project) -> list[Bench]:
    able = project.members.filter(status=Member.Status.ACTIVE, removed=False, user__isnull=False)
    members = list(
        able.exclude(qualified=False).filter(Q(ending="") | ~Q(role=Role.WORKER)).values_list("id", "role", "tasks")
    )
    return [
        Bench(row, stage, [pk for pk, role, tasks in members if role == voter and (not tasks or row.name in tasks)])
        for row in project.tasks.order_by("id")
        for stage in reversed(STAGES)
        for voter in [Role.WORKER if stage == CROWD else Role.EXPERT]
    ]
