"""Exact (Clopper-Pearson) intervals for a share of items."""

import numpy as np
from scipy.special import stdtrit

from agreement.estimate import Estimate, undefined
from agreement.intervals import TAIL
from agreement.votes import Flags, Ints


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


def effective_size(hits: Flags, groups: Ints) -> float:
    """How many independent items these are worth, where whole groups were drawn (Korn and Graubard 1998)."""
    n = len(hits)
    _, group = np.unique(groups, return_inverse=True)
    sizes = np.bincount(group)
    if len(sizes) == n:
        return n
    share = float(hits.mean())
    if share in (0, 1) or len(sizes) == 1:
        # Nothing shows how alike a group's items are, so take them to be wholly alike.
        return n * n / float(sizes @ sizes)
    residuals = np.bincount(group, hits - share)
    variance = len(sizes) / (len(sizes) - 1) * float(residuals @ residuals) / n**2
    few_groups = float(stdtrit(n - 1, 1 - TAIL) / stdtrit(len(sizes) - 1, 1 - TAIL)) ** 2
    return share * (1 - share) / max(variance, share * (1 - share) / n) * few_groups
