"""The rows of a release's files, from one item's record."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from annotation.protocol import Protocol, Task
from annotation.protocol.gold import Gold, answers_to, is_accepted
from annotation.protocol.records import ItemRecord, RoundRecord, VoidedItem
from annotation.protocol.stages import CROWD
from annotation.protocol.unoffered import unknown_labels
from annotation.protocol.values import Fields, as_text

Row = dict[str, Any]
Columns = Mapping[str, Mapping[str, str]]
"""By an item's field: its `name` in a gold row, and its `type`."""

HOW_CHOSEN = ("sampled_late", "hand_picked", "picked_for_review")
"""The keys of an index row that format 1 lacks."""

_TYPES = {str: "text", bool: "boolean", int: "integer", float: "number", list: "list", dict: "object"}


class FieldSurvey:
    """Finds the keys and types that every gold row of one task will have."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._seen: dict[str, set[type]] = defaultdict(set)

    def add(self, fields: Fields) -> None:
        for name, value in fields.items():
            # No typed format holds an integer beyond 64 bits.
            self._seen[name].add(str if type(value) is int and abs(value) >= 2**63 else type(value))

    def columns(self) -> Columns:
        ours = {"id", "task", "split"}
        ours |= {question.id + suffix for question in self._task.questions for suffix in ("", "_source", "_votes")}
        columns, taken = {}, ours | self._seen.keys()
        for field, seen in self._seen.items():
            name = field
            while field in ours and name in taken:
                name = f"input_{name}"
            taken.add(name)
            types = {_TYPES[kind] for kind in seen if kind in _TYPES}
            kind = "number" if types == {"integer", "number"} else types.pop() if len(types) == 1 else "text"
            columns[field] = {"name": name, "type": kind}
        return columns


def name_unknown_columns(task: Task, questions: Iterable[str], columns: Columns) -> dict[str, str]:
    """`QUESTION_unknown`, with more underscores behind it if a field or a question has that name."""
    taken, names = {column["name"] for column in columns.values()} | task.question.keys(), {}
    for question in questions:
        names[question] = f"{question}_unknown"
        while names[question] in taken:
            names[question] += "_"
    return names


def unknown_cells(protocol: Protocol, item: ItemRecord, gold: Gold, names: Mapping[str, str]) -> Row:
    unknown = unknown_labels(protocol, item, gold) if names else {}
    return {name: list(unknown.get(question, ())) for question, name in names.items()}


def gold_row(item: ItemRecord, columns: Columns, cells: Row) -> Row:
    """`cells` are its `gold_cells` and `unknown_cells`."""
    row: Row = {"id": item.id, "task": item.task, "split": item.split}
    for field, column in columns.items():
        value = item.fields.get(field)
        row[column["name"]] = as_text(value) if column["type"] == "text" and value is not None else value
    return row | cells


def gold_cells(task: Task, item: ItemRecord, gold: Gold) -> Row:
    """The part of a gold row that follows from votes, rulings and model labels."""
    crowd, cells = item.rounds.get(CROWD), {}
    for question in task.with_gold:
        cells[question.id] = gold.answers.get(question.id)
        cells[f"{question.id}_source"] = gold.sources.get(question.id)
        cells[f"{question.id}_votes"] = question.tally(answers_to(question.id, crowd), item.fields) if crowd else None
    return cells


def index_row(protocol: Protocol, item: ItemRecord, status: str, format: int) -> Row:
    """What gold and figures need to know of an item, beside its answers."""
    needed = (*protocol.slices, *protocol.task[item.task].counted_fields)
    row: Row = {"id": item.id, "task": item.task, "split": item.split, "status": status}
    row["group"], row["sampled"] = item.group, item.sampled
    if format > 1:
        for name in HOW_CHOSEN:
            row[name] = getattr(item, name)
    if item.left_sample:
        row["left_sample"] = True
    row["rounds"] = {stage: _round_cells(round_) for stage, round_ in item.rounds.items()}
    row["fields"] = {name: item.fields[name] for name in needed if name in item.fields}
    return row


def _round_cells(round_: RoundRecord) -> Row:
    cells = {"seats": round_.seats, "early_stop": round_.early_stop, "suggestion": round_.suggestion}
    return cells | {"suggested_by": round_.suggested_by} if round_.suggested_by else cells


def _if_any(**cells: Any) -> Row:
    """The keys that a row has only where they say something."""
    return {name: value for name, value in cells.items() if value}


def vote_rows(task: Task, item: ItemRecord) -> Iterator[Row]:
    for stage, round_ in item.rounds.items():
        for vote in round_.votes:
            row = {
                "item": item.id,
                "task": item.task,
                "stage": stage,
                "worker": vote.worker,
                "answers": vote.answers,
                "seat": vote.seat,
                "seats": round_.seats,
                "protocol_version": vote.protocol_version,
                "simulated": vote.simulated,
            }
            if vote.unoffered:
                row["unoffered"] = vote.unoffered
            if vote.swapped is not None:
                row["swapped"] = vote.swapped
            if round_.suggestion is not None:
                row["accepted"] = is_accepted(task, vote.answers, round_.suggestion, item.fields)
            yield row


def ruling_rows(item: ItemRecord) -> Iterator[Row]:
    for ruling in item.rulings:
        names = ("question", "answer", "adjudicator", "note", "after_experts")
        row = {"item": item.id, "task": item.task} | {name: getattr(ruling, name) for name in names}
        yield row | _if_any(models_shown=ruling.models_shown, unoffered=ruling.unoffered)


def model_rows(item: ItemRecord) -> Iterator[Row]:
    for source, answers in item.models.items():
        row = {"item": item.id, "task": item.task, "source": source, "answers": answers}
        yield row | _if_any(unoffered=item.models_unoffered.get(source))


def voided_row(item: VoidedItem) -> Row:
    rounds = [
        {name: getattr(ended, name) for name in ("stage", "why", "closed", "fields", "corrections")}
        | {"seats": ended.round.seats, "early_stop": ended.round.early_stop}
        | {
            "votes": [
                {name: getattr(vote, name) for name in ("worker", "answers", "seat", "protocol_version", "simulated")}
                | _if_any(unoffered=vote.unoffered)
                for vote in ended.round.votes
            ]
        }
        for ended in item.rounds
    ]
    about = {name: getattr(item, name) for name in ("task", "withdrawn", "group", "sampled")}
    about |= _if_any(left_sample=item.left_sample)
    # Any other item's split is in the index.
    return {"item": item.id, **about, "split": item.split if item.withdrawn else None, "rounds": rounds}
