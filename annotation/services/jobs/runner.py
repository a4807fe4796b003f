"""Claiming and running jobs."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass

from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import Exists, F, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from annotation.errors import Busy, DiskFull, Refusal
from annotation.models import Job
from annotation.queries.changes.state import check_not_changing
from annotation.queries.operations.disks import DISK_FULL, full_folders, is_disk_full
from annotation.services.changes.waiting import after_any_change, patiently
from annotation.services.jobs.heartbeat import BEAT_SECONDS, DEAD_AFTER, every
from annotation.services.jobs.queue import Run, Superseded, publish
from annotation.services.locks import is_lock_timeout

logger = logging.getLogger(__name__)


class JobCrashed(Refusal):
    """The job that `run_to_end` ran met an unexpected exception, which is this one's `__cause__`."""


@dataclass(frozen=True)
class Kind:
    handler: str
    """A function of a `Run`, which ends by calling its `finish`. It is named here so that only workers import it."""
    lane: str | None = None
    """In a project, the jobs of one lane run one at a time, in the order in which they were asked for."""


KINDS = {
    "import": Kind("annotation.services.imports.job.run_import", "change"),
    "exclude": Kind("annotation.services.paid_crowd.exclusion.exclude", "change"),
    "reinstate": Kind("annotation.services.paid_crowd.exclusion.reinstate", "change"),
    "copy": Kind("annotation.services.projects.copy.copy", "change"),
    "preview": Kind("annotation.services.paid_crowd.exclusion_preview.preview_exclusion", "preview"),
    "release": Kind("annotation.services.releases.freeze.freeze", "change"),
    "rehearsal": Kind("annotation.services.releases.dry_run.rehearse", "rehearsal"),
    "diagnose": Kind("annotation.services.diagnosis.job.diagnose", "diagnose"),
    "report": Kind("annotation.services.dashboard.report_job.compute_report", "report"),
    "export": Kind("annotation.services.releases.exports.run_export"),
    "score": Kind("annotation.services.scoring.job.run_scoring", "score"),
    "label": Kind("annotation.services.llm.label_job.run_labelling", "label"),
    "panel": Kind("annotation.services.llm.panels.run_panel", "label"),
    "judge": Kind("annotation.services.llm.judge_job.run_judging", "label"),
    # It waits for jobs in the lanes "score" and "label", so it cannot share either.
    "evaluate": Kind("annotation.services.llm.evaluation_job.run_evaluations", "evaluate"),
    "train": Kind("annotation.services.training.job.run_training", "train"),
    "judge_check": Kind("annotation.services.llm.judge_agreement.check_judges", "judge_check"),
}

UNFINISHED = (Job.State.QUEUED, Job.State.RUNNING)
MAX_ATTEMPTS = 3
_STOPPED = "The worker stopped while it ran this job. It may have run out of memory."
_END_SESSION = """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE application_name = %s AND datname = current_database() AND usename = current_user AND pid <> pg_backend_pid()"""
_under_way: ContextVar[tuple[int, ...]] = ContextVar("under_way", default=())
"""The jobs that this thread is running. There are several when one waits for another with `run_to_end`."""


def run_job(uid: str) -> bool:
    """Run the job, if it is queued and its turn has come. Returns whether this call ran it."""
    return _attempt(uid) is not None


def _attempt(uid: str) -> Run | None:
    job = Job.objects.filter(uid=uid).first()
    if job is None:
        return None
    claim = Job.objects.filter(~Exists(_ahead_of(job)), pk=job.pk, state=Job.State.QUEUED, attempts=job.attempts)
    if not claim.update(state=Job.State.RUNNING, attempts=F("attempts") + 1, touched_at=timezone.now()):
        return None
    job.attempts += 1
    run, outer = Run(job), _under_way.set((*_under_way.get(), job.pk))
    try:
        if connection.vendor == "postgresql":
            connection.cursor().execute("SELECT set_config('application_name', %s, false)", [_session_name(job)])
            # A worker keeps its session, and with it any plans that were made while the tables were small.
            connection.cursor().execute("DISCARD PLANS")
        with _heartbeat(run), patiently():
            _handle(run)
        if not run.finished:
            raise RuntimeError(f"the handler of {job.kind} did not finish its job")
    except Refusal as refusal:
        _fail(run.row(), refusal.detail, refusal.errors)
    except Superseded:
        logger.warning("Job %s was taken over by another worker.", uid)
    except KeyboardInterrupt:
        _fail(run.row(), "The job was interrupted.")
        raise
    except Exception as error:
        if is_disk_full(error):
            _fail_for_room(run)
        elif is_lock_timeout(error) and job.attempts >= MAX_ATTEMPTS:
            _fail(run.row(), Busy().detail)
        elif isinstance(error, OperationalError | InterfaceError):
            # The database is unreachable. The job's heartbeat stops, so `requeue_dead` will queue it again.
            logger.exception("Job %s lost the database.", uid)
            connection.close()
            return run
        else:
            logger.exception("Job %s failed.", uid)
            run.crash = error
            _fail(run.row(), f"The job failed on the server ({_cause(error)}). The server's log has the details.")
    finally:
        _under_way.reset(outer)
    if following := _lane(job).filter(state=Job.State.QUEUED).order_by("id").first():
        publish(following.uid)
    return run


