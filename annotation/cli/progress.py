"""Show how far long work is."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

_LOG_SECONDS = 30


@contextmanager
def progress_bar(doing: str) -> Iterator[Callable[[float], None]]:
    """Gives a function of the fraction that is done. In a log, as of a batch job, it writes a line now and then."""
    if not sys.stderr.isatty():
        yield _logging(doing)
        return
    # A script need not wait for this to load.
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        line = bar.add_task(doing, total=1)
        yield lambda fraction: bar.update(line, completed=fraction)


def _logging(doing: str) -> Callable[[float], None]:
    logged_at = time.monotonic()

    def show(fraction: float) -> None:
        nonlocal logged_at
        if time.monotonic() - logged_at > _LOG_SECONDS:
            logged_at = time.monotonic()
            click.echo(f"{doing}: {fraction:.0%}", err=True)

    return show
