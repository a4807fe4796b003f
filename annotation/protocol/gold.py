"""The rules that turn votes and rulings into gold."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from annotation.protocol.questions import Question
from annotation.protocol.records import ItemRecord, RoundRecord, VoteRecord
from annotation.protocol.spec import Protocol
from annotation.protocol.stages import CROWD, EXPERT, STAGES
from annotation.protocol.task import Task
from annotation.protocol.values import Answer, Answers, Fields

UNLABELLED, COLLECTING, DISPUTED, DECIDED = "unlabelled", "collecting", "disputed", "decided"
RULING, MODEL = "ruling", "model"
_REMEMBERED = 5000


@dataclass(frozen=True, slots=True)
class Decision:
    """A round's state, and the answers that have a majority."""

    state: str
    answers: Answers
    """The questions that are due and have a majority, in the form of gold. Empty while collecting."""
    wanted: int
    """How many seats should be on offer: N, or under early stop only as many as are certainly needed."""


@dataclass(slots=True)
class Gold:
    """Never changed, but not frozen, as with the records."""

    status: str
    answers: Answers = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)


def answers_to(question_id: str, round_: RoundRecord) -> list[Answer]:
    return [vote.answers[question_id] for vote in round_.votes if question_id in vote.answers]


def decide_round(task: Task, round_: RoundRecord, fields: Fields) -> Decision:
    if not task.is_plain:
        return _decide(task, round_, fields)
    # Most rounds repeat a few patterns of answers.
    pattern = pattern_of(task, round_)
    if (decision := task.decisions.get(pattern)) is None:
        decision = _decide(task, round_, fields)
        if len(task.decisions) < _REMEMBERED:
            task.decisions[pattern] = decision
    return decision


def pattern_of(task: Task, round_: RoundRecord) -> tuple[Any, ...]:
    """All that decides a round of a plain task."""
    given = [tuple(sorted(answers_to(question.id, round_))) for question in task.with_gold]
    return round_.seats, round_.early_stop, len(round_.votes), *given


def _decide(task: Task, round_: RoundRecord, fields: Fields) -> Decision:
    seats, cast = round_.seats, len(round_.votes)
    wanted = seats
    if round_.early_stop and cast < seats:
        wanted = cast + _votes_needed(task, round_, fields)
    if cast < wanted:
        return Decision(COLLECTING, {}, wanted)
    answers = majorities(task, task.with_gold, [vote.answers for vote in round_.votes], seats, fields)
    return Decision(
        DECIDED if len(answers) == len(task.due(task.with_gold, answers, fields)) else DISPUTED, answers, wanted
    )


def seats_of(question: Question, round_: RoundRecord) -> int:
    """The seats that a majority is counted against. For a follow-up, those whose vote was not asked it drop out."""
    return _seats(question, [vote.answers for vote in round_.votes], round_.seats)


def _seats(question: Question, votes: Sequence[Answers], seats: int) -> int:
    return seats - sum(question.id not in vote for vote in votes) if question.show_if else seats


def majorities(
    task: Task, questions: Sequence[Question], votes: Sequence[Answers], seats: int, fields: Fields
) -> dict[str, Answer]:
    """The questions that are due and have a majority, in the form of gold."""
    answers: dict[str, Answer] = {}
    for question in questions:
        if task.due([question], answers, fields) and (answer := _majority(question, votes, seats, fields)) is not None:
            answers[question.id] = answer
    return answers


def _majority(question: Question, votes: Sequence[Answers], seats: int, fields: Fields) -> Answer | None:
    given = [vote[question.id] for vote in votes if question.id in vote]
    return question.majority(given, _seats(question, votes, seats), fields) if given else None


def _votes_needed(task: Task, round_: RoundRecord, fields: Fields) -> int:
    """How many further votes are certainly needed before none can change the round's gold."""

    def needed(question: Question) -> int:
        return question.votes_needed(answers_to(question.id, round_), seats_of(question, round_), fields)

    first = max(needed(question) for question in task.with_gold if not question.show_if)
    follow_ups = [question for question in task.with_gold if question.show_if]
    if first or not follow_ups:
        return first
    answers = majorities(task, task.with_gold, [vote.answers for vote in round_.votes], round_.seats, fields)
    due = task.due(task.with_gold, answers, fields)
    # In a dispute, the ruling may lead to any follow-up.
    open_ = follow_ups if len(answers) < len(due) else [question for question in due if question.show_if]
    # One at a time, since a vote that is not asked a follow-up can settle it too.
    return int(any(map(needed, open_)))


