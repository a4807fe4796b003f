"""Fleiss' kappa (Fleiss 1971), in Gwet's form, which allows unequal numbers of votes."""

from typing import Any

from agreement.chance import beyond_chance
from agreement.estimate import Estimate, undefined
from agreement.frames import Frame, code
from agreement.votes import Votes

UNUSED = "Nobody chose this label"


def fleiss_kappa(votes: Frame, *, label: Any = None) -> Estimate:
    """Agreement beyond chance, where chance is the sum of the labels' squared shares.

    With `label`, the kappa of that label against all the others together.
    """
    coded = code(votes)
    if label is None:
        return fleiss(coded.votes)
    if label not in coded.labels:
        return undefined(UNUSED, len(coded.items))
    return fleiss_of_label(coded.votes, coded.labels.index(label))


def fleiss(votes: Votes) -> Estimate:
    return beyond_chance(votes, lambda shares: shares)


def fleiss_of_label(votes: Votes, label: int) -> Estimate:
    split = votes.one_against_rest(label)
    if len(split) and not split.label.any():
        return undefined(UNUSED, len(split.sizes))
    return fleiss(split)
