"""Work through many values a few at a time, in constant memory."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

SIZE = 1000


def chunks(values: Iterable[T], size: int = SIZE) -> Iterator[list[T]]:
    iterator = iter(values)
    while chunk := list(islice(iterator, size)):
        yield chunk


def work_beside_reading(work: Callable[[T], None], values: Iterable[T]) -> None:
    """Call `work` on each value in turn, in a second thread, while this one waits for the next.

    Only `values` may use the database, since each thread has its own session.
    """
    with ThreadPoolExecutor(1) as pool:
        last = pool.submit(lambda: None)
        for value in values:
            last.result()
            last = pool.submit(work, value)
        last.result()
