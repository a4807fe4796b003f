"""Periodic upkeep: queue stale reports, requeue lost jobs, undo dead changes, and add up the running totals."""

from datetime import timedelta

from django.contrib.sessions.models import Session
from django.db import connection
from django.utils import timezone

from annotation.models import Job
from annotation.models.sql import Statement
from annotation.services.changes.undo import undo_abandoned
from annotation.services.dashboard.refresh import refresh_unread
from annotation.services.jobs.queue import publish
from annotation.services.jobs.runner import requeue_dead
from annotation.services.projects.removal import remove_abandoned

INTERVAL_SECONDS = 1
REPUBLISH_AFTER = timedelta(seconds=10)

_KEYS = "kind, owner, name, batch, state"
_ADD_UP = Statement(
    f"""WITH parts AS (
        DELETE FROM annotation_total WHERE id IN (
            SELECT id FROM annotation_total WHERE ({_KEYS}) IN (
                SELECT {_KEYS} FROM annotation_total GROUP BY {_KEYS} HAVING count(*) > 5
            ) FOR UPDATE SKIP LOCKED
        ) RETURNING *
    )
    INSERT INTO annotation_total ({_KEYS}, number, votes, seats, fewest, microseconds)
    SELECT {_KEYS}, sum(number), sum(votes), sum(seats), sum(fewest), sum(microseconds) FROM parts GROUP BY {_KEYS}"""
)


def tick() -> None:
    now = timezone.now()
    requeue_dead()
    if connection.vendor == "postgresql":
        _ADD_UP.run()
    for job in Job.objects.filter(state=Job.State.QUEUED, touched_at__lt=now - REPUBLISH_AFTER):
        Job.objects.filter(pk=job.pk, state=Job.State.QUEUED).update(touched_at=now)
        publish(job.uid)
    refresh_unread()
    # Asking first spares SQLite's write lock.
    if (expired := Session.objects.filter(expire_date__lt=now)).exists():
        expired.delete()
    # Last, so that one that keeps failing holds up nothing else.
    undo_abandoned()
    remove_abandoned()
