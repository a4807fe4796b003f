"""What Fleiss' kappa and AC1 share: (observed - chance) / (1 - chance), with Gwet's variance for unequal counts."""

from collections.abc import Callable

import numpy as np

from agreement.estimate import Estimate, undefined
from agreement.intervals import ONE_LABEL, coefficient, t_margin, too_few
from agreement.raw import matching_share
from agreement.votes import Floats, Votes


def beyond_chance(votes: Votes, luck: Callable[[Floats], Floats]) -> Estimate:
    """`luck` takes the labels' shares, and gives the chance that a vote for each label is matched by accident."""
    n = len(votes.sizes)
    paired = votes.sizes > 1
    compared = int(np.count_nonzero(paired))
    if compared < 2:
        return undefined(too_few(compared), n)
    weight = 1 / votes.sizes
    shares = weight @ votes.counts
    shares /= shares.sum()
    lucky = luck(shares)
    chance = float(shares @ lucky)
    if chance == 1:
        return undefined(ONE_LABEL, n)
    matching = matching_share(votes)
    observed = float(matching.sum()) / compared
    value = (observed - chance) / (1 - chance)
    item_chance = (votes.counts @ lucky) * weight
    linear = (n / compared) * (matching - chance * paired) - 2 * (1 - value) * (item_chance - chance)
    # Items with a single vote would lend perfect agreement a spread that says nothing about it.
    margin = 0.0 if observed == 1 else t_margin(linear / (1 - chance) - value)
    return coefficient(value, margin, n, expected=1 - chance, compared=compared)
