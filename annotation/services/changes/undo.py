"""Undo a large change that failed or whose process died. This works in steps too, and can itself be interrupted."""

from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.models import F, Model, Q, QuerySet
from django.utils import timezone

from annotation.chunks import chunks
from annotation.models import (
    Change,
    Item,
    Lease,
    Member,
    ModelLabel,
    Project,
    Role,
    Round,
    SavedRows,
    TaskRow,
    Total,
    Vote,
)
from annotation.models.fields import JSONText
from annotation.protocol.stages import EXPERT, REVIEW
from annotation.queries.paid_crowd.consent import lacks_consent
from annotation.services.bulk import Updates, insert_rows
from annotation.services.changes.saved_rows import PARTS, Part
from annotation.services.changes.steps import step
from annotation.services.jobs.heartbeat import DEAD_AFTER
from annotation.services.operations.exclusive import alone
from annotation.services.projects.pilot import place_horizons
from annotation.services.projects.removal import MANY_ROWS, delete_rows, quick_to_delete

_UNDONE = "undone"
_SET_ASIDE: dict[type[Model], dict[str, Any]] = {
    Vote: {"state": _UNDONE},
    Lease: {"state": Lease.State.LOST, "seat": None},
    Round: {"state": Round.State.CANCELLED},
}
"""Values with which a row holds no seat, so that rows can be restored in any order without meeting a constraint."""


def undo_abandoned() -> None:
    """Undo the changes that failed, and those whose heartbeat has stopped."""
    silent = Change.objects.filter(failed=False, touched_at__lt=timezone.now() - DEAD_AFTER)
    if silent.exists():
        with transaction.atomic():
            ids = list(silent.select_for_update(skip_locked=True).values_list("id", flat=True))
            Change.objects.filter(pk__in=ids).update(failed=True)
    for change in Change.objects.filter(failed=True):
        undo(change, wait=False)
    drop_saved_rows()


def undo(change: Change, *, wait: bool = True) -> None:
    """Undo a change that is marked as failed."""
    with alone("deletion", wait=wait) as held:
        if not held or not Change.objects.filter(uid=change.uid, failed=True).exists():
            return
        tasks = list(TaskRow.objects.filter(project_id=change.project_id, changing=True).values_list("id", flat=True))
        items = Item.objects.filter(task__in=tasks, pk__gt=change.last_item)
        members = Member.objects.filter(project_id=change.project_id, user=None, pk__gt=change.last_member)
        saved = list(SavedRows.objects.filter(change=change.uid).order_by("-id").values_list("id", flat=True))
        rounds = Round.objects.filter(task__in=tasks, pk__gt=change.last_round)
        with quick_to_delete(large=any(rows[MANY_ROWS:].exists() for rows in (items, rounds, members))):
            for pk in saved:
                with _undoing_step():
                    _restore(SavedRows.objects.get(pk=pk).tables)
                    SavedRows.objects.filter(pk=pk).delete()
            for ids in chunks(array("q", items.values_list("id", flat=True))):
                with _undoing_step():
                    _delete_items(ids)
            delete_rows(Total.objects.filter(kind="member", owner__in=members.values("id")))
            delete_rows(members)
        with transaction.atomic():
            place_horizons(Project.with_hidden.get(pk=change.project_id))
            resume_tasks(change)
            Change.objects.filter(uid=change.uid).delete()


def resume_tasks(change: Change) -> None:
    """Let work go on. Whoever holds a lease gets back the time during which they may have been unable to answer."""
    paused = TaskRow.objects.filter(project_id=change.project_id, changing=True)
    held = Lease.objects.filter(task__in=paused, state=Lease.State.OPEN, free_at__gt=change.created_at)
    held.update(free_at=F("free_at") + (timezone.now() - change.created_at))
    paused.update(changing=False, epoch=F("epoch") + 1)


def drop_saved_rows() -> None:
    """Delete what was saved for changes that have ended."""
    for pk in list(SavedRows.objects.exclude(change__in=Change.objects.values("uid")).values_list("id", flat=True)):
        SavedRows.objects.filter(pk=pk).delete()


