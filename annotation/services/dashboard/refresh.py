"""Decide when a stale report is computed again. It takes a share of a core, however large the project."""

from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

from django.db import OperationalError
from django.utils import timezone

from annotation.access import COMMAND
from annotation.models import Change, Job, Project, Report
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
    for project in stale_projects().exclude(pk__in=Change.objects.values("project")).defer("source"):
        _refresh_after(_WHILE_UNREAD, project)


def refresh_for_reader(project: Project) -> None:
    """Call when someone has been given stale figures. They then get a tenth of a core."""
    # On a full disk, the figures can still be read.
    with suppress(OperationalError):
        if not Change.objects.filter(project=project).exists():
            _refresh_after(_WHILE_READ, project)


def _refresh_after(rest: _Rest, project: Project) -> None:
    jobs, now = project.jobs.filter(kind="report"), timezone.now()
    if last := jobs.order_by("-id").first():
        if last.state in UNFINISHED or last.finished_at is None:
            return
        took = Report.objects.filter(project=project).values_list("seconds", flat=True).first() or 0
        seconds = _AFTER_A_FAILURE_SECONDS if last.state == Job.State.FAILED else max(rest.seconds, rest.times * took)
        if now - last.finished_at < timedelta(seconds=seconds):
            return
    publish(request_report(COMMAND, project).uid)
    jobs.filter(finished_at__lt=now - KEEP_REPORT_JOBS).delete()
