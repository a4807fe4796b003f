"""Checks promises 1, 4 and 7 on a live project. It loads the statistics libraries."""

from collections.abc import Iterator
from itertools import islice

from annotation.access import Action, Actor, require
from annotation.chunks import chunks
from annotation.formats.release.layout import FORMAT, ITEMS
from annotation.formats.release.verify import MOST_LISTED, outdated_figures, seat_problems, verify_release
from annotation.models import Item, Project, Release, Round
from annotation.protocol.gold import Gold, choose_gold, decide_round, is_released
from annotation.queries.changes.state import whole_snapshot
from annotation.queries.projects.lookup import real_items
from annotation.queries.records import all_records, item_ids, records
from annotation.queries.releases.lookup import files_of
from annotation.queries.voided import voided_items
from annotation.report import build_report
from annotation.text import quote


def verify_project(actor: Actor, project: Project) -> list[str]:
    """List the problems found in the project. An empty list means that it is sound."""
    require(actor, Action.MANAGE, project)
    with whole_snapshot(project):
        problems = list(islice(round_problems(project), MOST_LISTED))
        for release in project.releases.filter(retraction="").order_by("number"):
            found = verify_release(files_of(release, checked=False)) or islice(_moved(project, release), MOST_LISTED)
            problems += [f"Release {release.number}: {problem}" for problem in found]
            if release.hash != release.manifest["hash"]:
                problems.append(f"Release {release.number}: its manifest has been replaced.")
    return problems


def outdated_releases(actor: Actor, project: Project) -> dict[int, list[str]]:
    """For each release in an older format, by number: the figures that a release made now would give differently."""
    require(actor, Action.MANAGE, project)
    standing = project.releases.filter(retraction="").order_by("number")
    old = [release for release in standing if release.manifest["format"] < FORMAT]
    if not old:
        return {}
    with whole_snapshot(project):
        newer = build_report(project.protocol, (item for _, item in all_records(project)), voided_items(project))
    return {release.number: outdated_figures(files_of(release), newer) for release in old}


def round_problems(project: Project) -> Iterator[str]:
    """Describe each stored state that differs from what the votes give."""
    protocol = project.protocol
    for chunk in chunks(item_ids(project)):
        statuses = dict(Item.objects.filter(pk__in=chunk).values_list("id", "status"))
        not_cancelled = Round.objects.filter(item_id__in=chunk).exclude(state=Round.State.CANCELLED)
        stored = {row[:2]: row[2:] for row in not_cancelled.values_list("item_id", "stage", "state", "cast")}
        for pk, item in records(project, chunk).items():
            name = f"The item {quote(item.id)} of {quote(item.task)}"
            yield from (f"{name} {problem}." for problem in seat_problems(item))
            for stage, round_ in item.rounds.items():
                state, cast = stored[pk, stage]
                true = decide_round(protocol.task[item.task], round_, item.fields).state, len(round_.votes)
                if (state, cast) != true:
                    yield f"{name} has a {stage} round stored as {state} with {cast} votes, not {true[0]} ({true[1]})."
            if (status := choose_gold(protocol, item).status) != statuses[pk]:
                yield f"{name} is stored as {statuses[pk]}, but its votes and rulings make it {status}."


def _moved(project: Project, release: Release) -> Iterator[str]:
    frozen = files_of(release)
    held = (row for row in frozen.rows(ITEMS) if is_released(Gold(row["status"]), keep=frozen.keeps_disputed))
    for chunk in chunks(held):
        items = real_items(project).filter(key__in=[row["id"] for row in chunk])
        now = {(task, key): split for task, key, split in items.values_list("task__name", "key", "split")}
        for row in chunk:
            if now.get((row["task"], row["id"])) != row["split"]:
                yield f"The item {quote(row['id'])} is no longer in the split {quote(row['split'])}."
