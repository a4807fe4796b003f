"""The names of a release's files, and how they are spelled and hashed."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic_core import to_json

from annotation.protocol import records

FORMAT = records.FORMAT
FORMATS = range(1, FORMAT + 1)
"""Those that can be read and verified."""

MANIFEST = "manifest.json"
PROTOCOL = "protocol.yaml"
REPORT = "report.json"
ITEMS = "items.jsonl"
VOTES = "votes.jsonl"
RULINGS = "rulings.jsonl"
MODELS = "models.jsonl"
VOIDED = "voided.jsonl"
"""From format 2."""

_UNHASHED = ("hash", "number", "created_at", "changes")
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
# Readers that split on every Unicode line break would cut a row at these.
_BREAKS = {"\u0085": "\\u0085", "\u2028": "\\u2028", "\u2029": "\\u2029"}


def gold_path(task: str, split: str) -> str:
    return f"data/{task}/{split}.jsonl"


def json_line(row: Any) -> bytes:
    return json_lines([row])


def json_lines(rows: Iterable[Any], *, with_floats: bool = True) -> bytes:
    """Rows that are known to hold no float get the same bytes sooner. The quick encoder spells floats another way."""
    if with_floats:
        return _without_other_breaks("".join([f"{_encode(row)}\n" for row in rows]).encode())
    # JSON has neither a line break nor a NUL inside a text.
    indented = b"\0".join([*[to_json(row, indent=0) for row in rows], b""])
    return _without_other_breaks(indented.replace(b",\n", b", ").replace(b"\n", b"").replace(b"\0", b"\n"))


def _without_other_breaks(text: bytes) -> bytes:
    if not text.isascii():
        for character, escape in _BREAKS.items():
            text = text.replace(character.encode(), escape.encode())
    return text


def json_document(value: Any) -> bytes:
    return (json.dumps(value, ensure_ascii=False, allow_nan=False, indent=1) + "\n").encode()


def release_hash(manifest: Mapping[str, Any]) -> str:
    """Covers every file through its hash in the manifest, and every image through its name in a gold row."""
    hashed = {key: value for key, value in manifest.items() if key not in _UNHASHED}
    return hashlib.sha256(json.dumps(hashed, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
