"""Values by task and key: in memory while they are few, and in a temporary file once they are many."""

import pickle
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from typing import Generic, TypeVar

V = TypeVar("V")

MEMORY_BYTES = 64 * 2**20
_BYTES_BESIDE_THE_TEXT, _GROWTH_WHEN_READ = 350, 4


class Shelf(Generic[V]):
    def __init__(self) -> None:
        self._held: dict[str, dict[str, V]] = defaultdict(dict)
        self._bytes = self._bytes_read = 0
        self._file: sqlite3.Connection | None = None

    def close(self) -> None:
        self._held.clear()
        if self._file:
            self._file.close()

    def get(self, task: str, key: str) -> V | None:
        """After changing the value, `put` it back."""
        value = self._held[task].get(key)
        if value is None and self._file:
            return next(self._read("task = ? AND key = ?", task, key), None)
        return value

    def put(self, task: str, key: str, value: V, characters: int) -> None:
        """`characters` is the length of the text that this call adds."""
        held = self._held[task]
        held.pop(key, None)
        held[key] = value
        self._bytes += _BYTES_BESIDE_THE_TEXT + characters
        # Waiting for a quarter keeps a few very large values from being read and written for every small addition.
        if self._bytes > MEMORY_BYTES // 4 and self._bytes + self._bytes_read > MEMORY_BYTES:
            self._write()

    def in_order_put(self, task: str) -> Iterator[V]:
        if not self._file:
            return iter(self._held[task].values())
        self._write()
        return self._read("+task = ? ORDER BY rowid", task)

    def by_key(self, task: str) -> Iterator[V]:
        if not self._file:
            return map(self._held[task].__getitem__, sorted(self._held[task]))
        self._write()
        return self._read("task = ? ORDER BY key", task)

    def _write(self) -> None:
        if not self._file:
            # With no name, SQLite makes a temporary file that goes when the connection does.
            self._file = sqlite3.connect("")
            self._file.executescript(
                """PRAGMA journal_mode=OFF; PRAGMA cache_size=-32000;
                CREATE TABLE shelf (task, key, value, UNIQUE (task, key))"""
            )
        rows = ((task, key, pickle.dumps(value)) for task, held in self._held.items() for key, value in held.items())
        self._file.executemany("REPLACE INTO shelf VALUES (?, ?, ?)", rows)
        self._held.clear()
        self._bytes = self._bytes_read = 0

    def _read(self, where: str, *params: str) -> Iterator[V]:
        assert self._file
        for (value,) in self._file.execute(f"SELECT value FROM shelf WHERE {where}", params):
            self._bytes_read += _GROWTH_WHEN_READ * len(value)
            yield pickle.loads(value)