@after_any_change
def _handle(run: Run) -> None:
    """A job waits until no large change is under way, and starts again if one gets in its way."""
    check_not_changing(run.project)
    import_string(KINDS[run.job.kind].handler)(run)


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory"
    return error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__


def _fail_for_room(run: Run) -> None:
    """Raises DiskFull if not even the failure can be stored. The job then runs again once there is room."""
    logger.error("Job %s failed, since the disk is full.", run.job.uid)
    try:
        if connection.vendor == "sqlite" and not connection.in_atomic_block:
            # The log keeps the size that the failed transaction gave it.
            with suppress(OperationalError), closing(connection.copy()) as brief:
                brief.cursor().execute("PRAGMA busy_timeout=2000")
                brief.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
        _fail(run.row(), DISK_FULL)
    except OperationalError:
        raise DiskFull(DISK_FULL) from None


def _session_name(job: Job) -> str:
    return f"goldsmith job {job.uid}, attempt {job.attempts}"


def run_to_end(job: Job, show: Callable[[float], None] = lambda fraction: None) -> Job:
    """For a command: run the job here, and first any that are ahead of it. Raises its error as a `Refusal`."""
    crash = None
    with _watching(job, show):
        while job.state in UNFINISHED:
            requeue_dead(alive=_under_way.get())
            ran_others = [run_job(uid) for uid in _ahead_of(job).values_list("uid", flat=True)]
            if run := _attempt(job.uid):
                crash = run.crash
            elif not any(ran_others):
                time.sleep(0.2)
            job.refresh_from_db()
    if job.state == Job.State.FAILED:
        if crash:
            raise JobCrashed(job.error) from crash
        raise Refusal(job.error, job.errors)
    return job


def requeue_dead(alive: tuple[int, ...] = ()) -> None:
    """Queue again, or fail, each running job whose heartbeat has stopped: its worker has died.

    The jobs in `alive` are known to be running, however late their heartbeat is.
    """
    dead = Job.objects.filter(state=Job.State.RUNNING, touched_at__lt=timezone.now() - DEAD_AFTER).exclude(pk__in=alive)
    if connection.vendor == "sqlite" and dead.exists():
        # On SQLite no job can update its heartbeat while a slow transaction holds the write lock. Wait for the
        # lock, and then give them time to do so.
        with transaction.atomic():
            pass
        time.sleep(3 * BEAT_SECONDS)
    for job in dead:
        row = dead.filter(pk=job.pk)
        if connection.vendor == "postgresql":
            # A worker that is frozen, or whose host has vanished, still holds its locks.
            connection.cursor().execute(_END_SESSION, [_session_name(job)])
        # The ticker asks for a new report by itself.
        if job.attempts >= MAX_ATTEMPTS or job.kind == "report":
            _fail(row, DISK_FULL if full_folders() else _STOPPED)
        else:
            row.update(state=Job.State.QUEUED, progress=0)


def _lane(job: Job) -> QuerySet[Job]:
    lane = KINDS[job.kind].lane
    kinds = [name for name, kind in KINDS.items() if lane and kind.lane == lane]
    return Job.objects.filter(project_id=job.project_id, kind__in=kinds)


def _ahead_of(job: Job) -> QuerySet[Job]:
    return _lane(job).filter(state__in=UNFINISHED, pk__lt=job.pk).order_by("id")


def _fail(row: QuerySet[Job], error: str, errors: list[str] | None = None) -> None:
    row.update(state=Job.State.FAILED, error=error, errors=errors or [], finished_at=timezone.now())


@contextmanager
def _heartbeat(run: Run) -> Iterator[None]:
    def beat() -> None:
        run.row().update(progress=run.fraction, touched_at=timezone.now())

    with every(BEAT_SECONDS, beat):
        yield


@contextmanager
def _watching(job: Job, show: Callable[[float], None]) -> Iterator[None]:
    def look() -> None:
        row = Job.objects.filter(pk=job.pk)
        state, fraction = row.values_list("state", "progress").first() or ("", 0)
        show(fraction)
        if state == Job.State.QUEUED and job.user_id is None:
            # This tells a command that waits its turn from one that was killed while it waited.
            row.filter(state=state).update(touched_at=timezone.now())

    with every(BEAT_SECONDS, look):
        yield
