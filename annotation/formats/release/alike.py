"""Most items repeat a few patterns of crowd votes, so a release works out the gold and counts of each pattern once.

`verify` does not: it recomputes every item.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from annotation.protocol import Protocol
from annotation.protocol.gold import pattern_of
from annotation.protocol.records import ItemRecord
from annotation.protocol.stages import CROWD
from annotation.protocol.unoffered import lacked_labels


def alike(protocol: Protocol, items: Sequence[ItemRecord]) -> list[list[int]]:
    """The places of the items, in groups that share their task, split, gold, tallies and number of votes."""
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for place, item in enumerate(items):
        task = protocol.task[item.task]
        is_simple = task.is_plain and item.rounds.keys() == {CROWD} and not (item.rulings or item.models)
        if is_simple and not lacked_labels(item):
            groups[item.task, item.split, pattern_of(task, item.rounds[CROWD])].append(place)
        else:
            groups[place].append(place)
    return list(groups.values())
