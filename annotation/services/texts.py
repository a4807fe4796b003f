"""Names, notes and reasons that people type."""

from annotation.errors import BadInput
from annotation.protocol.values import check_storable

NAME, NOTE = 150, 5000


def typed(text: str, what: str, limit: int = NOTE) -> str:
    if len(text) > limit:
        raise BadInput(f"The {what} is longer than {limit:,} characters.")
    return check_storable(text, f"The {what}")
