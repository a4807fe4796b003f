"""Small and simulated tables of votes."""

import numpy as np
import pandas as pd

from agreement.votes import Votes


def frame(*items):
    """Each argument is one item's votes, in the order of the workers. A dot is a skip."""
    rows = [
        (item, worker, None if label == "." else label)
        for item, labels in enumerate(items)
        for worker, label in enumerate(labels)
    ]
    return pd.DataFrame(rows, columns=["item", "worker", "label"])


def two_raters(first, second):
    return frame(*zip(first, second, strict=True))


def simulated(rng, items, shares, skill, size=5):
    """Each vote is the item's true label with chance `skill`, else a draw from `shares`. Kappa is `skill` squared."""
    truth = rng.choice(len(shares), size=(items, 1), p=shares)
    guesses = rng.choice(len(shares), size=(items, size), p=shares)
    return np.where(rng.random((items, size)) < skill, truth, guesses)


def coded(table, n_labels):
    item, worker = np.indices(table.shape)
    return Votes.sorting(item.ravel(), worker.ravel(), table.ravel(), n_labels)
