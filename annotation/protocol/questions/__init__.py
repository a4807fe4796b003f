"""Question kinds. To add one, write its file and add it to `QUESTIONS`."""

from typing import TYPE_CHECKING, Annotated, Union

from pydantic import Field

from annotation.protocol.questions.base import WHOLE, Question
from annotation.protocol.questions.choice import Choice, Scale
from annotation.protocol.questions.grid import Grid
from annotation.protocol.questions.multi_choice import MultiChoice
from annotation.protocol.questions.options import Option, OptionsQuestion
from annotation.protocol.questions.text import Text

QUESTIONS: dict[str, type[Question]] = {
    "choice": Choice,
    "multi_choice": MultiChoice,
    "scale": Scale,
    "grid": Grid,
    "text": Text,
}

if TYPE_CHECKING:
    AnyQuestion = Question
else:
    AnyQuestion = Annotated[Union[*QUESTIONS.values()], Field(discriminator="type")]

__all__ = [
    "QUESTIONS",
    "WHOLE",
    "AnyQuestion",
    "Choice",
    "Grid",
    "MultiChoice",
    "Option",
    "OptionsQuestion",
    "Question",
    "Scale",
    "Text",
]
