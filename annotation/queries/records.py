"""The one place that turns rows into `ItemRecord`s, from which all gold and figures are computed."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from operator import itemgetter
from typing import Any

from annotation.chunks import chunks
from annotation.models import Item, Project, ProtocolVersion, Round, statements
from annotation.models.fields import from_json
from annotation.protocol import load
from annotation.protocol.records import NO_LABELS, ItemRecord, Labels, RoundRecord, RulingRecord, VoteRecord
from annotation.protocol.stages import EXPERT
from annotation.protocol.unoffered import added_since, with_unknown_labels
from annotation.queries.projects.lookup import task_rows

# Most votes repeat a few answers, so they share one parsed copy. Records are never changed.
_parse = lru_cache(maxsize=1024)(from_json)
_BY_HAND = Item.Review.HAND.value
_FLAG = {None: None, 0: False, 1: True}


def item_ids(project: Project) -> Sequence[int]:
    """Every real item that is not withdrawn, by task and then in the order of import."""
    ids = array("q")
    for row in task_rows(project).values():
        kept = row.items.filter(kind=Item.Kind.REAL).exclude(status=Item.Status.WITHDRAWN)
        ids.extend(sorted(kept.values_list("id", flat=True)))
    return ids


def all_records(
    project: Project, progress: Callable[[float], None] | None = None, ids: Sequence[int] = ()
) -> Iterator[tuple[int, ItemRecord]]:
    """The record of every item in `item_ids`, which a caller who has them may pass. Read it inside a `snapshot`."""
    ids, done = ids or item_ids(project), 0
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
    rounds, votes = _by_first(statements.RECORD_ROUNDS.all(ids)), _votes(statements.RECORD_VOTES.all(ids))
    labels = _by_first(sorted(statements.RECORD_LABELS.all(project.pk, ids)))
    rulings = _by_first(statements.RECORD_RULINGS.all(project.pk, ids))
    found = {}
    for pk, task, key, fields, split, group, sampled, late, review in items:
        standing: dict[str, RoundRecord] = {}
        record = ItemRecord(task, key, from_json(fields), standing, split=split or None, group=group or None)
        for round_id, stage, origin, seats, early, shown, whose in rounds.get(pk, ()):
            standing[stage] = RoundRecord(seats, votes[round_id], bool(early), shown and _parse(shown), whose or None)
            if stage == EXPERT and origin == Round.Origin.HAND:
                record.hand_picked = not sampled and split not in protocol.splits.expert_only
        record.sampled, record.picked_for_review = bool(sampled), review == _BY_HAND
        if late:
            record.sampled_late, record.left_sample = bool(sampled), not sampled
        if pk in labels or pk in rulings:
            added, models = partial(unoffered.of, task), labels.get(pk, ())
            record.rulings = _rulings(rulings[pk], models, added) if pk in rulings else ()
            record.models = {source: _parse(answers) for source, answers, *_ in models}
            record.models_unoffered = {source: added(version) for source, *_, version in models if added(version)}
        if project.version > 1:
            for vote in (vote for round_ in standing.values() for vote in round_.votes):
                vote.unoffered = unoffered.of(task, vote.protocol_version)
            record = with_unknown_labels(protocol, record)
        found[pk] = record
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


def _votes(rows: Iterable[tuple[Any, ...]]) -> dict[int, list[VoteRecord]]:
    """By round, in order of seat."""
    found = defaultdict(list)
    for round_id, worker, answers, seat, version, simulated, at, seconds, swapped in sorted(rows, key=itemgetter(3)):
        given = _parse(answers)
        found[round_id].append(
            VoteRecord(worker, given, seat, version, bool(simulated), at, seconds, _FLAG[swapped], NO_LABELS)
        )
    return found


def _rulings(
    rows: Iterable[tuple[Any, ...]], models: Iterable[tuple[Any, ...]], added: Callable[[int], Labels]
) -> list[RulingRecord]:
    rulings = []
    for answers, adjudicator, note, after_experts, made_at, version in rows:
        shown = [source for source, _, labelled_at, _ in models if labelled_at <= made_at]
        for question, answer in from_json(answers).items():
            rulings.append(
                RulingRecord(question, answer, adjudicator, note, bool(after_experts), shown, added(version))
            )
    return rulings