@contextmanager
def _undoing_step() -> Iterator[None]:
    """The running totals follow updates but not deletes. So a row is marked as undone first, and that total dropped."""
    with step():
        yield
        Total.objects.filter(Q(state=_UNDONE) | Q(kind=_UNDONE)).delete()


def _restore(tables: dict[str, list[list[Any]]]) -> None:
    item_ids = [row[0] for row in tables.get("items") or tables["content"]]
    altered: dict[type[Model], list[dict[str, Any]]] = {model: [] for model in (Round, Lease, Vote)}
    added: dict[type[Model], list[int]] = {model: [] for model in (Vote, Lease, Round, ModelLabel)}
    for name, rows in tables.items():
        part = PARTS[name]
        present = {row[0]: list(row) for row in part.read(item_ids)}
        for row in rows:
            if (now := present.pop(row[0], None)) != row:
                altered.setdefault(part.model, []).append(_to_restore(part, row, now))
        if present:
            added[part.model] += present
    for model, ids in added.items():
        for chunk in chunks(ids):
            _delete(model._base_manager.filter(pk__in=chunk))
    for model, values in _SET_ASIDE.items():
        for chunk in chunks(row["id"] for row in altered[model]):
            model._base_manager.filter(pk__in=chunk).update(**values)
    _reopen_only_wanted(altered[Lease])
    for model, old_rows in altered.items():
        _write(model, old_rows)


def _to_restore(part: Part, then: list[Any], now: list[Any] | None) -> dict[str, Any]:
    """Leave out the columns that are as they were, so that many rows can share one statement."""
    needed = {"id", *_SET_ASIDE.get(part.model, ())}
    return {
        name: then[index]
        for index, name in enumerate(part.columns)
        if now is None or name in needed or now[index] != then[index]
    }


def _reopen_only_wanted(leases: list[dict[str, Any]]) -> None:
    """A member whose lease the change ended may have left by now, or hold another. Its seat is then given up."""
    reopened = {lease["id"]: lease for lease in leases if lease["state"] == Lease.State.OPEN}
    for lease in Lease.objects.filter(pk__in=reopened).select_related("member").prefetch_related("member__project"):
        member = lease.member
        if member and (_has_left(member, lease.stage) or member.leases.filter(state=Lease.State.OPEN).exists()):
            reopened[lease.pk].update(state=Lease.State.LOST.value, free_at=timezone.now())


def _has_left(member: Member, stage: str) -> bool:
    if member.removed or (not member.consent and lacks_consent(member, member.project)):
        return True
    return stage not in (EXPERT, REVIEW) and bool(member.role != Role.WORKER or member.ending or member.turned_away)


def _write(model: type[Model], rows: list[dict[str, Any]]) -> None:
    prepared = [{name: _for_database(model, name, value) for name, value in row.items()} for row in rows]
    if model is ModelLabel:
        # A label is never updated, only deleted.
        _delete(ModelLabel.objects.filter(pk__in=[row["id"] for row in rows]))
        insert_rows(model, PARTS["labels"].columns, (list(row.values()) for row in prepared))
        return
    updates = Updates(model)
    for row in prepared:
        updates.add(row.pop("id"), **row)
    updates.write()


def _for_database(model: type[Model], name: str, value: Any) -> Any:
    field: Any = model._meta.get_field(name)
    return value if isinstance(field, JSONText) else field.get_db_prep_save(value, connection)


def _delete_items(ids: list[int]) -> None:
    for model in (Vote, Round):
        _delete(model.objects.filter(item_id__in=ids))
    items = Item.objects.filter(pk__in=ids)
    items.update(status=_UNDONE)
    delete_rows(items)


def _delete(rows: QuerySet[Any]) -> None:
    if rows.model is Vote:
        # A change adds only imported votes.
        rows = rows.filter(lease=None)
        rows.update(state=_UNDONE)
    elif rows.model is Round:
        rows.update(state=Round.State.CANCELLED, stage=_UNDONE)
    rows._raw_delete(rows.db)
