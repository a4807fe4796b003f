"""Submit predictions for scoring, and take a submission off the leaderboard."""

import math
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.utils import timezone

from annotation.access import Action, Actor, require
from annotation.errors import BadInput, Throttled
from annotation.formats.readers.rows import ReadOptions
from annotation.models import Job, Project, Release, Submission
from annotation.protocol.values import check_texts
from annotation.queries.releases.lookup import files_of
from annotation.queries.scoring.submissions import DAY, find_split, label_spellings, sees_gold, submissions_today
from annotation.scoring.export_labels import RELEASE, find_spelling
from annotation.services.imports.uploads import File, receive
from annotation.services.jobs.queue import start_job
from annotation.services.locks import check_not_archived, lock_member
from annotation.services.scoring.parameters import (
    CarryParameters,
    RescoringParameters,
    SubmitParameters,
    UnlistParameters,
)
from annotation.services.texts import one_line
from annotation.text import counted


def start_scoring(
    actor: Actor,
    release: Release,
    file: File,
    model: str,
    split: str = "test",
    *,
    task: str | None = None,
    judge: str | None = None,
    reading: ReadOptions | None = None,
    setting: str = "",
    run: dict[str, Any] | None = None,
    export: str | None = None,
) -> Job:
    """`task` is for rows that name none, and `judge` says who gave the file's judge scores.

    `setting` and `run` are the record of the evaluation or training that wrote the file.
    """
    project = release.project
    member, is_trusted = require(actor, Action.SUBMIT, project).member, sees_gold(actor, project)
    check_not_archived(project)
    frozen = files_of(release)
    reading = reading or ReadOptions()
    options = asdict(reading)
    if not isinstance(columns := options["columns"], dict) or not all(isinstance(v, str) for v in columns.values()):
        raise BadInput('"columns" must be JSON from our names to the file\'s, such as {"prediction": "Answer"}.')
    check_texts(options, "An option")
    split, model = find_split(release, split or "test"), one_line(model, "model's name")
    task = frozen.protocol.find_task(task).name if task else None
    judge = one_line(judge, "judge's name") if judge else None
    export = find_spelling(label_spellings(actor, release), export).name if export else None
    if not is_trusted:
        _check_limit(actor, project)
    parameters = SubmitParameters(
        release=release.number,
        split=split,
        trusted=is_trusted,
        upload=receive(file),
        model=model,
        task=task,
        judge=judge,
        reading=reading,
        setting=setting,
        run=run,
        export=RELEASE if run else export,
    )
    with transaction.atomic():
        if member and not is_trusted:
            lock_member(member)
            _check_limit(actor, project)
        return start_job(actor, project, parameters)


def unlist(actor: Actor, submission: Submission) -> Job:
    """Take a submission off the leaderboard. Its own page stays."""
    require(actor, Action.MANAGE, submission.release.project)
    release = submission.release
    parameters = UnlistParameters(release=release.number, split=submission.split, submission=submission.uid)
    return start_rescoring(actor, release, parameters)


def carry_over(actor: Actor, submission: Submission, release: Release) -> Job:
    """Score a submission's predictions on another release, for the items whose content is the same there."""
    require(actor, Action.MANAGE, release.project)
    if release.pk == submission.release_id:
        raise BadInput(f"The submission is already scored on release {release.number}. Name one from another release.")
    files_of(submission.release)
    split = find_split(release, submission.split)
    return start_rescoring(
        actor, release, CarryParameters(release=release.number, split=split, submission=submission.uid)
    )


def start_rescoring(actor: Actor, release: Release, parameters: RescoringParameters) -> Job:
    """Queue a change to a stored submission. The caller has checked access."""
    check_not_archived(release.project)
    files_of(release)
    return start_job(actor, release.project, parameters)


def _check_limit(actor: Actor, project: Project) -> None:
    limit = project.protocol.limits.submissions_per_day
    times = list(submissions_today(actor, project).values_list("created_at", flat=True))
    if len(times) >= limit:
        seconds = math.ceil((times[-limit] + DAY - timezone.now()).total_seconds())
        hours, minutes = divmod(math.ceil(seconds / 60), 60)
        raise Throttled(
            f"You have reached the daily limit of {counted(limit, 'submission')}. "
            f"You can submit again in {hours} h {minutes} min.",
            seconds,
        )
