"""Fits stored items to an edited protocol."""

from typing import Any

from annotation.chunks import chunks
from annotation.errors import BadInput, Conflict
from annotation.models import Item, Project, Round, TaskRow
from annotation.protocol import Protocol, Task
from annotation.protocol.item_placement import place
from annotation.queries.files import IMAGE_PATH
from annotation.queries.projects.lookup import task_rows
from annotation.services.changes.steps import item_step, save_content
from annotation.services.items.rounds import select
from annotation.services.items.settle import settle
from annotation.text import quote

_REFITS_IN_A_STEP = 250


def tasks_to_refit(old: Protocol, new: Protocol) -> list[str]:
    """An edit of wording alone reads no item."""
    return [name for name in new.task if name in old.task and _rules(old, name) != _rules(new, name)]


def refit_items(project: Project, tasks: list[str], old: Protocol) -> None:
    """Fit the items from `old` to the project's protocol. Raises Conflict if an item lacks what that needs."""
    rows = [row for name, row in task_rows(project).items() if name in tasks]
    for row in rows:
        for chunk in chunks(list(row.items.order_by("id").values_list("id", flat=True))):
            _refit(project.protocol, row, chunk)
    if rows:
        new = project.protocol
        switched = [name for name in tasks if old.task[name].crowd.early_stop != new.task[name].crowd.early_stop]
        select(project, tasks, switched=switched)
    for row in rows:
        settle(project, row.items.filter(kind=Item.Kind.REAL).order_by("id").values_list("id", flat=True))


def _rules(protocol: Protocol, name: str) -> tuple[Any, ...]:
    task = protocol.task[name]
    shape = (
        [(block.field, block.type) for block in task.show],
        [*task.cleaners, *task.private_fields],
        [q.id for q in task.with_gold],
    )
    return shape, task.crowd.votes, task.crowd.early_stop, task.expert, task.review, protocol.splits, protocol.seed


def _refit(protocol: Protocol, row: TaskRow, ids: list[int]) -> None:
    task, changes = protocol.task[row.name], {}
    for item in Item.objects.filter(pk__in=ids):
        try:
            values = _fitted(protocol, task, item)
        except BadInput as error:
            raise Conflict(f"This edit is refused: in the item {quote(item.key)}, {error.detail}.") from None
        if changed := {key: value for key, value in values.items() if getattr(item, key) != value}:
            changes[item.pk] = changed
    for chunk in chunks(changes, _REFITS_IN_A_STEP):
        with item_step(chunk):
            save_content([pk for pk in chunk if "fields" in changes[pk]])
            for pk in chunk:
                Item.objects.filter(pk=pk).update(**changes[pk])
                if "position" in changes[pk]:
                    Round.objects.filter(item_id=pk).update(position=changes[pk]["position"])


def _fitted(protocol: Protocol, task: Task, item: Item) -> dict[str, Any]:
    fields = task.clean_fields(item.fields)
    if missing := [path for path in task.images(fields) if not IMAGE_PATH.fullmatch(path)]:
        raise BadInput(f"the image {quote(missing[0])} was never imported")
    if item.kind != Item.Kind.REAL or item.released:
        return {"fields": fields}
    placing = place(protocol, task.name, item.key, fields)
    return {"fields": fields, "position": placing.position, "group": placing.group, "split": placing.split}
