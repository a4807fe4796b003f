"""What changed while a study ran: edits of the protocol, and answers that were voided. A release freezes this."""

from collections import Counter
from itertools import pairwise
from typing import Any

from django.db.models import Count, Exists, OuterRef, QuerySet

from annotation.models import Item, ModelLabel, Project, Round, Ruling, Total, Vote
from annotation.protocol import Protocol, load
from annotation.protocol.stages import CROWD, Crowd
from annotation.protocol.unoffered import added_since
from annotation.queries.projects.lookup import real_items, task_rows


def history(project: Project) -> dict[str, Any]:
    """Each key has its sentence in `formats/card/history.py`."""
    versions = _versions(project)
    votes = Vote.objects.filter(member__project=project)
    standing = votes.filter(state=Vote.State.LIVE, round__isnull=False).exclude(round__state=Round.State.CANCELLED)
    states = (Vote.State.REDONE, Vote.State.RESTARTED)
    # Most projects have neither voided answers nor withdrawn items, and each of these counts would read every vote.
    voided = votes.filter(state__in=states) if may_have_votes(project, *states) else votes.none()
    withdrawn = real_items(project).filter(status=Item.Status.WITHDRAWN).count()
    on_withdrawn = votes.filter(item__status=Item.Status.WITHDRAWN, round__isnull=False) if withdrawn else votes.none()
    restarted = voided.filter(state=Vote.State.RESTARTED, round__isnull=False)
    redos = project.events.filter(kind="items_redone").values_list("details", flat=True)
    crowd = standing.filter(stage=CROWD)
    return {
        "redone": voided.filter(state=Vote.State.REDONE).values("item").distinct().count(),
        "corrected": len({(redo["task"], key) for redo in redos for key in redo.get("corrected", ())}),
        "restarted": dict(restarted.values_list("item__task__name").annotate(Count("id")).order_by("item__task__name")),
        "second_answers": standing.filter(
            Exists(voided.filter(item=OuterRef("item"), member=OuterRef("member")))
        ).count(),
        "withdrawn": withdrawn,
        "withdrawn_after_votes": on_withdrawn.values("item").distinct().count(),
        "edited": _edited(standing, versions) if len(versions) > 1 else {},
        "pass_marks": sorted(
            {
                c.qualification.pass_mark
                for c in _crowds(votes.filter(stage="qualification"), versions)
                if c.qualification
            }
        ),
        "checks": [
            checks.model_dump(mode="json")
            for checks in dict.fromkeys(c.checks for c in _crowds(crowd.filter(lease__isnull=False), versions))
            if checks and checks.rate
        ],
        "prices": sorted(
            {
                str(pay.per_vote)
                for _, n, _ in _by_version(votes.filter(lease__isnull=False))
                if (pay := versions[n].pay)
            }
        ),
        "checks_answered": votes.filter(stage="check", state=Vote.State.LIVE).count(),
    }


def may_have_votes(project: Project, *states: str) -> bool:
    """Whether a vote was ever in one of these states, as the running totals tell without reading any."""
    return Total.objects.filter(kind="member", owner__in=project.members.values("id"), state__in=states).exists()


def grown_questions(project: Project) -> dict[str, list[str]]:
    """By task: the questions with gold that gained labels after some of the answers that stand were given."""
    rows, grown = list(project.versions.order_by("number")), {}
    for name, row in task_rows(project).items():
        task, found = project.protocol.task[name], set[str]()
        for version, following in pairwise(rows):
            added = added_since(load(version.source).task.get(name), task).keys() - found
            earlier = {"item__task": row, "created_at__lt": following.created_at}
            if added and (
                Vote.objects.filter(item__task=row, protocol_version=version.number, state=Vote.State.LIVE).exists()
                or Ruling.objects.filter(**earlier, void=False).exists()
                or ModelLabel.objects.filter(**earlier).exists()
            ):
                found |= added
        if questions := [question.id for question in task.with_gold if question.id in found]:
            grown[name] = questions
    return grown


def _versions(project: Project) -> dict[int, Protocol]:
    return {number: load(source) for number, source in project.versions.values_list("number", "source")}


def _by_version(votes: QuerySet[Vote]) -> list[tuple[str, int, int]]:
    keys = ("item__task__name", "protocol_version")
    return list(votes.values_list(*keys).annotate(Count("id")).order_by(*keys))


def _crowds(votes: QuerySet[Vote], versions: dict[int, Protocol]) -> list[Crowd]:
    """The `crowd` sections under which these votes were given."""
    return [versions[number].task[task].crowd for task, number, _ in _by_version(votes)]


def _edited(votes: QuerySet[Vote], versions: dict[int, Protocol]) -> dict[str, dict[str, int]]:
    """For each task with votes that saw other instructions, blocks or questions than today's: how many, of how many."""
    newest, earlier, total = versions[max(versions)], Counter[str](), Counter[str]()
    for task, number, count in _by_version(votes):
        total[task] += count
        earlier[task] += count if _seen(versions[number], task) != _seen(newest, task) else 0
    return {task: {"earlier": count, "votes": total[task]} for task, count in earlier.items() if count}


def _seen(protocol: Protocol, name: str) -> list[Any]:
    task = protocol.task[name]
    return [protocol.instructions, task.instructions, *(part.model_dump() for part in (*task.show, *task.questions))]
