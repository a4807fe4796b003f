"""The one table that a paper prints: a row for each baseline and model, and a column for each task, tag or slice."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import TypedDict

from annotation.errors import BadInput
from annotation.formats import latex
from annotation.report.schema import Interval
from annotation.scoring import tables as printing
from annotation.scoring.schema import (
    GOLD,
    HUMAN,
    IN_THE_TASK,
    MACRO_F1,
    MAIN,
    MAJORITY,
    OTHERS,
    RANDOM,
    RARE_LABELS,
    SIMULATED,
    TAG,
    Row,
    Table,
    is_breakdown,
)
from annotation.text import and_list, listing, quote

BY_TASK = "task"
BASELINES, SUBMITTED, ZERO_SHOT = "Baselines", "Submitted", "zero-shot"
_BASELINES = (RANDOM, MAJORITY, HUMAN)
_BOLD = "Bold: no model is significantly better (paired tests with Holm's correction, at the 5% level)."
_NO_ITEMS = Interval(value=None, low=None, high=None, n=0, reason="No items")


class ResultsColumn(TypedDict):
    title: str
    measure: str
    variant: str | None


class ResultsCell(Interval):
    best: bool
    """Whether it is a model's score, and no model is significantly better in this column."""


class ResultsRow(TypedDict):
    group: str
    """`Baselines`, or the setting in which the model was run or trained."""
    raters: str
    against: str
    submission: str | None
    cells: list[ResultsCell]


class ResultsTable(TypedDict):
    by: str
    """What the columns are: `task`, `tag:NAME`, or one of the protocol's slices."""
    choices: list[str]
    columns: list[ResultsColumn]
    rows: list[ResultsRow]
    notes: list[str]


def results_table(tables: Sequence[Table], settings: Mapping[str, str], by: str | None = None) -> ResultsTable:
    """Pick and arrange the figures of a leaderboard's tables. `settings` is by a model's `raters`."""
    choices = [BY_TASK, *dict.fromkeys(table["slice"]["field"] for table in tables if table["slice"])]
    if (by := by or BY_TASK) not in choices:
        raise BadInput(f"The results table has no columns by {quote(by)} ({listing(choices)}).")
    whole = [table for table in tables if not table["slice"]]
    questions = [table for table in whole if table["task"]]
    if by == BY_TASK:
        titled = [(printing.title_of(table, tables), table) for table in questions]
    else:
        titled = [(t["slice"]["value"], t) for t in tables if t["slice"] and t["slice"]["field"] == by]
    titled += [("Average", table) for table in whole if not table["task"]]
    if by != BY_TASK and len(whole) == 1:
        titled.append(("All", whole[0]))
    places = [_main_column(table) for _, table in titled]
    columns = [
        ResultsColumn(title=title, **table["columns"][at]) for (title, table), at in zip(titled, places, strict=True)
    ]
    by_rater = [{(row["raters"], row["against"]): row for row in table["rows"]} for _, table in titled]
    # The last column covers every item, so its ranking orders the models.
    raters = {key: row for rows in reversed(by_rater) for key, row in rows.items()}
    rows = [
        ResultsRow(
            group=BASELINES if name in _BASELINES else settings.get(name) or SUBMITTED,
            raters=name,
            against=against,
            submission=row["submission"],
            cells=[_cell(found.get((name, against)), at) for found, at in zip(by_rater, places, strict=True)],
        )
        for (name, against), row in raters.items()
    ]
    rows.sort(key=_row_order)
    notes = _notes(columns, rows, [table for _, table in titled], questions, by)
    return ResultsTable(by=by, choices=choices, columns=columns, rows=rows, notes=notes)


def _row_order(row: ResultsRow) -> tuple[int, int, str]:
    """Baselines, then prompted models from the fewest examples to the most, then the other settings by name."""
    if row["raters"] in _BASELINES:
        return 0, _BASELINES.index(row["raters"]), ""
    if shots := re.match(r"(\d+)-shot", row["group"].replace(ZERO_SHOT, "0-shot")):
        return 1, int(shots[1]), row["group"]
    return 2, 0, row["group"]


def _main_column(table: Table) -> int:
    """An average must cover all its tasks, even while it is undefined and a narrower measure ranks in its place."""
    return next((at for at, column in enumerate(table["columns"]) if column["measure"] == MAIN.name), 0)


def _cell(row: Row | None, at: int) -> ResultsCell:
    if row is None:
        return ResultsCell(**_NO_ITEMS, best=False)
    return ResultsCell(**row["cells"][at], best=at == 0 and row["rank"] == 1)


