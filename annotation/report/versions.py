"""Compute agreement by version of the guideline, from live and voided rounds, and count second answers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from agreement.fleiss import fleiss
from agreement.krippendorff import nominal_alpha
from agreement.raw import raw
from annotation.protocol.gold import comparable_votes
from annotation.protocol.guidelines import Guideline
from annotation.protocol.records import (
    FORMAT,
    NO_LABELS,
    RESTARTED,
    ItemRecord,
    RoundRecord,
    VoidedItem,
    VoidedRound,
    VoteRecord,
)
from annotation.protocol.stages import CROWD, EXPERT
from annotation.protocol.values import Fields
from annotation.report.collect import TaskCollector
from annotation.report.projections import projections_of
from annotation.report.question_report import ReportSection
from annotation.report.schema import VERSION_FIELD, Note, Report, Slice, VersionCount
from annotation.report.spans import add_spans
from annotation.text import counted

_MEASURES = {"fleiss_kappa": fleiss, "raw_agreement": raw, "krippendorff_alpha": nominal_alpha}


class _Version:
    """The rounds of one task whose votes all saw one guideline."""

    def __init__(self, guideline: Guideline) -> None:
        self.guideline = guideline
        self.collector = TaskCollector(guideline.as_task(), (), FORMAT)
        self.second_answers = 0
        self.live_votes = 0
        """The crowd's that the overall kappa compares, also in rounds that mix versions."""

    def offered(self, vote: VoteRecord) -> bool:
        """The first Goldsmith stored a vote under its worksheet's version, even if it chose a label of a later one."""
        return all(
            question.labels_in(vote.answers[question.id]) <= question.class_of({}).keys()
            for question in self.collector.task.questions
            if question.fixed_options and question.id in vote.answers
        )


class Versions:
    """Is given every item, and then adds its figures to their report."""

    def __init__(self, guidelines: Sequence[Guideline], voided: Iterable[VoidedItem]) -> None:
        several = Counter(guideline.task for guideline in guidelines)
        self._versions = [_Version(guideline) for guideline in guidelines if several[guideline.task] > 1]
        self._by_number = {(v.guideline.task, number): v for v in self._versions for number in v.guideline.versions}
        self._marking = {v.guideline.task for v in self._versions if v.collector.task.marked_fields}
        self._second_answers: Counter[str] = Counter()
        self._ended: dict[tuple[str, str], list[VoidedRound]] = defaultdict(list)
        for item in voided:
            if not item.withdrawn:
                self._ended[item.task, item.id] += item.rounds

    def add(self, item: ItemRecord) -> None:
        if not self._versions and not self._ended:
            return
        voters: set[str] = set()
        ended = sorted(self._ended.get((item.task, item.id), ()), key=lambda ended: ended.why != RESTARTED)
        for number, old in enumerate(ended, 1):
            if not (old.corrections and item.task in self._marking):
                self._add_round(item, number, old.stage, old.round, {**item.fields, **old.fields}, voters)
            voters |= {vote.worker for vote in old.round.votes}
        for stage, round_ in item.rounds.items():
            self._second_answers[item.task] += sum(vote.worker in voters for vote in round_.votes)
            self._add_round(item, 0, stage, round_, item.fields, voters)
            for vote in comparable_votes(round_) if stage == CROWD else ():
                if version := self._by_number.get((item.task, vote.protocol_version)):
                    version.live_votes += 1

    def _add_round(
        self, item: ItemRecord, number: int, stage: str, round_: RoundRecord, fields: Fields, earlier: set[str]
    ) -> None:
        seen = {self._by_number.get((item.task, vote.protocol_version)) for vote in round_.votes}
        if stage not in (CROWD, EXPERT) or len(seen) != 1 or (version := seen.pop()) is None:
            return
        if not all(map(version.offered, round_.votes)):
            return
        # A version's own questions have just the options that its voters were offered.
        votes = [replace(vote, unoffered=NO_LABELS) if vote.unoffered else vote for vote in round_.votes]
        rounds = {stage: replace(round_, votes=votes)}
        version.collector.add(ItemRecord(item.task, f"{item.id}\0{stage}{number}", fields, rounds))
        version.second_answers += sum(vote.worker in earlier for vote in votes) if stage == CROWD else 0

    def add_to(self, report: Report) -> None:
        details = {(detail["task"], detail["question"]): detail for detail in report["questions"]}
        for version in self._versions:
            name, number, coded = version.guideline.task, version.guideline.number, version.collector.finish()
            for question in coded.questions:
                if (detail := details.get((name, question.question.id))) is None:
                    continue
                section = ReportSection(coded, question, projections_of(question, declared=True))
                whole, within = section.projections.whole, Slice(field=VERSION_FIELD, value=str(number))
                for stage in filter(section.has_votes, (CROWD, EXPERT)):
                    for measure, compute in _MEASURES.items():
                        section.add(whole, measure, stage, compute(whole.votes(stage)))
                # A voided round keeps no content, so spans use the present text, and corrected items are left out.
                if question.question.positions and question.facts and all(question.facts):
                    add_spans(section)
                overall = (f for f in section.figures if f["label"] is None and f["against"] is None)
                report["figures"] += [
                    {**f, "task": name, "slice": within} for f in overall if section.has_votes(f["raters"])
                ]
                counts = len(question.stages[CROWD].votes), version.second_answers, version.live_votes
                detail.setdefault("versions", []).append(
                    VersionCount(version=number, votes=counts[0], second_answers=counts[1], live_votes=counts[2])
                )
        report["notes"] += self._notes()

    def _notes(self) -> Iterator[Note]:
        for task, count in sorted(Counter(v.guideline.task for v in self._versions if v.live_votes).items()):
            if count > 1:
                text = f"The overall figures pool votes that were given under {count} versions of the guideline."
                yield Note(task=task, question=None, kind="versions", text=text)
        for task, count in sorted(self._second_answers.items()):
            if count:
                text = (
                    f"Second answers: {counted(count, 'vote')}, by members who had answered the item before it was "
                    "reopened. Such items are often picked for their disagreement, and their voters may remember "
                    "them, so agreement on them may not hold for new items."
                )
                yield Note(task=task, question=None, kind="second_answers", text=text)
