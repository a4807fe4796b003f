"""The job that makes a release. It reads one snapshot, so votes go on beside it."""

import hashlib
import tempfile
from pathlib import Path
from typing import Any

from django.core.files.base import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from annotation.chunks import chunks
from annotation.errors import Conflict
from annotation.formats.release import Frozen
from annotation.formats.release.writer import finish_release, in_folder
from annotation.models import Item, Project, Release
from annotation.models.fields import random_id
from annotation.models.sql import Statement
from annotation.protocol.guidelines import Guideline
from annotation.queries.changes.state import whole_snapshot
from annotation.queries.files import open_stored, stored_name
from annotation.queries.jobs.parameters import ReleaseParameters
from annotation.queries.releases.facts import study_facts
from annotation.queries.releases.lookup import changes_since_newest
from annotation.queries.releases.plan import Plan, Planner
from annotation.services.audit_log import record
from annotation.services.bulk import Updates
from annotation.services.items.rounds import select
from annotation.services.items.settle import settle
from annotation.services.jobs.queue import Run
from annotation.services.locks import lock_for_items
from annotation.text import listing, quote

_MARK_RELEASED = Statement("UPDATE annotation_item SET released = %s WHERE id IN LIST AND released IS NULL")


def freeze(run: Run) -> None:
    project, folder = run.project, f"releases/{random_id()}"
    saved: list[str] = []
    try:
        with tempfile.TemporaryDirectory() as draft:
            with whole_snapshot(project):
                plan = _plan(run)
                manifest = _write(run, plan, Path(draft))
            _check_images(project, in_folder(Path(draft), manifest))
            for path in manifest["files"]:
                with (Path(draft) / path).open("rb") as file:
                    saved.append(stored_name(project, f"{folder}/{path}"))
                    default_storage.save(saved[-1], File(file))
        with transaction.atomic():
            lock_for_items(project)
            if project.version != manifest["protocol_version"]:
                raise Conflict("The protocol was edited while the release was being made. Release again.")
            number = manifest["number"]
            Release.objects.create(
                project=project,
                number=number,
                hash=manifest["hash"],
                folder=folder,
                manifest=manifest,
                draw=plan.rule(project),
            )
            _fix_splits(project, plan, number)
            record(run.actor, project, "release_made", moves_figures=True, number=number, hash=manifest["hash"])
            run.finish({"release": number})
    finally:
        if not run.finished:
            for name in saved:
                default_storage.delete(name)


def _check_images(project: Project, draft: Frozen) -> None:
    """A release names its images and does not copy them, so each must be in storage, whole."""
    checked: set[str] = set()
    for name, task in draft.protocol.task.items():
        for row in draft.gold(name) if task.holds_images else ():
            for path in set(task.images(draft.fields(row))) - checked:
                open_stored(project, path, what=f"An image of the item {quote(row['id'])}").close()
                checked.add(path)


def _plan(run: Run) -> Plan:
    planner = Planner(run.project, keep=ReleaseParameters.of(run.job).unresolved == "keep")
    _check_resolved(run, planner.survey(lambda fraction: run.progress(0.3 * fraction)))
    plan = planner.draw_splits()
    _check_resolved(run, plan)
    if not plan.included:
        raise Conflict("There is nothing to release: no item has been decided yet.")
    return plan


def _check_resolved(run: Run, plan: Plan) -> None:
    if plan.unresolved and ReleaseParameters.of(run.job).unresolved == "refuse":
        total, kinds = plan.unresolved.total(), ", ".join(f"{n:,} {status}" for status, n in plan.unresolved.items())
        raise Conflict(
            f"{total:,} {'item is' if total == 1 else 'items are'} unresolved ({kinds}), such as "
            f'{listing(map(quote, plan.examples))}. Finish or adjudicate them, or set "unresolved" to "omit" or "keep".'
        )


def _write(run: Run, plan: Plan, draft: Path) -> dict[str, Any]:
    project, facts = run.project, study_facts(run.project)
    guidelines = [Guideline(**row) for row in facts.get("guidelines", ())]
    rows = plan.write(project, draft, lambda fraction: run.progress(0.3 + 0.6 * fraction), guidelines)
    number = project.releases.count() + 1
    about = {
        "slug": project.slug,
        "number": number,
        "created_at": timezone.now().isoformat(timespec="seconds"),
        "protocol_version": project.version,
        "study": facts | {"draws": plan.draws(project, number), "early_stop": list(rows.manifest["early_stop"])},
        # Submitters see the hash. Without this they could test guesses at a small release's labels against it.
        "salt": hashlib.sha256(project.uid.encode()).hexdigest()[:32],
    }
    manifest = finish_release(draft, rows, about)
    return manifest | {"changes": changes_since_newest(project, in_folder(draft, manifest))}


def _fix_splits(project: Project, plan: Plan, number: int) -> None:
    updates, splits = Updates(Item), project.protocol.splits
    drawn = [pk for pk in plan.included if pk in plan.drawn]
    for pk in drawn:
        updates.add(pk, split=plan.drawn[pk])
    updates.write()
    for chunk in chunks(plan.new):
        _MARK_RELEASED.run(number, chunk)
    # Items that were left out may now be bound for their group's split, and need the experts.
    if drawn and splits.group_by:
        select(project, project.protocol.task)
    settle(project, [pk for pk in drawn if splits.allow_model or plan.drawn[pk] in splits.expert_only])
