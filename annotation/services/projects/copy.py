"""Copying a project's protocol and items into a new project, without its people, votes, rulings or releases."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.core.files.base import File
from django.core.files.storage import default_storage
from django.db import DatabaseError, IntegrityError, InterfaceError, transaction

from annotation.access import Actor, require_admin
from annotation.chunks import chunks
from annotation.errors import BadInput, Conflict
from annotation.models import Import, Item, Job, ModelLabel, Project, Round, TaskRow
from annotation.protocol import ProtocolError, load
from annotation.protocol.item_placement import Placing, place
from annotation.protocol.stages import CROWD
from annotation.protocol.yaml_edit import with_key
from annotation.queries.changes.state import check_not_changing
from annotation.queries.files import PICTURES, stored_name, stored_names
from annotation.queries.jobs.parameters import CopyParameters
from annotation.queries.projects.lookup import task_rows
from annotation.services.audit_log import record
from annotation.services.bulk import refresh_statistics
from annotation.services.changes.steps import step
from annotation.services.changes.waiting import after_any_change
from annotation.services.items.rounds import open_rounds, select
from annotation.services.items.settle import settle
from annotation.services.jobs.queue import Run, Superseded, start_job
from annotation.services.projects.edit import create_project
from annotation.services.projects.removal import remove, slug_while_copying
from annotation.services.texts import NAME, typed
from annotation.text import quote

_OF_A_LABEL = ("source", "answers", "details", "contested")


def start_copy(actor: Actor, project: Project, slug: str) -> Job:
    """Queue the job that copies a project. Only an admin may, as with creating any project."""
    require_admin(actor)
    if not typed(slug, "slug", NAME):
        raise BadInput("Give the copy a slug.")
    try:
        load(with_key(project.source, "slug", slug))
    except ProtocolError as error:
        raise BadInput(f"The {error.problems[0].message}.") from None
    if Project.objects.filter(slug=slug).exists():
        raise Conflict(f"There is already a project {quote(slug)}. Choose another slug.")
    return start_job(actor, project, CopyParameters(slug=slug))


def copy(run: Run) -> None:
    """The copy is hidden until it is whole, so it can be written in short steps and locks nothing in the original."""
    old, slug = run.project, CopyParameters.of(run.job).slug
    with _own_step(run):
        new = create_project(run.actor, with_key(old.source, "slug", slug))
        new.slug = slug_while_copying(run.job)
        new.save(update_fields=["slug"])
    try:
        # Imports share this job's lane, so no image comes between this and the items.
        _copy_images(old, new)
        count = _copy_tasks(run, new)
        with transaction.atomic():
            if not Project.objects.filter(pk=old.pk, version=old.version).exists():
                raise Conflict("The protocol was edited while the project was being copied. Copy it again.")
            for made in old.imports.filter(kind__in=("items", "model")).order_by("id"):
                Import.objects.create(project=new, kind=made.kind, name=made.name, summary=made.summary)
            record(run.actor, new, "project_copied", moves_figures=True, of=old.slug)
            try:
                Project.with_hidden.filter(pk=new.pk).update(slug=slug)
            except IntegrityError:
                raise Conflict(f"There is already a project {quote(slug)}. Choose another slug.") from None
            run.finish({"slug": slug, "items": count})
    finally:
        if not run.finished:
            # Otherwise the ticker removes it.
            with suppress(DatabaseError, InterfaceError):
                remove(new, wait=False)


@contextmanager
def _own_step(run: Run) -> Iterator[None]:
    """An attempt that was thought dead must add nothing to a copy that is being removed."""
    with step():
        if not run.row().exists():
            raise Superseded
        yield


def _copy_tasks(run: Run, new: Project) -> int:
    """Returns the number of items."""
    rows, labelled, count = task_rows(new), [], 0
    kept = Item.objects.filter(task__project=run.project).exclude(status=Item.Status.WITHDRAWN).order_by("id")
    total = kept.count()
    for name, row in rows.items():
        for number, chunk in enumerate(chunks(list(kept.filter(task__name=name).values_list("id", flat=True)))):
            labelled += _copy_unchanged(run, row, chunk)
            if number.bit_count() == 1:
                refresh_statistics(Item, Round)
            count += len(chunk)
            run.progress(0.1 + 0.8 * count / total)
    refresh_statistics(Item, Round)
    for name in rows:
        with _own_step(run):
            select(new, [name])
    for chunk in chunks(labelled):
        with _own_step(run):
            settle(new, chunk)
    return count


@after_any_change
def _copy_unchanged(run: Run, row: TaskRow, ids: list[int]) -> list[int]:
    """An edit of the original alters its items before its version, and may yet be undone."""
    with _own_step(run):
        labelled = _copy_items(row.project, row, ids)
        check_not_changing(run.project)
    return labelled


def _copy_images(old: Project, new: Project) -> None:
    for name in (*stored_names(stored_name(old, "images")), *stored_names(stored_name(old, PICTURES))):
        with default_storage.open(name) as image:
            default_storage.save(stored_name(new, name.removeprefix(stored_name(old))), File(image))


def _copy_items(new: Project, row: TaskRow, ids: list[int]) -> list[int]:
    """Returns the copies that have model labels."""
    protocol, copies = new.protocol, {}
    for item in Item.objects.filter(pk__in=ids).order_by("id"):
        real = item.kind == Item.Kind.REAL
        placing = place(protocol, row.name, item.key, item.fields) if real else Placing(0, "", "")
        collects = real and protocol.task[row.name].crowd.votes
        kept = {name: getattr(item, name) for name in ("kind", "key", "fields", "key_answers", "explanation")}
        status = Item.Status.COLLECTING if collects else Item.Status.UNLABELLED
        copies[item.pk] = Item(task=row, status=status, **kept, **placing._asdict())
    Item.objects.bulk_create(copies.values())
    if collecting := [item.pk for item in copies.values() if item.status == Item.Status.COLLECTING]:
        open_rounds(protocol, row, CROWD, Item.objects.filter(pk__in=collecting))
    labels = ModelLabel.objects.bulk_create(
        ModelLabel(item=copies[label.pop("item")], **label)
        for label in ModelLabel.objects.filter(item_id__in=ids).values("item", *_OF_A_LABEL)
    )
    return sorted({label.item_id for label in labels})
