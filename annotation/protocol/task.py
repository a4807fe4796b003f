"""A task: what its items show and ask, and who votes on them, with the top level's settings filled in."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from annotation.errors import BadInput
from annotation.protocol.blocks import Block, ImageMap
from annotation.protocol.follow_ups import condition_in_words, conditions_met, is_asked
from annotation.protocol.questions import Question
from annotation.protocol.questions.options import own_labels
from annotation.protocol.questions.subjects import Pair
from annotation.protocol.sides import pair_of, swap_fields
from annotation.protocol.stages import Crowd, Review, Selection
from annotation.protocol.values import Answer, Answers, Fields, Wording
from annotation.text import listing, quote


@dataclass(frozen=True)
class Task:
    name: str
    show: tuple[Block, ...]
    questions: tuple[Question, ...]
    instructions: Wording | None
    tags: Mapping[str, str]
    crowd: Crowd
    expert: Selection
    review: Review

    @cached_property
    def required(self) -> tuple[Question, ...]:
        """The questions that a vote must answer, unless `show_if` hides them."""
        return tuple(question for question in self.questions if question.required)

    @cached_property
    def with_gold(self) -> tuple[Question, ...]:
        """The questions that rounds decide. A follow-up's gold is absent on the items where it is not `due`."""
        return tuple(question for question in self.questions if question.has_gold)

    @cached_property
    def follow_ups(self) -> tuple[Question, ...]:
        """Those with gold that are asked only after certain answers."""
        return tuple(question for question in self.with_gold if question.show_if)

    @cached_property
    def scored(self) -> tuple[Question, ...]:
        """The questions with gold that models are scored on, which leaves out metadata."""
        return tuple(question for question in self.questions if question.is_scored)

    @cached_property
    def for_models(self) -> tuple[Question, ...]:
        """The questions that a model is asked: the scored ones, and optional ones with `use: answer`."""
        return tuple(question for question in self.questions if question.use == "answer")

    @cached_property
    def question(self) -> dict[str, Question]:
        return {question.id: question for question in self.questions}

    @cached_property
    def pair(self) -> Pair | None:
        """The candidates, which all of the task's preferences share."""
        return pair_of(self.questions)

    @cached_property
    def shown_fields(self) -> tuple[str, ...]:
        return tuple(block.field for block in self.show)

    @cached_property
    def marked_fields(self) -> tuple[str, ...]:
        """The shown fields in which spans are marked."""
        return tuple(dict.fromkeys(question.positions.field for question in self.questions if question.positions))

    @cached_property
    def private_fields(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for question in self.questions for name in question.private_fields))

    @cached_property
    def counted_fields(self) -> tuple[str, ...]:
        """The fields on which gold and figures depend, beside the protocol's slices."""
        own = (name for question in self.questions for name in question.own_fields)
        return (*self.expert.where, *own, *self.private_fields, *self.marked_fields)

    @cached_property
    def cleaners(self) -> dict[str, Callable[[Any], Any]]:
        """The fields that every item must have, each with what validates it."""
        cleaners: dict[str, Callable[[Any], Any]] = {block.field: block.kind.value.clean for block in self.show}
        for question in self.questions:
            cleaners |= {name: own.clean for name, own in question.own_fields.items()}
        return cleaners

    @cached_property
    def holds_images(self) -> bool:
        return any(block.kind.value.holds_images for block in self.show)

    @cached_property
    def is_plain(self) -> bool:
        """Whether every answer with gold is one of the protocol's options, and so means the same on every item."""
        return all(question.is_single_label and question.fixed_options for question in self.with_gold)

    @cached_property
    def decisions(self) -> dict[Any, Any]:
        """A cache in which `gold.decide_round` keeps its result for each pattern of votes."""
        return {}

    def seats(self, stage: str) -> int:
        return int(getattr(self, stage).votes)

    def clean_fields(self, fields: Fields) -> dict[str, Any]:
        """An imported item's fields in their stored form. Those that the task does not use stay as they are."""
        clean = dict(fields)
        for name, cleaner in self.cleaners.items():
            if name not in fields:
                raise BadInput(f"the field {quote(name)} is missing (it has: {listing(fields) or 'none'})")
            try:
                clean[name] = cleaner(fields[name])
            except BadInput as error:
                raise BadInput(f"the field {quote(name)} {error.detail}") from None
        if not any(map(clean.get, self.shown_fields)):
            names = listing(quote(block.field) for block in self.show)
            raise BadInput(f"there is nothing to show: {names} {'is' if len(self.show) == 1 else 'are all'} empty")
        return clean

    def map_images(self, fields: Fields, image: ImageMap) -> dict[str, Any]:
        """All of a stored item's fields, with each image's path replaced by `image(path)`."""
        shown = {block.field: block.kind.value.rebuild(fields[block.field], image, private=True) for block in self.show}
        return {**fields, **shown}

    def images(self, fields: Fields) -> list[str]:
        """The paths of an item's images, in the order in which they are shown."""
        paths: list[str] = []
        self.visible(fields, paths.append)
        return paths

    def visible(self, fields: Fields, image: ImageMap) -> dict[str, Any]:
        """All that an annotator may see of an item, with each image's path replaced by `image(path)`."""
        return {block.field: block.kind.value.rebuild(fields[block.field], image, private=False) for block in self.show}

    def as_shown(self, fields: Fields, swapped: bool | None) -> Fields:
        """An item's fields, with the candidates' values in the order that someone was given."""
        return swap_fields(self.pair, fields) if swapped and self.pair else fields

    def turned(self, answers: Answers, swapped: bool | None) -> Answers:
        """Answers in the order shown as answers in the item's order, or the reverse."""
        if not swapped:
            return answers
        return {
            name: self.question[name].swapped(one) if name in self.question else one for name, one in answers.items()
        }

    def due(self, questions: Iterable[Question], gold: Answers, fields: Fields) -> list[Question]:
        """Those that need gold, given this much of it. A follow-up does only where gold meets its condition."""
        return [
            question
            for question in questions
            if not question.show_if
            or len(conditions_met(question, self.question, gold, fields)) == len(question.show_if)
        ]

    def without_content(self, fields: Fields) -> Fields:
        """Enough of an item to read its answers: the ids of its own options and rows, and marked fields' lengths."""
        own = (name for question in self.questions for name in question.own_fields if name in fields)
        ids = {name: {key: key for key in own_labels(fields[name])} for name in own}
        return ids | {name: " " * len(fields[name]) for name in self.marked_fields if name in fields}

    def clean_answers(self, answers: Any, fields: Fields, *, whole: bool = True) -> dict[str, Answer]:
        """A vote's answers in their stored form. A ruling need not be `whole`."""
        return self._answers(answers, self.required if whole else (), lambda q, answer: q.clean(answer, fields))

    def clean_label(self, answers: Answers, fields: Fields) -> dict[str, Answer]:
        """A model's answers in their stored form. Its answer to a follow-up that does not apply is dropped."""
        return self._answers(
            answers, self.scored, lambda q, answer: q.read_reply(answer, fields), droppable=self.question
        )

    def parse_answers(self, cells: Mapping[str, Any], fields: Fields, *, whole: bool = True) -> dict[str, Answer]:
        """As `clean_answers`, for values from a file. `label` stands for the only question, if that has no column.

        Unless `whole`, only the scored questions need an answer, as in a model's label or a check's key.
        """
        if "label" in cells and "label" not in self.question:
            main = [question for question in self.scored if not question.show_if]
            if any(question.id in cells for question in main):
                cells = {key: cell for key, cell in cells.items() if key != "label"}
            elif len(main) == 1:
                cells = {main[0].id if key == "label" else key: cell for key, cell in cells.items()}
        # A tool that has no follow-ups exports an empty list of spans for a question that did not apply.
        empty = {q.id for q in self.questions if q.show_if and cells.get(q.id) == []}
        return self._answers(
            cells, self.required if whole else self.scored, lambda q, cell: q.parse(cell, fields), droppable=empty
        )

    def _answers(
        self,
        given: Any,
        needed: Sequence[Question],
        read: Callable[[Question, Any], Answer],
        *,
        droppable: Container[str] = (),
    ) -> dict[str, Answer]:
        """An answer to a hidden question is refused, unless the question is `droppable`."""
        if not isinstance(given, Mapping):
            raise BadInput(f"answers must be {{QUESTION: answer}}, not {quote(given)}")
        errors = [
            f"{quote(key)} is not a question ({listing(self.question)})" for key in given if key not in self.question
        ]
        answers: dict[str, Answer] = {}
        for question in self.questions:
            value, is_needed = given.get(question.id), any(question is one for one in needed)
            # A ruling may leave out the earlier question, whose gold then says whether this one applies.
            if not is_asked(question, self.question, answers) and (needed or question.show_if.keys() <= answers.keys()):
                if value is not None and not question.is_blank(value) and question.id not in droppable:
                    errors.append(f"{quote(question.id)} is asked only if {condition_in_words(question)}")
                continue
            try:
                is_strict = is_needed or question.is_scored
                if value is not None and (is_strict or not question.is_blank(value)):
                    answers[question.id] = read(question, value)
                elif is_needed:
                    errors.append(f"{quote(question.id)} needs an answer")
            except BadInput as error:
                errors.append(error.detail)
        if errors:
            raise BadInput("; ".join(errors), errors if len(errors) > 1 else ())
        return answers
