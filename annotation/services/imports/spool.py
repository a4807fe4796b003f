"""Hold checked rows, so that a file of any size is deduplicated and grouped in bounded memory."""

from collections.abc import Iterator
from typing import NamedTuple

from annotation.chunks import chunks
from annotation.services.imports.shelf import Shelf


class StagedItem(NamedTuple):
    task: str
    key: str
    place: str
    fields: str
    """JSON, as it is stored. So are `key_answers` and a vote's `answers`."""
    group: str
    split: str
    key_answers: str | None
    explanation: str


class StagedVote(NamedTuple):
    task: str
    key: str
    worker: str
    place: str
    answers: str


class Spool:
    def __init__(self) -> None:
        self._items: Shelf[StagedItem] = Shelf()
        self._votes: Shelf[dict[str, StagedVote]] = Shelf()
        """Each item's, by worker."""
        self._tasks: set[str] = set()
        self._workers: dict[str, None] = {}
        self._count = 0

    def close(self) -> None:
        self._items.close()
        self._votes.close()

    def add_item(self, item: StagedItem, *, replace: bool = False) -> StagedItem | None:
        """Returns the earlier row with this id, if there is one."""
        task, key = item.task, item.key
        earlier = self._items.get(task, key)
        if earlier is None:
            self._tasks.add(task)
            self._count += 1
        if earlier is None or replace:
            self._items.put(task, key, item, len(item.fields) + len(item.key_answers or "") + len(item.explanation))
        return earlier

    def item(self, task: str, key: str) -> StagedItem | None:
        return self._items.get(task, key)

    def add_vote(self, vote: StagedVote, *, replace: bool = False) -> str | None:
        """Returns the place of the earlier row from this worker on this item, if there is one."""
        task, key, worker, _, answers = vote
        votes = self._votes.get(task, key) or {}
        earlier = votes.get(worker)
        if earlier is None:
            self._tasks.add(task)
            self._workers[worker] = None
            self._count += 1
        if earlier is None or replace:
            votes[worker] = vote
            self._votes.put(task, key, votes, len(answers))
        return earlier.place if earlier else None

    def tasks(self) -> list[str]:
        return sorted(self._tasks)

    def workers(self) -> list[str]:
        return list(self._workers)

    def count(self) -> int:
        return self._count

    def items(self, task: str) -> Iterator[StagedItem]:
        """Yield the items in the file's order."""
        return self._items.in_order_put(task)

    def votes(self, task: str) -> Iterator[dict[str, list[StagedVote]]]:
        """Chunks of items, each with its votes in the file's order."""
        for chunk in chunks(list(votes.values()) for votes in self._votes.by_key(task)):
            yield {votes[0].key: votes for votes in chunk}
