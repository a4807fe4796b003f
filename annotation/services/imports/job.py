"""The import job."""

from collections import Counter
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

from annotation.errors import Conflict
from annotation.formats.readers import Source, open_source
from annotation.models import Import, Item, Round, Vote
from annotation.protocol.stages import CROWD
from annotation.queries.projects.history import earlier_mappings
from annotation.queries.projects.lookup import task_rows
from annotation.services.audit_log import record
from annotation.services.bulk import refresh_statistics
from annotation.services.changes.making import changing
from annotation.services.changes.steps import item_step
from annotation.services.changes.waiting import after_any_change
from annotation.services.imports.anonymous import DIGEST, digest_of, treatment
from annotation.services.imports.items import store_items
from annotation.services.imports.options import ITEM_KINDS, ImportOptions
from annotation.services.imports.pictures import Pictures
from annotation.services.imports.problems import Problems
from annotation.services.imports.row_checks import RowChecker, try_reading
from annotation.services.imports.spool import Spool
from annotation.services.imports.start_import import ImportParameters
from annotation.services.imports.uploads import opened
from annotation.services.imports.votes import VoteStore, store_labels
from annotation.services.items.rounds import open_rounds, select
from annotation.services.items.settle import settle
from annotation.services.jobs.queue import Run, Superseded

_READING = 0.6
"""The share of the progress bar."""
_REPLANNED_AFTER = {8**power for power in range(6)}
"""Numbers of steps. Planned for small tables, each look-up would read all that the import has added so far."""


def run_import(run: Run) -> None:
    asked = ImportParameters.of(run.job)
    project, options, upload = run.project, asked.options, asked.upload
    version, earlier = project.version, earlier_mappings(project, options.kind)
    trial = partial(try_reading, project.protocol, options)
    with (
        opened(upload) as path,
        open_source(
            path, name=upload.name, options=options.reading, beside=upload.local, earlier=earlier, trial=trial
        ) as source,
        closing(Spool()) as spool,
    ):
        pictures = Pictures(project, source)
        try:
            checker = RowChecker(project, options, source, spool, pictures)
            checker.read(lambda fraction: run.progress(_READING * fraction))
            result = _apply(run, version, source, spool, checker.counts)
        except Conflict:
            # A frozen attempt finds its change undone. It must leave the upload to the one that took over.
            if not run.row().exists():
                raise Superseded from None
            raise
        finally:
            # An attempt that was superseded leaves the images to the one that took over.
            if not run.finished and run.row().exists():
                pictures.discard()
        if options.dry_run:
            run.finish(result)


@after_any_change
def _apply(run: Run, version: int, source: Source, spool: Spool, counts: dict[str, int]) -> dict[str, Any]:
    """Store the checked rows, and return the job's result. A dry run stores them too, and is then undone."""
    asked, project, digest = ImportParameters.of(run.job), run.project, digest_of(spool)
    options, name, tasks = asked.options, asked.upload.name, spool.tasks()
    with changing(project) as change:
        if project.version != version:
            raise Conflict("The protocol was edited while the file was being read. Import it again.")
        duplicates = treatment(project, name, digest, options)
        # Drawing the samples reads the items that the tasks already have.
        change.spread(spool.count() + Item.objects.filter(task__project=project, task__name__in=tasks).count(), tasks)
        result: dict[str, Any] = {"kind": options.kind, "dry_run": options.dry_run, **counts}
        result |= _store(run, replace(options, duplicates=duplicates), spool, tasks) | {"notes": list(source.notes)}
        if options.dry_run:
            return result
        about = {
            "source": options.source,
            "stratify_by": options.stratify_by,
            "tasks": tasks,
            "columns": dict(source.options.columns),
            **({DIGEST: digest} if digest else {}),
        }
        with change.last_step():
            Import.objects.create(project=project, kind=options.kind, name=name, summary=result | about)
            record(run.actor, project, "file_imported", moves_figures=True, name=name, **_brief(result))
            run.finish(result)
    return result


def _brief(result: dict[str, Any]) -> dict[str, Any]:
    return {"of": result["kind"], "added": result["added"]}


def _store(run: Run, options: ImportOptions, spool: Spool, tasks: list[str]) -> dict[str, int]:
    project, problems = run.project, Problems()
    rows = {name: row for name, row in task_rows(project).items() if name in tasks}
    items: Counter[str] = Counter()
    answers: Counter[str] = Counter()
    total = spool.count()

    def advance() -> None:
        run.progress(_READING + (0.95 - _READING) * (items.total() + answers.total()) / total)

    for name, row in rows.items():
        for counts in store_items(project, row, options.kind, spool.items(name), problems):
            items += counts
            advance()
    problems.refuse()
    if items["added"] > 1000:
        refresh_statistics(Item)
    if options.kind not in ITEM_KINDS:
        votes = None
        if not options.source:
            votes = VoteStore(project, options.kind, options.as_is, options.duplicates, spool.workers(), problems)
        for name, row in rows.items():
            if options.kind == "votes" and items["added"] and project.protocol.task[name].crowd.votes:
                # The items that the file brought. With their rounds open, their votes are stored faster.
                kept = row.items.filter(kind=Item.Kind.REAL).exclude(status=Item.Status.WITHDRAWN)
                settle(project, open_rounds(project.protocol, row, CROWD, kept))
            for number, staged in enumerate(spool.votes(name)):
                with item_step():
                    answers += (
                        votes.store(row, staged) if votes else store_labels(project, row, options.source or "", staged)
                    )
                if number in _REPLANNED_AFTER:
                    refresh_statistics(Round, Vote)
                advance()
        problems.refuse()
    select(project, rows)
    if total > 1000:
        refresh_statistics(Round)
    zeros = {"added": 0, "updated": 0, "unchanged": 0}
    return zeros | (items if options.kind in ITEM_KINDS else {**answers, "items_added": items["added"]})
