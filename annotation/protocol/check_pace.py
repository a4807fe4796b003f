"""When a hidden check is due, and how far a worker's checks can be from their rate. The estimate rests on these bounds.

Each real item adds its task's weight to the worker's debt, and each check takes 1 off. A check comes at a drawn place
among the real items that add up to it. So it is never far from its turn, however a worker moves between tasks.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from math import lcm

from annotation.protocol import Protocol
from annotation.protocol.stages import Checks

_NONE, _HALF = Fraction(0), Fraction(1, 2)
_ONLY_CHECKS = Fraction(10**6)
"""The weight at a rate of 1, where real items come only once the checks are used up."""


@dataclass(frozen=True, eq=False)
class Pace:
    weights: Mapping[str, Fraction]
    """By task, the checks that go with one real item."""

    def of(self, tasks: Collection[str]) -> "Pace":
        return Pace({name: self.weights[name] for name in tasks})

    @cached_property
    def heaviest(self) -> Fraction:
        return max(self.weights.values())

    @cached_property
    def ahead(self) -> Fraction:
        """A worker's checks exceed the weight of their real items by at most this."""
        return max(self.heaviest, Fraction(1)) if self.heaviest else _NONE

    @cached_property
    def behind(self) -> Fraction:
        """And fall short of it by at most this, while there are check items for them."""
        step = Fraction(1, lcm(*(weight.denominator for weight in self.weights.values())))
        return 1 - step + _delay(self.heaviest)

    def within_bounds(self, debt: Fraction) -> Fraction:
        """A debt can leave them when the rates are edited, or the check items run out."""
        return max(-self.ahead, min(debt, self.behind))

    def is_due(self, task: str, debt: Fraction, draw: Fraction, slots: int | None) -> bool:
        """Whether a check comes before the task's next item. `draw` is in (0, 1], and `slots` are left in the batch."""
        weight = self.weights[task]
        if not weight or (debt + weight < 1 if weight > 1 else debt < 0):
            return False
        # A batch's last real item has all of its checks before it, so that every batch holds the same number.
        is_last = slots is not None and slots <= 1 + weight + debt
        return debt + weight >= draw * (1 if is_last else 1 + _delay(weight))


def pace_of(protocol: Protocol) -> Pace:
    return _pace(tuple((name, task.crowd.checks) for name, task in protocol.task.items()), protocol.limits.per_worker)


@lru_cache(maxsize=64)
def _pace(checks: tuple[tuple[str, Checks | None], ...], size: int | None) -> Pace:
    return Pace({name: _weight(own, size) for name, own in checks})


def _weight(checks: Checks | None, size: int | None) -> Fraction:
    if checks is None:
        return _NONE
    share = Fraction(checks.in_batch(size), size) if size else Fraction(checks.rate).limit_denominator(10**6)
    return share / (1 - share) if share < 1 else _ONLY_CHECKS


def _delay(weight: Fraction) -> Fraction:
    """Frequent checks may also follow their last real item. Otherwise they would have just one place to come in."""
    return weight if weight > _HALF else _NONE
