"""Build a report from items that are handed over a few at a time. `build_report` explains the arguments."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from annotation.protocol import Protocol
from annotation.protocol.gold import with_metadata
from annotation.protocol.guidelines import Guideline
from annotation.protocol.records import RESTARTED, ItemRecord, VoidedItem
from annotation.report.audit_sample import AuditSamples
from annotation.report.collect import TaskCollector
from annotation.report.compose import compose
from annotation.report.versions import Versions


class ReportBuilder:
    def __init__(
        self,
        protocol: Protocol,
        voided: Iterable[VoidedItem],
        *,
        format: int,
        partly_withheld: Collection[str] = (),
        guidelines: Sequence[Guideline] = (),
    ) -> None:
        self._protocol, self._format = protocol, format
        self._collectors = {name: TaskCollector(task, protocol.slices, format) for name, task in protocol.task.items()}
        if format > 1:
            self._versions = Versions(guidelines, voided := list(voided))
            # A restart begins the audit afresh.
            audited = (item for item in voided if item.rounds[0].why != RESTARTED)
            self._samples = AuditSamples(protocol, audited, partly_withheld)

    def add(self, items: Iterable[ItemRecord]) -> None:
        for given in items:
            item = with_metadata(self._protocol, given)
            if self._format > 1:
                self._versions.add(item)
                self._samples.add(item)
            self._collectors[item.task].add(item)

    def report(self) -> dict[str, Any]:
        """Call this once."""
        tasks = [self._collectors.pop(name).finish() for name in list(self._collectors)]
        if self._format == 1:
            return dict(compose(tasks))
        report = compose([replace(task, audit_sample=self._samples.by_task[task.task.name]) for task in tasks])
        self._versions.add_to(report)
        return dict(report)
