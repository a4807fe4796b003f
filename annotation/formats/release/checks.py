"""Checks to read before publishing a release: content in two splits, label balance, and what changed."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from annotation.formats.release import layout
from annotation.formats.release.reader import Frozen
from annotation.formats.release.rows import Row
from annotation.protocol import Protocol
from annotation.protocol.gold import Gold, is_released

EXAMPLES = 20
_SIZE = 12
_encode = json.JSONEncoder(sort_keys=True).encode


def identical_across_splits(frozen: Frozen) -> dict[str, Any]:
    """Counts the `items` whose shown content and options also occur in another split of their task."""
    total, examples = 0, list[dict[str, Any]]()
    for task, splits in frozen.manifest["splits"].items():
        if len(splits) < 2:
            continue
        first: dict[bytes, str] = {}
        shared: dict[bytes, list[dict[str, str]]] = {}
        for row in frozen.gold(task):
            if first.setdefault(content := _digest(frozen.shown(row)), row["split"]) != row["split"]:
                shared[content] = []
        for row in frozen.gold(task) if shared else ():
            if (copies := shared.get(_digest(frozen.shown(row)))) is not None:
                total += 1
                if all(copy["split"] != row["split"] for copy in copies):
                    copies.append({"id": row["id"], "split": row["split"]})
        examples += [{"task": task, "copies": copies} for copies in list(shared.values())[: EXAMPLES - len(examples)]]
    return {"items": total, "examples": examples}


def identical_across_tasks(frozen: Frozen) -> dict[str, Any]:
    """Counts the `items` whose shown content also occurs in another task and another split."""
    if len(frozen.manifest["splits"]) < 2 or len(frozen.splits) < 2:
        return {"items": 0, "examples": []}
    bits = {part: 1 << number for number, part in enumerate(frozen.parts())}
    elsewhere = {(t, s): sum(bit for (task, split), bit in bits.items() if task != t and split != s) for t, s in bits}
    places: dict[bytes, int] = defaultdict(int)
    for row in frozen.gold():
        places[_content(frozen, row)] |= bits[row["task"], row["split"]]
    total, shared = 0, dict[bytes, dict[tuple[str, str], str]]()
    for row in frozen.gold():
        if places[content := _content(frozen, row)] & elsewhere[row["task"], row["split"]]:
            total += 1
            if content in shared or len(shared) < EXAMPLES:
                shared.setdefault(content, {}).setdefault((row["task"], row["split"]), row["id"])
    examples = [[{"task": t, "split": s, "id": key} for (t, s), key in copies.items()] for copies in shared.values()]
    return {"items": total, "examples": examples}


def given_away(frozen: Frozen, splits: Collection[str]) -> int:
    """How many items of these splits have shown content that also occurs outside them, in any task."""
    parts = frozen.parts()
    outside = {_content(frozen, row) for part in parts if part[1] not in splits for row in frozen.gold(*part)}
    inside = (row for part in parts if part[1] in splits and outside for row in frozen.gold(*part))
    # An omitted item has no gold row, but the index holds the texts that its votes mark.
    open_splits = {split for _, split in parts} - set(splits)
    marked = {
        text
        for row in frozen.rows(layout.ITEMS)
        if row["split"] in open_splits and not is_released(Gold(row["status"]), keep=frozen.keeps_disputed)
        for text in _marked(frozen, row["task"], row["fields"])
    }
    return sum(
        _content(frozen, row) in outside or not marked.isdisjoint(_marked(frozen, row["task"], frozen.fields(row)))
        for row in inside
    )


def _marked(frozen: Frozen, task: str, fields: Mapping[str, Any]) -> list[bytes]:
    return [_digest(fields[name]) for name in frozen.protocol.task[task].marked_fields if fields.get(name)]


def _content(frozen: Frozen, row: Row) -> bytes:
    """What the blocks showed, whatever a task calls its fields and whatever it asks."""
    shown = frozen.protocol.task[row["task"]].visible(frozen.fields(row), str)
    return _digest(sorted(_encode(value) for value in shown.values() if value))


def changes(before: Frozen, after: Frozen) -> dict[str, Any]:
    """How many items were added, removed, relabelled or given other content, with a few of those relabelled."""
    counts, examples = Counter(added=0, removed=0, relabelled=0, edited=0), list[Row]()
    for task in dict.fromkeys([*after.manifest["splits"], *before.manifest["splits"]]):
        if (hashes := _hashes(after, task)) and hashes == _hashes(before, task):
            continue
        old, new = ([q.id for q in f.protocol.task[task].with_gold] if _has(f, task) else [] for f in (before, after))
        questions = [question for question in new if question in old]
        was = {row["id"]: _fingerprint(before, row, questions) for row in _rows(before, task)}
        relabelled: dict[str, Row] = {}
        for row in _rows(after, task):
            then, now = was.pop(row["id"], None), _fingerprint(after, row, questions)
            counts["added"] += then is None
            counts["edited"] += then is not None and then[_SIZE:] != now[_SIZE:]
            if then is not None and then[:_SIZE] != now[:_SIZE]:
                counts["relabelled"] += 1
                if len(examples) + len(relabelled) < EXAMPLES:
                    relabelled[row["id"]] = row
        counts["removed"] += len(was)
        for row in _rows(before, task) if relabelled else ():
            if later := relabelled.get(row["id"]):
                name = next(question for question in questions if row[question] != later[question])
                answers = {"question": name, "before": row[name], "after": later[name]}
                examples.append({"task": task, "id": row["id"], **answers, "source": later[f"{name}_source"]})
    same_protocol = before.protocol.as_data() == after.protocol.as_data()
    return {"since": before.manifest["number"], **counts, "protocol": not same_protocol, "examples": examples}


@dataclass(frozen=True)
class Balance:
    """How many items of each split have each label of one question."""

    task: str
    question: str
    sizes: dict[str, int]
    """The items in each split."""
    labels: dict[str, list[int]]
    """In the protocol's order, with a count for each split."""


def balance(protocol: Protocol, manifest: Mapping[str, Any]) -> Iterator[Balance]:
    for task, sizes in manifest["splits"].items():
        items = {split: size for split, size in sizes.items() if split not in manifest.get("withheld", ())}
        for question in protocol.task[task].with_gold:
            if not items or not (question.parts or question.own_rows):
                continue
            counts = [manifest["labels"].get(split, {}).get(task, {}).get(question.id, {}) for split in items]
            labels = question.classes({}) if question.fixed_options else sorted({label for c in counts for label in c})
            if question.row_parts and question.fixed_options:
                labels = [part.titled(label) for part in question.row_parts for label in labels]
            yield Balance(task, question.id, items, {label: [c.get(label, 0) for c in counts] for label in labels})


def _digest(value: Any) -> bytes:
    return hashlib.blake2b(_encode(value).encode(), digest_size=_SIZE).digest()


def _fingerprint(frozen: Frozen, row: Row, questions: list[str]) -> bytes:
    return _digest([row[question] for question in questions]) + _digest(frozen.shown(row))


def _hashes(frozen: Frozen, task: str) -> dict[str, str]:
    """Of the files that say what the task's items show and what their gold is. Empty for a draft that has none yet."""
    paths = [layout.PROTOCOL, *(layout.gold_path(task, split) for split in frozen.manifest["splits"].get(task, ()))]
    return {path: digest for path, digest in frozen.manifest.get("files", {}).items() if path in paths}


def _has(frozen: Frozen, task: str) -> bool:
    return task in frozen.manifest["splits"]


def _rows(frozen: Frozen, task: str) -> Iterator[Row]:
    return frozen.gold(task) if _has(frozen, task) else iter(())
