"""Reads a release, wherever its files are, in flat memory."""

import json
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import IO, Any

from pydantic_core import from_json

from annotation.errors import BadInput
from annotation.formats.release import layout
from annotation.formats.release.rows import Columns, Row
from annotation.protocol import Protocol, load
from annotation.protocol.guidelines import Guideline
from annotation.protocol.records import (
    NO_LABELS,
    ItemRecord,
    RoundRecord,
    RulingRecord,
    VoidedItem,
    VoidedRound,
    VoteRecord,
)
from annotation.protocol.unoffered import with_unknown_labels
from annotation.protocol.values import from_cell
from annotation.report import build_report
from annotation.text import listing, quote


class Frozen:
    """One release. `open` takes a path within it, or an image's path as gold rows give it."""

    def __init__(self, manifest: Mapping[str, Any], open: Callable[[str], IO[bytes]]) -> None:
        self.manifest, self.open = manifest, open

    @property
    def format(self) -> int:
        return int(self.manifest["format"])

    @cached_property
    def protocol(self) -> Protocol:
        with self.open(layout.PROTOCOL) as file:
            return load(file.read().decode())

    @cached_property
    def report(self) -> dict[str, Any]:
        """See `annotation.report.schema`."""
        with self.open(layout.REPORT) as file:
            content: dict[str, Any] = json.load(file)
            return content

    @property
    def splits(self) -> list[str]:
        """Those that have rows, in any task."""
        return sorted({split for splits in self.manifest["splits"].values() for split in splits})

    @property
    def withheld(self) -> list[str]:
        """The splits whose rows have no answers. Only an export has any."""
        return list(self.manifest.get("withheld", ()))

    @property
    def keeps_disputed(self) -> bool:
        """Whether disputed items have gold rows, with null for each question that has no gold."""
        return bool(self.manifest.get("keeps_disputed"))

    def unknown_columns(self, task: str) -> Mapping[str, str]:
        """For each question that gained labels after some answers: the column that lists those unknown on an item."""
        columns: Mapping[str, str] = self.manifest.get("unknown_columns", {}).get(task, {})
        return columns

    def columns(self, task: str) -> Columns:
        columns: Mapping[str, Mapping[str, str]] = self.manifest["columns"][task]
        return columns

    def parts(self, task: str | None = None, split: str | None = None) -> list[tuple[str, str]]:
        """The tasks and splits that have rows. Raises BadInput for a name that the release does not know."""
        parts = [(name, part) for name, splits in self.manifest["splits"].items() for part in splits]
        if task:
            self.protocol.find_task(task)
        splits = list(dict.fromkeys([*(part for _, part in parts), *self.protocol.splits.plan]))
        if split and split not in splits:
            raise BadInput(f"{quote(split)} is not a split of this release ({listing(splits)}).")
        return [(name, part) for name, part in parts if task in (None, "", name) and split in (None, "", part)]

    def gold(self, task: str | None = None, split: str | None = None) -> Iterator[Row]:
        parts = self.parts(task, split)
        return (row for part in parts for row in self.rows(layout.gold_path(*part)))

    def groups(self, task: str) -> dict[str, str]:
        """By id, the value of `splits.group_by` of the task's items that have one."""
        rows = self.rows(layout.ITEMS) if self.protocol.splits.group_by else ()
        return {row["id"]: row["group"] for row in rows if row["task"] == task and row["group"] is not None}

    def fields(self, row: Row) -> dict[str, Any]:
        """A gold row's item, under the names that the protocol uses."""
        columns = self.columns(row["task"]).items()
        return {field: row[column["name"]] for field, column in columns if column["name"] in row}

    def shown(self, row: Row) -> dict[str, Any]:
        """What annotators saw of a gold row's item: the `show` fields, and its own options."""
        task, fields = self.protocol.task[row["task"]], self.fields(row)
        # Options that are a list in one item and a mapping in another share a column of JSON text.
        return {name: from_cell(fields[name]) for name in task.cleaners} | task.visible(fields, str)

    def with_images(self, row: Row, image: Callable[[str], Any]) -> Row:
        """A gold row with each image's path replaced by `image(path)`."""
        columns = self.columns(row["task"])
        mapped = self.protocol.task[row["task"]].map_images(self.fields(row), image)
        return row | {columns[field]["name"]: value for field, value in mapped.items()}

    def rows(self, path: str) -> Iterator[Row]:
        with self.open(path) as file:
            yield from map(from_json, file)

    def records(self) -> Iterator[ItemRecord]:
        """Every item, also those that were omitted, with only the fields that gold and figures need."""
        votes, rulings, models = (_ByItem(p, self.rows(p)) for p in (layout.VOTES, layout.RULINGS, layout.MODELS))
        for row in self.rows(layout.ITEMS):
            yield record_of(self.protocol, row, votes.take(row), rulings.take(row), models.take(row))
        for other in (votes, rulings, models):
            other.check_finished()

    def voided(self) -> Iterator[VoidedItem]:
        """The ended rounds that figures use. Format 1 has none."""
        for row in self.rows(layout.VOIDED) if self.format > 1 else ():
            rounds = [_voided_round(ended) for ended in row["rounds"]]
            about = row["withdrawn"], row["split"], row["group"], row["sampled"]
            yield VoidedItem(row["task"], row["item"], rounds, *about, row.get("left_sample", False))

    def figures_again(self, format: int | None = None) -> dict[str, Any]:
        """The report, computed from the other files by the rules of the release's own format, or of the one given."""
        return build_report(
            self.protocol,
            self.records(),
            self.voided(),
            format=format or self.format,
            partly_withheld=self.manifest.get("audit_withheld", ()),
            guidelines=[Guideline(**row) for row in self.manifest["study"].get("guidelines", ())],
        )


