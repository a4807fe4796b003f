"""An item to preview a protocol with."""

from collections.abc import Callable
from typing import Any

from annotation.access import Action, Actor, require
from annotation.errors import BadInput
from annotation.models import Item, Project
from annotation.protocol import Task
from annotation.protocol.values import Fields


def stored_example(actor: Actor, project: Project, task: str) -> Fields:
    """The fields of one of the task's items, or none."""
    require(actor, Action.MANAGE, project)
    # With a subquery for the task, the database would sort all of its items.
    items = Item.objects.filter(task=project.tasks.filter(name=task).first(), kind=Item.Kind.REAL)
    return next(iter(items.order_by("key").values_list("fields", flat=True)[:1]), {})


def fitted(task: Task, fields: Fields) -> tuple[Fields, list[str]]:
    """Clean fields for the task, and the names of those that were missing or unfit and have a stand-in."""
    stand_ins = {block.field: block.kind.sample for block in task.show}
    stand_ins |= {name: own.sample for question in task.questions for name, own in question.own_fields.items()}
    clean = {name: _cleaned(cleaner, fields, name) for name, cleaner in task.cleaners.items()}
    lacking = [name for name, value in clean.items() if value is None]
    return clean | {name: stand_ins[name] for name in lacking}, lacking


def _cleaned(cleaner: Callable[[Any], Any], fields: Fields, name: str) -> Any:
    try:
        return cleaner(fields[name]) if name in fields else None
    except BadInput:
        return None
