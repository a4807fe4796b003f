"""Queue a job, and let a running job report its progress and result. `runner` runs the jobs."""

import logging
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from annotation.access import COMMAND, SYSTEM, Action, Actor, require
from annotation.models import Job, Project
from annotation.queries.jobs.parameters import JobParameters, ReportParameters

TASK_NAME = "goldsmith.run_job"
_APP = "annotation.site.celery.app"

logger = logging.getLogger(__name__)


class Superseded(Exception):
    """The job was thought dead and given to another worker, so this attempt must leave nothing behind."""


class Run:
    """One attempt at a job, as its handler sees it."""

    def __init__(self, job: Job) -> None:
        self.job, self.project = job, job.project
        self.actor = Actor(job.user) if job.user else SYSTEM
        """Who asked, for the audit log. Their rights were checked then."""
        self.fraction = 0.0
        self.finished = False
        self.crash: Exception | None = None
        """The unexpected exception that ended this attempt, if there was one."""

    def progress(self, fraction: float) -> None:
        """Note how much of the work is done, from 0 to 1. This is cheap enough to call for every row."""
        self.fraction = min(1.0, max(self.fraction, fraction))

    def row(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, state=Job.State.RUNNING, attempts=self.job.attempts)

    def finish(self, result: dict[str, Any]) -> None:
        """Call this last in the transaction that makes the work visible: then the work happens exactly once."""
        if not self.row().update(state=Job.State.DONE, progress=1, result=result, finished_at=timezone.now()):
            raise Superseded
        self.finished = True


def start_job(actor: Actor, project: Project, parameters: JobParameters) -> Job:
    """Queue a job. The caller has checked access. A command runs its own job, so no worker is woken for it."""
    job = Job.objects.create(project=project, user=actor.user, kind=parameters.kind, params=parameters.model_dump())
    if actor is not COMMAND:
        transaction.on_commit(lambda: publish(job.uid))
    return job


def request_report(actor: Actor, project: Project) -> Job:
    """Queue a report job, or return the one that is already waiting."""
    require(actor, Action.READ_FIGURES, project)
    while True:
        if waiting := project.jobs.filter(kind="report", state=Job.State.QUEUED).first():
            return waiting
        try:
            with transaction.atomic():
                return start_job(actor, project, ReportParameters())
        except IntegrityError:
            if not Project.objects.filter(pk=project.pk).exists():
                raise


def publish(uid: str) -> None:
    """Wake a worker. If the broker is down, the ticker tries again."""
    # Celery takes a tenth of a second to load, and most commands run their own jobs.
    from kombu.exceptions import KombuError

    try:
        import_string(_APP).send_task(TASK_NAME, [uid], retry=False, ignore_result=True)
    except (KombuError, OSError) as error:
        logger.warning("The broker did not take job %s (%s); it stays queued.", uid, type(error).__name__)
