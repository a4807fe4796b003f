"""Getting Django and the database ready for a command."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

from annotation.errors import Refusal

_MIGRATION_LOCK = 0x601D


def set_up_django() -> None:
    import django
    from django.apps import apps

    if not apps.ready:
        os.environ["DJANGO_SETTINGS_MODULE"] = "annotation.site.settings"
        django.setup()


def with_database(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(*args: Any, **kwargs: Any) -> None:
        prepare_database()
        command(*args, **kwargs)

    return run


def prepare_database() -> None:
    """Create the database's tables, or bring them up to date."""
    set_up_django()
    from django.core.management import call_command
    from django.db import OperationalError, connection
    from django.db.migrations.executor import MigrationExecutor

    try:
        with _alone():
            executor = MigrationExecutor(connection)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    except OperationalError as error:
        raise Refusal(f"The database cannot be opened: {str(error).strip()}") from None


@contextmanager
def _alone() -> Iterator[None]:
    """Several processes may start at once, on several hosts."""
    from django.conf import settings
    from django.db import connection

    if connection.vendor == "sqlite":
        with (settings.HOME / "migration.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
        return
    connection.cursor().execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
    try:
        yield
    finally:
        connection.cursor().execute("SELECT pg_advisory_unlock(%s)", [_MIGRATION_LOCK])
