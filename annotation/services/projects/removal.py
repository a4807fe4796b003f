"""Remove a hidden project in short steps. The ticker resumes this after a kill."""

from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.models import ForeignKey, QuerySet

from annotation.chunks import SIZE, chunks
from annotation.models import Item, Job, Project, Total
from annotation.services.changes.steps import step
from annotation.services.operations.exclusive import alone
from annotation.services.operations.storage import delete_folder

ROWS_IN_A_STEP = 5 * SIZE
MANY_ROWS = 200
_INDEX = "deleting_"


def slug_while_copying(job: Job) -> str:
    """Hides the copy that this attempt at the job is making."""
    return f"{Project.HIDDEN}{job.uid}-{job.attempts}"


def remove_abandoned() -> None:
    """Remove what a delete or a copy left behind when it was killed."""
    hidden = list(Project.with_hidden.filter(slug__startswith=Project.HIDDEN))
    if not hidden:
        return
    being_made = set(map(slug_while_copying, Job.objects.filter(kind="copy", state=Job.State.RUNNING)))
    for project in hidden:
        if project.slug not in being_made:
            remove(project, wait=False)


def remove(project: Project, *, wait: bool = True) -> None:
    """Remove a hidden project. One that a copy has just revealed is left alone."""
    rows = Project.with_hidden.filter(pk=project.pk, slug__startswith=Project.HIDDEN)
    with alone("deletion", wait=wait) as held:
        if not held or not rows.exists():
            return
        items, members = Item.objects.filter(task__project=project), project.members.all()
        with quick_to_delete(large=items[MANY_ROWS:].exists() or members[MANY_ROWS:].exists()):
            delete_rows(items)
            # Running totals name their owner without a foreign key.
            delete_rows(Total.objects.filter(owner__in=project.tasks.values("id")).exclude(kind="member"))
            delete_rows(Total.objects.filter(owner__in=members.values("id"), kind="member"))
            for dependants in _dependants(rows):
                delete_rows(dependants)
        delete_folder(project)
        with transaction.atomic():
            # A report that was being computed may have been stored since.
            for dependants in (*_dependants(rows), rows):
                dependants._raw_delete(rows.db)


def _dependants(rows: QuerySet[Any]) -> Iterator[QuerySet[Any]]:
    for relation in rows.model._meta.get_fields(include_hidden=True):
        if relation.auto_created and not relation.concrete and relation.related_model is not rows.model:
            yield relation.related_model._base_manager.filter(**{f"{relation.field.name}__in": rows.values("pk")})


def delete_rows(rows: QuerySet[Any]) -> None:
    """Whatever points at the rows goes first. Django's own `delete` would load every row, and then refuse."""
    if not rows.exists():
        return
    for dependants in _dependants(rows):
        delete_rows(dependants)
    for ids in chunks(array("q", rows.values_list("pk", flat=True).iterator(ROWS_IN_A_STEP)), ROWS_IN_A_STEP):
        with step():
            rows.model._base_manager.filter(pk__in=ids)._raw_delete(rows.db)


@contextmanager
def quick_to_delete(*, large: bool) -> Iterator[None]:
    """Some foreign keys have no index, to keep votes cheap. Checking each deleted row would then scan a whole table.

    PostgreSQL builds the indexes while people vote. SQLite cannot, so it leaves out the check.
    """
    if connection.vendor == "sqlite":
        with connection.constraint_checks_disabled():
            yield
        return
    beside = "" if connection.in_atomic_block else "CONCURRENTLY"
    _drop_indexes(beside)
    for model in Project._meta.app_config.get_models() if large else ():
        for field in model._meta.local_fields:
            if isinstance(field, ForeignKey) and not field.db_index:  # type: ignore[attr-defined]
                name = f"{_INDEX}{model._meta.model_name}_{field.column}"
                connection.cursor().execute(
                    f'CREATE INDEX {beside} {name} ON {model._meta.db_table} ("{field.column}")'
                )
    yield
    _drop_indexes(beside)


def _drop_indexes(beside: str) -> None:
    with connection.cursor() as cursor:
        ours = "schemaname = current_schema() AND starts_with(tablename, 'annotation_') AND starts_with(indexname, %s)"
        cursor.execute(f"SELECT indexname FROM pg_indexes WHERE {ours}", [_INDEX])
        for (name,) in cursor.fetchall():
            cursor.execute(f'DROP INDEX {beside} "{name}"')
