"""Tests between models that answered the same items.

Hits and misses on independent items get McNemar's exact test. Anything else gets a paired bootstrap: the difference
over its standard error across resamples of whole groups, against Student's t. Counting the resamples beyond zero could
give no p below 1/1000, and among ten models Holm's correction would then hardly let any difference through.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import median
from typing import Any, Literal

import numpy as np
from scipy.special import stdtr, stdtrit

from agreement.estimate import Estimate
from agreement.intervals import TAIL
from agreement.proportion import independent_groups
from agreement.scores import Score, standard_error

LEVEL = 2 * TAIL
POWER = 0.8


@dataclass(frozen=True)
class Comparison:
    """`difference` is the score of `first` less that of `second`. Its interval is not corrected for other pairs."""

    first: Any
    second: Any
    difference: Estimate
    test: Literal["mcnemar", "bootstrap"]
    p: float
    p_holm: float

    @property
    def different(self) -> bool:
        return self.p_holm < LEVEL


def compare_all(scores: Mapping[Any, Score]) -> list[Comparison]:
    """Every pair, with Holm's correction over all of them."""
    pairs = [_compare(first, second, scores[first], scores[second]) for first, second in combinations(scores, 2)]
    return [replace(pair, p_holm=p) for pair, p in zip(pairs, holm([pair.p for pair in pairs]), strict=True)]


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm (1979). statsmodels' own runs the garbage collector on every call, which is most of a leaderboard's time."""
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1.0).tolist()


def smallest_detectable(scores: Sequence[Score]) -> float | None:
    """The true difference that one test at the 5% level finds four times in five (Miller 2024).

    It takes the median standard error among the pairs of these models. Where no two differ, it supposes a rival that
    is as good and errs independently. None where the test set is too small to detect any difference.
    """
    groups = scores[0].groups
    if (worth := independent_groups(groups)) < 2:
        return None
    paired = [standard_error(a.draws - b.draws, groups) for a, b in combinations(scores, 2)]
    alone = [2**0.5 * standard_error(score.draws, groups) for score in scores]
    errors = [error for error in paired if error] or [error for error in alone if error] or [(0.5 / worth) ** 0.5]
    difference = float(stdtrit(worth - 1, 1 - TAIL) + stdtrit(worth - 1, POWER)) * median(errors)
    return difference if difference <= 1 else None


def _compare(first: Any, second: Any, one: Score, other: Score) -> Comparison:
    from statsmodels.stats.contingency_tables import mcnemar

    gap, error = one.value - other.value, standard_error(one.draws - other.draws, one.groups)
    worth = independent_groups(one.groups)
    freedom = max(worth - 1, 1)
    # With no spread to go by, allow for as many contrary groups as could have been missed.
    margin = float(stdtrit(freedom, 1 - TAIL)) * error if error else (1 + abs(gap)) * (1 - TAIL ** (1 / worth))
    difference = Estimate(gap, max(gap - margin, -1.0), min(gap + margin, 1.0), len(np.unique(one.items)))
    if one.is_share and other.is_share and worth == len(one.groups):
        table = np.bincount((2 * one.marks + other.marks).astype(int), minlength=4).reshape(2, 2)
        p = float(mcnemar(table, exact=True).pvalue)
        return Comparison(first, second, difference, "mcnemar", p, p)
    p = 2 * float(stdtr(freedom, -abs(gap) / error)) if error else float(abs(gap) < 1e-12)
    # The few groups in which two models differ can all favour one of them by luck.
    p = min(1.0, max(p, 2.0 ** (1 - len(np.unique(one.groups[one.marks != other.marks])))))
    return Comparison(first, second, difference, "bootstrap", p, p)
