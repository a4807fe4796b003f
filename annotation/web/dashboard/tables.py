"""Describe a table and its optional chart once, and render it as HTML, CSV or SVG."""

import html
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from django.http import HttpResponseBase
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from annotation.errors import NotFound
from annotation.web.charts import Canvas
from annotation.web.downloads import csv_download, svg_download
from annotation.web.figures import as_percent, figure

MOST_ROWS = 100
_INTERVAL = ("value", "low", "high", "n", "reason")
_NUMBERS: dict[str, Callable[[float], str]] = {"count": "{:,}".format, "seconds": "{:,.1f}".format, "share": as_percent}
_SIMULATED = "Simulated votes count in this. It says nothing about real annotators."


@dataclass(frozen=True)
class TableColumn:
    title: str
    kind: Literal["text", "count", "seconds", "share", "figure", "flags", "links"] = "text"
    sort_url: str = ""
    order: str = ""

    @property
    def is_number(self) -> bool:
        return self.kind in _NUMBERS


@dataclass(frozen=True)
class Link:
    text: str
    url: str = ""
    simulated: bool = False


@dataclass(frozen=True)
class Table:
    key: str
    title: str
    about: str
    columns: Sequence[TableColumn]
    rows: Sequence[Sequence[Any]]
    chart: Callable[[], Canvas] | None = None
    empty: str = ""
    """What to say, and what to do, where there are no rows."""
    wide: bool = False
    table_first: bool = False
    """The chart is only for download, as the table already draws its intervals."""
    window: slice = field(default_factory=lambda: slice(MOST_ROWS))
    """The rows that the page shows. The CSV file has all."""
    links: Sequence[Link] = ()
    form: str = ""
    """A template to put below the table."""

    @property
    def has_chart(self) -> bool:
        """A template that asked for `chart` would draw it."""
        return self.chart is not None

    @property
    def svg(self) -> str:
        return self.chart().inline(self.title) if self.chart and not self.table_first else ""

    @property
    def shown(self) -> str:
        """A caption such as 'Rows 1 to 100 of 250'. Empty if the page shows every row."""
        numbers = range(1, len(self.rows) + 1)[self.window]
        return f"Rows {numbers[0]:,} to {numbers[-1]:,} of {len(self.rows):,}" if len(numbers) < len(self.rows) else ""

    @property
    def body(self) -> SafeString:
        # Each cell has escaped its own content.
        rows = ("".join(map(_cell, self.columns, row)) for row in self.rows[self.window])
        return SafeString("\n".join(f"<tr>{cells}</tr>" for cells in rows))


def download(exhibits: Sequence[Table], wanted: str, source: Sequence[str], *, simulated: bool) -> HttpResponseBase:
    """`wanted` is KEY.csv or KEY.svg. `source` names the project, and perhaps the task and the question."""
    key, _, kind = wanted.rpartition(".")
    found = next((exhibit for exhibit in exhibits if exhibit.key == key and exhibit.rows), None)
    name = "-".join([*source, key, *(["simulated"] if simulated else [])])
    if found and kind == "csv":
        return csv_download(name, list(_header(found)), (_values(found, row) for row in found.rows))
    if found and found.chart and kind == "svg":
        notes = [found.about, " / ".join(source), *([_SIMULATED] if simulated else [])]
        return svg_download(name, found.chart().document(found.title, notes))
    raise NotFound("There is no such table or chart, or it has nothing in it yet.")


def _cell(column: TableColumn, value: Any) -> SafeString:
    if column.kind == "figure":
        return SafeString(f'<td data-column="{html.escape(column.title)}">{figure(value) if value else ""}</td>')
    if column.kind == "flags":
        badges = ((" simulated" if flag == "simulated" else " warning", flag) for flag in value)
        return format_html("<td>{}</td>", format_html_join(" ", '<span class="badge{}">{}</span>', badges))
    if column.kind == "links":
        return format_html(
            '<td class="links">{}</td>', format_html_join("", "<div><bdi>{}</bdi></div>", zip(map(_anchor, value)))
        )
    if column.is_number:
        number = "" if value is None else _NUMBERS[column.kind](value)
        return format_html('<td class="num" data-column="{}">{}</td>', column.title, number)
    link = value if isinstance(value, Link) else Link(value)
    badge = format_html(' <span class="badge simulated">{}</span>', "simulated") if link.simulated else ""
    return format_html("<td><bdi>{}</bdi>{}</td>", _anchor(link), badge)


def _anchor(link: Link) -> str:
    return format_html('<a href="{}">{}</a>', link.url, link.text) if link.url else link.text


def _header(exhibit: Table) -> Iterator[str]:
    several = sum(column.kind == "figure" for column in exhibit.columns) > 1
    for column in exhibit.columns:
        yield column.title
        if column.kind == "figure":
            yield from (f"{column.title}: {key}" if several else key for key in _INTERVAL[1:])


def _values(exhibit: Table, row: Sequence[Any]) -> Iterator[object]:
    for column, value in zip(exhibit.columns, row, strict=True):
        if column.kind == "figure":
            interval: Mapping[str, Any] = value or {}
            yield from map(interval.get, _INTERVAL)
        elif column.kind == "flags":
            yield ", ".join(value)
        elif column.kind == "links":
            yield "; ".join(link.text for link in value)
        elif isinstance(value, Link):
            yield f"{value.text} (simulated)" if value.simulated else value.text
        else:
            yield value
