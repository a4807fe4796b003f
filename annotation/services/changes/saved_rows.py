"""Read the columns that a large change may alter, in a form that can be stored as JSON."""

from datetime import UTC, datetime
from typing import Any

from django.db.models import Model

from annotation.models import Item, Lease, ModelLabel, Round, Ruling, Vote
from annotation.models.sql import Statement


class Part:
    """Some columns of the rows that belong to a list of items."""

    def __init__(self, model: type[Model], columns: str, where: str = "item_id IN LIST") -> None:
        self.model, self.columns = model, ("id", *columns.split())
        names = ", ".join(f'"{name}"' for name in self.columns)
        self._select = Statement(f"SELECT {names} FROM {model._meta.db_table} WHERE {where}")

    def read(self, item_ids: list[int]) -> list[Any]:
        """JSON columns stay as text, and times become text."""
        rows = self._select.all(item_ids)
        return [tuple(map(_storable, row)) for row in rows] if self.model in (Lease, ModelLabel) else rows


_OF_AN_ITEM = "key position group split sampled sampled_late review status support conflict recheck"
_OF_A_LEASE = "member_id state seat free_at"
PARTS = {
    # This comes first, since it locks the items.
    "items": Part(Item, _OF_AN_ITEM, "id IN LIST [[FOR NO KEY UPDATE]]"),
    "rounds": Part(Round, "state origin position seats offered taken cast as_is early_stop"),
    "leases": Part(Lease, _OF_A_LEASE, "round_id IN (SELECT id FROM annotation_round WHERE item_id IN LIST)"),
    "check_leases": Part(Lease, _OF_A_LEASE, "item_id IN LIST AND round_id IS NULL AND NOT (state = 'lost')"),
    "votes": Part(Vote, "stage state seat void_reason"),
    "rulings": Part(Ruling, "void"),
    "labels": Part(ModelLabel, "item_id source answers details run_id contested created_at"),
    "content": Part(Item, "fields key_answers explanation", "id IN LIST"),
}
STATE = [name for name in PARTS if name != "content"]
"""Content can be large and seldom changes, so it is saved only for the items in which it does."""


def _storable(value: Any) -> Any:
    return value.replace(tzinfo=value.tzinfo or UTC).isoformat() if isinstance(value, datetime) else value
