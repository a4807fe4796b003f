"""Reads a file into the spool, checking every row. Nothing is written to the database."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain
from typing import Any, TypeVar

import pydantic_core

from annotation.chunks import chunks
from annotation.errors import BadInput
from annotation.formats.item_sample import draw
from annotation.formats.readers import BadRow, ItemRow, Source, VoteRow
from annotation.formats.readers.names import advise, find, fold
from annotation.formats.readers.no_votes import EMPTY_SET, MISSING_MARKS, advise_missing
from annotation.models import Project
from annotation.models.fields import from_json, to_json
from annotation.models.sql import Statement
from annotation.protocol import Protocol, Task
from annotation.protocol.item_placement import MAX_ID, group_and_split, named_fields
from annotation.protocol.values import Fields, as_text
from annotation.queries.projects.lookup import task_rows
from annotation.services.imports.options import ITEM_KINDS, ImportOptions
from annotation.services.imports.pictures import Pictures
from annotation.services.imports.problems import Problems
from annotation.services.imports.spool import Spool, StagedItem, StagedVote
from annotation.services.texts import NAME
from annotation.text import listing, quote

Row = TypeVar("Row", ItemRow, VoteRow)

_FIELDS_BY_KEY = Statement(
    "SELECT task_id, key, fields FROM annotation_item WHERE task_id IN LIST AND kind = 'real' AND key IN TEXTS"
)


class RowChecker:
    def __init__(
        self, project: Project, options: ImportOptions, source: Source, spool: Spool, pictures: Pictures
    ) -> None:
        self.project, self.protocol, self.options = project, project.protocol, options
        self.source, self.spool, self.pictures = source, spool, pictures
        self.problems = Problems()
        self.counts = {"rows": 0}
        self._parsed: dict[tuple[str, str], str] = {}
        self._absent: set[str] = set()
        self._tasks = _tasks_of(self.protocol, options)
        self._task = cache(self._find_task)
        self._has_images = any(task.holds_images for task in self._tasks)
        self._plain = {task.name for task in self._tasks if task.is_plain and task.with_gold == task.questions}

    def read(self, progress: Callable[[float], None]) -> None:
        """Raises BadInput, with every bad row."""
        if self.options.kind in ITEM_KINDS:
            items = _items_in(self.source, self.protocol, self.options)
            # Reading some rows and then checking them is quicker than taking turns.
            items = chain.from_iterable(chunks(items, 32))
            if self._has_images and not self.options.sample:
                items = self.pictures.ahead(items, self._images_of)
            self._read_items(self._good(items, progress))
        else:
            self._read_votes(self._good(_votes_in(self.source, self.protocol, self.options), progress))
        self.problems.refuse()
        if not self.spool.count():
            raise BadInput(f"The file has no {'items' if self.options.kind in ITEM_KINDS else 'answers'} in it.")

    def _good(self, rows: Iterable[Row | BadRow], progress: Callable[[float], None]) -> Iterator[Row]:
        every = 20 if self._has_images else 500
        for number, row in enumerate(rows):
            if number % every == 0:
                progress(self.source.progress())
            if isinstance(row, BadRow):
                self.problems.add(row.place, row.message)
            else:
                self.counts["rows"] += 1
                yield row

    def _images_of(self, row: ItemRow | BadRow) -> list[str]:
        with suppress(BadInput):
            if isinstance(row, ItemRow):
                task = self._task(row.task)
                return task.images(task.clean_fields(row.fields))
        return []

    def _count(self, name: str) -> None:
        self.counts[name] = self.counts.get(name, 0) + 1

    def _find_task(self, name: str | None) -> Task:
        if name and self.options.task and name != self.options.task:
            raise BadInput(f"the row is for the task {quote(name)}, but the import is for {quote(self.options.task)}")
        return self.protocol.find_task(name or self.options.task)

    def _read_items(self, rows: Iterable[ItemRow]) -> None:
        if self.options.sample:
            sample = draw(rows, self.options.sample, seed=self.protocol.seed, stratify_by=self.options.stratify_by)
            rows, self.counts["pool"] = sample.rows, sample.pool
        for row in rows:
            try:
                task = self._task(row.task)
                if self._lacks_columns(task, row):
                    continue
                item = self._item(task, row.id, row.place, row.fields)
            except BadInput as error:
                self.problems.add(row.place, _about(row.id, error))
                continue
            if earlier := self.spool.add_item(item, replace=self.options.duplicates == "last"):
                self._count("repeated")
                if self.options.duplicates in ("refuse", "add") and earlier[3:] != item[3:]:
                    self.problems.add(row.place, f"the id {quote(item.key)} is also in {earlier.place}{_REPEATED}")

    def _lacks_columns(self, task: Task, row: ItemRow) -> bool:
        """Report a column that the whole file lacks once, rather than for each row."""
        if task.cleaners.keys() <= row.fields.keys():
            return False
        names = (name for name in task.cleaners if name not in row.fields and name not in self.options.columns)
        absent = [name for name in names if fold(name) not in map(fold, self.source.columns)]
        for name in absent:
            if name not in self._absent:
                self._absent.add(name)
                has = listing(row.fields) or "none"
                advice = advise(name) + ' To import its votes, set "kind" to votes.' * bool(self.source.found.layout)
                self.problems.add(row.place, f"the field {quote(name)} is missing (it has: {has}). {advice}")
        return bool(absent)

    def _item(self, task: Task, key: str | None, where: str, given: Fields) -> StagedItem:
        fields = task.clean_fields(given)
        if task.holds_images:
            fields = task.map_images(fields, self.pictures.store)
        answers, explanation, real = None, "", self.options.kind not in ("qualification", "checks")
        if not real:
            names = [name for name in (*task.question, "label") if name in fields and name not in task.cleaners]
            cells = {name: fields.pop(name) for name in dict.fromkeys(names)}
            answers = to_json(task.parse_answers(cells, fields, whole=False))
            explanation = "" if "explanation" in task.cleaners else as_text(fields.pop("explanation", None))
        key = key or hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()[:16]
        if len(key) > MAX_ID:
            raise BadInput(f"the id is longer than {MAX_ID} characters")
        group, split = group_and_split(self.protocol, task.name, fields) if real else ("", "")
        return StagedItem(task.name, key, where, _as_stored(fields), group, split, answers, explanation)

    def _read_votes(self, rows: Iterable[VoteRow]) -> None:
        names = {row.pk: name for name, row in task_rows(self.project).items()}
        for chunk in chunks(rows):
            found = _FIELDS_BY_KEY.all(list(names), to_json(list({row.item for row in chunk})))
            stored = {(names[task_id], key): from_json(fields) for task_id, key, fields in found}
            for row in chunk:
                try:
                    task = self._task(row.task)
                    self._vote(task, row, self._content(task, row, stored.get((task.name, row.item))))
                except BadInput as error:
                    self.problems.add(row.place, _about(row.item, error) + _if_no_vote(row, error))

    def _content(self, task: Task, row: VoteRow, stored: Fields | None) -> Fields:
        """The fields of the item that a vote is for. A file may bring them along."""
        if stored is not None and not row.fields:
            return stored
        brought = all(name in row.fields for name in task.cleaners) and any(row.fields[n] for n in task.cleaners)
        if stored is None and (staged := self.spool.item(task.name, row.item)):
            stored = json.loads(staged.fields)
        if stored is not None:
            if brought and _wording(task, task.clean_fields(row.fields)) != _wording(task, stored):
                raise BadInput("the file shows other content than this id already has")
            return stored
        if not brought:
            needed = ", ".join(map(quote, task.cleaners))
            raise BadInput(
                f"there is no such item. Import the items first, or add their content ({needed}) to this file"
            )
        item = self._item(task, row.item, row.place, row.fields)
        self.spool.add_item(item)
        return dict(json.loads(item.fields))

    def _answers(self, task: Task, row: VoteRow, fields: Fields) -> str:
        """Return the row's checked answers as JSON. Plain answers repeat a few spellings, so they are cached."""
        spelling = (task.name, repr(row.answers)) if task.name in self._plain else None
        if spelling in self._parsed:
            return self._parsed[spelling]
        answers = to_json(task.parse_answers(row.answers, fields, whole=self.options.kind != "model"))
        if spelling and len(self._parsed) < 10_000:
            self._parsed[spelling] = answers
        return answers

    def _vote(self, task: Task, row: VoteRow, fields: Fields) -> None:
        # In a file for several tasks, a row leaves the other tasks' questions empty.
        if not row.answers:
            return self._count("unanswered")
        worker = "" if self.options.kind == "model" else row.worker or ""
        if len(worker) > NAME:
            raise BadInput(f"the worker's name is longer than {NAME} characters")
        vote = StagedVote(task.name, row.item, worker, row.place, self._answers(task, row, fields))
        if earlier := self.spool.add_vote(vote, replace=self.options.duplicates == "last"):
            self._count("repeated")
            if self.options.duplicates in ("refuse", "add"):
                raise BadInput(
                    f"{quote(worker) + ' has' if worker else 'there is'} another answer in {earlier}{_REPEATED}"
                )
        return None


