"""Field types that several models share."""

import json
import secrets
from typing import Any

from django.db import models

_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"


def random_id() -> str:
    number, base = secrets.randbelow(len(_ALPHABET) ** 20), len(_ALPHABET)
    return "".join(_ALPHABET[number // base**place % base] for place in range(20))


def pseudonym() -> str:
    """Short enough for a table. It starts with a letter, so that no spreadsheet reads it as a number."""
    return "m" + random_id()[:9]


to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode
_decode = json.JSONDecoder().raw_decode


def from_json(text: str) -> Any:
    """Read what `to_json` wrote. `json.loads` would spend more time looking for spaces around a short value."""
    return _decode(text)[0]


class JSONText(models.Field):
    """JSON stored as text. PostgreSQL's jsonb reorders keys and respells numbers, and values must stay as typed."""

    def get_internal_type(self) -> str:
        return "TextField"

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else to_json(value)

    def from_db_value(self, value: str | None, *_: Any) -> Any:
        return None if value is None else from_json(value)
