"""A Mechanical Turk batch: one assignment in each row, with `Input.*` and `Answer.*` columns."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from annotation.formats.readers.layouts.answers import Matcher, Tally, objects, one_or_many
from annotation.formats.readers.names import find
from annotation.formats.readers.rows import BadRow, VoteRow
from annotation.formats.readers.tables import Request, RowFault, Table, Values
from annotation.formats.readers.values import JsonParser, is_blank

TICKS = {"true": True, "false": False}


def recognises(table: Table, request: Request) -> bool:
    has_ids = find(table.columns, "HITId") and find(table.columns, "WorkerId")
    return bool(has_ids and _part(dict.fromkeys(table.columns), "answer."))


def read(tables: Sequence[Table], request: Request) -> Iterator[VoteRow | BadRow]:
    request.note("This is a Mechanical Turk batch.")
    tally = Tally(request)
    for table in tables:
        yield from _read_batch(table, request, tally)
    tally.report()


def _read_batch(table: Table, request: Request, tally: Tally) -> Iterator[VoteRow | BadRow]:
    hit, worker, status = (find(table.columns, name) or name for name in ("HITId", "WorkerId", "AssignmentStatus"))
    reject = find(table.columns, "Reject") or "Reject"
    names: list[str] = []
    for values in table.head:
        with contextlib.suppress(RowFault):
            names += _answers(values)
    matcher = Matcher(table.name, request, names, _part(dict.fromkeys(table.columns), "input."))

    def convert(place: str, values: Values) -> Iterator[VoteRow]:
        state = str(values.get(status)).strip().lower()
        # Requesters reject work by writing in the last column, and the status changes only once they upload that.
        is_rejected = state == "rejected" or (state != "approved" and not is_blank(values.get(reject)))
        if is_rejected and request.questions:
            tally.leave_out("rejected assignment(s)")
        else:
            yield matcher.row(place, values.get(hit), values.get(worker), _answers(values), _part(values, "input."))

    return table.each(convert)


def _part(values: Values, prefix: str) -> Values:
    return {name[len(prefix) :]: value for name, value in values.items() if name.lower().startswith(prefix)}


def _answers(values: Values) -> Values:
    answers = _part(values, "answer.")
    if not is_blank(packed := answers.pop(find(answers, "taskAnswers") or "", None)):
        for form in objects(JsonParser().parse_whole(packed) if isinstance(packed, str) else packed, "taskAnswers"):
            answers |= form
    result: Values = {}
    for name, value in answers.items():
        group, _, option = name.partition(".")
        # A group of buttons is one column of true or false for each option.
        if option and option != "label" and (is_blank(value) or str(value).lower() in TICKS):
            if isinstance(result.setdefault(group, {}), dict):
                result[group] = {**result[group], option: TICKS.get(str(value).lower(), False)}
        else:
            result[name.removesuffix(".label").removesuffix(".labels")] = value
    return {name: _chosen(value) for name, value in result.items()}


def _chosen(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if all(isinstance(tick, bool) for tick in value.values()):
        ticked = [option for option, tick in value.items() if tick]
        return one_or_many(ticked) if ticked else None
    return value.get("label", value.get("labels", value))
