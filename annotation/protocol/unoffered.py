"""Labels that were added to a question after some answers to it had been given."""

from dataclasses import replace

from annotation.protocol.gold import MODEL, RULING, Gold, allowed_model, choose_gold
from annotation.protocol.questions import Question
from annotation.protocol.records import NO_LABELS, ItemRecord, Labels, RoundRecord
from annotation.protocol.spec import Protocol
from annotation.protocol.task import Task


def added_since(then: Task | None, now: Task) -> Labels:
    """The labels that `now` offers and `then` did not."""
    added = {}
    for question in now.questions:
        old = then.question.get(question.id) if then else None
        if old and old.fixed_options and question.fixed_options:
            offered = old.classes({})
            added[question.id] = [label for label in question.classes({}) if label not in offered]
    return {name: labels for name, labels in added.items() if labels} or NO_LABELS


def unoffered_in(round_: RoundRecord, question_id: str) -> set[str]:
    """The labels that at least one of the round's voters was not offered."""
    return {label for vote in round_.votes for label in vote.unoffered.get(question_id, ())}


def with_unknown_labels(protocol: Protocol, item: ItemRecord) -> ItemRecord:
    """The record with its `unknown_labels` filled in."""
    if not lacked_labels(item):
        return item
    return replace(item, unknown_labels=unknown_labels(protocol, item, choose_gold(protocol, item)))


def lacked_labels(item: ItemRecord) -> bool:
    """Whether any of the item's answers was given before a label was added."""
    for round_ in item.rounds.values():
        for vote in round_.votes:
            if vote.unoffered:
                return True
    return bool(item.models_unoffered or (item.rulings and any(ruling.unoffered for ruling in item.rulings)))


def unknown_labels(protocol: Protocol, item: ItemRecord, gold: Gold) -> Labels:
    """The labels that gold lacks although the source of that gold never decided against them."""
    unknown = {}
    for name, source in gold.sources.items() if lacked_labels(item) else ():
        question = protocol.task[item.task].question[name]
        if source == RULING:
            labels = [ruling for ruling in item.rulings if ruling.question == name][-1].unoffered.get(name, ())
        elif source == MODEL:
            labels = item.models_unoffered.get(allowed_model(protocol, item) or "", NO_LABELS).get(name, ())
        elif unoffered := unoffered_in(item.rounds[source], name):
            chosen = {label for _, label in question.gold_labels(gold.answers[name])}
            doubtful = (label for label in question.classes({}) if label in unoffered - chosen)
            labels = [label for label in doubtful if not _is_rejected(question, label, item.rounds[source])]
        else:
            continue
        if labels:
            unknown[name] = list(labels)
    return unknown or NO_LABELS


def _is_rejected(question: Question, label: str, round_: RoundRecord) -> bool:
    """Whether more than half of the seats were offered the label and did not choose it."""
    class_of, against = question.class_of({}), 0
    for vote in round_.votes:
        if question.id in vote.answers and label not in vote.unoffered.get(question.id, ()):
            against += all(class_of[option] != label for _, option in question.gold_labels(vote.answers[question.id]))
    return 2 * against > round_.seats
