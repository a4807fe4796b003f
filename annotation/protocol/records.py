"""All that is known about one item, as plain records.

The database and a release's files both yield these, and gold and figures are computed from nothing else. That is why a
release can be recomputed from its own files.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from annotation.protocol.values import Answer, Answers, Fields


@dataclass(frozen=True, slots=True)
class VoteRecord:
    """A live vote."""

    worker: str
    """The member's pseudonym."""
    answers: Answers
    seat: int
    """From 1 to the round's N."""
    protocol_version: int = 1
    simulated: bool = False
    at: float | None = None
    """When it was stored, in seconds since 1970. A release's files do not keep it."""
    seconds: float | None = None
    """How long the member took. Unknown for imported votes."""


@dataclass(frozen=True, slots=True)
class RoundRecord:
    seats: int
    votes: Sequence[VoteRecord]
    """In order of seat."""
    early_stop: bool = False
    suggestion: Answers | None = None
    """What a review round showed, in the form of answers."""


@dataclass(frozen=True, slots=True)
class RulingRecord:
    question: str
    answer: Answer
    adjudicator: str = ""
    note: str = ""
    after_experts: bool = False
    """Whether the item's expert round had closed when the ruling was made."""


@dataclass(frozen=True, slots=True)
class ItemRecord:
    """A real item that has not been withdrawn. Qualification and check items never become records."""

    task: str
    id: str
    fields: Fields
    rounds: Mapping[str, RoundRecord] = field(default_factory=dict)
    """By stage."""
    rulings: Sequence[RulingRecord] = ()
    """Oldest first."""
    models: Mapping[str, Answers] = field(default_factory=dict)
    """Each model's answers, by its name. A panel that splits leaves that question out."""
    split: str | None = None
    """Known once the item is released, or earlier if it can go nowhere else."""
    group: str | None = None
    """Its value of `splits.group_by`."""
    sampled: bool = False
    """Whether it is in the experts' random sample, which is drawn from the items that match `expert.where`."""
