"""Celery's only task. The job's row says what to do."""

from celery import shared_task

from annotation.services import jobs, running


@shared_task(name=jobs.TASK_NAME)
def run_job(uid: str) -> None:
    running.run_job(uid)
