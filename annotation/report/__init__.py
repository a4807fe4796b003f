"""The one report that the dashboard, REST, the command line and releases read. `schema.Report` describes it.

The work is imported only when asked for, so that a page can use `schema` without loading numpy.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from annotation.chunks import chunks
from annotation.protocol import Protocol
from annotation.protocol.guidelines import Guideline
from annotation.protocol.records import AT_A_TIME, FORMAT, ItemRecord, VoidedItem

__all__ = ["bare_report", "build_report"]


def build_report(
    protocol: Protocol,
    items: Iterable[ItemRecord],
    voided: Iterable[VoidedItem] = (),
    *,
    format: int = FORMAT,
    partly_withheld: Collection[str] = (),
    guidelines: Sequence[Guideline] = (),
) -> dict[str, Any]:
    """Reads `items` once and keeps none of them. Their order does not matter.

    `format` is the release format whose rules apply. Format 1 is computed as it always was, faults included, so
    whatever is new must ask `CodedTask.format`. `partly_withheld` names the tasks whose audit lacks withheld items.
    """
    from annotation.report.builder import ReportBuilder

    builder = ReportBuilder(protocol, voided, format=format, partly_withheld=partly_withheld, guidelines=guidelines)
    for chunk in chunks(items, AT_A_TIME):
        builder.add(chunk)
    return builder.report()


def bare_report(
    votes: Iterable[tuple[str, str, str]],
    truth: Mapping[str, str] | None = None,
    *,
    ordinal: Sequence[str] | None = None,
    duplicates: str = "refuse",
) -> dict[str, Any]:
    """The report of (item, worker, label) rows with no project. The votes are `crowd`, and `truth` is `expert`."""
    from annotation.report.bare import report_on_rows

    return dict(report_on_rows(votes, truth or {}, ordinal, duplicates))
