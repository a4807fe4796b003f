"""The majority of a panel of models, by the same rule as a round's."""

from collections.abc import Sequence
from dataclasses import dataclass

from annotation.protocol.gold import as_answer
from annotation.protocol.task import Task
from annotation.protocol.values import Answers, Fields


@dataclass(frozen=True)
class Verdict:
    answers: Answers
    """A required question on which no answer has more than half of the members is left out."""
    contested: bool
    """Whether any member answered otherwise than another."""


def combine(task: Task, labels: Sequence[Answers], members: int, fields: Fields) -> Verdict | None:
    """None while the members that have not answered could still matter."""
    answers, contested = {}, False
    for question in task.required:
        given = [label[question.id] for label in labels if question.id in label]
        contested |= any(len(counts) > 1 for counts in question.count_units(given, fields).values())
        if (majority := question.majority(given, members, fields)) is not None:
            answers[question.id] = as_answer(question, majority, given, fields)
    if len(labels) < members and len(answers) < len(task.required):
        return None
    return Verdict(answers, contested)
