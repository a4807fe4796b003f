"""On arbitrary small tables, the measures equal other libraries' and ignore order and names."""

from dataclasses import astuple
from itertools import permutations

import krippendorff
import numpy as np
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

import agreement
from agreement.frames import code
from agreement.pairs import worker_pairs
from tests.agreement.tables import frame

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=[HealthCheck.too_slow]
)
SCALE = [0, 1, 2, 3]
labels = st.sampled_from(SCALE)


def tables(cells, widths=(2, 3, 5)):
    return st.sampled_from(widths).flatmap(
        lambda width: st.lists(st.lists(cells, min_size=width, max_size=width), min_size=3, max_size=12)
    )


with_skips = tables(st.sampled_from([*SCALE, "."]), widths=(3, 5))


@seeded
@given(tables(labels, widths=(2, 3, 5, 30)), labels)
def test_fleiss_equals_statsmodels_where_counts_are_equal(table, label):
    assume(0 < np.mean(np.array(table) == label) < 1)
    assert agreement.fleiss_kappa(frame(*table)).value == pytest.approx(fleiss_kappa(aggregate_raters(table)[0]))
    alone = aggregate_raters(np.array(table) == label)[0]
    assert agreement.fleiss_kappa(frame(*table), label=label).value == pytest.approx(fleiss_kappa(alone))


@seeded
@given(tables(labels, widths=(2,)), st.sampled_from(["nominal", "linear", "quadratic"]))
def test_cohen_equals_scikit_learn(table, variant):
    assume(len(np.unique(table)) > 1)
    expected = cohen_kappa_score(*np.array(table).T, labels=SCALE, weights=None if variant == "nominal" else variant)
    assert agreement.cohen_kappa(frame(*table), 0, 1, variant=variant, labels=SCALE).value == pytest.approx(expected)


@seeded
@given(with_skips, st.sampled_from(["nominal", "ordinal", "interval"]))
def test_alpha_equals_krippendorff(table, variant):
    compared = [row for row in table if len(row) - row.count(".") > 1]
    assume(len(compared) > 1 and len({label for row in compared for label in row} - {"."}) > 1)
    matrix = np.array([[np.nan if label == "." else label for label in row] for row in table]).T
    expected = krippendorff.alpha(matrix, level_of_measurement=variant, value_domain=SCALE)
    assert agreement.krippendorff_alpha(frame(*table), variant=variant, labels=SCALE).value == pytest.approx(expected)


def masi(one, other):
    if one == other:
        return 0
    return 1 - len(one & other) / len(one | other) * (2 / 3 if one < other or other < one else 1 / 3)


@seeded
@given(tables(st.frozensets(labels, max_size=3), widths=(2, 3)), st.sampled_from([1, 40]))
def test_masi_alpha_follows_its_definition(table, copies):
    table = [[frozenset((label, copy) for label in cell for copy in range(copies)) for cell in row] for row in table]
    every = [cell for row in table for cell in row]
    assume(len(set(every)) > 1)
    observed = np.mean([masi(*pair) for row in table for pair in permutations(row, 2)])
    expected = np.mean([masi(*pair) for pair in permutations(every, 2)])
    assert agreement.krippendorff_alpha(frame(*table), variant="masi").value == pytest.approx(1 - observed / expected)


@seeded
@given(with_skips)
def test_the_table_of_pairs_equals_one_pair_at_a_time(table):
    votes = frame(*table)
    coded = code(votes, SCALE)
    for (one, other, weights), kappa in worker_pairs(coded.votes, 100, (None, "linear", "quadratic")).kappas.items():
        workers = coded.workers[one], coded.workers[other]
        expected = agreement.cohen_kappa(votes, *workers, variant=weights or "nominal", labels=SCALE)
        assert astuple(kappa) == pytest.approx(astuple(expected), abs=1e-6)


@seeded
@given(with_skips, st.permutations("abcd"), st.integers(0, 99))
def test_row_order_and_names_change_nothing(table, names, seed):
    votes = frame(*table)
    renamed = votes.sample(frac=1, random_state=seed).assign(
        label=lambda rows: rows["label"].map(dict(enumerate(names))), worker=lambda rows: 9 - rows["worker"]
    )

    def figures(rows, scale, workers):
        scores = agreement.worker_scores(rows, min_overlap=1)
        return [
            agreement.raw_agreement(rows),
            agreement.fleiss_kappa(rows),
            agreement.gwet_ac1(rows),
            agreement.krippendorff_alpha(rows),
            agreement.krippendorff_alpha(rows, variant="ordinal", labels=scale),
            agreement.cohen_kappa(rows, *workers, variant="linear", labels=scale),
            *(scores[worker] for worker in workers if worker in scores),
        ]

    for before, after in zip(figures(votes, SCALE, (0, 1)), figures(renamed, names, (9, 8)), strict=True):
        assert astuple(after) == pytest.approx(astuple(before), abs=1e-6)
    assert agreement.dawid_skene(renamed).confidence == pytest.approx(agreement.dawid_skene(votes).confidence, abs=1e-3)
