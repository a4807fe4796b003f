"""A model's score between 0 and 1, and its 95% interval.

Every interval is Clopper and Pearson's, for the number of independent hits and misses that would vary as much as the
score does (Korn and Graubard 1998). It stays within 0 and 1, and a perfect score on ten items is not taken as certain.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from agreement.estimate import Estimate, undefined
from agreement.proportion import between_groups, effective_size, exact_bounds
from agreement.resamples import RESAMPLES, Resamples, ratio
from agreement.votes import Floats, Ints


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
        error = standard_error(self.draws, self.groups)
        size = effective_size(self.value, error, self.groups, is_share=self.is_share)
        return Estimate(self.value, *exact_bounds(self.value, size), n)


def standard_error(draws: Floats, groups: Ints) -> float:
    found = draws[1:][np.isfinite(draws[1:])]
    return between_groups(float(found.std(ddof=1)), groups) if len(found) > 1 else 0.0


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
