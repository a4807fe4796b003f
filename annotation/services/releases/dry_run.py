"""The job that tries a release without keeping it, and says what it would hold."""

import tempfile
from pathlib import Path
from typing import Any

from annotation.errors import Conflict
from annotation.formats.card.draws import cautions
from annotation.formats.release.checks import identical_across_splits, identical_across_tasks
from annotation.queries.changes.state import whole_snapshot
from annotation.queries.jobs.parameters import DryRunParameters
from annotation.queries.releases.lookup import changes_since_newest
from annotation.queries.releases.plan import Plan, Planner
from annotation.services.jobs.queue import Run


def rehearse(run: Run) -> None:
    keep = DryRunParameters.of(run.job).keep
    result: dict[str, Any] = {"keep": keep, "shortfall": None, "draft": None}
    with whole_snapshot(run.project):
        planner = Planner(run.project, keep=keep)
        plan = planner.survey(lambda fraction: run.progress(0.4 * fraction))
        try:
            planner.draw_splits()
        except Conflict as conflict:
            result["shortfall"] = conflict.detail
        if plan.included and not result["shortfall"]:
            result["draft"] = _draft(run, plan)
    result |= {"unresolved": dict(plan.unresolved), "examples": plan.examples, "protocol_version": run.project.version}
    run.finish(result)


def _draft(run: Run, plan: Plan) -> dict[str, Any]:
    project = run.project
    with tempfile.TemporaryDirectory() as folder:
        draft = plan.write(project, Path(folder), lambda fraction: run.progress(0.4 + 0.5 * fraction), guidelines=None)
        checks = {
            "identical": identical_across_splits(draft),
            "across_tasks": identical_across_tasks(draft),
            "cautions": cautions(plan.rule(project)),
            "changes": changes_since_newest(project, draft),
        }
    return {key: draft.manifest[key] for key in ("items", "splits", "labels", "votes", "simulated_votes")} | checks
