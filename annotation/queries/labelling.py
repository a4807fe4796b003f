"""What models have labelled, and the record of how."""

from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet

from annotation.access import Action, Actor, require
from annotation.errors import NotFound
from annotation.models import Endpoint, Item, Job, Judging, ModelLabel, ModelRun, Project


@dataclass(frozen=True)
class Source:
    """All the labels that go by one name."""

    name: str
    labels: int
    imported: int
    contested: int
    run: ModelRun | None
    """The newest one."""


def labels_of(project: Project, source: str) -> QuerySet[ModelLabel]:
    return ModelLabel.objects.filter(item__task__project=project, source=source)


def panels(project: Project) -> dict[str, ModelRun]:
    """Each panel's newest run, unless a model has since taken over its name."""
    runs = project.model_runs.filter(Q(labelled__gt=0) | Q(job__state=Job.State.DONE, job__kind="panel"))
    newest = {run.source: run for run in runs.defer("instructions").order_by("id")}
    return {name: run for name, run in newest.items() if "members" in run.settings}


def endpoints_of(actor: Actor, project: Project) -> QuerySet[Endpoint]:
    require(actor, Action.MANAGE, project)
    return project.endpoints.order_by("name")


def runs_of(actor: Actor, project: Project) -> QuerySet[ModelRun]:
    require(actor, Action.MANAGE, project)
    return project.model_runs.select_related("job").order_by("-id")


def find_run(actor: Actor, project: Project, uid: str) -> ModelRun:
    """A run goes by the id of its job."""
    run = runs_of(actor, project).filter(job__uid=uid).first()
    if run is None:
        raise NotFound("There is no such run.")
    return run


def labels_made_by(run: ModelRun) -> QuerySet[ModelLabel]:
    """Those that no later run has replaced."""
    return ModelLabel.objects.filter(run=run).select_related("item__task").defer("item__fields")


def settings_for(actor: Actor, run: ModelRun | Judging) -> dict[str, object]:
    """Where a server is, only an admin is told."""
    return {key: value for key, value in run.settings.items() if key != "url" or actor.is_admin}


def sources_of(actor: Actor, project: Project) -> list[Source]:
    runs = runs_of(actor, project).filter(labelled__gt=0).defer("instructions")
    newest = {run.source: run for run in reversed(runs)}
    labels = ModelLabel.objects.filter(item__task__project=project).exclude(item__status=Item.Status.WITHDRAWN)
    counts = labels.values_list("source").annotate(
        n=Count("id"), imported=Count("id", filter=Q(run=None)), disputed=Count("id", filter=Q(contested=True))
    )
    return [
        Source(name, n, imported, split, newest.get(name)) for name, n, imported, split in counts.order_by("source")
    ]
