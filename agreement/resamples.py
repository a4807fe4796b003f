"""One set of bootstrap resamples of a test set's groups. Every score shares it, which is what pairs two models."""

import numpy as np
from scipy.sparse import csr_array

from agreement.votes import Floats, Ints

RESAMPLES = 1000
# Random bundles of groups are as independent as the groups, and give the same variance in bounded memory.
_MOST_BUNDLES = 2000


class Resamples:
    """`groups` has a code for each item. Independent items each have their own."""

    def __init__(self, groups: Ints, seed: int = 0) -> None:
        random = np.random.default_rng(abs(seed))
        names, self.groups = np.unique(groups, return_inverse=True)
        size = max(1, min(len(names), _MOST_BUNDLES))
        self._bundles = (random.permutation(len(names)) % size)[self.groups]
        self._weights = np.ones((size, 1 + RESAMPLES))
        for draw in range(1, 1 + RESAMPLES):
            self._weights[:, draw] = np.bincount(random.integers(size, size=size), minlength=size)

    def totals(self, items: Ints, amounts: Floats, rows: Ints | None = None) -> Floats:
        """The sum of the amounts in each of `rows`: first in the test set itself, then in each resample."""
        rows = np.zeros(len(items), dtype=np.intp) if rows is None else rows
        shape = (int(rows.max(initial=0)) + 1, len(self._weights))
        return csr_array((amounts, (rows, self._bundles[items])), shape=shape) @ self._weights


def ratio(top: Floats, bottom: Floats) -> Floats:
    """NaN in a resample that holds nothing to measure."""
    return np.divide(top, bottom, out=np.full(top.shape, np.nan), where=bottom > 0)
