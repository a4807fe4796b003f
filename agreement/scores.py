"""A model's score between 0 and 1, and its 95% interval.

Every interval is Clopper and Pearson's, for the number of independent hits and misses that would vary as much as the
score does (Korn and Graubard 1998). It stays within 0 and 1, and a perfect score on ten items is not taken as certain.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from agreement.estimate import Estimate, undefined
from agreement.intervals import TAIL
from agreement.proportion import exact_bounds
from agreement.resamples import RESAMPLES, Resamples, ratio
from agreement.votes import Floats, Ints

_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Score:
    draws: Floats
    """The score on the test set, and then on each resample."""
    items: Ints
    """The item of each answer that was marked. `groups` and `marks` are by answer too."""
    groups: Ints
    marks: Floats
    is_share: bool = False
    """Whether the score is the mean of its marks, and each is 0 or 1."""

    @property
    def value(self) -> float:
        return min(1.0, float(self.draws[0]))

    def estimate(self) -> Estimate:
        n = len(np.unique(self.items))
        if n == 0:
            return undefined("No items")
        size = self._size()
        if self.is_share:
            # Groups never make a share surer than as many independent answers would.
            answers = len(self.marks)
            size = answers if independent_groups(self.groups) == answers else min(size, answers)
        return Estimate(self.value, *exact_bounds(self.value, size), n)

    def _size(self) -> float:
        error, worth = standard_error(self.draws, self.groups), independent_groups(self.groups)
        if error == 0 or worth < 2 or not _ROUNDING < self.value < 1 - _ROUNDING:
            return worth
        few_groups = float(stdtrit(len(self.groups) - 1, 1 - TAIL) / stdtrit(worth - 1, 1 - TAIL)) ** 2
        return self.value * (1 - self.value) / error**2 * few_groups


def independent_groups(groups: Ints) -> float:
    """How many groups of equal size these are worth (Kish 1965)."""
    sizes = np.unique(groups, return_counts=True)[1].astype(float)
    return float(sizes.sum() ** 2 / (sizes @ sizes))


def standard_error(draws: Floats, groups: Ints) -> float:
    """The spread of the resamples, which understates the error where groups are few, and is corrected for that."""
    found, worth = draws[1:][np.isfinite(draws[1:])], independent_groups(groups)
    if len(found) < 2 or worth <= 1 or (spread := float(found.std(ddof=1))) < _ROUNDING:
        return 0.0
    return spread * (worth / (worth - 1)) ** 0.5


def mean_score(resamples: Resamples, items: Ints, marks: Floats) -> Score:
    """Accuracy, where each mark is 0 or 1."""
    draws = ratio(resamples.totals(items, marks)[0], resamples.totals(items, np.ones(len(items)))[0])
    return Score(draws, items, resamples.groups[items], marks, bool(((marks == 0) | (marks == 1)).all()))


def expected_score(items: Ints, value: float) -> Score:
    """A value known in advance. It gets the interval of a share of that size among as many independent items."""
    return Score(np.full(1 + RESAMPLES, value), items, items, np.full(len(items), value))


def average(scores: Sequence[Score]) -> Score:
    """Each score weighs the same, however many items it has."""
    if len(scores) == 1:
        return scores[0]
    return Score(
        # A resample may miss a small task altogether, which then keeps its own score.
        np.mean([np.where(np.isnan(score.draws), score.draws[0], score.draws) for score in scores], axis=0),
        np.concatenate([score.items for score in scores]),
        np.concatenate([score.groups for score in scores]),
        np.concatenate([score.marks for score in scores]),
    )
