"""Row locks, always taken in this order: project, member, item, round, lease.

Whatever changes many items holds the project first, so the order among its items does not matter. Taking a seat skips
locked rows and never waits. SQLite has one writer at a time and ignores all of this.
"""

from collections.abc import Iterable

from django.db import OperationalError
from django.utils.translation import gettext_noop

from annotation.chunks import chunks
from annotation.errors import Conflict
from annotation.models import Item, Member, Project, statements
from annotation.models.member_cache import forget_members, remember_member
from annotation.models.sql import Statement
from annotation.queries.changes.state import check_not_changing, check_not_reached

_LOCK_ITEMS = Statement("SELECT id FROM annotation_item WHERE id IN LIST [[FOR NO KEY UPDATE]]")


def lock_project(project: Project) -> None:
    """Lock the project's row and refresh `project` from it. Raises Conflict if it is archived."""
    lock_even_if_archived(project)
    check_not_archived(project)


def lock_for_items(project: Project) -> None:
    """As `lock_project`, for whoever goes on to change items or the protocol. Raises Changing during a large change."""
    lock_project(project)
    check_not_changing(project)


def lock_even_if_archived(project: Project) -> None:
    project.refresh_from_db(from_queryset=Project.objects.select_for_update(no_key=True))
    # Whoever held the lock before may have changed a member.
    forget_members()


def check_not_archived(project: Project) -> None:
    if project.state == Project.State.ARCHIVED:
        raise Conflict(gettext_noop("This project is archived, so it cannot be changed."))


def lock_member(member: Member) -> Member:
    """Lock the member's row and return it as it is now. The request's later access checks use that row too."""
    held: Member = statements.LOCK_MEMBER.first(member.pk)[0]
    remember_member(held)
    return held


def lock_members(project: Project) -> None:
    """A vote holds its member, so this waits for those that are being stored, and holds up the next."""
    list(project.members.select_for_update(no_key=True).values_list("id"))


def lock_item(pk: int) -> Item:
    """Raises Changing if a large change has reached the item."""
    item = Item.objects.select_for_update(no_key=True).get(pk=pk)
    check_not_reached(item)
    return item


def lock_items(ids: Iterable[int]) -> None:
    for chunk in chunks(ids):
        _LOCK_ITEMS.all(chunk)


def is_lock_timeout(error: BaseException | None) -> bool:
    """Whether the database gave up waiting for a lock, so that the transaction changed nothing."""
    cause = error.__cause__ if isinstance(error, OperationalError) else None
    return getattr(cause, "sqlstate", None) == "55P03" or getattr(cause, "sqlite_errorname", None) == "SQLITE_BUSY"
