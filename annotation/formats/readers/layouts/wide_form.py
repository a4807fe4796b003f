"""One item in each row and one column for each rater, with or without ids, content or a header."""

import re
from collections.abc import Iterator, Sequence
from itertools import count

from annotation.formats.readers.layouts.raters import RATER_NAME, find_id_column, find_raters, refuse_lookalikes
from annotation.formats.readers.names import WORKER_NAMES, Renamer, find, fold, listed, mapped
from annotation.formats.readers.rows import BadRow, VoteRow
from annotation.formats.readers.tables import Request, RowFault, Table, Values
from annotation.formats.readers.values import as_name, is_blank, required_name

WHOLE_WITH_POINT = re.compile(r"-?\d+\.0")
SUMMARY_ROWS = {"total", "totals", "sum", "mean", "average"}
MISSING_MARKS = {"NA", "N/A", "NaN", "nan", "null", "NULL", "None", ".", "-", "*"}


def recognises(table: Table, request: Request) -> bool:
    given = request.options.columns
    answers = (*request.questions, "label", "prediction")
    if any(name in given for name in ("worker", *answers)) or find(table.columns, *WORKER_NAMES):
        return False
    if find(table.columns, *answers) and sum(bool(RATER_NAME.match(fold(name))) for name in table.columns) < 2:
        return False
    id_column = find_id_column(table, request)
    task = find(table.columns, "task") or "task"
    ids = {(str(values.get(task)), str(values.get(id_column))) for values in table.head} if id_column else table.head
    # Where items come again and again, each row is one vote.
    return len(ids) * 3 > len(table.head) * 2 and len(find_raters(table, request, id_column)) > 1


def read(tables: Sequence[Table], request: Request) -> Iterator[VoteRow | BadRow]:
    (table,) = tables
    id_column = find_id_column(table, request)
    raters = find_raters(table, request, id_column)
    refuse_lookalikes(table, raters, id_column)
    others = [name for name in table.columns if name not in raters and name != id_column]
    request.note(f"Each of {len(raters):,} columns is one worker: {listed(raters)}.")
    request.note(f'Items are named by "{id_column}".' if id_column else "Items are numbered in the order of the rows.")
    if others:
        request.note(f"These columns were not read as workers: {listed(others)}.")
    if pointed := _with_added_points(table, raters):
        request.note(f"Labels such as 1.0 were read as 1 in {listed(sorted(pointed))}, to match the other columns.")
    question = request.questions[0] if len(request.questions) == 1 else "label"
    given = {ours: theirs for ours, theirs in mapped(table, request).items() if ours not in ("id", "item")}
    rename = Renamer(given, ["task", *request.known], request)
    numbers = count(1)
    columns = set(table.columns)

    def convert(place: str, values: Values) -> Iterator[VoteRow]:
        item = required_name(values.get(id_column), "item") if id_column else str(next(numbers))
        if item.casefold() in SUMMARY_ROWS:
            raise RowFault(f'"{item}" looks like a summary and not an item. Remove the row, or give it another id.')
        fields = rename({name: values[name] for name in others if name in values})
        task = as_name(fields.pop("task", None), "task")
        # In JSON, a rater may first appear far down the file.
        for rater in raters if values.keys() <= columns else [*raters, *sorted(values.keys() - columns)]:
            if not is_blank(label := values.get(rater)):
                if isinstance(label, str) and label in MISSING_MARKS:
                    request.note(f'"{label}" was read as a label. Where it means no vote, leave the cell empty.')
                answer = str(label).removesuffix(".0") if rater in pointed else label
                yield VoteRow(place, item, task, rater, {question: answer}, dict(fields))

    return table.each(convert)


def _with_added_points(table: Table, raters: list[str]) -> set[str]:
    """pandas writes 1 as 1.0 in a column with gaps, whose rater would then never agree with the others."""
    cells = {name: [str(row[name]) for row in table.head if not is_blank(row.get(name))] for name in raters}
    if not any(cell.isdecimal() for column in cells.values() for cell in column):
        return set()
    return {name for name, column in cells.items() if column and all(map(WHOLE_WITH_POINT.fullmatch, column))}