def comparable_votes(round_: RoundRecord) -> list[VoteRecord]:
    """The votes that may be compared with each other. Early stop buys later seats only where voters disagree."""
    return [vote for vote in round_.votes if not round_.early_stop or vote.seat <= round_.seats // 2 + 1]


def is_accepted(task: Task, answers: Answers, suggestion: Answers, fields: Fields) -> bool:
    """Whether a reviewer left the suggestion's gold as it was. A model suggests no metadata."""
    return all(
        q.id in answers and q.units(answers[q.id], fields) == q.units(suggestion[q.id], fields)
        if q.id in suggestion
        else q.id not in answers or not q.is_scored
        for q in task.with_gold
    )


def is_right(task: Task, answers: Answers, key: Answers, fields: Fields) -> bool:
    """Whether the answers to a qualification or check item pass, on every question with gold that its key has."""
    return all(q.id in answers and q.passes(answers[q.id], key[q.id], fields) for q in task.with_gold if q.id in key)


def choose_gold(protocol: Protocol, item: ItemRecord) -> Gold:
    """Per question: the newest ruling, else the highest-ranking round alone, else the model that the split allows."""
    task = protocol.task[item.task]
    expert_only = item.split in protocol.splits.expert_only
    stage = next(filter(item.rounds.__contains__, (EXPERT,) if expert_only else STAGES), None)
    answers: dict[str, Any]
    if stage is not None:
        decision = decide_round(task, item.rounds[stage], item.fields)
        status, answers, source = decision.state, dict(decision.answers), stage
    else:
        label = item.models.get(allowed_model(protocol, item) or "", {})
        answers = {q.id: q.as_gold(label[q.id], item.fields) for q in task.with_gold if q.id in label}
        status, source = UNLABELLED, MODEL
    sources = dict.fromkeys(answers, source)
    for ruling in item.rulings:
        question = task.question[ruling.question]
        if question.has_gold and (ruling.after_experts or not expert_only):
            answers[question.id], sources[question.id] = question.as_gold(ruling.answer, item.fields), RULING
    closed = item.rounds[stage] if stage is not None and status != COLLECTING else None
    # A ruling on an earlier question can take a follow-up away, or lead to one.
    for question in task.follow_ups:
        if not task.due([question], answers, item.fields):
            answers.pop(question.id, None)
        elif closed and question.id not in answers:
            found = _majority(question, [vote.answers for vote in closed.votes], closed.seats, item.fields)
            if found is not None:
                answers[question.id], sources[question.id] = found, source
    # Models give no metadata, so an item that no person votes on is decided without it.
    needed = task.with_gold if stage or not task.scored else task.scored
    lacking = [question for question in needed if question.id not in answers]
    if not lacking or not task.due(lacking, answers, item.fields):
        status = DECIDED
    elif status == DECIDED:
        status = DISPUTED
    return Gold(status, answers, {name: sources[name] for name in answers})


def with_metadata(protocol: Protocol, item: ItemRecord) -> ItemRecord:
    """The item with the gold of each metadata question that `slices` names among its fields, as text."""
    task = protocol.task[item.task]
    sliced = [q for q in task.with_gold if not q.is_scored and q.id in protocol.slices]
    if not sliced:
        return item
    gold = choose_gold(protocol, item).answers
    values = {q.id: ", ".join(q.words(gold[q.id])) if q.id in gold else None for q in sliced}
    return replace(item, fields={**item.fields, **values})


def is_released(gold: Gold, *, keep: bool) -> bool:
    """Whether a release holds an item with this gold. With `unresolved: keep`, it also holds the disputed ones."""
    return gold.status == DECIDED or (keep and gold.status == DISPUTED)


def allowed_model(protocol: Protocol, item: ItemRecord) -> str | None:
    """The model whose label may be this item's gold. Before the split is drawn, any split's model will do."""
    allowed = protocol.splits.allow_model
    if item.split is not None:
        return allowed.get(item.split)
    return next((model for model in allowed.values() if model in item.models), None)


def suggest(task: Task, item: ItemRecord) -> Answers | None:
    """What a review round would show now, in the form of answers. None while there is nothing to review."""
    if EXPERT in item.rounds:
        return None
    if task.review.of != CROWD:
        return item.models.get(task.review.of)
    crowd = item.rounds.get(CROWD)
    if crowd is None or (decision := decide_round(task, crowd, item.fields)).state != DECIDED:
        return None
    gold = decision.answers
    return {name: as_answer(task.question[name], gold[name], answers_to(name, crowd), item.fields) for name in gold}


def as_answer(question: Question, gold: Answer, given: list[Answer], fields: Fields) -> Answer:
    """Gold names classes and an answer names options: take the commonest vote that counts as the gold."""
    alike = [answer for answer in given if question.as_gold(answer, fields) == gold]
    if alike:
        return max(alike, key=alike.count)
    first_option = {counted: option for option, counted in reversed(question.class_of(fields).items())}
    return question.map_labels(gold, first_option.__getitem__)


def disagree(task: Task, item: ItemRecord) -> list[str]:
    """The questions that crowd and experts have both decided, and differently."""
    if CROWD not in item.rounds or EXPERT not in item.rounds:
        return []
    crowd, experts = (decide_round(task, item.rounds[stage], item.fields).answers for stage in (CROWD, EXPERT))
    return [name for name in crowd if name in experts and crowd[name] != experts[name]]


def weakest_lead(task: Task, item: ItemRecord) -> float | None:
    """The share of seats behind the least supported leading answer, in the highest-ranking round that has votes."""
    round_ = next((item.rounds[s] for s in STAGES if s in item.rounds and item.rounds[s].votes), None)
    if round_ is None:
        return None
    return min(
        max(counts.values()) / seats_of(question, round_)
        for question in task.with_gold
        for counts in question.count_units(answers_to(question.id, round_), item.fields).values()
    )
