"""Restart a task, so that its labels can change. This is part of an edit of the protocol."""

from annotation.chunks import chunks
from annotation.errors import Conflict
from annotation.models import Item, Job, Lease, ModelLabel, Project, Round, Ruling, Vote
from annotation.services.changes.steps import locked_step
from annotation.services.items.rounds import select
from annotation.services.items.second_answers import let_voters_return
from annotation.services.items.set_aside import set_aside
from annotation.services.items.settle import settle
from annotation.services.work.seats import cancel, evict


def void_task(project: Project, name: str) -> None:
    """Void every answer in the task, before the protocol changes. Its votes stay stored, and are still paid."""
    if project.jobs.filter(state__in=(Job.State.QUEUED, Job.State.RUNNING)).exclude(kind="report").exists():
        raise Conflict("A job of this project has not finished, and may store answers. Restart when it has ended.")
    for ids in chunks(list(project.tasks.get(name=name).items.order_by("id").values_list("id", flat=True))):
        with locked_step(ids):
            _void(ids)


def _void(ids: list[int]) -> None:
    items, rounds = Item.objects.filter(pk__in=ids), Round.objects.filter(item_id__in=ids)
    cancel(rounds.exclude(state=Round.State.CANCELLED).values_list("id", flat=True))
    evict(Lease.objects.filter(item_id__in=ids, state=Lease.State.OPEN))
    Vote.objects.filter(item_id__in=ids).exclude(state=Vote.State.SUPERSEDED).update(state=Vote.State.RESTARTED)
    Ruling.objects.filter(item_id__in=ids).update(void=True)
    ModelLabel.objects.filter(item_id__in=ids).delete()
    set_aside(items.exclude(kind=Item.Kind.REAL).exclude(status=Item.Status.WITHDRAWN))
    items.filter(review=Item.Review.HAND).update(review=Item.Review.NONE)
    let_voters_return(ids)


def reopen_task(project: Project, name: str) -> None:
    """Open new rounds, after the protocol has changed."""
    select(project, [name])
    items = project.tasks.get(name=name).items.filter(kind=Item.Kind.REAL)
    settle(project, items.values_list("id", flat=True))
