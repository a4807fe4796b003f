"""Work out an item's place in the shuffle, its group and its split, before anyone votes."""

import re
from typing import NamedTuple

from annotation.errors import BadInput
from annotation.protocol.sampling import seeded
from annotation.protocol.spec import Protocol
from annotation.protocol.splits import SPLIT_ADVICE, SPLIT_PATTERN, Splits
from annotation.protocol.values import Fields, as_text
from annotation.text import quote

MAX_ID = 500


class Placing(NamedTuple):
    position: int
    group: str
    split: str
    """Empty where a release will draw it."""


def place(protocol: Protocol, task: str, key: str, fields: Fields) -> Placing:
    return Placing(position_of(protocol, task, key), *group_and_split(protocol, task, fields))


def position_of(protocol: Protocol, task: str, key: str) -> int:
    return seeded(protocol.seed, "order", task, key)


def group_and_split(protocol: Protocol, task: str, fields: Fields) -> tuple[str, str]:
    """Raises BadInput if the item lacks a field that the protocol names."""
    splits = protocol.splits
    for name in protocol.task[task].private_fields:
        if not _value(fields, name, "a question").strip():
            raise BadInput(f"the field {quote(name)}, which a question names, is empty")
    group = _value(fields, splits.group_by, "splits.group_by") if splits.group_by else ""
    split = _split_in(fields, splits.field, splits) if splits.field else splits.only_split or ""
    if len(group) > MAX_ID:
        raise BadInput(f"the field {quote(splits.group_by)} is longer than {MAX_ID} characters")
    return group, split


def draw(protocol: Protocol, purpose: str, task: str, key: str, group: str | None) -> int:
    """An item's seeded hash for one purpose. The items of a group share theirs, in every task."""
    return seeded(protocol.seed, purpose, "group", group) if group else seeded(protocol.seed, purpose, task, key)


def is_swapped(protocol: Protocol, task: str, key: str, member: str) -> bool | None:
    """Whether this member is shown the item's candidates in the other order. None if the task has none."""
    if (pair := protocol.task[task].pair) is None:
        return None
    return pair.shuffle and seeded(protocol.seed, "sides", task, key, member) % 2 == 1


def named_fields(protocol: Protocol) -> list[str]:
    """Every field that the protocol names anywhere."""
    splits = protocol.splits
    names = [name for t in protocol.task.values() for name in (*t.cleaners, *t.expert.where, *t.review.where)]
    others = (splits.field, splits.group_by, splits.stratify_by, *protocol.slices)
    names += [name for task in protocol.task.values() for name in task.private_fields]
    return list(dict.fromkeys([*names, *filter(None, others)]))


def _split_in(fields: Fields, field: str, splits: Splits) -> str:
    split = _value(fields, field, "splits.field").strip()
    if not re.fullmatch(SPLIT_PATTERN, split):
        raise BadInput(f"{quote(split)} in the field {quote(field)} cannot name a split: {SPLIT_ADVICE}")
    # `Test` in a spreadsheet must not slip past `expert_only: [test]`.
    return next((name for name in (*splits.expert_only, *splits.allow_model) if name.lower() == split.lower()), split)


def _value(fields: Fields, name: str, key: str) -> str:
    if name not in fields:
        raise BadInput(f"the field {quote(name)}, which {key} names, is missing")
    return as_text(fields[name])
