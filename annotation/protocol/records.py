"""All that is known about one item, as plain records.

The database and a release's files both yield these, and gold and figures are computed from nothing else. That is why a
release can be recomputed from its own files.

A record is never changed. Those made for every item and vote are not frozen, since frozen ones are slow to make.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType

from annotation.protocol.values import Answer, Answers, Fields

FORMAT = 2
"""The newest release format. A format fixes both the files and the rules by which figures follow from the records."""

Labels = Mapping[str, Sequence[str]]
"""Some labels of each question, by the question's id. Questions with none are left out."""
NO_LABELS: Labels = MappingProxyType({})

AT_A_TIME = 100
"""Taking this many records through each stage of some work is quicker than taking each one through all stages."""

REDONE, WITHDRAWN, RESTARTED = "redone", "withdrawn", "restarted"


def _no_labels() -> Labels:
    return NO_LABELS


@dataclass(slots=True)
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
    swapped: bool | None = None
    """Whether the member saw the two candidates in the other order. Unknown for imported votes."""
    unoffered: Labels = field(default_factory=_no_labels)
    """The labels that were added to the protocol after this vote."""


@dataclass(slots=True)
class RoundRecord:
    seats: int
    votes: Sequence[VoteRecord]
    """In order of seat."""
    early_stop: bool = False
    suggestion: Answers | None = None
    """What a review round showed, in the form of answers."""
    suggested_by: str | None = None
    """Whose label that was: `crowd`, or a model's name. A release of format 1 does not say."""


@dataclass(frozen=True, slots=True)
class RulingRecord:
    question: str
    answer: Answer
    adjudicator: str = ""
    note: str = ""
    after_experts: bool = False
    """Whether the item's expert round had closed when the ruling was made."""
    models_shown: Sequence[str] = ()
    """The models whose present labels were there for the adjudicator to see."""
    unoffered: Labels = field(default_factory=_no_labels)


@dataclass(slots=True)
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
    sampled_late: bool = False
    """Whether it joined that sample after the experts had begun, as after a second import."""
    left_sample: bool = False
    """Whether it left that sample after an expert had voted on it, through an edit or a second import."""
    hand_picked: bool = False
    """Whether the experts have it only because someone sent it to them."""
    picked_for_review: bool = False
    """Whether it was sent to review by hand, or because a panel split on it."""
    models_unoffered: Mapping[str, Labels] = field(default_factory=dict)
    """By model: the labels that were added to the protocol after it answered."""
    unknown_labels: Labels = field(default_factory=_no_labels)
    """The labels on which its gold is silent, because those who decided it were not offered them."""


@dataclass(frozen=True, slots=True)
class VoidedRound:
    """A round that was ended, with the votes of the members who have not been excluded."""

    stage: str
    round: RoundRecord
    why: str
    """`REDONE`, `WITHDRAWN` or `RESTARTED`. Only its own version's questions can read a restarted round."""
    closed: bool
    """Whether it had all the votes that it needed when it was ended."""
    fields: Fields
    """The item as these voters saw it, through `Task.without_content`."""
    corrections: int = 0
    """How many times the item's content has been corrected since."""


@dataclass(frozen=True, slots=True)
class VoidedItem:
    """The ended rounds of one item, as far as figures use them. They give no gold."""

    task: str
    id: str
    rounds: Sequence[VoidedRound]
    """Oldest first."""
    withdrawn: bool = False
    """If not, the item also has an `ItemRecord`."""
    split: str | None = None
    group: str | None = None
    sampled: bool = False
    left_sample: bool = False
