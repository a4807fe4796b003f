"""One option out of several. A scale is a choice whose options are in order."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from annotation.protocol.questions.base import WHOLE
from annotation.protocol.questions.options import OptionsQuestion
from annotation.protocol.values import Fields


class Choice(OptionsQuestion):
    type: Literal["choice"]

    def clean(self, answer: Any, fields: Fields) -> str:
        return self.option_id(answer, fields)

    def parse(self, cell: Any, fields: Fields) -> str:
        # Other tools write a single choice as a list of one.
        return self.parse_option(cell[0] if isinstance(cell, list) and len(cell) == 1 else cell, fields)

    def units(self, answer: str, fields: Fields) -> dict[str, str]:
        return {WHOLE: self.class_of(fields)[answer]}

    def assemble(self, units: Mapping[str, str], fields: Fields) -> str:
        return units[WHOLE]

    def tally(self, answers: Sequence[str], fields: Fields) -> dict[str, int]:
        return self.count_options(answers, fields)


class Scale(Choice):
    type: Literal["scale"]  # type: ignore[assignment]

    def meaning(self) -> dict[str, Any]:
        # A new or moved point changes how far apart the stored answers are.
        return super().meaning() | {"options": [option.id for option in self.options]}