def _notes(
    columns: Sequence[ResultsColumn],
    rows: Sequence[ResultsRow],
    shown: Sequence[Table],
    questions: Sequence[Table],
    by: str,
) -> list[str]:
    titles: dict[str, list[str]] = {}
    for column in columns:
        titles.setdefault(printing.column_name(column), []).append(column["title"])
    if len(titles) == 1:
        notes = [f"{next(iter(titles))}, in percent."]
    else:
        notes = [f"In percent. {'; '.join(f'{measure}: {and_list(some)}' for measure, some in titles.items())}."]
    notes += [_BOLD, *_what_is_covered(shown, questions, by)]
    if MAIN.name in (column["measure"] for column in columns):
        notes.append("The main score takes each task's first measure.")
    reasons = dict.fromkeys(cell["reason"] for row in rows for cell in row["cells"] if cell["reason"])
    # An average repeats the reason of one of its tasks.
    if own := [why for why in reasons if why.rpartition(IN_THE_TASK)[0] not in reasons]:
        notes.append(f"A dash means: {listing(own)}.")
    unanswered: Counter[str] = Counter()
    for row in (row for table in questions for row in table["rows"] if row["unanswered"]):
        unanswered[printing.rater_name(row["raters"])] += row["unanswered"]
    if unanswered:
        counts = "; ".join(f"{name} {count:,}" for name, count in unanswered.items())
        notes.append(f"Missing or unreadable predictions, which count as wrong: {counts}.")
    caveats = dict.fromkeys(note for table in questions for note in printing.caveats(table))
    has_macro_f1 = any(column["measure"] in (MACRO_F1.name, MAIN.name) for column in columns)
    notes += [note for note in caveats if has_macro_f1 or note != RARE_LABELS]
    notes += dict.fromkeys(note for table in questions for note in printing.judges_in_words(table))
    return [*notes, SIMULATED] if any(table["simulated"] for table in shown) else notes


def _what_is_covered(shown: Sequence[Table], questions: Sequence[Table], by: str) -> Iterator[str]:
    """The table prints no n, so its notes say where a row or the columns cover only some of the items."""
    sizes: dict[str | None, int] = {}
    for table in questions:
        sizes[table["task"]] = max(sizes.get(table["task"], 0), _size(table))
    if any(table["task"] is None for table in shown):
        if len(sizes) > 1:
            yield "Tasks weigh the same in an average."
        if len(sizes) < len(questions):
            yield "An average gives each question of a task the same weight."
    parts = [table for table in shown if is_breakdown(table)]
    if parts and sum(_size(table) for table in parts) < sum(sizes.values()):
        yield f"Items whose {quote(by)} is missing or rare are in none of its columns."
    whole = sum(_size(table) for table in questions)
    unit = "items" if len(sizes) == len(questions) else "gold answers"
    if 0 < (scored := sum(_of_people(table, GOLD) for table in questions)) < whole:
        yield f"Human covers only {scored:,} of the {whole:,} {unit}, where experts gave the gold. Models cover all."
    if scored := sum(_of_people(table, OTHERS) for table in questions):
        yield (
            f"Against the other votes, Human covers {scored:,} of the {whole:,} {unit}. It leaves out each vote for "
            "which the others have no majority, so it cannot be compared with a model."
        )


def _size(table: Table) -> int:
    return max(cell["n"] for row in table["rows"] for cell in row["cells"])


def _of_people(table: Table, against: str) -> int:
    rows = (row for row in table["rows"] if (row["raters"], row["against"]) == (HUMAN, against))
    return sum(row["cells"][_main_column(table)]["n"] for row in rows)


def choice_name(by: str) -> str:
    return by.removeprefix(TAG)


def percent(cell: Interval) -> str:
    return printing.DASH if cell["value"] is None else f"{100 * cell['value']:.1f}"


def csv_header(table: ResultsTable) -> list[str]:
    return ["setting", "model", *(column["title"] for column in table["columns"]), "notes"]


def csv_rows(table: ResultsTable) -> Iterator[list[object]]:
    """Unrounded percentages, with an empty cell for a dash. The first row carries the notes."""
    notes = " ".join(note for note in table["notes"] if note != _BOLD)
    for at, row in enumerate(table["rows"]):
        scores = [None if cell["value"] is None else 100 * cell["value"] for cell in row["cells"]]
        yield [row["group"], _name(row), *scores, "" if at else notes]


def as_markdown(table: ResultsTable) -> str:
    head, *body = _grid(table, printing.escape_markdown, "**{}**".format, "*{}*".format)
    lines = (f"| {' | '.join(line)} |" for line in [head, ["---", *["---:"] * (len(head) - 1)], *body])
    return "\n".join([*lines, "", printing.escape_markdown(" ".join(table["notes"])), ""])


def as_latex(table: ResultsTable) -> str:
    grid = _grid(table, latex.escape, r"\textbf{{{}}}".format, r"\textit{{{}}}".format)
    grid = [["--" if cell == printing.DASH else cell for cell in line] for line in grid]
    caption = latex.escape(" ".join(table["notes"]))
    return latex.for_pasting([latex.table(f"l{'r' * len(table['columns'])}", grid, caption)]) + "\n"


def as_plain_text(table: ResultsTable) -> str:
    lines = printing.aligned(_grid(table, printing.one_line, "{}*".format, "{}:".format))
    return "\n".join([*lines, *(printing.one_line(note.replace("Bold:", "*:")) for note in table["notes"]), ""])


def _name(row: ResultsRow) -> str:
    return printing.rater_name(row["raters"], row["against"])


def name_in_group(row: ResultsRow) -> str:
    """Without the setting, which the heading above it gives."""
    return _name(row).removesuffix(f" ({row['group']})")


def _grid(
    table: ResultsTable, escape: Callable[[str], str], bold: Callable[[str], str], heading: Callable[[str], str]
) -> list[list[str]]:
    lines = [["Model", *(escape(column["title"]) for column in table["columns"])]]
    for group, rows in groupby(table["rows"], lambda row: row["group"]):
        lines.append([heading(escape(group[:1].upper() + group[1:])), *[""] * len(table["columns"])])
        for row in rows:
            cells = (bold(percent(cell)) if cell["best"] else percent(cell) for cell in row["cells"])
            lines.append([escape(name_in_group(row)), *cells])
    return lines
