"""The short transactions of long work. Within a large change, a step first saves the rows that it may alter."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from django.db import connection, transaction
from django.utils import timezone
from pydantic_core import to_json

from annotation.errors import Conflict
from annotation.models import Change
from annotation.models.sql import Statement
from annotation.services.changes.saved_rows import PARTS, STATE
from annotation.services.locks import lock_items

_TOUCH = Statement("UPDATE annotation_change SET touched_at = %s WHERE uid = %s AND NOT failed")
_SAVE = Statement("INSERT INTO annotation_savedrows (change, first_item, last_item, tables) VALUES (%s, %s, %s, %s)")


@dataclass
class Stepping:
    change: Change
    saved: set[int] = field(default_factory=set)
    is_in_a_step: bool = False


stepping: ContextVar[Stepping | None] = ContextVar("stepping", default=None)
"""The large change that this thread is making."""


@contextmanager
def step() -> Iterator[None]:
    """One short transaction of long work. On SQLite it is followed by a pause, in which other writers get their turn.

    They only look for it now and then, up to a tenth of a second apart.
    """
    start = time.monotonic()
    with transaction.atomic():
        yield
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        time.sleep(min(time.monotonic() - start, 0.11))


@contextmanager
def item_step(item_ids: Iterable[int] = ()) -> Iterator[None]:
    """Wrap every write to a chunk of items, or to their rounds, leases, votes, rulings or labels.

    Within a large change this is a step, or a part of the present one. Elsewhere it does nothing, and the writes belong
    to the caller's transaction.
    """
    now = stepping.get()
    if now is None:
        yield
    elif now.is_in_a_step:
        _save_state(now, item_ids)
        yield
    else:
        now.is_in_a_step = True
        try:
            with step():
                hold_change(now.change)
                _save_state(now, item_ids)
                yield
        finally:
            now.is_in_a_step = False


@contextmanager
def locked_step(item_ids: list[int]) -> Iterator[None]:
    """An `item_step` that locks its items outside a large change too."""
    with item_step(item_ids):
        lock_items(item_ids)
        yield


def include(item_ids: Iterable[int]) -> None:
    """Add items to the present `item_step`, before writing to them."""
    if now := stepping.get():
        _save_state(now, item_ids)


def save_content(item_ids: list[int]) -> None:
    """Call in an `item_step`, before replacing these items' fields, key answers or explanation."""
    if (now := stepping.get()) and item_ids:
        _save(now.change, ["content"], item_ids)


def hold_change(change: Change) -> None:
    """Lock the change's row, so that it cannot be given up for dead during this transaction."""
    if not _TOUCH.run(timezone.now(), change.uid):
        raise Conflict("This change stalled for so long that it was undone. Nothing was stored: try again.")


def _save_state(now: Stepping, item_ids: Iterable[int]) -> None:
    """Nobody else writes to an item that the change has reached, so its first state is the only one to save."""
    if ids := [pk for pk in item_ids if pk <= now.change.last_item and pk not in now.saved]:
        _save(now.change, STATE, ids)
        now.saved.update(ids)


def _save(change: Change, parts: list[str], ids: list[int]) -> None:
    # This encoder is quicker than the field's own.
    _SAVE.run(change.uid, min(ids), max(ids), to_json({name: PARTS[name].read(ids) for name in parts}).decode())
