"""Gather each item's first crowd and expert decisions, which the audit keeps whatever happens to the item later."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from annotation.protocol import Protocol, Task
from annotation.protocol.gold import COLLECTING, decide_round, majorities
from annotation.protocol.item_placement import draw
from annotation.protocol.questions import Question
from annotation.protocol.records import REDONE, WITHDRAWN, ItemRecord, RoundRecord, VoidedItem, VoidedRound
from annotation.protocol.sampling import seeded
from annotation.protocol.stages import CROWD, EXPERT
from annotation.protocol.unoffered import unoffered_in
from annotation.protocol.values import Answer, Answers, Fields

IN_HAND = 0.05
"""As a share of the finished items: how many may be unfinished out of turn, being held or having been skipped."""


class Outcome(NamedTuple):
    crowd_decided: bool
    experts_decided: bool
    differ: bool


class Entry(NamedTuple):
    id: str
    group: str | None
    sampled: bool
    left: bool
    late: bool
    crowd_closed: bool
    experts_closed: bool
    outcomes: tuple[Outcome | None, ...]
    """For each question with gold. None where one side's answers did not lead to that follow-up."""
    ended: str | None
    """`WITHDRAWN` or `REDONE`, if one of the decisions is from a round that has been ended."""


class _Side(NamedTuple):
    round: RoundRecord
    answers: Answers
    fields: Fields
    is_voided: bool


@dataclass
class AuditSample:
    """The items of one task that could be in its audit."""

    protocol: Protocol
    task: Task
    partly_withheld: bool
    items: int = 0
    entries: list[Entry] = field(default_factory=list)

    def chosen(self) -> tuple[Literal["sample", "all"] | None, list[Entry]]:
        kept = sum(entry.experts_closed and entry.ended != WITHDRAWN for entry in self.entries)
        if self.items and kept == self.items:
            return "all", self.entries
        sampled = [entry for entry in self.entries if entry.sampled]
        return "sample" if sampled else None, sampled

    def passed_over(self, entries: Sequence[Entry]) -> int:
        """How many unfinished items keep the finished ones from being a random sample; 0 if they are one.

        The sample grows in the order of its draw and is served in the order of the shuffle, and a beginning of either
        order is random. Items that the crowd has yet to finish are outside the audit, unless they came late.
        """
        finished = [entry for entry in entries if entry.crowd_closed and entry.experts_closed]
        waiting = [entry for entry in entries if (not entry.experts_closed if entry.crowd_closed else entry.late)]
        if not waiting:
            return 0
        first = min(map(self._draw, waiting))
        reached = max((self._position(entry) for entry in finished if self._draw(entry) >= first), default=-1)
        skipped = [entry for entry in waiting if self._position(entry) < reached]
        is_random = len(skipped) <= max(1, IN_HAND * len(finished)) and not any(entry.late for entry in skipped)
        return 0 if is_random else len(waiting)

    def _draw(self, entry: Entry) -> int:
        return draw(self.protocol, EXPERT, self.task.name, entry.id, entry.group)

    def _position(self, entry: Entry) -> int:
        return seeded(self.protocol.seed, "order", self.task.name, entry.id)

    def add(self, item: ItemRecord, ended: Sequence[VoidedRound]) -> None:
        self.items += 1
        if item.sampled or EXPERT in item.rounds or ended:
            crowd, experts = self._first_decisions(ended, item)
            is_redone = any(side and side.is_voided for side in (crowd, experts))
            self._enter(item, item.sampled_late, crowd, experts, REDONE if is_redone else None)

    def add_withdrawn(self, item: VoidedItem) -> None:
        crowd, experts = self._first_decisions(item.rounds, None)
        if crowd and experts:
            self._enter(item, False, crowd, experts, WITHDRAWN)

    def _enter(
        self, item: ItemRecord | VoidedItem, late: bool, crowd: _Side | None, experts: _Side | None, ended: str | None
    ) -> None:
        outcomes = tuple(self._outcome(question, crowd, experts) for question in self.task.with_gold)
        about = item.id, item.group, item.sampled, item.left_sample, late
        self.entries.append(Entry(*about, bool(crowd), bool(experts), outcomes, ended))

    def _first_decisions(
        self, ended: Sequence[VoidedRound], item: ItemRecord | None
    ) -> tuple[_Side | None, _Side | None]:
        """The first that both sides made on the same content, else whatever there is on the present content."""
        for corrections in sorted({0, *(round_.corrections for round_ in ended)}, reverse=True):
            rounds = [r for r in ended if r.corrections == corrections and r.closed and r.round.votes]
            crowd, experts = (self._first(stage, rounds, None if corrections else item) for stage in (CROWD, EXPERT))
            if crowd and experts:
                break
        return crowd, experts

    def _first(self, stage: str, ended: Sequence[VoidedRound], item: ItemRecord | None) -> _Side | None:
        for voided in (voided for voided in ended if voided.stage == stage):
            votes = [vote.answers for vote in voided.round.votes]
            answers = majorities(self.task, self.task.with_gold, votes, voided.round.seats, voided.fields)
            return _Side(voided.round, answers, voided.fields, is_voided=True)
        if item and (round_ := item.rounds.get(stage)):
            decision = decide_round(self.task, round_, item.fields)
            if decision.state != COLLECTING:
                return _Side(round_, decision.answers, item.fields, is_voided=False)
        return None

    def _outcome(self, question: Question, crowd: _Side | None, experts: _Side | None) -> Outcome | None:
        name = question.id
        if any(side and not self.task.due([question], side.answers, side.fields) for side in (crowd, experts)):
            return None
        if not (crowd and experts and name in crowd.answers and name in experts.answers):
            return Outcome(bool(crowd and name in crowd.answers), bool(experts and name in experts.answers), False)
        unknown = unoffered_in(crowd.round, name) | unoffered_in(experts.round, name)
        return Outcome(True, True, _differ(question, crowd.answers[name], experts.answers[name], unknown))


def _differ(question: Question, one: Answer, other: Answer, unknown: set[str]) -> bool:
    """Of two label sets, only the labels that every voter was offered count."""
    if not (unknown and question.has_set):
        return bool(one != other)
    for part in question.parts:
        first, second = (set(question.split(answer)[part.name]) for answer in (one, other))
        if first - unknown != second - unknown and (part.is_set or not unknown & (first | second)):
            return True
    return False


class AuditSamples:
    """`by_task` is complete once every item has been added."""

    def __init__(self, protocol: Protocol, voided: Iterable[VoidedItem], partly_withheld: Collection[str]) -> None:
        self.by_task = {
            name: AuditSample(protocol, task, name in partly_withheld) for name, task in protocol.task.items()
        }
        self._ended: dict[tuple[str, str], list[VoidedRound]] = {}
        for item in voided:
            if item.withdrawn:
                self.by_task[item.task].add_withdrawn(item)
            else:
                self._ended[item.task, item.id] = [r for r in item.rounds if r.why in (REDONE, WITHDRAWN)]

    def add(self, item: ItemRecord) -> None:
        self.by_task[item.task].add(item, self._ended.get((item.task, item.id), ()))
