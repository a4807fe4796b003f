"""Reads what a model wrote as an answer. It is more lenient than a vote: a wrong answer is scored, not refused."""

import re
from contextlib import suppress
from typing import Any

from annotation.errors import BadInput
from annotation.formats.readers.predictions import Picked
from annotation.protocol.questions import Grid, MultiChoice, OptionsQuestion, Question
from annotation.protocol.questions.options import match_option
from annotation.protocol.values import Answer, Fields, as_text, from_cell


def read_answer(question: Question, cell: Any, fields: Fields) -> Answer:
    """In the form of gold. Raises BadInput where it is unreadable."""
    if isinstance(cell, Picked):
        labels = _picked(question, cell, fields)
        cell = {"labels": labels} if isinstance(question, MultiChoice) else labels
    if isinstance(question, MultiChoice):
        return _label_set(question, _structure(cell), fields)
    if isinstance(question, Grid):
        return _grid(question, _structure(cell), fields)
    if isinstance(question, OptionsQuestion):
        return _class(question, cell[0] if isinstance(cell, list) and len(cell) == 1 else cell, fields)
    return question.parse(cell, fields)


def _structure(cell: Any) -> Any:
    """A model often puts words or a code fence around its JSON."""
    if isinstance(value := from_cell(cell), str) and 0 <= value.find("{") < value.rfind("}"):
        inner = from_cell(value[value.find("{") : value.rfind("}") + 1])
        return inner if isinstance(inner, dict) else value
    return value


def _picked(question: Question, picked: Picked, fields: Fields) -> list[str]:
    """By the choices' own words where they all name labels, else by their place among the labels or the options."""
    if not isinstance(question, OptionsQuestion):
        raise BadInput("an open question has no choices")
    try:
        offered = [_class(question, choice, fields) for choice in picked.choices]
    except BadInput:
        offered = []
    if not offered:
        lists = question.classes(fields), list(question.class_of(fields).values())
        offered = next((labels for labels in lists if len(picked.choices) in (0, len(labels))), [])
    if not picked.positions or max(picked.positions) >= len(offered):
        raise BadInput("not one of the choices")
    return [offered[position] for position in picked.positions]


def _class(question: OptionsQuestion, value: Any, fields: Fields) -> str:
    """A model may name a class, as gold does, or an option, as a vote does."""
    class_of, text = question.class_of(fields), as_text(value).strip()
    if text in class_of.values():
        return text
    if option := match_option(value, question.options_for(fields)):
        return class_of[option]
    alike = [name for name in question.classes(fields) if name.casefold() == text.casefold()]
    if len(alike) != 1:
        raise BadInput("not an option")
    return alike[0]


def _grid(question: Grid, value: Any, fields: Fields) -> Answer:
    if not isinstance(value, dict):
        raise BadInput("not {ROW: option}")
    given = {match_option(row, question.rows): cell for row, cell in value.items()}
    if given.keys() != set(question.row_ids):
        raise BadInput("not one answer for each row")
    return {row: _class(question, given[row], fields) for row in question.row_ids}


def _label_set(question: MultiChoice, value: Any, fields: Fields) -> Answer:
    """A bare list is a ranking as well as a set. The form of an answer is ranked only by its `ranking`."""
    if isinstance(value, list):
        value = {"labels": value, "ranking": value}
    elif not isinstance(value, dict):
        value = {"labels": value}
    if value.get("labels") is None:
        raise BadInput("not a set of labels")
    labels = _classes(question, value["labels"], fields)
    ranking = None if value.get("ranking") is None else _classes(question, value["ranking"], fields)
    primary = None
    if question.primary and value.get("primary") not in (None, ""):
        # An unreadable primary is wrong, and the labels still count.
        with suppress(BadInput):
            primary = _class(question, value["primary"], fields)
    elif question.primary and (ranking or len(labels) == 1):
        primary = (ranking or labels)[0]
    answer = {"labels": [name for name in question.classes(fields) if name in labels], "primary": primary}
    return answer if ranking is None else answer | {"ranking": ranking}


def _classes(question: MultiChoice, value: Any, fields: Fields) -> list[str]:
    if isinstance(value, str) and match_option(value, question.options_for(fields)) is None:
        value = [part for part in re.split(r"\|" if "|" in value else "[;,]", value) if part.strip()]
    return list(dict.fromkeys(_class(question, one, fields) for one in (value if isinstance(value, list) else [value])))
