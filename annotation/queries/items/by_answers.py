"""Filter items by their answers. The database narrows the candidates, and each one's record then decides."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from django.db.models import Exists, OuterRef, QuerySet, TextField
from django.db.models.functions import Cast

from annotation.chunks import SIZE
from annotation.models import Item, Project, Round, Vote
from annotation.models.fields import to_json
from annotation.protocol import Protocol, Task
from annotation.protocol.gold import COLLECTING, answers_to, choose_gold, comparable_votes, decide_round, with_metadata
from annotation.protocol.questions import WHOLE, Question
from annotation.protocol.questions.parts import IN, OUT, PRIMARY, RANKING, SET
from annotation.protocol.records import ItemRecord
from annotation.protocol.stages import CROWD, EXPERT
from annotation.protocol.unoffered import unoffered_in
from annotation.protocol.values import Answer, Fields, as_text
from annotation.queries.records import records

DIFFER = "differ"


@dataclass(frozen=True)
class AnswerSearch:
    """Each value is empty, or narrows the search. Labels are classes, after `counts_as`."""

    question: str = ""
    """By default, any one question."""
    part: str = ""
    """A grid's row, `primary`, or the label of some spans."""
    in_set: str = ""
    """One label of a set. The labels below are then `yes` and `no`."""
    stage: str = ""
    """Whose votes `label` and `other` look at. By default, the crowd's."""
    by: str = ""
    """The pseudonym of the one member whose vote they look at."""
    label: str = ""
    """Some vote gives this label."""
    other: str = ""
    """Some vote gives this one too. In a set of labels, it is the same vote."""
    instead: str = ""
    """In a set of labels, one vote gives `label` without this one, and another gives this one without `label`."""
    gold: str = ""
    crowd: str = ""
    """The crowd decided on this label."""
    expert: str = ""
    votes: str = ""
    """How the crowd's votes split in a closed round, such as `3-2`. Or `differ`: two of the stage's votes do."""
    differs: str = ""
    """The decision of `crowd` or `model:NAME` differs from the experts', in `part` or `in_set` if one is given."""
    system: str = ""
    """It made one of the two candidates."""
    field: str = ""
    value: str = ""

    @property
    def asks_of_answers(self) -> bool:
        return any((self.label, self.other, self.gold, self.crowd, self.expert, self.votes, self.differs, self.system))


def matching_ids(project: Project, items: QuerySet[Item], search: AnswerSearch, *, back: bool = False) -> Iterator[int]:
    """Yield the ids in order, or with `back` in reverse. Items are read only as far as the caller goes."""
    reads_records = search.asks_of_answers or bool(search.field)
    rest = candidates = _narrowed(project.protocol, items, search).order_by("-id" if back else "id")
    while ids := list(rest.values_list("id", flat=True)[:SIZE]):
        found = records(project, ids) if reads_records else {}
        yield from (pk for pk in ids if not reads_records or _matches(project.protocol, found[pk], search))
        rest = candidates.filter(pk__lt=ids[-1]) if back else candidates.filter(pk__gt=ids[-1])


def _narrowed(protocol: Protocol, items: QuerySet[Item], search: AnswerSearch) -> QuerySet[Item]:
    if search.asks_of_answers or search.field:
        items = items.exclude(status=Item.Status.WITHDRAWN)
    closed = Round.objects.filter(item=OuterRef("pk"), state__in=(Round.State.DECIDED, Round.State.DISPUTED))
    for stage, is_asked in (
        (CROWD, search.crowd or search.votes not in ("", DIFFER)),
        (EXPERT, search.expert or search.differs),
    ):
        items = items.filter(Exists(closed.filter(stage=stage))) if is_asked else items
    options = [option for task in protocol.task.values() for q in task.questions for option in q.fixed_options]
    for label in filter(None, (search.label, search.other)):
        votes = Vote.objects.filter(item=OuterRef("pk"), stage=search.stage or CROWD, state=Vote.State.LIVE)
        if not search.in_set and not any(option.counts_as == label for option in options):
            votes = votes.alias(text=Cast("answers", TextField())).filter(text__contains=to_json(label))
        items = items.filter(Exists(votes))
    return items


def _matches(protocol: Protocol, item: ItemRecord, search: AnswerSearch) -> bool:
    if search.field and as_text(with_metadata(protocol, item).fields.get(search.field)) != search.value:
        return False
    questions = [q for q in protocol.task[item.task].questions if search.question in ("", q.id)]
    return not search.asks_of_answers or any(_answers_match(protocol, item, q, search) for q in questions)


