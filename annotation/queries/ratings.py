"""The one place that turns rows into `ItemRecord`s, from which all gold and figures are computed."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from typing import Any

from django.db.models import TextField
from django.db.models.functions import Cast

from annotation.models import Item, ModelLabel, Project, Round, Ruling, Vote
from annotation.protocol.records import ItemRecord, RoundRecord, RulingRecord, VoteRecord
from annotation.protocol.stages import CROWD
from annotation.queries.chunks import chunks
from annotation.queries.projects import task_rows

# Most votes repeat a few answers, so they share one parsed copy. Records are never changed.
_parse = lru_cache(maxsize=1024)(json.loads)


def item_ids(project: Project) -> list[int]:
    """Every real item that is not withdrawn, by task and then in the order of import."""
    return [
        pk
        for row in task_rows(project).values()
        for pk in row.items.filter(kind=Item.Kind.REAL)
        .exclude(status=Item.Status.WITHDRAWN)
        .order_by("id")
        .values_list("id", flat=True)
    ]


def all_records(project: Project, progress: Callable[[float], None] | None = None) -> Iterator[tuple[int, ItemRecord]]:
    """The record of every item in `item_ids`. Read it inside a `snapshot`."""
    ids, done = item_ids(project), 0
    for chunk in chunks(ids):
        found = records(project, chunk)
        yield from ((pk, found[pk]) for pk in chunk)
        done += len(chunk)
        if progress:
            progress(done / len(ids))


def records(project: Project, ids: Collection[int]) -> dict[int, ItemRecord]:
    """The records of up to one chunk of real items, by primary key."""
    tasks, rounds, rulings = project.protocol.task, _rounds(ids), _rulings(ids)
    models: dict[int, dict[str, Any]] = defaultdict(dict)
    labels = ModelLabel.objects.filter(item_id__in=ids).order_by("source")
    for item_id, source, answers in labels.values_list("item_id", "source", "answers"):
        models[item_id][source] = answers
    items = Item.objects.filter(pk__in=ids).values_list(
        "id", "task__name", "key", "fields", "split", "group", "sampled"
    )
    return {
        pk: ItemRecord(
            task=task,
            id=key,
            fields=fields,
            rounds={
                stage: RoundRecord(seats, votes, stage == CROWD and tasks[task].crowd.early_stop and not as_is, shown)
                for stage, seats, as_is, shown, votes in rounds.get(pk, ())
            },
            rulings=rulings.get(pk, ()),
            models=models.get(pk, {}),
            split=split or None,
            group=group or None,
            sampled=sampled,
        )
        for pk, task, key, fields, split, group, sampled in items
    }


def _rounds(ids: Collection[int]) -> dict[int, list[tuple[Any, ...]]]:
    votes: dict[int, list[VoteRecord]] = defaultdict(list)
    rows = Vote.objects.filter(item_id__in=ids, state=Vote.State.LIVE).values_list(
        "round_id",
        "member__uid",
        Cast("answers", TextField()),
        "seat",
        "protocol_version",
        "member__simulated",
        "created_at",
        "seconds",
    )
    for round_id, worker, answers, seat, version, simulated, at, seconds in rows.order_by("seat"):
        votes[round_id].append(VoteRecord(worker, _parse(answers), seat, version, simulated, at.timestamp(), seconds))
    rounds = defaultdict(list)
    standing = Round.objects.filter(item_id__in=ids).exclude(state=Round.State.CANCELLED).order_by("stage")
    for pk, item_id, *columns in standing.values_list("id", "item_id", "stage", "seats", "as_is", "suggestion"):
        rounds[item_id].append((*columns, votes[pk]))
    return rounds


def _rulings(ids: Collection[int]) -> dict[int, list[RulingRecord]]:
    rulings: dict[int, list[RulingRecord]] = defaultdict(list)
    for row in Ruling.objects.filter(item_id__in=ids, void=False).order_by("id"):
        for question, answer in row.answers.items():
            rulings[row.item_id].append(RulingRecord(question, answer, row.adjudicator, row.note, row.after_experts))
    return rulings
