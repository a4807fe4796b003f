"""Finding projects, tasks and items by the names that users give."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import QuerySet

from annotation.access import Action, Actor, no_such_project, standing
from annotation.chunks import chunks
from annotation.errors import BadInput
from annotation.models import Item, Project, TaskRow, statements
from annotation.models.member_cache import remember_member
from annotation.text import listing, quote


def find_project(actor: Actor, slug: str) -> Project:
    row = statements.PROJECT_WITH_MEMBER.first(actor.user.pk if actor.user else 0, slug)
    if row is None or slug.startswith(Project.HIDDEN):
        raise no_such_project(slug)
    project: Project = row[0]
    remember_member(row[1])
    standing(actor, project)
    return project


def projects_of(actor: Actor) -> QuerySet[Project]:
    projects = Project.objects.order_by("id")
    if actor.is_admin:
        return projects
    projects = projects.filter(members__user=actor.user, members__removed=False)
    return projects if actor.scope is None else projects.filter(pk__in=actor.scope)


def protocol_for(actor: Actor, project: Project) -> dict[str, Any]:
    """The protocol as JSON. Those who may not read figures get only its title and instructions."""
    found = standing(actor, project)
    data = project.protocol.as_data()
    if Action.READ_FIGURES in found.rights:
        return data
    own = found.member.tasks if found.member else []
    tasks = {
        name: {"instructions": task.get("instructions")}
        for name, task in data.get("tasks", {}).items()
        if not own or name in own
    }
    return {key: data[key] for key in ("slug", "title", "instructions") if key in data} | (
        {"tasks": tasks} if tasks else {}
    )


def task_rows(project: Project) -> dict[str, TaskRow]:
    """The project's task rows by name, in the protocol's order."""
    return by_name(project, (row for (row,) in statements.TASKS_OF_PROJECT.all(project.pk)))


def by_name(project: Project, tasks: Iterable[TaskRow]) -> dict[str, TaskRow]:
    rows = {row.name: row for row in tasks}
    for row in rows.values():
        row.project = project
    return {name: rows[name] for name in project.protocol.task if name in rows}


def task_ids(project: Project) -> list[int]:
    """The ids of the project's tasks. With a subquery instead, PostgreSQL would not use an index's order."""
    return [pk for (pk,) in statements.TASK_IDS.all(project.pk)]


def real_items(project: Project) -> QuerySet[Item]:
    """Every item but those for qualification and checks, the withdrawn ones included."""
    return Item.objects.filter(task__in=task_ids(project), kind=Item.Kind.REAL)


def find_items(project: Project, task: str | None, keys: Sequence[str]) -> list[Item]:
    """Real items by their ids. Raises BadInput for any that is unknown."""
    row = project.tasks.get(name=project.protocol.find_task(task).name)
    keys = list(dict.fromkeys(keys))
    found = {item.key: item for part in chunks(keys) for item in row.items.filter(kind=Item.Kind.REAL, key__in=part)}
    if unknown := [quote(key) for key in keys if key not in found]:
        raise BadInput(f"The task {quote(row.name)} has no item {listing(unknown)}.")
    return [found[key] for key in keys]