def try_reading(protocol: Protocol, options: ImportOptions, source: Source) -> None:
    """Start to read as the import will, which shows whether a message's advice works."""
    next((_items_in if options.kind in ITEM_KINDS else _votes_in)(source, protocol, options), None)
    answers = [column for column, role in source.found.roles.items() if role == "answer"]
    if shown := find(answers, *(name for task in _tasks_of(protocol, options) for name in task.cleaners)):
        raise BadInput(f"{quote(shown)} is shown to annotators, so it holds no answers.")


def _tasks_of(protocol: Protocol, options: ImportOptions) -> list[Task]:
    return [protocol.find_task(options.task)] if options.task else list(protocol.task.values())


def _items_in(source: Source, protocol: Protocol, options: ImportOptions) -> Iterator[ItemRow | BadRow]:
    questions = [question.id for task in _tasks_of(protocol, options) for question in task.questions]
    answers = [] if options.kind == "items" else [*questions, "explanation"]
    return source.items([*named_fields(protocol), *answers])


def _votes_in(source: Source, protocol: Protocol, options: ImportOptions) -> Iterator[VoteRow | BadRow]:
    asked = [question for task in _tasks_of(protocol, options) for question in task.questions]
    questions = [question.id for question in asked]
    as_given = [q.id for q in asked if not (q.required and (q.is_single_label or q.has_set))]
    as_given += ["label"] if as_given and "label" not in questions else []
    return source.votes(
        questions,
        named_fields(protocol),
        needs_workers=options.kind == "votes",
        as_given=as_given,
        wants_spans=any(q.positions for q in asked),
    )


_REPEATED = '. Set "duplicates" to first or last to keep one'


def _as_stored(fields: Fields) -> str:
    """Pydantic is much quicker, and spells texts as `to_json` does."""
    return pydantic_core.to_json(fields).decode() if set(map(type, fields.values())) == {str} else to_json(fields)


def _wording(task: Task, fields: Fields) -> dict[str, Any]:
    """Return the shown fields other than images, whose paths differ between a file and storage."""
    return task.visible(fields, lambda path: None)


def _if_no_vote(row: VoteRow, error: BadInput) -> str:
    """Advice for a refused answer that may stand for no vote."""
    for answer in row.answers.values():
        if isinstance(answer, str) and answer in (*MISSING_MARKS, EMPTY_SET) and quote(answer) in error.detail:
            return f". {advise_missing('[]' if answer == EMPTY_SET else answer)}"
    return ""


def _about(key: str | None, error: BadInput) -> str:
    return f"{error.detail.rstrip('.')} (item {quote(key)})" if key else error.detail
