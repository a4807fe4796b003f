"""Keep values as they were typed, and refuse those that a database or an export could not hold."""

import ast
import json
import re
from typing import Any

from annotation.errors import BadInput
from annotation.formats import limits
from annotation.formats.readers.encodings import UNDECODED
from annotation.formats.readers.tables import RowFault

UNSTORABLE = re.compile("[\0\ud800-\udfff]")
SUSPECT_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")
TOO_DEEP = f"lists and objects are nested deeper than the limit of {limits.NESTING} levels. Flatten them."


class Rounded(str):
    """A spreadsheet's number that is too long to have kept all of its digits."""


def row_too_long(place: str, advice: str = "Shorten it, or check that the file has line breaks.") -> BadInput:
    return BadInput(f"{place}: the row is over the limit of {limits.ROW_CHARACTERS:,} characters. {advice}")


def check_blanks(name: str, blanks: int, lines: int) -> None:
    """Refuse a file of almost only blank lines. A small gzip can hold enough to take many minutes to skip."""
    if blanks > limits.BLANK_LINES and blanks > 0.9 * lines:
        raise BadInput(
            f"{name} is nearly empty, and over the limit of {limits.BLANK_LINES:,} blank lines. Remove them."
        )


def text_fault(text: str) -> str | None:
    if "\0" in text:
        return "it holds a NUL character, which cannot be stored. Remove it."
    if text.isascii() or not (found := UNSTORABLE.search(text)):
        return None
    if found[0] == UNDECODED:
        return "it has bytes that are not valid in the file's encoding. Correct them, or set the option encoding."
    return f"it holds half of a character (\\u{ord(found[0]):04x}), such as an emoji cut in two. Remove it."


def check(value: Any, depth: int = 1) -> None:
    if isinstance(value, str):
        if fault := text_fault(value):
            raise RowFault(fault)
    elif isinstance(value, list | dict):
        if depth > limits.NESTING:
            raise RowFault(TOO_DEEP)
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            check(part, depth + 1)


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def as_list(value: Any) -> list[Any] | None:
    """A list, also from a cell that spells one as JSON or as pandas saves it. None for anything else."""
    if isinstance(value, str) and value.startswith("[") and value.rstrip().endswith("]"):
        try:
            value = JsonParser().parse_whole(value)
        except RowFault:
            return _python_list(value)
    return value if isinstance(value, list) else None


def _python_list(text: str) -> list[Any] | None:
    # NumPy prints an array with no commas, and Python would join its texts into one.
    if len(text) > 10_000 or re.search(r"""['"]\s+['"]""", text):
        return None
    try:
        value = JsonParser().parse_whole(json.dumps(ast.literal_eval(text)))
    except (RowFault, ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    return value if isinstance(value, list) else None


def as_name(value: Any, what: str) -> str | None:
    """An id, a task or a worker as exact text, or None where it is blank."""
    if type(value) is str:
        return value.strip() or None
    if value is None:
        return None
    if isinstance(value, Rounded) or (isinstance(value, float) and abs(value) >= 2**53):
        raise RowFault(
            f"the {what} {value} is stored as a number too long to keep its last digits. "
            "Store the column as text, and fill it again from the original."
        )
    if isinstance(value, list | dict):
        raise RowFault(f"the {what} must be text or a number, not a list or an object.")
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)


def required_name(value: Any, what: str) -> str:
    name = as_name(value, what)
    if name is None:
        raise RowFault(f"the {what} is empty. Fill it in, or remove the row.")
    return name


class JsonParser:
    """A JSON parser that records a fault instead of raising it, so that it still finds the end of the value."""

    def __init__(self) -> None:
        self._fault: str | None = None
        self._decoder = json.JSONDecoder(
            object_pairs_hook=self._object,
            parse_float=lambda text: float(text) if repr(float(text)) == text else text,
            parse_int=lambda text: text if text == "-0" or len(text) > 100 else int(text),
            parse_constant=self._constant,
            strict=False,
        )

    def parse(self, text: str, start: int = 0) -> tuple[Any, int, str | None]:
        """The value at `start`, where it ends, and its fault. Raises JSONDecodeError or RecursionError."""
        self._fault = None
        value, end = self._decoder.raw_decode(text, start)
        source = text[start:end]
        fault = self._fault or text_fault(source)
        is_deep = source.count("[") + source.count("{") > limits.NESTING
        if not fault and (is_deep or ("\\" in source and SUSPECT_ESCAPE.search(source))):
            try:
                check(value)
            except RowFault as found:
                fault = str(found)
        return value, end, fault

    def parse_whole(self, text: str) -> Any:
        text = text.strip().lstrip("\ufeff")
        try:
            value, end, fault = self.parse(text)
        except json.JSONDecodeError as error:
            raise RowFault(
                f"it is not valid JSON ({error.msg.removesuffix(' at')} at character {error.pos + 1})."
            ) from None
        except RecursionError:
            raise RowFault(TOO_DEEP) from None
        if text[end:] not in ("", ","):
            raise RowFault(f"more follows the JSON value at character {end + 1}. Put each object on its own line.")
        if fault:
            raise RowFault(fault)
        return value

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result = dict(pairs)
        if len(result) < len(pairs):
            seen = set()
            for key, _ in pairs:
                if key in seen:
                    self._fault = text_fault(key) or f'the key "{key}" is repeated. Keep one.'
                seen.add(key)
        return result

    def _constant(self, text: str) -> None:
        self._fault = f"{text} is not a JSON value. Write null for a missing value, or put it in quotes."
