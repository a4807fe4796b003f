"""The job worker and the ticker. `supervise` forks a process for each."""

import logging
import socket
import time
import warnings
from contextlib import suppress

from django.db import DatabaseError, InterfaceError, connection

from annotation.queries.operations.disks import is_disk_full
from annotation.services.jobs.ticker import INTERVAL_SECONDS, tick

logger = logging.getLogger(__name__)

JOBS_AT_ONCE = 3


def run_worker(inherited: socket.socket | None = None) -> None:
    from celery.exceptions import SecurityWarning

    from annotation.site.celery import app

    if inherited:
        inherited.close()
    # Goldsmith's messages are JSON, and Celery's warning about root is about pickle.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    app.Worker(
        concurrency=JOBS_AT_ONCE,
        prefetch_multiplier=1,
        max_memory_per_child=400_000,
        loglevel="WARNING",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


def run_ticker(inherited: socket.socket | None = None) -> None:
    if inherited:
        inherited.close()
    while True:
        try:
            tick()
        except (DatabaseError, InterfaceError) as error:
            cause = "the disk is full" if is_disk_full(error) else type(error).__name__
            logger.warning("The ticker cannot use the database (%s), and will try again.", cause)
            with suppress(DatabaseError):
                connection.close()
        time.sleep(INTERVAL_SECONDS)
