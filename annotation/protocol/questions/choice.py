"""One option out of several."""

from collections.abc import Sequence
from typing import Any, Literal

from annotation.protocol.questions.answer_types import AnswerType, Label
from annotation.protocol.questions.base import ReplyFormat
from annotation.protocol.questions.labelled import LabelledQuestion
from annotation.protocol.questions.parts import WHOLE, LabelsByPart, Part
from annotation.protocol.values import Fields, only_entry

_PARTS = (Part(),)


class Choice(LabelledQuestion):
    form_title = "One option"
    one_key = True

    type: Literal["choice"]

    @property
    def parts(self) -> tuple[Part, ...]:
        return _PARTS

    def split(self, answer: str) -> LabelsByPart:
        return {WHOLE: [answer]}

    def join(self, labels: LabelsByPart) -> str | None:
        return next(iter(labels[WHOLE]), None)

    def units(self, answer: str, fields: Fields) -> dict[str, str]:
        # The general rule gives the same, but this runs for every vote of most studies.
        return {WHOLE: self.class_of(fields)[answer]}

    def tally(self, answers: Sequence[str], fields: Fields) -> dict[str, Any]:
        # Here too the general rule gives the same, more slowly.
        return {option: answers.count(option) for option in self.class_of(fields)}

    def clean(self, answer: Any, fields: Fields) -> str:
        return self.option_id(answer, fields)

    def parse(self, cell: Any, fields: Fields) -> str:
        return self.parse_option(only_entry(cell), fields)

    def read_prediction(self, cell: Any, fields: Fields) -> str:
        return self.predicted_class(only_entry(cell), fields)

    def answer_type(self) -> AnswerType:
        return Label()

    def reply_format(self) -> ReplyFormat:
        return ReplyFormat("one option's id, as a string", "Reply with one label alone.")


KIND = Choice
