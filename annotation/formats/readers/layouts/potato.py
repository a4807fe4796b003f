"""Potato's JSON Lines: one person's labels for one instance in each record."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from annotation.formats.readers.layouts.answers import Matcher, Tally, an_object, one_or_many
from annotation.formats.readers.rows import BadRow, VoteRow
from annotation.formats.readers.tables import Request, RowFault, Table, Values

ID_NAMES = ("instance_id", "id")
LABEL_KEYS = ("labels", "label_annotations")
BOOKKEEPING = {*ID_NAMES, *LABEL_KEYS, "user_id", "spans", "links", "span_annotations", "behavioral_data"}
# Potato files a typed or slid value under the name of its widget.
WIDGETS = {"text_box", "slider", "number", "select-one"}


def recognises(table: Table, request: Request) -> bool:
    has_labels = any(isinstance(_first(values, LABEL_KEYS), dict) for values in table.head)
    return has_labels and "user_id" in table.columns and any(name in table.columns for name in ID_NAMES)


def read(tables: Sequence[Table], request: Request) -> Iterator[VoteRow | BadRow]:
    request.note("This is a Potato export.")
    names: list[str] = []
    for table in tables:
        for values in table.head:
            with contextlib.suppress(RowFault):
                names += _answers(values)
    matcher = Matcher(tables[0].name, request, names, _content(dict.fromkeys(tables[0].columns)))
    tally = Tally(request)

    def convert(place: str, values: Values) -> Iterator[VoteRow]:
        answers = _answers(values)
        if answers or not request.questions:
            yield matcher.row(place, _first(values, ID_NAMES), values.get("user_id"), answers, _content(values))
        else:
            tally.leave_out("row(s) with no labels")

    for table in tables:
        yield from table.each(convert)
    tally.report()


def _first(values: Values, names: Sequence[str]) -> Any:
    return next((values[name] for name in names if name in values), None)


def _content(values: Values) -> Values:
    return {name: value for name, value in values.items() if name not in BOOKKEEPING}


def _answers(values: Values) -> Values:
    answers = {}
    for scheme, labels in an_object(_first(values, LABEL_KEYS), "labels").items():
        if not isinstance(labels, dict):
            answers[scheme] = labels
            continue
        chosen = [
            value if label in WIDGETS else label
            for label, value in labels.items()
            if not (value is None or value is False or value == "" or (value == "false" and label != "false"))
        ]
        if chosen:
            answers[scheme] = one_or_many(chosen)
    return answers
