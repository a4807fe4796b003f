"""The plain values that protocols, items and answers are made of."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, PlainSerializer, PlainValidator, StringConstraints

from annotation.errors import BadInput
from annotation.text import quote

LANGUAGES = ("en", "zh")

Fields = Mapping[str, Any]
Answer = Any
Answers = Mapping[str, Answer]


class Section(BaseModel):
    """A frozen part of a protocol, which refuses keys that it does not know."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


def _wording(value: Any) -> str | dict[str, str]:
    if isinstance(value, str):
        return value
    if isinstance(value, dict) and value and all(k in LANGUAGES and isinstance(v, str) for k, v in value.items()):
        return value
    raise ValueError("must be text, or {en: ..., zh: ...}")


def _not_blank(value: str) -> str:
    if not value.strip():
        raise ValueError("must not be empty")
    return value


Wording = Annotated[
    str | dict[str, str],
    PlainValidator(_wording, json_schema_input_type=str | dict[str, str]),
    PlainSerializer(lambda value: value),
]
Id = Annotated[str, StringConstraints(max_length=200), AfterValidator(_not_blank)]


def named(pattern: str, advice: str) -> AfterValidator:
    """A validator for names that end up in URLs, file names and column headers."""

    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(f"{quote(value)} is not a valid name: {advice}")
        return value

    return AfterValidator(check)


Name = Annotated[str, named(r"\w[\w-]{0,59}", "use up to 60 letters, digits, hyphens and underscores")]


def pick(wording: str | Mapping[str, str] | None, language: str = "en") -> str:
    """The wording in this language, else in whichever it was written."""
    if wording is None or isinstance(wording, str):
        return wording or ""
    return wording.get(language[:2]) or next(iter(wording.values()))


def as_text(value: Any) -> str:
    """A field's value as it was typed: JSON's spelling for anything but text, and nothing for null."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def whole_number(text: str, digits: int = 9) -> int | None:
    """Parse a number from a query or a form. None if it is no whole number, or has too many digits."""
    return int(text) if text.isascii() and text.isdigit() and len(text) <= digits else None


def repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def check_storable(text: str, what: str) -> str:
    """Refuse text that a database or an export could not hold."""
    if "\0" in text:
        raise BadInput(f"{what} holds a NUL character")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise BadInput(f"{what} holds half of a character (a lone surrogate)") from None
    return text


def from_cell(value: Any) -> Any:
    """A table's cell holds a list or a mapping as JSON. Anything else comes back unchanged."""
    if not isinstance(value, str) or value.lstrip()[:1] not in ("[", "{"):
        return value
    try:
        parsed = json.loads(value, parse_float=_number, parse_constant=str, strict=False)
    except (ValueError, RecursionError):
        return value
    if "\\u" in value:
        check_texts(parsed, "the cell")
    return parsed


def json_within(cell: Any) -> Any:
    """As `from_cell`, also where a model has put words or a code fence around a JSON object."""
    if isinstance(value := from_cell(cell), str) and 0 <= value.find("{") < value.rfind("}"):
        inner = from_cell(value[value.find("{") : value.rfind("}") + 1])
        return inner if isinstance(inner, dict) else value
    return value


def only_entry(value: Any) -> Any:
    """Unwrap a list of one, which is how other tools write a single answer."""
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _number(spelling: str) -> float | str:
    return float(spelling) if repr(float(spelling)) == spelling else spelling


def check_texts(value: Any, what: str) -> None:
    """`check_storable` for every text in a JSON value."""
    if isinstance(value, str):
        check_storable(value, what)
    elif isinstance(value, list | dict):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            check_texts(part, what)
