"""Celery's only task. The job's row says what to do."""

from celery import shared_task
from django.db import close_old_connections

from annotation.services.jobs import queue, runner


@shared_task(name=queue.TASK_NAME)  # type: ignore[untyped-decorator]
def run_job(uid: str) -> None:
    close_old_connections()
    runner.run_job(uid)
