"""Read the stream of items once, and reduce it to the arrays of `coded`."""

import hashlib
import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from agreement.votes import NO_LABEL, Ints, Votes
from annotation.chunks import chunks
from annotation.protocol import Task
from annotation.protocol.gold import COLLECTING, answers_to, comparable_votes, decide_round, seats_of
from annotation.protocol.questions import WHOLE, Question
from annotation.protocol.records import AT_A_TIME, FORMAT, NO_LABELS, ItemRecord, RoundRecord, VoteRecord
from annotation.protocol.stages import CROWD, EXPERT, REVIEW, STAGES
from annotation.protocol.unoffered import unoffered_in
from annotation.protocol.values import Answer, Fields, as_text
from annotation.report.coded import CodedQuestion, CodedSlice, CodedTask, StageVotes, Units

K = TypeVar("K", str, Units)
_REMEMBERED_ROUNDS = 50_000
_FLAGS = (
    *("sampled", "crowd_closed", "expert_opened", "expert_closed"),
    *("hand_picked", "picked_for_review", "review_waiting"),
)


def collect(tasks: Iterable[Task], items: Iterable[ItemRecord]) -> list[CodedTask]:
    """For figures with no slices and no audit sample. A whole report uses `ReportBuilder`."""
    collectors = {task.name: TaskCollector(task, (), FORMAT) for task in tasks}
    for chunk in chunks(items, AT_A_TIME):
        for item in chunk:
            collectors[item.task].add(item)
    return [collectors.pop(name).finish() for name in list(collectors)]


class Codes(dict[K, int], Generic[K]):
    """Numbers keys as they come."""

    def __missing__(self, key: K) -> int:
        self[key] = len(self)
        return self[key]

    def in_order(self) -> tuple[list[K], Ints]:
        """The sorted keys, and each code's place among them. `NO_LABEL` stays as it is."""
        keys = sorted(self)
        places = np.full(len(keys) + 1, NO_LABEL, dtype=np.int32)
        places[[self[key] for key in keys]] = np.arange(len(keys))
        return keys, places


class _StageCollector:
    def __init__(self) -> None:
        self.item, self.worker, self.answer = array("i"), array("i"), array("i")
        self.comparable, self.at, self.seconds = array("b"), array("d"), array("d")
        self.swapped = array("b")

    def add(self, item: int, worker: int, answer: int, comparable: bool, vote: VoteRecord) -> None:
        self.item.append(item)
        self.worker.append(worker)
        self.answer.append(answer)
        self.comparable.append(comparable)
        self.at.append(math.nan if vote.at is None else vote.at)
        self.seconds.append(math.nan if vote.seconds is None else vote.seconds)
        self.swapped.append(-1 if vote.swapped is None else vote.swapped)

    def finish(self, items: Ints, workers: Ints, answers: Ints) -> StageVotes:
        item, worker = items[np.asarray(self.item)], workers[np.asarray(self.worker)]
        order = np.lexsort((worker, item))
        return StageVotes(
            Votes(item[order], worker[order], answers[np.asarray(self.answer)[order]], len(answers) - 1),
            np.asarray(self.comparable, dtype=bool)[order],
            np.asarray(self.at)[order],
            np.asarray(self.seconds)[order],
            np.array([0, 1, np.nan], dtype=np.float16)[np.asarray(self.swapped)[order]],
        )


