"""Find out whether a large change is under way, so that nothing reads or builds on half of it."""

from collections.abc import Iterator
from contextlib import contextmanager

from annotation.errors import Busy
from annotation.models import Change, Item, Project, SavedRows
from annotation.queries.snapshot import snapshot


class Changing(Busy):
    """A large change to the project is in the way."""

    def __init__(self, project_id: int) -> None:
        super().__init__()
        self.project_id = project_id


def is_changing(project_id: int) -> bool:
    return Change.objects.filter(project_id=project_id).exists()


def check_not_changing(project: Project) -> None:
    if is_changing(project.pk):
        raise Changing(project.pk)


def check_not_reached(item: Item) -> None:
    """Call before storing anything on a locked item. Undoing a change that has reached the item would erase it."""
    change = Change.objects.filter(project__tasks=item.task_id, project__tasks__changing=True).first()
    if change is None:
        return
    saved = SavedRows.objects.filter(change=change.uid, first_item__lte=item.pk, last_item__gte=item.pk)
    if not change.takes_answers or item.pk > change.last_item or saved.exists():
        raise Changing(change.project_id)


@contextmanager
def whole_snapshot(project: Project) -> Iterator[None]:
    """A snapshot that holds no half-made change, with `project` refreshed from it."""
    with snapshot():
        check_not_changing(project)
        project.refresh_from_db()
        yield