def _answers_match(protocol: Protocol, item: ItemRecord, question: Question, search: AnswerSearch) -> bool:
    task, fields = protocol.task[item.task], item.fields
    if search.in_set and any(search.in_set in unoffered_in(round_, question.id) for round_ in item.rounds.values()):
        return False
    systems = question.pair.systems if question.pair else None
    if search.system and search.system not in (as_text(fields.get(name)) for name in systems or ()):
        return False
    if search.differs and not _differs_from_experts(task, item, question, search):
        return False
    if search.gold and search.gold not in _labels(
        question, choose_gold(protocol, item).answers.get(question.id), search
    ):
        return False
    for stage, label in ((CROWD, search.crowd), (EXPERT, search.expert)):
        decided = decide_round(task, item.rounds[stage], fields).answers if label and stage in item.rounds else {}
        if label and label not in _labels(question, decided.get(question.id), search):
            return False
    if search.votes not in ("", DIFFER):
        crowd = item.rounds.get(CROWD)
        if crowd is None or decide_round(task, crowd, fields).state == COLLECTING:
            return False
        if vote_split(question, answers_to(question.id, crowd), fields) != search.votes.replace(" ", ""):
            return False
    return _votes_match(item, question, search)


def _differs_from_experts(task: Task, item: ItemRecord, question: Question, search: AnswerSearch) -> bool:
    def decided(stage: str) -> Answer | None:
        round_ = item.rounds.get(stage)
        return decide_round(task, round_, item.fields).answers.get(question.id) if round_ else None

    def compared(answer: Answer, class_of: Mapping[str, str]) -> object:
        if question.positions:
            spans = {(span["start"], span["end"], class_of.get(span["label"], span["label"])) for span in answer}
            return {span for span in spans if search.part in ("", span[2])}
        parts = (
            [search.part] if search.part or search.in_set else [part.name for part in question.parts_for(item.fields)]
        )
        return [_labels(question, answer, replace(search, part=part), class_of) for part in parts]

    model = search.differs.partition(":")[2]
    theirs, experts = item.models.get(model, {}).get(question.id) if model else decided(search.differs), decided(EXPERT)
    if theirs is None or experts is None or search.in_set in item.models_unoffered.get(model, {}).get(question.id, ()):
        return False
    return compared(theirs, question.class_of(item.fields) if model else {}) != compared(experts, {})


def _votes_match(item: ItemRecord, question: Question, search: AnswerSearch) -> bool:
    round_, wanted = item.rounds.get(search.stage or CROWD), set(filter(None, (search.label, search.other)))
    votes = [] if round_ is None else round_.votes if search.by else comparable_votes(round_)
    answers = [
        vote.answers[question.id] for vote in votes if question.id in vote.answers and search.by in ("", vote.worker)
    ]
    if search.votes == DIFFER:
        units = (question.units(answer, item.fields) for answer in answers)
        unit = _unit(question, search)
        if len({each.get(unit) if search.part else frozenset(each.items()) for each in units}) < 2:
            return False
    if not wanted:
        return True
    given = [_labels(question, answer, search, question.class_of(item.fields)) for answer in answers]
    if search.instead:
        halves = [labels & {search.label, search.instead} for labels in given]
        return {search.label} in halves and {search.instead} in halves
    in_one_vote = question.has_set and search.part != PRIMARY
    return any(wanted <= labels for labels in given) if in_one_vote else wanted <= set().union(*given)


def _unit(question: Question, search: AnswerSearch) -> str:
    return WHOLE if search.part == PRIMARY and question.has_set else search.part


def _labels(
    question: Question, answer: Answer | None, search: AnswerSearch, class_of: Mapping[str, str] = {}
) -> set[str]:
    """A vote's options need `class_of`. A decision is in classes already."""
    if question.positions:
        return {class_of.get(span["label"], span["label"]) for span in answer or ()}
    parts = {} if answer is None else question.split(answer)
    if search.in_set:
        return (
            {IN if search.in_set in (class_of.get(label, label) for label in parts[SET]) else OUT}
            if SET in parts
            else set()
        )
    return {
        class_of.get(label, label)
        for name, labels in parts.items()
        if name != RANKING and (not search.part or name == _unit(question, search))
        for label in labels
    }


def vote_split(question: Question, answers: list[Answer], fields: Fields) -> str:
    """Count the votes for each whole answer, as the report does: `3-2`, or `5-0`. A set's primary is left out."""
    units = (question.units(answer, fields).items() for answer in answers)
    camps = Counter(frozenset(unit for unit in each if not (question.has_set and unit[0] == WHOLE)) for each in units)
    counts = sorted(camps.values(), reverse=True)
    return "-".join(map(str, counts if len(counts) > 1 else [*counts, 0]))
