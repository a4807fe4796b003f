"""Take seats away from a task's rounds, after the protocol has lowered its number of votes."""

from django.db.models.functions import Least

from annotation.chunks import chunks
from annotation.models import Lease, Round, TaskRow
from annotation.queries.projects.edits import highest_seat
from annotation.services.changes.steps import locked_step
from annotation.services.work.seats import evict


def remove_seats(row: TaskRow, stage: str, seats: int) -> set[int]:
    """Lower every round's N to `seats`, unless a higher seat is voted or held. Return the items to settle."""
    large = row.rounds.filter(stage=stage, as_is=False, seats__gt=seats).exclude(state=Round.State.CANCELLED)
    ids = set(large.values_list("item_id", flat=True))
    if not seats or not ids or highest_seat(row, stage) > seats:
        return set()
    for chunk in chunks(sorted(ids)):
        with locked_step(chunk):
            rounds = large.filter(item_id__in=chunk)
            evict(Lease.objects.filter(round__in=rounds, seat__gt=seats))
            rounds.update(seats=seats, offered=Least("offered", seats), taken=Least("taken", seats))
    return ids
