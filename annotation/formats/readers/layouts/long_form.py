"""One vote in each record: an item, perhaps a worker, and the answers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from annotation.formats.readers.doubts import Doubt, Reading
from annotation.formats.readers.layouts.columns import named_columns, reading
from annotation.formats.readers.layouts.rejected import check_plain_status, without_rejected
from annotation.formats.readers.names import (
    ITEM_NAMES,
    LABEL_NAMES,
    WORKER_NAMES,
    Renamer,
    advise,
    find,
    fold,
    listed,
    mapped,
)
from annotation.formats.readers.rows import LAYOUTS, BadRow, VoteRow
from annotation.formats.readers.tables import Request, Table, Values
from annotation.formats.readers.values import as_name, is_blank, required_name
from annotation.protocol.anonymous import placeholder

# These may also be an item's content, so they name the worker only where an item has several rows.
USER_NAMES = ("user_id", "user", "username", "participant", "reviewer")


class NotLong(Doubt):
    """The item, the worker or the answer has no column, so the table may have another layout."""


def read(tables: Sequence[Table], request: Request) -> Iterator[VoteRow | BadRow]:
    cast: Counter[tuple[str | None, str]] = Counter()
    return chain.from_iterable([_read_table(table, request, cast) for table in tables])


def _read_table(table: Table, request: Request, cast: Counter[tuple[str | None, str]]) -> Iterator[VoteRow | BadRow]:
    """`cast` counts each item's anonymous votes so far."""
    given = _roles(table, request)
    questions = request.questions
    has_worker = "worker" in given
    task_names = [] if given["item"] == find(table.columns, "task") else ["task"]
    rename = Renamer(given, [*task_names, *questions, *request.known], request)
    answer_names = [*questions, *(["label"] if "label" in given and "label" not in questions else [])]
    answer_columns = [column for name in answer_names if (column := given.get(name) or find(table.columns, name))]
    request.understand("long", item=[given["item"]], worker=[given.get("worker")], answer=answer_columns)
    check_plain_status(table, request, given["item"], answer_columns)
    if request.needs_workers and not has_worker and not request.options.layout:
        _check_anonymous(table, given["item"], [*given.values(), *answer_columns, "task"])

    def convert(place: str, values: Values) -> tuple[VoteRow]:
        fields = rename(values)
        item = required_name(fields.pop("item", None), "item")
        task = as_name(fields.pop("task"), "task") if "task" in fields else None
        worker = required_name(fields.pop("worker", None), "worker") if has_worker else None
        answers = {name: value for name in answer_names if not is_blank(value := fields.pop(name, None))}
        if request.needs_workers and not has_worker:
            cast[task, item] += 1
            worker = placeholder(cast[task, item])
        return (VoteRow(place, item, task, worker, answers, fields),)

    return without_rejected(table, request).each(convert)


def _check_anonymous(table: Table, item: str, taken: list[str]) -> None:
    """Votes are anonymous beyond doubt where items have several, and no other column tells them apart."""
    items = len({(str(row.get("task")), str(row.get(item))) for row in table.head})
    rest = [name for name in table.columns if name not in taken]
    pairs = {name: len({(str(row.get(item)), str(row.get(name))) for row in table.head}) for name in rest}
    rivals = sorted((name for name in rest if pairs[name] > items or items == len(table.head)), key=lambda n: -pairs[n])
    if rivals or items == len(table.head):
        anonymous = Reading(f"{LAYOUTS['long']}, with no worker ids", {"layout": "long"})
        raise NotLong(f'{table.name} has no column "worker".', [anonymous, *_each_as("worker", rivals[:3])])


def _each_as(role: str, columns: Sequence[str]) -> list[Reading]:
    words = role if role in ("item", "worker") else "answer"
    return [Reading(f'The {words} is "{column}"', {"columns": {role: column}}) for column in columns]


def _declared_answers(table: Table, request: Request, given: dict[str, str]) -> dict[str, str]:
    """Match the option `answer_columns` to the questions: by name, and the rest in order."""
    columns = [name for name in named_columns(table, request.options.answer_columns) if name not in given.values()]
    named = {name: column for name in request.questions if (column := find(columns, name))}
    rest = [column for column in columns if column not in named.values()]
    unanswered = [name for name in request.questions if name not in named and name not in given]
    if len(rest) == 1 and len(unanswered) > 1:
        return named | {"label": rest[0]}
    if rest and len(rest) != len(unanswered):
        raise Doubt(
            f"With one vote in each row, each answer column needs a question of its own: {listed(request.questions)}.",
            [reading(request.options.layout or "long", table, [column]) for column in columns],
        )
    return named | dict(zip(unanswered, rest, strict=False))


