"""One vote in each record: an item, perhaps a worker, and the answers."""

from collections.abc import Iterator, Sequence

from annotation.errors import BadInput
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
from annotation.formats.readers.rows import BadRow, VoteRow
from annotation.formats.readers.tables import Request, Table, Values
from annotation.formats.readers.values import as_name, is_blank, required_name

# These may also be an item's content, so they name the worker only where an item has several rows.
USER_NAMES = ("user_id", "user", "username", "participant", "reviewer")


def recognises(table: Table, request: Request) -> bool:
    return True


def read(tables: Sequence[Table], request: Request) -> Iterator[VoteRow | BadRow]:
    (table,) = tables
    if not table.columns:
        return table.each(lambda place, values: ())
    given = _roles(table, request)
    questions = request.questions
    has_worker = "worker" in given
    task_names = [] if given["item"] == find(table.columns, "task") else ["task"]
    rename = Renamer(given, [*task_names, *questions, *request.known], request)
    answer_names = [*questions, *(["label"] if "label" in given and "label" not in questions else [])]

    def convert(place: str, values: Values) -> tuple[VoteRow]:
        fields = rename(values)
        item = required_name(fields.pop("item", None), "item")
        task = as_name(fields.pop("task", None), "task")
        worker = required_name(fields.pop("worker", None), "worker") if has_worker else None
        answers = {name: value for name in answer_names if not is_blank(value := fields.pop(name, None))}
        return (VoteRow(place, item, task, worker, answers, fields),)

    return table.each(convert)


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
        raise BadInput(f'{table.name} has no column "item". It has {listed(table.columns)}. {advise("item")}')
    if "worker" not in given:
        assign("worker", find(free(), *WORKER_NAMES, *(USER_NAMES if _repeats(table, given["item"]) else ())))
    # A test set with a column of predictions added still holds its gold, which would score full marks.
    rivals = [find(table.columns, lone) or find(free(), "label"), find(free(), "prediction")]
    if all(rivals) and lone not in given and "worker" not in given:
        raise BadInput(
            f'{table.name} has both "{rivals[0]}" and "{rivals[1]}", and either could be the answer. '
            f"{advise(lone, str(rivals[1]))}"
        )
    has_answers = any(name in given or find(table.columns, name) for name in questions)
    if lone not in given and not find(table.columns, *({lone} & set(questions))):
        rest = [column for column in free() if column != find(table.columns, "task")]
        if has_answers:
            assign(lone, find(rest, "label", "prediction"))
        elif column := find(rest, "label", "prediction") or _only_answer(rest):
            assign(lone, column)
        else:
            raise BadInput(
                f"{table.name} has no column for the answer: {listed(dict.fromkeys([*questions, 'label']))}. "
                f"It has {listed(table.columns)}. {advise(lone)}"
            )
    return given


def _repeats(table: Table, column: str) -> bool:
    return len({str(values.get(column)) for values in table.head}) < len(table.head)


def _only_answer(columns: list[str]) -> str | None:
    likely = [column for name in LABEL_NAMES if (column := find(columns, name))] or columns
    return likely[0] if len(likely) == 1 else None