class _QuestionCollector:
    def __init__(self, question: Question) -> None:
        self.question = question
        self.is_plain = question.is_single_label and bool(question.fixed_options)
        self.answers: Codes[Units] = Codes()
        self.option_codes: dict[str, int] = {}
        self.unit_names: dict[tuple[str, ...], tuple[str, ...]] = {}
        self.option_orders: set[tuple[str, ...]] = set()
        self.stages = {stage: _StageCollector() for stage in STAGES}
        # Each holds an item and its answer, and then the next.
        self.decisions: dict[str, array[int]] = defaultdict(lambda: array("i"))
        self.accepted: dict[int, float] = {}
        self.ruled: list[int] = []
        self.facts: list[Any] = []
        self.unoffered: dict[tuple[str, str], list[int]] = defaultdict(list)
        if question.fixed_options:
            self.option_orders.add(tuple(question.classes({})))

    def code(self, answer: Answer, fields: Fields, unknown: Collection[str] = ()) -> int:
        if not self.is_plain:
            return self._code_units(self.question.units(answer, fields), unknown)
        if answer not in self.option_codes:
            self.option_codes[answer] = self._code_units(self.question.units(answer, fields))
        return self.option_codes[answer]

    def code_majority(self, round_: RoundRecord, fields: Fields, unknown: Collection[str] = ()) -> int:
        answers, seats = answers_to(self.question.id, round_), seats_of(self.question, round_)
        return self._code_units(self.question.winning_units(answers, seats, fields), unknown)

    def _code_units(self, units: dict[str, str], unknown: Collection[str] = ()) -> int:
        """A label set says nothing about the `unknown` labels, neither yes nor no."""
        if unknown and self.question.has_set:
            units = {unit: value for unit, value in units.items() if (value if unit == WHOLE else unit) not in unknown}
        names = tuple(sorted(units))
        values = tuple(units[name] for name in names)
        if self.question.is_open:
            # Texts can be long, and only whether they are identical matters.
            values = tuple(hashlib.blake2b(value.encode(), digest_size=12).hexdigest() for value in values)
        return self.answers[self.unit_names.setdefault(names, names), values]

    def add_beside_votes(self, index: int, item: ItemRecord, unknown: Collection[str]) -> None:
        question = self.question
        if question.pair or question.positions:
            self.facts.append(question.item_facts(item.fields))
        if question.has_own_options:
            self.option_orders.add(tuple(question.classes(item.fields)))
        for model, answers in item.models.items():
            decisions = self.decisions[f"model:{model}"]
            if question.id in answers:
                own = item.models_unoffered.get(model, NO_LABELS).get(question.id, ())
                decisions.extend((index, self.code(answers[question.id], item.fields, (*unknown, *own))))
        if any(ruling.question == question.id for ruling in item.rulings):
            self.ruled.append(index)
        review = item.rounds.get(REVIEW)
        if review and question.id in (review.suggestion or {}) and (given := answers_to(question.id, review)):
            suggested = question.units((review.suggestion or {})[question.id], item.fields)
            self.accepted[index] = sum(question.units(a, item.fields) == suggested for a in given) / len(given)

    def finish(self, items: Ints, workers: Ints) -> CodedQuestion:
        answers, places = self.answers.in_order()
        decisions = {}
        for source in [*STAGES, *sorted(self.decisions.keys() - STAGES)]:
            pairs = np.asarray(self.decisions[source])
            decisions[source] = np.full(len(items), NO_LABEL, dtype=np.int32)
            decisions[source][items[pairs[0::2]]] = places[pairs[1::2]]
        accepted, ruled = np.full(len(items), np.nan), np.zeros(len(items), dtype=bool)
        accepted[items[list(self.accepted)]] = list(self.accepted.values())
        ruled[items[self.ruled]] = True
        stages = {stage: votes.finish(items, workers, places) for stage, votes in self.stages.items()}
        unoffered = {key: np.isin(np.arange(len(items)), items[found]) for key, found in self.unoffered.items()}
        facts = [self.facts[at] for at in np.argsort(items).tolist()] if self.facts else []
        return CodedQuestion(
            self.question, answers, self.option_orders, stages, decisions, accepted, ruled, facts, unoffered
        )


