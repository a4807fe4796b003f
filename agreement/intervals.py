"""95% intervals for coefficients that are corrected for chance."""

import math

from scipy.special import stdtrit

from agreement.estimate import Estimate
from agreement.votes import Floats

TAIL = 0.025
ONE_LABEL = "Every vote has the same label, so agreement cannot be told from chance"


def too_few(compared: int) -> str:
    """Why nothing can be said from this many items with two or more votes."""
    return "Only one item has two or more votes" if compared else "No item has two or more votes"


def t_margin(deviations: Floats) -> float:
    """Half the width of Student's interval for a mean, from each item's deviation from it."""
    n = len(deviations)
    return float(stdtrit(n - 1, 1 - TAIL)) * math.sqrt(float((deviations * deviations).sum()) / (n * (n - 1)))


def coefficient(value: float, margin: float, n: int) -> Estimate:
    value = min(float(value), 1.0)
    return Estimate(value, min(value, max(value - float(margin), -1.0)), min(value + float(margin), 1.0), int(n))


def flawless(compared: int, chance_disagreement: float, n: int) -> Estimate:
    """A coefficient of 1.

    Its standard error is zero however few the items are. The lower end comes instead from the exact upper bound on the
    share of items with a disagreement, given that none of `compared` had one.
    """
    return coefficient(1.0, (1 - TAIL ** (1 / compared)) / chance_disagreement, n)
