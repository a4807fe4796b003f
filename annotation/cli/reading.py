"""The options of every command that reads a data file."""

import json
from collections.abc import Callable
from typing import Any

import click

from annotation.errors import BadInput


def _columns(ctx: click.Context, parameter: click.Parameter, text: str | None) -> dict[str, str]:
    try:
        columns = json.loads(text or "{}")
    except ValueError:
        columns = None
    if not isinstance(columns, dict) or not all(isinstance(name, str) for name in columns.values()):
        raise BadInput('--columns must be JSON from our names to the file\'s, such as \'{"id": "Question ID"}\'.')
    return columns


def reading_options(command: Callable[..., None]) -> Any:
    """Adds the fields of `ReadOptions` as keyword arguments."""
    options = (
        click.option("--columns", metavar="JSON", callback=_columns, help="From our names to the file's."),
        click.option("--encoding", help="Such as utf-8 or gbk, where it cannot be detected."),
        click.option("--separator", help="Between a table's cells, where it cannot be detected."),
        click.option("--sheet", help="The sheet of a workbook."),
        click.option("--header/--no-header", default=None, help="Whether the first row names the columns."),
    )
    for option in reversed(options):
        command = option(command)
    return command