class TaskCollector:
    def __init__(self, task: Task, slices: Sequence[str], format: int) -> None:
        self.task, self.format = task, format
        self.questions = [_QuestionCollector(question) for question in task.questions]
        self.ids: list[str] = []
        self.workers: Codes[str] = Codes()
        self.groups: Codes[str] = Codes()
        self.item_groups = array("i")
        self.slices: dict[str, tuple[Codes[str], array[int]]] = {field: (Codes(), array("i")) for field in slices}
        self.flags = {name: array("b") for name in _FLAGS}
        self.suggested_by: Counter[str] = Counter()
        self.early_stop = False
        self.simulated_votes = 0
        # Most rounds repeat a few patterns of answers, and deciding one is the slowest step.
        self.outcomes: dict[Any, tuple[bool, list[tuple[_QuestionCollector, int]]]] = {}

    def add(self, item: ItemRecord) -> None:
        index = len(self.ids)
        self.ids.append(item.id)
        unknown = self._unoffered(item.rounds.values())
        closed = {stage: self._add_round(index, stage, r, item.fields, unknown) for stage, r in item.rounds.items()}
        review = item.rounds.get(REVIEW)
        if review and review.votes and review.suggested_by:
            self.suggested_by[review.suggested_by] += 1
        self.flags["hand_picked"].append(item.hand_picked and closed.get(EXPERT, False))
        self.flags["picked_for_review"].append(item.picked_for_review and bool(review and review.votes))
        self.flags["review_waiting"].append(bool(review and not review.votes))
        self.flags["sampled"].append(item.sampled)
        self.flags["crowd_closed"].append(closed.get(CROWD, False))
        self.flags["expert_opened"].append(EXPERT in closed)
        self.flags["expert_closed"].append(closed.get(EXPERT, False))
        self.item_groups.append(NO_LABEL if item.group is None else self.groups[item.group])
        for field, (values, codes) in self.slices.items():
            value = as_text(item.fields.get(field))
            codes.append(values[value] if value else NO_LABEL)
        for question in self.questions:
            question.add_beside_votes(index, item, unknown.get(question.question.id, ()))

    @staticmethod
    def _unoffered(rounds: Collection[RoundRecord]) -> dict[str, set[str]]:
        names = {name for round_ in rounds for vote in round_.votes for name in vote.unoffered}
        return {name: {label for round_ in rounds for label in unoffered_in(round_, name)} for name in names}

    def _add_round(
        self, index: int, stage: str, round_: RoundRecord, fields: Fields, unknown: dict[str, set[str]]
    ) -> bool:
        """Returns whether the round has closed. Its decision leaves out the labels that are `unknown` on the item."""
        unoffered = self._unoffered([round_]) if unknown else {}
        self.simulated_votes += sum([vote.simulated for vote in round_.votes])
        comparable = {vote.seat for vote in comparable_votes(round_)}
        if round_.early_stop:
            cast = len(round_.votes)
            self.early_stop |= self.format == 1 or cast > round_.seats // 2 or cast > len(comparable)
        pattern: list[Any] = [round_.seats, round_.early_stop, len(round_.votes)]
        for collector in self.questions:
            name, votes, codes = collector.question.id, collector.stages[stage], []
            for label in unoffered.get(name, ()):
                collector.unoffered[stage, label].append(index)
            for vote in round_.votes:
                if name in vote.answers:
                    codes.append(collector.code(vote.answers[name], fields, unoffered.get(name, ())))
                    votes.add(index, self.workers[vote.worker], codes[-1], vote.seat in comparable, vote)
            if collector.question.has_gold:
                pattern.append(tuple(sorted(codes)))
        if unknown or (outcome := self.outcomes.get(tuple(pattern))) is None:
            decision = decide_round(self.task, round_, fields)
            decided = [q for q in self.questions if q.question.id in decision.answers]
            outcome = (
                decision.state != COLLECTING,
                [(q, q.code_majority(round_, fields, unknown.get(q.question.id, ()))) for q in decided],
            )
            if not unknown and len(self.outcomes) < _REMEMBERED_ROUNDS:
                self.outcomes[tuple(pattern)] = outcome
        for collector, answer in outcome[1]:
            collector.decisions[stage].extend((index, answer))
        return outcome[0]

    def finish(self) -> CodedTask:
        order = np.array(sorted(range(len(self.ids)), key=self.ids.__getitem__), dtype=np.intp)
        items = np.argsort(order).astype(np.int32)
        workers, worker_places = self.workers.in_order()
        slices = {}
        for field, (codes, by_item) in self.slices.items():
            values, places = codes.in_order()
            slices[field] = CodedSlice(values, places[np.asarray(by_item)[order]])
        flags = {name: np.asarray(by_item, dtype=bool)[order] for name, by_item in self.flags.items()}
        return CodedTask(
            task=self.task,
            items=sorted(self.ids),
            workers=workers,
            questions=[question.finish(items, worker_places) for question in self.questions],
            slices=slices,
            groups=self.groups.in_order()[1][np.asarray(self.item_groups)[order]],
            format=self.format,
            early_stop=self.early_stop,
            simulated_votes=self.simulated_votes,
            sampled=flags["sampled"],
            crowd_closed=flags["crowd_closed"],
            expert_opened=flags["expert_opened"],
            expert_closed=flags["expert_closed"],
            hand_picked=flags["hand_picked"],
            picked_for_review=flags["picked_for_review"],
            review_waiting=flags["review_waiting"],
            suggested_by=self.suggested_by,
        )
