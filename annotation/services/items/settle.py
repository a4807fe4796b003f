"""Applies the rules of gold to rows: each round's state, review rounds, and each item's status."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from annotation.chunks import chunks
from annotation.models import Item, ModelLabel, Project, Round, Ruling, statements
from annotation.protocol import Task
from annotation.protocol.follow_ups import is_asked
from annotation.protocol.gold import COLLECTING, DISPUTED, choose_gold, decide_round, disagree, suggest, weakest_lead
from annotation.protocol.later_votes import contradicted_rulings
from annotation.protocol.records import ItemRecord, RoundRecord
from annotation.protocol.stages import CROWD, REVIEW
from annotation.protocol.values import Answers
from annotation.queries.records import records
from annotation.services.bulk import Updates
from annotation.services.changes.steps import item_step
from annotation.services.work.seats import cancel, vacate

_FRONT = -(2**62)


class _Item(NamedTuple):
    pk: int
    task_id: int
    position: int
    review: str
    status: str
    conflict: bool
    support: int | None
    recheck: bool


class _Round(NamedTuple):
    pk: int
    item_id: int
    task_id: int
    stage: str
    state: str
    cast: int
    offered: int
    taken: int


def settle(project: Project, item_ids: Iterable[int]) -> None:
    """Call in the transaction of anything that changes these real items' votes, rounds, rulings, labels or split."""
    for chunk in chunks(item_ids):
        with item_step(chunk):
            _settle(project, chunk)


def crowd_decision(task: Task, record: ItemRecord) -> Answers | None:
    """The answers that the crowd decided on, or None while it has not finished."""
    decision = decide_round(task, record.rounds[CROWD], record.fields) if CROWD in record.rounds else None
    return decision.answers if decision and decision.state != COLLECTING else None


def _settle(project: Project, ids: list[int]) -> None:
    protocol = project.protocol
    items = [item for item in map(_Item._make, statements.LOCK_ITEMS.all(ids)) if item.status != Item.Status.WITHDRAWN]
    rounds: dict[int, dict[str, _Round]] = defaultdict(dict)
    for row in map(_Round._make, statements.LOCK_ROUNDS.all(ids)):
        rounds[row.item_id][row.stage] = row
    found = records(project, ids)
    ruled = [pk for pk, record in found.items() if record.rulings]
    ruled_on = _crowd_when_ruled(ruled) if ruled else {}

    item_updates, round_updates = Updates(Item), Updates(Round)
    new_rounds: list[Round] = []
    vacant: list[tuple[Round, int]] = []
    for item in items:
        task = protocol.task[found[item.pk].task]
        record = _keep_review_current(task, item, found[item.pk], rounds[item.pk], new_rounds)
        for stage, row in rounds[item.pk].items():
            vacant += _settle_round(task, record, row, round_updates) if stage in record.rounds else []
        status = choose_gold(protocol, record).status
        conflict = bool(set(disagree(task, record)) - {r.question for r in record.rulings if r.after_experts})
        lead = weakest_lead(task, record) if conflict or status == DISPUTED else None
        then = ruled_on.get(item.pk)
        item_updates.change(
            item,
            status=status,
            conflict=conflict,
            support=None if lead is None else round(1000 * lead),
            recheck=(then is not None and crowd_decision(task, record) not in (None, then))
            or bool(record.rulings and contradicted_rulings(protocol, record)),
        )
    round_updates.write()
    item_updates.write()
    if new_rounds:
        _advance_contested(new_rounds, {pk: protocol.task[record.task].review.of for pk, record in found.items()})
        Round.objects.bulk_create(new_rounds)
    if vacant:
        vacate(vacant)


def _advance_contested(reviews: list[Round], reviewed: dict[int, str]) -> None:
    """Move forward in the review queue the items on which a panel has a majority but is not unanimous."""
    of_models = [row for row in reviews if reviewed[row.item_id] != CROWD and row.position >= 0]
    labels = ModelLabel.objects.filter(item_id__in=[row.item_id for row in of_models], contested=True)
    contested = set(labels.values_list("item_id", "source"))
    for row in of_models:
        row.position += _FRONT if (row.item_id, reviewed[row.item_id]) in contested else 0


def _crowd_when_ruled(ids: list[int]) -> dict[int, Answers | None]:
    return dict(Ruling.objects.filter(item_id__in=ids, void=False).order_by("id").values_list("item_id", "crowd"))


def _settle_round(task: Task, record: ItemRecord, row: _Round, updates: Updates) -> list[tuple[Round, int]]:
    """Bring the round's state and counters up to date, and return the seats to offer as vacant."""
    round_ = record.rounds[row.stage]
    decision = decide_round(task, round_, record.fields)
    offered = max(decision.wanted, row.taken)
    # Members' marks have moved past a full round, so the further seats that early stop asks for are offered as vacant.
    full = round_.early_stop and row.taken > 0 and row.taken >= row.offered
    taken = offered if full else row.taken
    updates.change(row, state=decision.state, cast=len(round_.votes), offered=offered, taken=taken)
    return [
        (Round(pk=row.pk, item_id=row.item_id, task_id=row.task_id, stage=row.stage), number)
        for number in range(row.taken + 1, taken + 1)
    ]


def _keep_review_current(
    task: Task, item: _Item, record: ItemRecord, rows: dict[str, _Round], new_rounds: list[Round]
) -> ItemRecord:
    """A review round exists while there is something to review. Once it has a vote, it stays as it was shown."""
    present = record.rounds.get(REVIEW)
    if present and present.votes:
        return record
    suggestion = suggest(task, record) if item.review else None
    seats = task.review.votes
    shown = present and (present.suggestion, present.suggested_by, present.seats)
    if shown == (suggestion, task.review.of, seats) or (not present and suggestion is None):
        return record
    rounds = {stage: round_ for stage, round_ in record.rounds.items() if stage != REVIEW}
    if present:
        cancel([rows.pop(REVIEW).pk])
    if suggestion is not None:
        # A panel of models with no majority left a question unanswered, and such items are reviewed first.
        is_split = any(q.id not in suggestion and is_asked(q, task.question, suggestion) for q in task.scored)
        position = item.position + (2 * _FRONT if is_split else 0)
        new_rounds.append(
            Round(
                item_id=item.pk,
                task_id=item.task_id,
                stage=REVIEW,
                position=position,
                seats=seats,
                offered=seats,
                suggestion=suggestion,
                suggested_by=task.review.of,
            )
        )
        rounds[REVIEW] = RoundRecord(seats, (), suggestion=suggestion, suggested_by=task.review.of)
    return replace(record, rounds=rounds)
