"""Seeded draws: the order of items, the experts' sample, and each item's split."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypedDict

from annotation.errors import Conflict
from annotation.protocol.splits import REST, Splits
from annotation.text import quote

_EMPTY_HASH = hashlib.blake2b(digest_size=8)


def seeded(seed: int, purpose: str, *names: str) -> int:
    """A number below 2**62 that depends on nothing else, so a draw is the same in any order and on any machine."""
    digest = _EMPTY_HASH.copy()
    digest.update("\0".join((str(seed), purpose, *names)).encode())
    return int.from_bytes(digest.digest()) >> 2


def lowest(draws: Iterable[int], count: int) -> int:
    """The highest draw in a sample of `count` items, or -1. Items of one group share a draw and stay together."""
    taken, last = 0, -1
    for draw, size in sorted(Counter(draws).items()):
        if taken >= count:
            break
        taken, last = taken + size, draw
    return last


def apportion(sizes: Mapping[str, int], count: int, chance: Callable[[str], int]) -> dict[str, int]:
    """Share `count` places among strata so that each unit has the same chance, however small its stratum.

    The strata are lined up in random order, and places are spaced evenly along the line from a random start
    (systematic sampling). Each stratum gets its exact share rounded up or down. `chance` hashes a name.
    """
    total, shares = sum(sizes.values()), {}
    reached = chance("start") % max(total, 1)
    for name in sorted(sizes, key=lambda name: (chance(f"stratum {name}"), name)):
        shares[name] = (reached + sizes[name] * count) // total - reached // total
        reached += sizes[name] * count
    return shares


@dataclass(slots=True)
class Group:
    """Items that must share a split. Without `group_by`, one item."""

    draw: int
    stratum: str
    allowed: frozenset[str]
    """The splits in which every one of its items would have gold."""
    tasks: tuple[str, ...] = ()
    """Each item's task."""
    picked: int = 0
    """How many of its items were sent by hand to the experts or to review, or to review by a panel."""
    split: str | None = None


class Drawn(TypedDict):
    """How the draw of one split went. All are numbers of items."""

    wanted: int
    pool: int
    """Those that it could take."""
    barred: int
    """Those that were still free, but lacked the labels that it requires."""
    picked: int
    """Of those that it took, the ones that people labelled only because they were picked by hand or by a panel."""
    short: int


def assign_splits(splits: Splits, groups: Sequence[Group], placed: Mapping[str, Counter[str]]) -> dict[str, Drawn]:
    """Give each group its `split`. `placed` counts, per split and task, the items whose split is already fixed."""
    totals = Counter(task for group in groups for task in group.tasks)
    for counts in placed.values():
        totals.update(counts)
    targets = _targets(splits, totals)
    # Splits that few items can enter choose first, then counts, then shares.
    order = sorted(
        targets,
        key=lambda name: (
            name not in splits.expert_only,
            name in splits.allow_model,
            not isinstance(splits.plan[name], int),
        ),
    )
    drawn = {}
    for name in order:
        need = {task: max(0, target - placed.get(name, Counter())[task]) for task, target in targets[name].items()}
        free = [group for group in groups if group.split is None]
        pool = _stratified([group for group in free if name in group.allowed], name, need)
        if name in splits.expert_only:
            _check_enough(name, need, pool)
        taken = _nearest(pool, need)
        for group in taken:
            group.split = name
        got = Counter(task for group in taken for task in group.tasks)
        drawn[name] = Drawn(
            wanted=sum(need.values()),
            pool=sum(len(group.tasks) for group in pool),
            barred=sum(len(group.tasks) for group in free if name not in group.allowed),
            picked=sum(group.picked for group in taken),
            short=(Counter(need) - got).total(),
        )
    left = [group for group in groups if group.split is None]
    _place_rest(splits, left)
    for name in (name for name in splits.plan if name not in targets):
        taken = [group for group in left if name in group.allowed]
        size, picked = sum(len(group.tasks) for group in taken), sum(group.picked for group in taken)
        barred = sum(len(group.tasks) for group in left) - size
        drawn[name] = Drawn(wanted=size, pool=size, barred=barred, picked=picked, short=0)
    return drawn


