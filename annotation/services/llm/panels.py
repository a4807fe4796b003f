"""Several models or personas, combined by majority into one source of labels."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from django.db import transaction
from django.db.models import F

from annotation.access import Action, Actor, require
from annotation.chunks import chunks
from annotation.errors import BadInput, Conflict
from annotation.models import Item, Job, ModelLabel, ModelRun, Project
from annotation.protocol.panels import combine
from annotation.protocol.values import Answers, repeated
from annotation.queries.llm.labels import labels_of, panels
from annotation.queries.records import item_ids
from annotation.services.audit_log import record
from annotation.services.items.settle import settle
from annotation.services.jobs.queue import Run, start_job
from annotation.services.llm.label_runs import source_name
from annotation.services.llm.labels import put_labels
from annotation.services.llm.parameters import PanelParameters
from annotation.services.locks import lock_for_items, lock_project
from annotation.services.work.seats import reset_marks
from annotation.text import listing, quote

MOST_MEMBERS = 25
OUTCOMES = ("unanimous", "majority", "split", "incomplete")


def start_panel(actor: Actor, project: Project, name: str, members: Sequence[str]) -> Job:
    """`members` name sources of labels, called or imported. Asking again under one name gives it these members."""
    require(actor, Action.MANAGE, project)
    source_name(name)
    if not 2 <= len(members) <= MOST_MEMBERS or repeated(members):
        raise BadInput(f"A panel has from 2 to {MOST_MEMBERS} different members.")
    with transaction.atomic():
        lock_project(project)
        present = panels(project)
        if unknown := [quote(member) for member in members if not labels_of(project, source_name(member)).exists()]:
            raise BadInput(f"There are no labels named {listing(unknown)}.")
        if nested := [quote(member) for member in members if member in present]:
            raise BadInput(f"A panel cannot be a member of a panel: {listing(nested)}.")
        _check_name_is_free(project, name)
        job = start_job(actor, project, PanelParameters())
        ModelRun.objects.create(
            project=project, job=job, source=name, settings={"members": list(members)}, protocol_version=project.version
        )
        record(actor, project, "panel_formed", source=name, members=list(members))
    return job


def run_panel(run: Run) -> None:
    row = ModelRun.objects.get(job=run.job)
    _check_name_is_free(run.project, row.source)
    counts = _combine(run.project, row, run.progress)
    reset_marks(run.project.tasks.all())
    run.finish({"name": row.source, **{outcome: counts[outcome] for outcome in OUTCOMES}})


def refresh_panels(project: Project, member: str) -> None:
    """Combine again the panels that `member` belongs to, after it has labelled more items."""
    for row in panels(project).values():
        if member in row.settings["members"]:
            _combine(project, row, lambda fraction: None)


def _check_name_is_free(project: Project, name: str) -> None:
    combined = project.model_runs.filter(job__kind="panel", source=name)
    if labels_of(project, name).exclude(run__in=combined).exists():
        raise Conflict(f"A model's labels are already named {quote(name)}. Give the panel another name.")


def _combine(project: Project, row: ModelRun, progress: Callable[[float], None]) -> Counter[str]:
    ids, counts, done = item_ids(project), Counter[str](), 0
    for chunk in chunks(ids):
        with transaction.atomic():
            lock_for_items(project)
            counts += _combine_chunk(project, row, chunk)
        done += len(chunk)
        progress(done / len(ids))
    return counts


def _combine_chunk(project: Project, row: ModelRun, ids: list[int]) -> Counter[str]:
    members, counts = row.settings["members"], Counter[str]()
    tasks = {pk: project.protocol.task[name] for pk, name in project.tasks.values_list("id", "name")}
    items = list(Item.objects.select_for_update(no_key=True).filter(pk__in=ids).only("task_id", "fields", "review"))
    given: dict[int, dict[str, Answers]] = defaultdict(dict)
    rows = ModelLabel.objects.filter(item_id__in=ids)
    for pk, source, answers in rows.filter(source__in=members).values_list("item_id", "source", "answers"):
        given[pk][source] = answers
    old = {label.item_id: label for label in rows.filter(source=row.source)}
    labels, void, for_review = [], [], []
    for item in items:
        task, own = tasks[item.task_id], {name: given[item.pk][name] for name in members if name in given[item.pk]}
        verdict = combine(task, list(own.values()), len(members), item.fields)
        if verdict is None:
            counts["incomplete"] += bool(own)
            void += [item.pk] if item.pk in old else []
            continue
        split = verdict.is_split
        counts["split" if split else "majority" if verdict.contested else "unanimous"] += 1
        # With no crowd, nothing but a review can give such an item gold.
        unsent = split and not item.review and task.review.of == row.source and not task.crowd.votes
        for_review += [item.pk] if unsent else []
        new = ModelLabel(item=item, answers=verdict.answers, contested=verdict.contested, details={"members": own})
        before = old.get(item.pk)
        if (
            unsent
            or not before
            or (before.run_id, before.answers, before.details) != (row.pk, new.answers, new.details)
        ):
            labels.append(new)
    Item.objects.filter(pk__in=for_review).update(review=Item.Review.HAND)
    put_labels(project, row, labels)
    if void:
        rows.filter(source=row.source, item_id__in=void).delete()
        ModelRun.objects.filter(pk=row.pk).update(labelled=F("labelled") + len(void))
        settle(project, void)
    return counts
