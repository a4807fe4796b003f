"""The `carry` command, which scores the previous release's models on a new one."""

import click

from annotation.access import COMMAND
from annotation.cli.django_setup import with_database
from annotation.cli.jobs import run
from annotation.cli.options import release_option, split_option
from annotation.errors import Refusal
from annotation.queries.projects.lookup import find_project
from annotation.queries.releases.lookup import find_release
from annotation.queries.scoring.submissions import left_behind, listed_names
from annotation.services.scoring.submissions import carry_over


@click.command()
@click.argument("slug")
@release_option
@split_option
@with_database
def carry(slug: str, number: int | None, split: str) -> None:
    """Score the previous release's models on a release of the project SLUG, from the predictions that they gave there.

    Only predictions for items with unchanged content are used. The other items count as wrong.
    """
    release = find_release(COMMAND, find_project(COMMAND, slug), number)
    submissions = left_behind(COMMAND, release, split)
    problems = []
    for submission in submissions:
        try:
            result = run(carry_over(COMMAND, submission, release), "Scoring")
        except Refusal as refusal:
            problems.append(refusal.detail)
            continue
        name = listed_names(COMMAND, release, split)[result["submission"]]
        click.echo(f"{name}: {result['notes'][0]}")
    if problems:
        raise Refusal("\n".join(dict.fromkeys(problems)))
    if not submissions:
        click.echo(f"No model of an earlier release is missing from release {release.number}.")
