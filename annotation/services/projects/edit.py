"""Creating a project, editing its protocol, and pausing it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from django.db import IntegrityError, transaction
from django.utils import timezone

from annotation.access import Action, Actor, require, require_admin
from annotation.errors import Conflict
from annotation.models import Item, Lease, Project, ProtocolVersion, TaskRow
from annotation.protocol import as_yaml, load
from annotation.protocol.stages import STAGES
from annotation.queries.projects.edits import EditRefused, can_take_back, check_edit, has_answers_since_edit
from annotation.services.audit_log import record
from annotation.services.changes.making import Making, changing
from annotation.services.changes.steps import item_step
from annotation.services.changes.waiting import after_any_change
from annotation.services.locks import lock_members, lock_project
from annotation.services.projects.apply_edit import refit_items, tasks_to_refit
from annotation.services.projects.pilot import place_horizons
from annotation.services.projects.restart import reopen_task, void_task
from annotation.text import quote


def create_project(actor: Actor, text: str) -> Project:
    """Create a project from a protocol in YAML or JSON. It is open for work at once."""
    require_admin(actor)
    source = as_yaml(text)
    slug = load(source).slug
    try:
        with transaction.atomic():
            project = Project.objects.create(slug=slug, source=source)
            _store_version(project)
            record(actor, project, "project_created")
    except IntegrityError:
        raise Conflict(f"There is already a project {quote(slug)}. Choose another slug.") from None
    return project


@after_any_change
def edit_protocol(
    actor: Actor,
    project: Project,
    text: str,
    *,
    based_on: int | None = None,
    restart: bool = False,
    watch: Callable[[], None] = lambda: None,
) -> None:
    """Make a new version, unless it would change what stored votes mean, or the version it is `based_on` is old.

    With `restart`, the tasks whose answers stand in the way are restarted, provided that no release holds them.
    `watch` is called before and after the edit, with nobody voting in between. It can raise to leave the edit unmade.
    """
    require(actor, Action.MANAGE, project)
    source = as_yaml(text)
    with _editing(project) as change:
        if source == project.source:
            return
        if based_on not in (None, project.version):
            raise Conflict(f"Version {project.version} was saved while you were editing. Saving again replaces it.")
        lock_members(project)
        restarted: list[str] = []
        try:
            check_edit(project, load(source))
        except EditRefused as refusal:
            if not (restart and refusal.restartable):
                raise
            restarted = refusal.restartable
        refitted = _spread(change, project, source, restarted)
        watch()
        for name in restarted:
            void_task(project, name)
        _adopt(project, source, refitted)
        for name in (name for name in restarted if name in project.protocol.task):
            reopen_task(project, name)
        with change.last_step():
            _save(actor, project)
            for name in restarted:
                record(actor, project, "task_restarted", moves_figures=True, task=name, version=project.version)
            watch()


@after_any_change
def take_back_edit(actor: Actor, project: Project, number: int) -> None:
    """Save the protocol as it was before version `number`, which must be the newest and must not have been used."""
    require(actor, Action.MANAGE, project)
    with _editing(project) as change:
        lock_members(project)
        if number != project.version:
            raise Conflict(f"Only the newest version, {project.version}, can be taken back.")
        if not can_take_back(project) or has_answers_since_edit(project):
            raise Conflict(f"Version {number} has already been used, so it cannot be taken back. Edit it instead.")
        source = project.versions.get(number=number - 1).source
        earlier = load(source).task
        refitted = _spread(change, project, source)
        for row in project.tasks.all():
            if row.name not in earlier and row.items.exists():
                raise Conflict(f"The task {quote(row.name)} has items now, so version {number} cannot be taken back.")
            for stage in STAGES if row.name in earlier else ():
                # Somebody may hold one of the seats that the edit added.
                added = Lease.objects.filter(task=row, stage=stage, seat__gt=earlier[row.name].seats(stage))
                held = added.filter(state=Lease.State.OPEN, free_at__isnull=False)
                with item_step(held.values_list("item_id", flat=True)):
                    held.update(state=Lease.State.LOST, free_at=timezone.now())
        _adopt(project, source, refitted)
        with change.last_step():
            _save(actor, project, takes_back=number)


@contextmanager
def _editing(project: Project) -> Iterator[Making]:
    """Until the last step only `project` holds the new protocol, so it gets the old one back if the edit fails."""
    with changing(project) as change:
        stored = project.source, project.version
        try:
            yield change
        except BaseException:
            project.source, project.version = stored
            raise


def _spread(change: Making, project: Project, source: str, restarted: Sequence[str] = ()) -> list[str]:
    """Return the tasks to refit. A large edit pauses all, since an answer under the old protocol could refuse it."""
    refitted = tasks_to_refit(project.protocol, load(source))
    items = Item.objects.filter(task__project=project, task__name__in=[*refitted, *restarted])
    change.spread(items.count(), takes_answers=False)
    return refitted


def _adopt(project: Project, source: str, refitted: list[str]) -> None:
    old = project.protocol
    project.source, project.version = source, project.version + 1
    refit_items(project, refitted, old)


def _save(actor: Actor, project: Project, **details: int) -> None:
    project.save(update_fields=["source", "version"])
    _store_version(project)
    place_horizons(project)
    record(actor, project, "protocol_edited", moves_figures=True, version=project.version, **details)


def pause(actor: Actor, project: Project) -> None:
    """Hand out no more work. Worksheets that are already out can still be submitted."""
    _set_state(actor, project, Project.State.PAUSED)


def resume(actor: Actor, project: Project) -> None:
    _set_state(actor, project, Project.State.OPEN)


def _set_state(actor: Actor, project: Project, state: Project.State) -> None:
    require(actor, Action.MANAGE, project)
    with transaction.atomic():
        lock_project(project)
        if project.state != state:
            project.state = state
            project.save(update_fields=["state"])
            record(actor, project, "project_paused" if state == Project.State.PAUSED else "project_resumed")


def _store_version(project: Project) -> None:
    ProtocolVersion.objects.create(project=project, number=project.version, source=project.source)
    project.tasks.exclude(name__in=project.protocol.task).delete()
    TaskRow.objects.bulk_create(
        [TaskRow(project=project, name=n) for n in project.protocol.task], ignore_conflicts=True
    )
