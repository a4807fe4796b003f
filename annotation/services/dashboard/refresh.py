"""Decide when a stale report is computed again. It takes a share of a core, however large the project."""

from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

from django.db import OperationalError
from django.db.models import F, QuerySet
from django.utils import timezone

from annotation.access import COMMAND
from annotation.models import Change, Job, Project
from annotation.queries.dashboard.reports import stale_projects
from annotation.services.jobs.queue import publish, request_report
from annotation.services.jobs.runner import UNFINISHED

KEEP_REPORT_JOBS = timedelta(days=1)
_AFTER_A_FAILURE_SECONDS = 60


class _Rest(NamedTuple):
    """The wait after a report: so many times as long as it took, and at least these seconds."""

    times: int
    seconds: int


_WHILE_READ, _WHILE_UNREAD = _Rest(9, 2), _Rest(99, 15)


def refresh_unread() -> None:
    """For the ticker. Figures that nobody is looking at get a hundredth of a core."""
    _refresh(stale_projects(), _WHILE_UNREAD)


def refresh_for_reader(project: Project) -> None:
    """Call when someone has been given stale figures. They then get a tenth of a core."""
    # On a full disk, the figures can still be read.
    with suppress(OperationalError):
        _refresh(Project.objects.filter(pk=project.pk), _WHILE_READ)


def _refresh(projects: QuerySet[Project], rest: _Rest) -> None:
    steady = projects.exclude(pk__in=Change.objects.values("project")).defer("source")
    for project in steady.annotate(took=F("report__seconds")):
        jobs = project.jobs.filter(kind="report")
        if _is_due(jobs.order_by("-id").first(), max(rest.seconds, rest.times * (project.took or 0))):
            publish(request_report(COMMAND, project).uid)
            jobs.filter(finished_at__lt=timezone.now() - KEEP_REPORT_JOBS).delete()


def _is_due(last: Job | None, seconds: float) -> bool:
    if last is None:
        return True
    if last.state in UNFINISHED or last.finished_at is None:
        return False
    wait = _AFTER_A_FAILURE_SECONDS if last.state == Job.State.FAILED else seconds
    return timezone.now() - last.finished_at >= timedelta(seconds=wait)