def _roles(table: Table, request: Request) -> dict[str, str]:
    """The option `columns`, completed with the columns for the item, the worker and a lone answer."""
    given = mapped(table, request)
    for alias, name in (("id", "item"), ("prediction", "label")):
        if alias in given and name not in given:
            given[name] = given.pop(alias)
    questions = request.questions
    lone = questions[0] if len(questions) == 1 else "label"
    if "label" in given and lone not in given:
        given[lone] = given.pop("label")
    given |= _declared_answers(table, request, given)

    def free() -> list[str]:
        content = {find(table.columns, name) for name in (*questions, *request.known)}
        return [column for column in table.columns if column not in given.values() and column not in content]

    def assign(role: str, column: str | None) -> None:
        if column is not None:
            given[role] = column
            if column not in (role, "id", "label", "prediction"):
                request.note(f'The column "{column}" was read as "{role}".')

    if "item" not in given:
        unclaimed = [column for column in table.columns if column not in given.values()]
        # A protocol may show a field called "item", whose file then has its ids under "id".
        own = find(unclaimed, *(("id", "item") if "item" in request.known else ("item", "id")))
        # In a database's table of votes, "id" numbers the votes.
        other = find([column for column in free() if column != own], *ITEM_NAMES)
        if own and other and find(table.columns, *WORKER_NAMES) and _repeats(table, other) and not _repeats(table, own):
            own = other if fold(own) == "id" else own
        # crowd-kit and Toloka call an item a task.
        assign("item", own or find(free(), *ITEM_NAMES, "task", "question"))
    if "item" not in given:
        others = (*WORKER_NAMES, *LABEL_NAMES, *questions, "truth", "gold")
        likely = [column for column in table.columns if column not in given.values() and not find([column], *others)]
        likely = [column for column in likely if _tells_items_apart(table, request, column)] or likely
        question = f'{table.name} has no column "item". It has {listed(table.columns)}.'
        raise NotLong(question if likely else f"{question} {advise('item')}", _each_as("item", likely[:3]))
    if "worker" not in given:
        assign("worker", find(free(), *WORKER_NAMES, *(USER_NAMES if _repeats(table, given["item"]) else ())))
    # A test set with a column of predictions added still holds its gold, which would score full marks.
    rivals = [find(table.columns, lone) or find(free(), "label"), find(free(), "prediction")]
    if all(rivals) and lone not in given and "worker" not in given:
        raise Doubt(
            f'{table.name} has both "{rivals[0]}" and "{rivals[1]}", and either could be the answer.',
            _each_as(lone, [str(rival) for rival in reversed(rivals)]),
        )
    has_answers = any(name in given or find(table.columns, name) for name in questions)
    if lone not in given and not find(table.columns, *({lone} & set(questions))):
        rest = [column for column in free() if column != find(table.columns, "task")]
        if has_answers:
            assign(lone, find(rest, "label", "prediction"))
        elif column := find(rest, "label", "prediction") or _only_answer(rest):
            assign(lone, column)
        else:
            raise NotLong(
                f"{table.name} has no column for the answer: {listed(dict.fromkeys([*questions, 'label']))}. "
                f"It has {listed(table.columns)}.",
                _each_as(lone, rest),
            )
    return given


def _tells_items_apart(table: Table, request: Request, column: str) -> bool:
    """Whether, with this column as the item, few votes would be repeats. Anonymous votes never are."""
    worker = find(table.columns, request.options.columns.get("worker", "worker"), *WORKER_NAMES)
    votes = {tuple(str(row.get(name or "")) for name in ("task", column, worker)) for row in table.head}
    return (request.needs_workers and not worker) or len(votes) * 3 > len(table.head) * 2


def _repeats(table: Table, column: str) -> bool:
    return len({str(values.get(column)) for values in table.head}) < len(table.head)


def _only_answer(columns: list[str]) -> str | None:
    likely = [column for name in (*LABEL_NAMES, "OUTPUT:result") if (column := find(columns, name))] or columns
    return likely[0] if len(likely) == 1 else None
