"""The one place that turns rows into `ItemRecord`s, from which all gold and figures are computed."""

import json
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial
from typing import Any

from pydantic_core import from_json

from annotation.models import Item, Project, ProtocolVersion, Round, statements
from annotation.protocol import load
from annotation.protocol.records import NO_LABELS, ItemRecord, Labels, RoundRecord, RulingRecord, VoteRecord
from annotation.protocol.stages import EXPERT
from annotation.protocol.unoffered import added_since, with_unknown_labels
from annotation.queries.chunks import chunks
from annotation.queries.projects.lookup import task_rows

# Most votes repeat a few answers, so they share one parsed copy. Records are never changed.
_parse = lru_cache(maxsize=1024)(json.loads)
_FLAG = {None: None, 0: False, 1: True}


def item_ids(project: Project) -> Sequence[int]:
    """Every real item that is not withdrawn, by task and then in the order of import."""
    ids = array("q")
    for row in task_rows(project).values():
        kept = row.items.filter(kind=Item.Kind.REAL).exclude(status=Item.Status.WITHDRAWN)
        ids.extend(sorted(kept.values_list("id", flat=True)))
    return ids


def all_records(project: Project, progress: Callable[[float], None] | None = None) -> Iterator[tuple[int, ItemRecord]]:
    """The record of every item in `item_ids`. Read it inside a `snapshot`."""
    ids, done = item_ids(project), 0
    for chunk in chunks(ids):
        found = records(project, chunk)
        yield from ((pk, found[pk]) for pk in chunk)
        done += len(chunk)
        if progress:
            progress(done / len(ids))


def records(project: Project, item_ids: Collection[int]) -> dict[int, ItemRecord]:
    """The records of up to one chunk of real items, by primary key."""
    ids, protocol, unoffered = list(item_ids), project.protocol, Unoffered(project)
    items = statements.RECORD_ITEMS.all(ids)
    rounds, votes = _by_first(statements.RECORD_ROUNDS.all(ids)), _by_first(statements.RECORD_VOTES.all(ids))
    labels = _by_first(sorted(statements.RECORD_LABELS.all(project.pk, ids)))
    rulings = _by_first(statements.RECORD_RULINGS.all(project.pk, ids))
    found, added_in = {}, {task: cache(partial(unoffered.of, task)) for task in {item[1] for item in items}}
    for pk, task, key, fields, split, group, sampled, late, review in items:
        added, models = added_in[task], labels.get(pk, ())
        sent = any((stage, origin) == (EXPERT, Round.Origin.HAND) for _, stage, origin, *_ in rounds.get(pk, ()))
        record = ItemRecord(
            task=task,
            id=key,
            fields=from_json(fields),
            rounds={
                stage: RoundRecord(
                    seats, _votes(votes.get(round_id, ()), added), bool(early), shown and _parse(shown), whose or None
                )
                for round_id, stage, _, seats, early, shown, whose in rounds.get(pk, ())
            },
            rulings=_rulings(rulings[pk], models, added) if pk in rulings else (),
            models={source: _parse(answers) for source, answers, *_ in models},
            split=split or None,
            group=group or None,
            sampled=bool(sampled),
            sampled_late=bool(sampled and late),
            left_sample=bool(late and not sampled),
            hand_picked=sent and not sampled and split not in protocol.splits.expert_only,
            picked_for_review=review == Item.Review.HAND,
            models_unoffered={source: added(version) for source, *_, version in models if added(version)},
        )
        found[pk] = record if project.version == 1 else with_unknown_labels(protocol, record)
    return found


class Unoffered:
    """The labels that an answer was not offered, from the version of the protocol under which it was given."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def of(self, task: str, version: int | None) -> Labels:
        project = self._project
        if version is None or version >= project.version:
            return NO_LABELS
        return _added(project.pk, project.uid, project.source, task, version)


@lru_cache(maxsize=1024)
def _added(project_id: int, uid: str, source: str, task: str, version: int) -> Labels:
    """`uid` only keys the cache, since a deleted project's id can be used again."""
    then = ProtocolVersion.objects.get(project_id=project_id, number=version)
    return added_since(load(then.source).task.get(task), load(source).task[task])


def _by_first(rows: Iterable[tuple[Any, ...]]) -> dict[int, list[tuple[Any, ...]]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row[0]].append(row[1:])
    return grouped


def _votes(rows: Iterable[tuple[Any, ...]], added: Callable[[int], Labels]) -> list[VoteRecord]:
    return [
        VoteRecord(worker, _parse(answers), seat, version, bool(simulated), at, seconds, _FLAG[swapped], added(version))
        for worker, answers, seat, version, simulated, at, seconds, swapped in rows
    ]


def _rulings(
    rows: Iterable[tuple[Any, ...]], models: Iterable[tuple[Any, ...]], added: Callable[[int], Labels]
) -> list[RulingRecord]:
    rulings = []
    for answers, adjudicator, note, after_experts, made_at, version in rows:
        shown = [source for source, _, labelled_at, _ in models if labelled_at <= made_at]
        for question, answer in json.loads(answers).items():
            rulings.append(
                RulingRecord(question, answer, adjudicator, note, bool(after_experts), shown, added(version))
            )
    return rulings
