"""Exact (Clopper-Pearson) intervals for a share of items."""

import numpy as np
from scipy.special import stdtrit

from agreement.estimate import Estimate, undefined
from agreement.intervals import TAIL
from agreement.votes import Ints

ROUNDING = 1e-12


def exact_bounds(share: float, n: float) -> tuple[float, float]:
    from statsmodels.stats.proportion import proportion_confint

    low, high = proportion_confint(share * n, n, alpha=2 * TAIL, method="beta")
    return float(low), float(high)


def exact_share(count: float, n: int, if_empty: str = "No items") -> Estimate:
    """`count` may be a sum of scores between 0 and 1. Those vary less than hits and misses, so the interval is safe."""
    if n == 0:
        return undefined(if_empty)
    share = float(count / n)
    return Estimate(share, *exact_bounds(share, n), int(n))


def independent_groups(groups: Ints) -> float:
    """How many groups of equal size these are worth (Kish 1965)."""
    sizes = np.unique(groups, return_counts=True)[1].astype(float)
    return float(sizes.sum() ** 2 / (sizes @ sizes))


def between_groups(spread: float, groups: Ints) -> float:
    """The standard error, from a spread between groups, which understates it where they are few or uneven."""
    worth = independent_groups(groups)
    return 0.0 if worth <= 1 or spread < ROUNDING else spread * (worth / (worth - 1)) ** 0.5


def effective_size(value: float, error: float, groups: Ints, *, is_share: bool) -> float:
    """How many independent hits and misses would have this standard error (Korn and Graubard 1998).

    `groups` has a code for each answer. `is_share` says that the value is the share of answers that are hits.
    """
    answers, worth = len(groups), independent_groups(groups)
    if is_share and worth == answers:
        return answers
    if error == 0 or worth < 2 or not ROUNDING < value < 1 - ROUNDING:
        # Nothing shows how alike a group's items are, so take them to be wholly alike.
        return worth
    few_groups = float(stdtrit(answers - 1, 1 - TAIL) / stdtrit(worth - 1, 1 - TAIL)) ** 2
    size = value * (1 - value) / error**2 * few_groups
    # Groups never make a share surer than as many independent answers would.
    return min(size, answers) if is_share else size
