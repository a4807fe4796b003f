"""What callers give to the reading layer, and what they get back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class ReadOptions:
    """`columns` goes from our names to the file's. Each of the others settles a doubt; None means "detect it"."""

    columns: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header: bool | None = None


@dataclass(frozen=True, slots=True)
class ItemRow:
    place: str
    id: str | None
    task: str | None
    fields: dict[str, Any]


@dataclass(frozen=True, slots=True)
class VoteRow:
    place: str
    item: str
    task: str | None
    worker: str | None
    answers: dict[str, Any]
    fields: dict[str, Any]


@dataclass(frozen=True, slots=True)
class BadRow:
    place: str
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"
