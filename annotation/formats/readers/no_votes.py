"""Decides which answers are no vote: cells that the option `missing` names, and some empty sets of labels."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Any

from annotation.formats.readers.names import split_names
from annotation.formats.readers.rows import BadRow, VoteRow
from annotation.formats.readers.tables import Request
from annotation.formats.readers.values import as_list
from annotation.protocol.spelling import fold_label
from annotation.protocol.values import as_text

MISSING_MARKS = {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL", "None", ".", "-", "*"}
EMPTY_SET = "none"
"""The label that stands for a set with no labels, which a question cannot take."""
Row = VoteRow | BadRow


def without_missing(rows: Iterable[Row], request: Request) -> Iterator[Row]:
    missing = {fold_label(mark) for mark in split_names(request.options.missing)}
    for row in rows:
        if isinstance(row, VoteRow) and missing and row.answers:
            kept = {name: value for name, value in row.answers.items() if fold_label(as_text(value)) not in missing}
            if not kept:
                request.leave_out("cell(s) that mean no vote")
                continue
            row = replace(row, answers=kept)
        for value in row.answers.values() if isinstance(row, VoteRow) else ():
            if type(value) is str and value in MISSING_MARKS:
                request.note(f'"{value}" was read as a label. {advise_missing(value)}')
        yield row


def advise_missing(mark: str) -> str:
    return f"If it means no vote, add --missing {mark if mark.isalpha() else repr(mark)}"


def with_empty_sets(rows: Iterable[Row], request: Request, as_given: Collection[str]) -> Iterator[Row]:
    """An empty list is a vote for none of the labels if any vote has several. Otherwise it is a skip.

    Rows with one wait until the file has shown which. The questions `as_given` keep their empty lists.
    """
    waiting: list[VoteRow] = []
    has_sets = False
    for row in rows:
        waits = False
        for name, value in row.answers.items() if isinstance(row, VoteRow) else ():
            # Most answers are one label, which is neither of the two.
            if (type(value) is not str or "[" in value or "|" in value) and name not in as_given:
                has_sets, waits = has_sets or _is_set(value), waits or _is_empty(value)
        if waits and isinstance(row, VoteRow):
            waiting.append(row)
        else:
            yield row
        if has_sets and waiting:
            request.note(f'A vote with no labels counts as the label "{EMPTY_SET}". {advise_missing("[]")}')
            for held in waiting:
                empty = [name for name, value in held.answers.items() if name not in as_given and _is_empty(value)]
                yield replace(held, answers=held.answers | dict.fromkeys(empty, EMPTY_SET))
            waiting.clear()
    for held in waiting:
        if kept := {name: value for name, value in held.answers.items() if name in as_given or not _is_empty(value)}:
            yield replace(held, answers=kept)
        else:
            request.leave_out("empty answer(s)")


def _is_empty(value: Any) -> bool:
    return value in ([], "[]")


def _is_set(value: Any) -> bool:
    if type(value) is str and not value.startswith("["):
        return "|" in value
    labels = as_list(value.get("labels") if isinstance(value, dict) else value)
    return labels is not None and len(labels) > 1
