"""Makes a task and item records out of bare (item, worker, label) rows, so that they get a project's report."""

import shlex
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from agreement.krippendorff import as_numbers
from agreement.votes import Votes
from annotation.errors import BadInput
from annotation.protocol import Task
from annotation.protocol.questions import Option
from annotation.protocol.questions.choice import Choice
from annotation.protocol.questions.options import MAX_OPTIONS
from annotation.protocol.questions.scale import Scale
from annotation.protocol.records import ItemRecord, RoundRecord, VoteRecord
from annotation.protocol.spec import DEFAULT_TASK
from annotation.protocol.spelling import fold_set
from annotation.protocol.stages import CROWD, EXPERT, Crowd, Review, Selection
from annotation.protocol.values import repeated
from annotation.report.collect import Codes, collect
from annotation.report.compose import compose
from annotation.report.schema import Note, Report
from annotation.text import listing, quote

QUESTION = "label"
DUPLICATES = ("refuse", "first", "last")
_TRUTH_WORKER = "truth"


@dataclass(frozen=True, eq=False)
class _Rows:
    votes: Votes
    items: list[str]
    workers: list[str]
    spellings: list[str]


def report_on_rows(
    votes: Iterable[tuple[str, str, str]], truth: Mapping[str, str], ordinal: Sequence[str] | None, duplicates: str
) -> Report:
    if duplicates not in DUPLICATES:
        raise BadInput(f"--duplicates must be one of {listing(DUPLICATES)}, not {quote(duplicates)}")
    scale = None if ordinal is None else _scale(ordinal)
    notes: list[str] = []
    rows = _without_repeats(_read(votes, notes), duplicates, notes)
    truth = _usable_truth(truth, rows, notes)
    labels = _labels(rows, truth, scale, notes)
    options = tuple(Option.model_construct(id=label) for label in scale or _in_natural_order(set(labels.values())))
    # Built without validation: a file may have one label, or more than a page could offer.
    question = (
        Scale.model_construct(id=QUESTION, type="scale", options=options)
        if scale
        else Choice.model_construct(id=QUESTION, type="choice", options=options)
    )
    task = Task(DEFAULT_TASK, (), (question,), None, {}, Crowd(), Selection(), Review())
    (coded,) = collect([task], _records(rows, truth, labels))
    del rows
    report = compose([replace(coded, declared=False)])
    report["notes"][:0] = [Note(task=DEFAULT_TASK, question=QUESTION, kind="input", text=text) for text in notes]
    # The truth is a list of decisions, not the work of a person.
    report["workers"] = [row for row in report["workers"] if row["raters"] == CROWD]
    return report


def _scale(ordinal: Sequence[str]) -> list[str]:
    scale = [label.strip() for label in ordinal]
    if not 2 <= len(scale) <= MAX_OPTIONS or not all(scale):
        raise BadInput(f"--ordinal needs from 2 to {MAX_OPTIONS} labels in order and none empty, such as 1,2,3")
    if twice := repeated(map(fold_set, scale)):
        raise BadInput(f"--ordinal names {quote(twice[0])} twice")
    return scale


def _read(votes: Iterable[tuple[str, str, str]], notes: list[str]) -> _Rows:
    items, workers, spellings = Codes[str](), Codes[str](), Codes[str]()
    codes, skips = array("i"), 0
    for number, (item, worker, label) in enumerate(votes, 1):
        if not label.strip():
            skips += 1
        elif not item.strip() or not worker.strip():
            raise BadInput(
                f"vote {number:,} has the label {quote(label)} but no {'worker' if item.strip() else 'item'}"
            )
        else:
            codes.extend((items[item], workers[worker], spellings[label]))
    if not codes:
        raise BadInput("there are no votes: each row needs an item, a worker and a label")
    if skips:
        notes.append(f"Rows with an empty label, which count as skips and not as votes: {skips:,}.")
    table = np.asarray(codes).reshape(-1, 3)
    coded = Votes.sorting(table[:, 0], table[:, 1], table[:, 2], len(spellings))
    return _Rows(coded, list(items), list(workers), list(spellings))


