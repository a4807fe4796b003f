"""Users, tokens and invitations."""

import click

from annotation.access import COMMAND
from annotation.cli.starting import with_database
from annotation.models import Role
from annotation.queries.links import link
from annotation.queries.projects import find_project
from annotation.services import accounts, invitations


@click.group()
def user() -> None:
    """Manage users."""


@user.command()
@click.argument("name")
@click.option("--admin", is_flag=True, help="Let them create projects and manage all of them.")
@with_database
def add(name: str, admin: bool) -> None:
    """Print a one-time sign-in link for NAME, and make the account if there is none."""
    click.echo(link(None, "sign-in-link", accounts.add_user(COMMAND, name, admin=admin)))


@click.command()
@click.argument("name")
@with_database
def token(name: str) -> None:
    """Print a new API token for the user NAME, and nothing else."""
    click.echo(accounts.new_token(COMMAND, name))


@click.command()
@click.argument("slug")
@click.option("--role", type=click.Choice(Role.values), required=True)
@click.option("--uses", type=click.IntRange(1), help="How many people may join. No limit for workers, else 1.")
@click.option("--task", "tasks", multiple=True, help="Limit its members to this task. May be repeated.")
@with_database
def invite(slug: str, role: str, uses: int | None, tasks: tuple[str, ...]) -> None:
    """Print an invitation link to the project SLUG."""
    code = invitations.invite(COMMAND, find_project(COMMAND, slug), role, uses=uses, tasks=tasks)
    click.echo(link(None, "join", code))
