"""What every question does. A kind splits an answer into comparable units, and the majority rule is written once."""

from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import field_validator

from annotation.protocol.values import Answer, Fields, Name, Section, Wording, pick

WHOLE = ""
"""The name of the unit that is neither a label nor a row: a choice, a text, or a label set's primary."""

RESERVED = ("id", "item", "task", "split", "worker", "prediction")


class Question(Section):
    id: Name
    type: str
    prompt: Wording | None = None
    help: Wording | None = None
    required: bool = True

    @field_validator("id")
    @classmethod
    def _not_reserved(cls, value: str) -> str:
        if value.lower() in RESERVED:
            raise ValueError(f"a question may not be named {', '.join(RESERVED)}")
        return value

    @abstractmethod
    def clean(self, answer: Any, fields: Fields) -> Answer:
        """The answer in its stored form. Raises BadInput."""

    @abstractmethod
    def parse(self, cell: Any, fields: Fields) -> Answer:
        """As `clean`, for a value from a file, where case, spacing and the spelling of lists vary."""

    @abstractmethod
    def units(self, answer: Answer, fields: Fields) -> dict[str, str]:
        """A clean answer as values that can be compared one by one, after `counts_as`."""

    @abstractmethod
    def assemble(self, units: Mapping[str, str], fields: Fields) -> Answer | None:
        """The gold answer that these units make, or None if they make none."""

    @abstractmethod
    def tally(self, answers: Sequence[Answer], fields: Fields) -> dict[str, Any] | None:
        """Votes per option, before `counts_as` and with zeros."""

    def describe(self, fields: Fields, language: str) -> dict[str, Any]:
        """What an annotator receives."""
        return {
            "id": self.id,
            "type": self.type,
            "prompt": pick(self.prompt, language) or self.id,
            "help": pick(self.help, language),
            "required": self.required,
        }

    def meaning(self) -> dict[str, Any]:
        """The keys that may not change once the question has votes."""
        return {"type": self.type, "required": self.required}

    def as_gold(self, answer: Answer, fields: Fields) -> Answer | None:
        """One answer, such as a ruling's, in the form of gold."""
        return self.assemble(self.units(answer, fields), fields)

    def count_units(self, answers: Sequence[Answer], fields: Fields) -> dict[str, Counter[str]]:
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for answer in answers:
            for unit, value in self.units(answer, fields).items():
                counts[unit][value] += 1
        return counts

    def majority(self, answers: Sequence[Answer], seats: int, fields: Fields) -> Answer | None:
        """The answer in which every unit has more than half of the seats, or None: a dispute."""
        winners = {}
        for unit, counts in self.count_units(answers, fields).items():
            value, votes = counts.most_common(1)[0]
            if 2 * votes <= seats:
                return None
            winners[unit] = value
        return self.assemble(winners, fields) if winners else None

    def votes_needed(self, answers: Sequence[Answer], seats: int, fields: Fields) -> int:
        """The fewest further votes after which every unit could have a winner or be unable to get one."""
        quorum, left = seats // 2 + 1, seats - len(answers)
        if not answers:
            return quorum
        leads = (max(counts.values()) for counts in self.count_units(answers, fields).values())
        # The leader wins with `quorum - lead` more votes, and is out once too few seats remain for that.
        return max(max(0, min(quorum - lead, left - (quorum - lead) + 1)) for lead in leads)
