"""`goldsmith export`."""

import json
import zipfile
from pathlib import Path
from typing import Any

import click

from annotation.access import COMMAND
from annotation.cli.jobs import run
from annotation.cli.starting import with_database
from annotation.errors import BadInput
from annotation.formats.exporting import ExportOptions
from annotation.formats.writers import WRITERS
from annotation.queries.exports import find_export, open_export
from annotation.queries.projects import find_project
from annotation.queries.releases import find_release
from annotation.services.releases.exporting import start_export


def _renames(ctx: click.Context, parameter: click.Parameter, text: str | None) -> dict[str, str]:
    try:
        names = json.loads(text or "{}", parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        names = None
    if not isinstance(names, dict) or not all(isinstance(name, str) for name in names.values()):
        raise BadInput(f'--{parameter.name} must be JSON from our names to yours, such as \'{{"ours": "yours"}}\'.')
    return names


@click.command()
@click.argument("slug")
@click.option("--format", type=click.Choice(list(WRITERS)), default="jsonl", show_default=True)
@click.option("--out", type=Path, metavar="DIR", required=True, help="A new or empty folder.")
@click.option("--release", "number", type=click.IntRange(1), metavar="N", help="The newest, unless given.")
@click.option("--withhold", metavar="SPLIT", multiple=True, help="Leave out this split's answers. May be repeated.")
@click.option("--columns", metavar="JSON", callback=_renames, help="Rename columns, from our names to yours.")
@click.option("--labels", metavar="JSON", callback=_renames, help="Rename labels, from our names to yours.")
@with_database
def export(slug: str, out: Path, number: int | None, withhold: tuple[str, ...], **options: Any) -> None:
    """Write a release of the project SLUG into a folder, with its dataset card and Croissant metadata."""
    release = find_release(COMMAND, find_project(COMMAND, slug), number)
    # What an earlier export left there could be the very answers that this one withholds.
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise BadInput(f"{out} is not an empty folder. Remove it, or name a new one.")
    job = start_export(COMMAND, release, ExportOptions(withhold=list(withhold), **options))
    notes = run(job, "Exporting")["notes"]
    with open_export(release, find_export(COMMAND, release, job.uid)) as file, zipfile.ZipFile(file) as archive:
        archive.extractall(out)
    click.echo("\n".join([f"Wrote release {release.number} as {options['format']} to {out}.", *notes]))
