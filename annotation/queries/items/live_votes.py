"""Read a project's live votes with their times, for a notebook."""

from collections.abc import Iterator
from datetime import UTC, datetime

from annotation.access import Action, Actor, require
from annotation.chunks import chunks
from annotation.formats.release.layout import json_line
from annotation.formats.release.rows import vote_rows
from annotation.models import Project
from annotation.queries.records import item_ids, records


def live_vote_lines(actor: Actor, project: Project) -> Iterator[bytes]:
    """Return a release's rows of votes, with `seconds` and `created_at`. Access is checked before the first line."""
    require(actor, Action.READ_FIGURES, project)
    return (b"".join(_lines(project, ids)) for ids in chunks(item_ids(project)))


def _lines(project: Project, ids: list[int]) -> Iterator[bytes]:
    found = records(project, ids)
    for item in (found[pk] for pk in ids):
        votes = (vote for round_ in item.rounds.values() for vote in round_.votes)
        for row, vote in zip(vote_rows(project.protocol.task[item.task], item), votes, strict=True):
            at = datetime.fromtimestamp(round(vote.at or 0, 3), UTC).isoformat(timespec="milliseconds")
            yield json_line(row | {"seconds": vote.seconds, "created_at": at})