def record_of(protocol: Protocol, row: Row, votes: list[Row], rulings: list[Row], labels: list[Row]) -> ItemRecord:
    """An item, from its row in the index and its rows in the other files."""
    record = ItemRecord(
        task=row["task"],
        id=row["id"],
        fields=row["fields"],
        rounds=_rounds(row, votes),
        rulings=list(map(_ruling, rulings)),
        split=row["split"],
        group=row["group"],
        sampled=row["sampled"],
        left_sample=row.get("left_sample", False),
        sampled_late=row.get("sampled_late", False),
        hand_picked=row.get("hand_picked", False),
        picked_for_review=row.get("picked_for_review", False),
    )
    if labels:
        record.models = {model["source"]: model["answers"] for model in labels}
        record.models_unoffered = {one["source"]: one["unoffered"] for one in labels if "unoffered" in one}
    return with_unknown_labels(protocol, record)


def _rounds(item: Row, votes: list[Row]) -> dict[str, RoundRecord]:
    rounds = item["rounds"]
    cast: dict[str, list[VoteRecord]] = {stage: [] for stage in rounds}
    for vote in votes:
        if vote["seats"] != rounds[vote["stage"]]["seats"]:
            raise BadInput(f"{layout.VOTES} and {layout.ITEMS} give the item {quote(item['id'])} different seats")
        cast[vote["stage"]].append(_vote(vote))
    return {stage: RoundRecord(votes=cast[stage], **round_) for stage, round_ in rounds.items()}


def _vote(row: Row) -> VoteRecord:
    swapped, unoffered = row.get("swapped"), row.get("unoffered", NO_LABELS)
    worker, answers, seat, version = row["worker"], row["answers"], row["seat"], row["protocol_version"]
    return VoteRecord(worker, answers, seat, version, row["simulated"], None, None, swapped, unoffered)


def _ruling(row: Row) -> RulingRecord:
    given = row["question"], row["answer"], row["adjudicator"], row["note"], row["after_experts"]
    return RulingRecord(*given, row.get("models_shown", ()), row.get("unoffered", NO_LABELS))


def _voided_round(row: Row) -> VoidedRound:
    round_ = RoundRecord(row["seats"], [_vote(vote) for vote in row["votes"]], row["early_stop"])
    return VoidedRound(row["stage"], round_, row["why"], row["closed"], row["fields"], row["corrections"])


class _ByItem:
    """A file whose rows follow the order of the index."""

    def __init__(self, path: str, rows: Iterator[Row]) -> None:
        self._path, self._rows, self._next = path, rows, next(rows, None)

    def take(self, item: Row) -> list[Row]:
        taken, row = [], self._next
        while row and row["item"] == item["id"] and row["task"] == item["task"]:
            taken.append(row)
            row = next(self._rows, None)
        self._next = row
        return taken

    def check_finished(self) -> None:
        if self._next:
            raise BadInput(f"{self._path} has a row for the item {quote(self._next['item'])} that is out of place")
