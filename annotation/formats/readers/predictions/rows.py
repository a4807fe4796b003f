"""What every reader of predictions yields."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

PREDICTION = "prediction"


@dataclass(frozen=True, slots=True)
class PredictionRow:
    place: str
    id: str
    task: str | None
    cells: Mapping[str, Any]
    """By a question's id, `prediction`, or the name of a column of judge scores."""
    is_partial: bool = False
    """Whether other rows may answer the item's other questions."""
