"""How far a project has come. These counts are current as soon as a vote is answered."""

from dataclasses import dataclass

from django.db.models import Count, Q, Sum

from annotation.access import Action, Actor, require
from annotation.models import Item, Project, Round
from annotation.protocol.stages import CROWD, EXPERT, REVIEW
from annotation.queries.projects import real_items


@dataclass(frozen=True)
class StageProgress:
    rounds: int = 0
    closed: int = 0
    votes: int = 0
    missing: int = 0
    """Votes that collecting rounds still lack. Under early stop, fewer may do."""


@dataclass(frozen=True)
class TaskProgress:
    statuses: dict[str, int]
    stages: dict[str, StageProgress]


def task_progress(actor: Actor, project: Project) -> dict[str, TaskProgress]:
    require(actor, Action.READ_FIGURES, project)
    tasks = {
        name: TaskProgress(
            dict.fromkeys(Item.Status.values, 0), dict.fromkeys((CROWD, EXPERT, REVIEW), StageProgress())
        )
        for name in project.protocol.task
    }
    for task, status, count in real_items(project).values_list("task__name", "status").annotate(count=Count("*")):
        tasks[task].statuses[status] = count
    collecting = Q(state=Round.State.COLLECTING)
    rounds = Round.objects.filter(task__in=project.tasks.values("id")).exclude(state=Round.State.CANCELLED)
    for task, stage, *counts in rounds.values_list("task__name", "stage").annotate(
        rounds=Count("*"),
        closed=Count("id", filter=~collecting),
        live=Sum("cast"),
        missing=Sum("seats", filter=collecting, default=0) - Sum("cast", filter=collecting, default=0),
    ):
        tasks[task].stages[stage] = StageProgress(*counts)
    return tasks


def progress(actor: Actor, project: Project) -> dict[str, int]:
    """The whole project's counts, as REST gives them."""
    tasks = task_progress(actor, project).values()
    statuses = {status: sum(task.statuses[status] for task in tasks) for status in Item.Status.values}
    keys = {"votes": CROWD, "expert_votes": EXPERT, "review_votes": REVIEW}
    votes = {key: sum(task.stages[stage].votes for task in tasks) for key, stage in keys.items()}
    return {"items": sum(statuses.values()), **statuses, **votes}
