"""One item in each row and one column for each rater, with or without ids, content or a header."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count

from annotation.errors import BadInput
from annotation.formats.readers.grids import unnamed
from annotation.formats.readers.names import ITEM_NAMES, WORKER_NAMES, Renamer, find, fold, listed, mapped
from annotation.formats.readers.rows import BadRow, VoteRow
from annotation.formats.readers.tables import Request, Table, Values
from annotation.formats.readers.values import as_name, is_blank, required_name

RATER_NAME = re.compile(r"(worker|annotator|rater|coder|judge|labell?er|expert|reviewer|observer|turker)(?!s$)")
# These columns hold labels too, and would inflate agreement if they were counted as raters.
SUMMARY_NAME = re.compile(
    r"gold|truth|majority|consensus|adjudicat|^(final|correct|true|agree|disagree|mean|median|mode$|average|total|sum$)"
)
REMARK_NAME = re.compile(r"comment|notes?$|remark|reason|confidence|time$|seconds$|^split$|^(original)?task$")
MISSING_MARKS = {"NA", "N/A", "NaN", "nan", "null", "NULL", "None", ".", "-", "*"}


def recognises(table: Table, request: Request) -> bool:
    given = request.options.columns
    answers = (*request.questions, "label", "prediction")
    if any(name in given for name in ("worker", *answers)) or find(table.columns, *WORKER_NAMES):
        return False
    if find(table.columns, *answers) and sum(bool(RATER_NAME.match(fold(name))) for name in table.columns) < 2:
        return False
    return len(_raters(table, request, _id_column(table, request))) > 1


def read(tables: Sequence[Table], request: Request) -> Iterator[VoteRow | BadRow]:
    (table,) = tables
    id_column = _id_column(table, request)
    raters = _raters(table, request, id_column)
    _refuse_lookalikes(table, raters, id_column)
    others = [name for name in table.columns if name not in raters and name != id_column]
    request.note(f"Each of {len(raters):,} columns is one worker: {listed(raters)}.")
    request.note(f'Items are named by "{id_column}".' if id_column else "Items are numbered in the order of the rows.")
    if others:
        request.note(f"These columns were not read as workers: {listed(others)}.")
    question = request.questions[0] if len(request.questions) == 1 else "label"
    given = {ours: theirs for ours, theirs in mapped(table, request).items() if ours not in ("id", "item")}
    rename = Renamer(given, ["task", *request.known], request)
    numbers = count(1)
    columns = set(table.columns)

    def convert(place: str, values: Values) -> Iterator[VoteRow]:
        item = required_name(values.get(id_column), "item") if id_column else str(next(numbers))
        fields = rename({name: values[name] for name in others if name in values})
        task = as_name(fields.pop("task", None), "task")
        # In JSON, a rater may first appear far down the file.
        for rater in raters if values.keys() <= columns else [*raters, *sorted(values.keys() - columns)]:
            if not is_blank(label := values.get(rater)):
                if isinstance(label, str) and label in MISSING_MARKS:
                    request.note(f'"{label}" was read as a label. Where it means no vote, leave the cell empty.')
                yield VoteRow(place, item, task, rater, {question: label}, dict(fields))

    return table.each(convert)


def _labels(table: Table, column: str) -> list[str]:
    return [str(label).strip().casefold() for row in table.head if not is_blank(label := row.get(column))]


def _id_column(table: Table, request: Request) -> str | None:
    given = mapped(table, request)
    if named := given.get("item") or given.get("id") or find(table.columns, *ITEM_NAMES):
        return named
    if not table.columns:
        return None
    first, *rest = table.columns
    if table.has_header and fold(first) in (fold(unnamed(0)), "unnamed:0", "#", "no", "no.", "index", "row"):
        return first
    ids = _labels(table, first)
    if len(set(ids)) < len(table.head) or find(request.known, first) or RATER_NAME.match(fold(first)):
        return None
    if table.has_header and _stem(first) in map(_stem, rest):
        return None
    labels = {label for column in rest for label in _labels(table, column)}
    counts_up = len(ids) > 3 and ids in ([str(at + start) for at in range(len(ids))] for start in (0, 1))
    return first if counts_up or len(set(ids) - labels) * 2 > len(ids) else None


def _stem(name: str) -> str:
    """What "r1" and "r2", or "vote_a" and "vote_b", have in common."""
    return re.sub(r"\d+|(?<=[ _-])[a-z]$", "#", name.casefold())


def _raters(table: Table, request: Request, id_column: str | None) -> list[str]:
    """Raters' columns are named alike, or else draw on the same labels."""
    content = {id_column, *mapped(table, request).values(), *(find(table.columns, name) for name in request.known)}
    candidates = [
        name
        for name in table.columns
        if name not in content
        and not (SUMMARY_NAME.search(fold(name)) or REMARK_NAME.search(fold(name)))
        and not (name != table.columns[0] and fold(name) in ("label", "prediction"))
    ]
    labels = {name: _labels(table, name) for name in candidates}
    users = Counter(label for name in candidates for label in set(labels[name]))
    sharing = {name for name in candidates if sum(users[label] > 1 for label in labels[name]) * 2 >= len(labels[name])}
    if not table.has_header:
        # Long texts are content. Anything else is a rater, however oddly they label.
        return [name for name in candidates if name in sharing or len(set(labels[name])) * 2 <= len(table.head) + 2]
    called = [name for name in candidates if RATER_NAME.match(fold(name))]
    stems = Counter(_stem(name) for name in sharing)
    alike = [name for name in candidates if stems[_stem(name)] > 1 or name in called]
    if len(alike) < 2:
        alike = [name for name in candidates if name in sharing]
        return alike if sum(bool(labels[name]) for name in alike) > 1 else []
    vocabulary = {label for name in alike for label in labels[name]}
    return [
        name
        for name in candidates
        if name in alike or (name in sharing and labels[name] and set(labels[name]) <= vocabulary)
    ]


def _refuse_lookalikes(table: Table, raters: list[str], id_column: str | None) -> None:
    """Two other kinds of table would pass for this one, and give a wrong figure with no error."""
    rows = [[str(values.get(name, "")).strip() for name in raters] for values in table.head]
    if len(rows) >= 5 and all(cell.isdecimal() and len(cell) < 9 for row in rows for cell in row):
        sums = {sum(map(int, row)) for row in rows}
        if len(sums) == 1 and any("0" in row for row in rows) and len({tuple(sorted(row)) for row in rows}) > 1:
            raise BadInput(
                f"Every row of {table.name} adds up to {sums.pop()}, so it seems to count the votes for each label. "
                "Give the votes themselves, as the columns item, worker and label, or as one column for each rater."
            )
    if len(table.columns) < 3 or id_column or any(RATER_NAME.match(fold(name)) for name in raters[1:]):
        return
    first, second, third = table.columns[:3]
    pairs = [(str(values.get(first)), str(values.get(second))) for values in table.head]
    is_full = all(len(_labels(table, name)) == len(pairs) for name in (first, second))
    if is_full and len(pairs) >= 6 and len(set(pairs)) >= 0.95 * len(pairs):
        overlap = set(_labels(table, first)) & set(_labels(table, second))
        if len(pairs) >= 12 or not overlap:
            example = f'{{"item": "{first}", "worker": "{second}", "label": "{third}"}}'
            raise BadInput(
                f"{table.name} could have one vote in each row, or one column for each rater. Call its columns item, "
                f"worker and label, or rater1, rater2 and so on; or set the option columns, such as {example}."
            )