def _targets(splits: Splits, totals: Counter[str]) -> dict[str, dict[str, int]]:
    counts = {name: size for name, size in splits.plan.items() if isinstance(size, int)}
    shares = {name: size for name, size in splits.plan.items() if isinstance(size, float)}
    targets = {name: dict.fromkeys(totals, size) for name, size in counts.items()}
    # Beside "rest" a share is of all the task's items. Without it, the shares divide what the counts leave.
    has_rest = REST in splits.plan.values()
    whole = 1 if has_rest else sum(shares.values())
    bases = {task: total if has_rest else max(0, total - sum(counts.values())) for task, total in totals.items()}
    before = 0.0
    for name, share in shares.items():
        upto = before + share / whole
        targets[name] = {task: int(upto * base + 0.5) - int(before * base + 0.5) for task, base in bases.items()}
        before = upto
    return targets


def _stratified(groups: list[Group], split: str, need: Mapping[str, int]) -> list[Group]:
    """In an order that begins with a proportional sample of about the size needed, and goes on in proportion."""
    tasks: dict[str, dict[str, list[Group]]] = defaultdict(lambda: defaultdict(list))
    for group in sorted(groups, key=lambda group: group.draw):
        tasks[min(group.tasks)][group.stratum].append(group)
    # The sum depends on the seed, and says nothing about any one group's place.
    chance = partial(seeded, sum(group.draw for group in groups), split)
    ranked = []
    for task, strata in tasks.items():
        sizes = {name: len(stratum) for name, stratum in strata.items()}
        items = sum(group.tasks.count(task) for stratum in strata.values() for group in stratum)
        count = round(sum(sizes.values()) * min(1, need[task] / items))
        shares = apportion(sizes, count, partial(chance, task)) if len(strata) > 1 else sizes
        for name, stratum in strata.items():
            offset = chance(task, "offset", name) / 2**62 if len(strata) > 1 else 0.5
            for rank, group in enumerate(stratum):
                ranked.append(((rank >= shares[name], (rank + offset) / len(stratum), group.draw), group))
    return [group for _, group in sorted(ranked, key=lambda pair: pair[0])]


def _check_enough(name: str, need: Mapping[str, int], pool: Collection[Group]) -> None:
    available = Counter(task for group in pool for task in group.tasks)
    for task, count in need.items():
        if available[task] < count:
            raise Conflict(
                f"The split {quote(name)} of the task {quote(task)} needs {count} more items that the experts have "
                f"decided, and there are {available[task]}: {count - available[task]} short. Raise expert.sample, "
                "finish the experts' work, import their labels or make the split smaller."
            )


def _nearest(pool: list[Group], need: Mapping[str, int]) -> list[Group]:
    """Groups from the front of the pool whose sizes come as near to `need` as adding or swapping one can bring them."""
    left = Counter(need)
    taken: dict[tuple[str, ...], list[Group]] = defaultdict(list)
    spare: dict[tuple[str, ...], list[Group]] = defaultdict(list)
    for group in pool:
        fits = all(left[task] >= group.tasks.count(task) for task in set(group.tasks))
        (taken if fits else spare)[group.tasks].append(group)
        if fits:
            left.subtract(group.tasks)

    def miss(add: tuple[str, ...], drop: tuple[str, ...]) -> int:
        return sum(abs(count - add.count(task) + drop.count(task)) for task, count in left.items())

    while miss((), ()):
        adds, drops = ([(), *[size for size in side if side[size]][:200]] for side in (spare, taken))
        add, drop = min(((add, drop) for add in adds for drop in drops), key=lambda move: miss(*move))
        if add == drop:
            break
        if add:
            taken[add].append(spare[add].pop(0))
        if drop:
            spare[drop].append(taken[drop].pop())
        left.subtract(add)
        left.update(drop)
    return [group for groups in taken.values() for group in groups]


def _place_rest(splits: Splits, groups: list[Group]) -> None:
    """What is left goes to "rest", else to the largest share. A group that may not go there takes the next split."""
    plan = splits.plan
    open_ended = [name for name in plan if not isinstance(plan[name], int)]
    if groups and not open_ended:
        count = sum(len(group.tasks) for group in groups)
        raise Conflict(f"{count} items fit in no split. Add one to splits.sizes, such as `train: rest`.")
    open_ended.sort(key=lambda name: -1.0 if plan[name] == REST else -float(plan[name]))
    for group in groups:
        group.split = next((name for name in open_ended if name in group.allowed), open_ended[0])
