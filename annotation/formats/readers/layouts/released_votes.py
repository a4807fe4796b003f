"""The votes of one of our own releases, whose answers are an object under `answers`."""

import contextlib
from collections.abc import Iterator, Sequence

from annotation.errors import BadInput
from annotation.formats.readers.layouts.answers import Matcher, an_object
from annotation.formats.readers.rows import BadRow, VoteRow
from annotation.formats.readers.tables import Request, RowFault, Table, Values


def recognises(table: Table, request: Request) -> bool:
    has_answers = any(isinstance(values.get("answers"), dict) for values in table.head)
    return has_answers and {"item", "worker"} <= set(table.columns) and "answers" not in request.questions


def read(tables: Sequence[Table], request: Request) -> Iterator[VoteRow | BadRow]:
    (table,) = tables
    names: list[str] = []
    for values in table.head:
        with contextlib.suppress(RowFault):
            names += an_object(values.get("answers"), "answers")
    matcher = Matcher(table.name, request, names, ["task"])
    stage = table.head[0].get("stage")

    def convert(place: str, values: Values) -> Iterator[VoteRow]:
        if values.get("stage") != stage:
            raise BadInput(
                f"{place}: the stage changes from {stage} to {values.get('stage')}, and stages must not be mixed. "
                "Keep one stage's votes in the file."
            )
        answers = an_object(values.get("answers"), "answers")
        yield matcher.row(place, values.get("item"), values.get("worker"), answers, {"task": values.get("task")})

    return table.each(convert)
