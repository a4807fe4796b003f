"""Store most of a large file's votes without settling each item.

Items that have nothing but an unopened crowd round, and that get the same answers, end in the same state. So the first
of them is stored and settled as usual, and the others copy its state.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

from annotation.models import Item, Round, TaskRow
from annotation.models.sql import Statement
from annotation.services.bulk import Updates
from annotation.services.imports.spool import StagedVote

_OF_A_ROUND = ("state", "origin", "seats", "offered", "taken", "cast", "as_is")
_OF_AN_ITEM = ("status", "support", "conflict", "recheck")
# One table in each, since a join is planned badly while the import is making the statistics stale.
_ROUNDS = Statement(
    """SELECT item_id, id, stage = 'crowd' AND state = 'collecting' AND taken = 0 AND NOT early_stop AND NOT as_is,
    origin, seats, offered FROM annotation_round WHERE item_id IN LIST [[FOR NO KEY UPDATE]]"""
)
_ANSWERED = Statement(
    " UNION ".join(
        f"SELECT item_id FROM annotation_{name} WHERE item_id IN LIST" for name in ("vote", "ruling", "modellabel")
    )
)


Held = tuple[str, str, str]
"""A locked item's key, split and review."""


class Untouched(NamedTuple):
    key: str
    item_id: int
    round_id: int
    seats: int
    pattern: Hashable
    """All that decides its state once the votes are stored."""


class Outcomes:
    """The states in which the items of one import have ended, by pattern."""

    def __init__(self) -> None:
        self._known: dict[Hashable, tuple[dict[str, Any], dict[str, Any]]] = {}

    def __contains__(self, item: Untouched) -> bool:
        return item.pattern in self._known

    def learn(self, items: list[Untouched], staged: Mapping[str, list[StagedVote]]) -> None:
        """Call once these items are settled. One whose votes were refused teaches nothing."""
        rounds = Round.objects.select_related("item").in_bulk([item.round_id for item in items])
        for item in items:
            if (round_ := rounds[item.round_id]).cast == len(staged[item.key]):
                of_round = {name: getattr(round_, name) for name in _OF_A_ROUND}
                # Writing the seats, even unchanged, would run their guard for every round.
                if round_.seats == item.seats:
                    del of_round["seats"]
                of_item = {name: getattr(round_.item, name) for name in _OF_AN_ITEM}
                self._known[item.pattern] = of_round, of_item

    def copy_to(self, items: list[Untouched]) -> None:
        """The caller then stores each item's votes, in the seats from 1 up."""
        by_pattern = defaultdict(list)
        for item in items:
            by_pattern[item.pattern].append(item)
        round_updates, item_updates = Updates(Round), Updates(Item)
        for pattern, alike in by_pattern.items():
            of_round, of_item = self._known[pattern]
            round_updates.add(*(item.round_id for item in alike), **of_round)
            item_updates.add(*(item.item_id for item in alike), **of_item)
        round_updates.write()
        item_updates.write()


def untouched(row: TaskRow, items: Mapping[int, Held], staged: Mapping[str, list[StagedVote]]) -> list[Untouched]:
    """Find those among these locked items whose state will depend on their new answers alone."""
    task = row.project.protocol.task[row.name]
    if not task.is_plain or task.follow_ups:
        return []
    ids, task_id, found = list(items), row.pk, []
    rounds, answered = _ROUNDS.all(ids), {pk for (pk,) in _ANSWERED.all(ids, ids, ids)}
    number = Counter([round_[0] for round_ in rounds])
    for pk, round_id, is_unopened, origin, seats, offered in rounds:
        key, split, review = items[pk]
        if is_unopened and not review and number[pk] == 1 and pk not in answered:
            answers = sorted([vote.answers for vote in staged[key]])
            found.append(Untouched(key, pk, round_id, seats, (task_id, split, origin, seats, offered, *answers)))
    return found
