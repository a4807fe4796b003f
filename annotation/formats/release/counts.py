"""The counts of a manifest that can be recomputed from the files."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from annotation.protocol import Protocol
from annotation.protocol.gold import DECIDED, MODEL, Gold, allowed_model, is_released
from annotation.protocol.records import ItemRecord
from annotation.protocol.stages import CROWD, EXPERT, REVIEW
from annotation.protocol.unoffered import unknown_labels
from annotation.protocol.values import Answers

ACCEPTED, CORRECTED, UNREVIEWED = FATES = ("accepted", "corrected", "unreviewed")


class ManifestCounts:
    def __init__(self, protocol: Protocol, format: int, *, keep: bool) -> None:
        """`keep` says whether disputed items are released."""
        self._protocol, self._format, self._keep = protocol, format, keep
        self._since_format_2: dict[str, Counter[tuple[str, ...]]] = {
            name: Counter() for name in ("votes_per_item", "early_stop", "suggestions", "disputed", "unknown_labels")
        }
        self._splits: Counter[tuple[str, ...]] = Counter()
        self._sources: Counter[tuple[str, ...]] = Counter()
        self._labels: Counter[tuple[str, ...]] = Counter()
        self._model_labels: Counter[tuple[str, ...]] = Counter()
        self._rounds: Counter[tuple[str, ...]] = Counter()
        self._omitted: Counter[str] = Counter()
        self._votes: Counter[str] = Counter()
        self._members: dict[str, set[str]] = defaultdict(set)
        self._simulated = 0

    def add(self, items: Sequence[ItemRecord], gold: Gold) -> None:
        """Count one item, or several that are `alike`."""
        item, times = items[0], len(items)
        if released := is_released(gold, keep=self._keep):
            self._add_gold(item, gold, item.split or "", times)
            self._add_how_decided(item, gold, item.split or "", times)
        else:
            self._omitted[gold.status] += times
        for stage, round_ in item.rounds.items():
            self._rounds[stage, str(round_.seats)] += times * released
            votes = [vote for each in items for vote in each.rounds[stage].votes]
            self._votes[stage] += len(votes)
            self._members[stage].update([vote.worker for vote in votes])
            self._simulated += sum([vote.simulated for vote in votes])

    def counts(self) -> dict[str, Any]:
        splits = _nested(self._splits)
        return {
            "items": self._splits.total(),
            "splits": {task: splits[task] for task in self._protocol.task if task in splits},
            "omitted": self._omitted.total(),
            "omitted_by_status": dict(sorted(self._omitted.items())),
            "votes": dict(sorted(self._votes.items())),
            "simulated_votes": self._simulated,
            "members": {stage: len(members) for stage, members in sorted(self._members.items())},
            "rounds": _nested(+self._rounds),
            "sources": _nested(self._sources),
            "labels": _nested(self._labels),
            "model_labels": _nested(self._model_labels),
            **{name: _nested(+counts) for name, counts in self._since_format_2.items() if self._format > 1},
        }

    def _add_gold(self, item: ItemRecord, gold: Gold, split: str, times: int) -> None:
        self._splits[item.task, split] += times
        for question in self._protocol.task[item.task].with_gold:
            if question.id in gold.answers:
                self._sources[split, gold.sources[question.id]] += times
                for part, label in question.gold_labels(gold.answers[question.id]):
                    self._labels[split, item.task, question.id, part.titled(label)] += times
        if (item.models or REVIEW in item.rounds) and (fate := self._fate_of_model_label(item, gold)):
            self._model_labels[split, fate] += times

    def _add_how_decided(self, item: ItemRecord, gold: Gold, split: str, times: int) -> None:
        counts = self._since_format_2
        counts["disputed"][split, item.task] += times * (gold.status != DECIDED)
        for stage, round_ in item.rounds.items():
            counts["votes_per_item"][stage, str(len(round_.votes))] += times * bool(round_.votes)
            counts["early_stop"][item.task,] += times * (round_.early_stop and len(round_.votes) > round_.seats // 2)
            if round_.suggested_by and round_.votes:
                counts["suggestions"][round_.suggested_by,] += times
        for question, labels in unknown_labels(self._protocol, item, gold).items():
            counts["unknown_labels"].update((split, item.task, question, label) for label in [*labels] * times)

    def _fate_of_model_label(self, item: ItemRecord, gold: Gold) -> str | None:
        """None where no model had a part in the item's gold."""
        task = self._protocol.task[item.task]
        if MODEL in gold.sources.values():
            return UNREVIEWED
        label = self._label_shown(item) if self._format > 1 else self._label_presumed_shown(item)
        if label is None or gold.status != DECIDED:
            return None
        due = task.due(task.scored, gold.answers, item.fields)
        kept = all(q.id in label and q.as_gold(label[q.id], item.fields) == gold.answers[q.id] for q in due)
        return ACCEPTED if kept else CORRECTED

    def _label_shown(self, item: ItemRecord) -> Answers | None:
        """The model's label that reviewers or an adjudicator had before them, where nobody else labelled the item."""
        review = item.rounds.get(REVIEW)
        if EXPERT in item.rounds or (review and review.suggested_by == CROWD):
            return None
        if review and review.votes:
            return review.suggestion
        model = review.suggested_by if review else allowed_model(self._protocol, item)
        is_shown = CROWD not in item.rounds and any(model in ruling.models_shown for ruling in item.rulings)
        return item.models.get(model or "") if is_shown else None

    def _label_presumed_shown(self, item: ItemRecord) -> Answers | None:
        """Format 1 did not record what was shown."""
        if not item.rounds:
            return item.models.get(allowed_model(self._protocol, item) or "")
        of_model = self._protocol.task[item.task].review.of != CROWD
        is_reviewed = REVIEW in item.rounds and EXPERT not in item.rounds and of_model
        return item.rounds[REVIEW].suggestion if is_reviewed else None


def _nested(counts: Mapping[tuple[str, ...], int]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for (*path, leaf), count in sorted(counts.items()):
        branch = tree
        for key in path:
            branch = branch.setdefault(key, {})
        branch[leaf] = count
    return tree