def _without_repeats(rows: _Rows, duplicates: str, notes: list[str]) -> _Rows:
    """Sorting kept repeated votes next to each other, and in the file's order."""
    votes = rows.votes
    repeats = (np.diff(votes.item) == 0) & (np.diff(votes.worker) == 0)
    if not repeats.any():
        return rows
    count, first = int(repeats.sum()), repeats.argmax()
    if duplicates == "refuse":
        raise BadInput(
            f"worker {quote(rows.workers[votes.worker[first]])} voted more than once on item "
            f"{quote(rows.items[votes.item[first]])} (repeated votes in all: {count:,}); "
            "say which vote counts with --duplicates first or --duplicates last"
        )
    notes.append(f"Repeated votes left out, keeping each worker's {duplicates} on an item: {count:,}.")
    return replace(rows, votes=votes.where(~np.insert(repeats, 0 if duplicates == "first" else len(repeats), False)))


def _usable_truth(truth: Mapping[str, str], rows: _Rows, notes: list[str]) -> dict[str, str]:
    given = {item: label for item, label in truth.items() if label.strip()}
    usable = {item: given[item] for item in rows.items if item in given}
    if len(usable) < len(given):
        notes.append(f"Items of the truth left out because they have no votes: {len(given) - len(usable):,}.")
    return usable


def _labels(rows: _Rows, truth: Mapping[str, str], scale: list[str] | None, notes: list[str]) -> dict[str, str]:
    """The label that each spelling stands for: the scale's spelling, else the commonest in the votes."""
    uses = dict.fromkeys(truth.values(), 0)
    counts = np.bincount(rows.votes.label).tolist()
    uses |= {spelling: count for spelling, count in zip(rows.spellings, counts, strict=False) if count}
    alike = defaultdict(list)
    for spelling in sorted(uses, key=lambda spelling: (-uses[spelling], spelling)):
        alike[fold_set(spelling)].append(spelling)
    if scale is None:
        names = {key: spellings[0].strip() for key, spellings in alike.items()}
    else:
        names = {fold_set(label): label for label in scale}
    if unknown := [spellings[0] for key, spellings in alike.items() if key not in names]:
        raise BadInput(
            f"{quote(unknown[0])} is not on the scale ({listing(names.values())}). If it means no vote, add "
            f"--missing {shlex.quote(unknown[0])}; otherwise add it to --ordinal"
        )
    if merged := [" = ".join(map(quote, spellings)) for spellings in alike.values() if len(spellings) > 1]:
        ways = "case, surrounding space, width, Unicode form or order"
        notes.append(f"Labels that differ only in {ways} count as one: {listing(merged)}.")
    if unvoted := [quote(spellings[0]) for spellings in alike.values() if not uses[spellings[0]]]:
        notes.append(f"The truth has labels that no vote has: {listing(unvoted)}.")
    return {spelling: names[fold_set(spelling)] for spelling in uses}


def _in_natural_order(labels: set[str]) -> list[str]:
    ordered = sorted(labels)
    return ordered if as_numbers(ordered) is None else sorted(ordered, key=float)


def _records(rows: _Rows, truth: Mapping[str, str], labels: Mapping[str, str]) -> Iterator[ItemRecord]:
    answers = {spelling: {QUESTION: label} for spelling, label in labels.items()}
    votes = rows.votes
    for item, (start, end) in zip(rows.items, pairwise(votes.bounds.tolist()), strict=True):
        given = zip(votes.worker[start:end].tolist(), votes.label[start:end].tolist(), strict=True)
        cast = [
            VoteRecord(rows.workers[worker], answers[rows.spellings[label]], seat)
            for seat, (worker, label) in enumerate(given, 1)
        ]
        rounds = {CROWD: RoundRecord(len(cast), cast)}
        if item in truth:
            rounds[EXPERT] = RoundRecord(1, [VoteRecord(_TRUTH_WORKER, answers[truth[item]], 1)])
        yield ItemRecord(DEFAULT_TASK, item, {}, rounds)
