"""Every measure against the figures that other libraries give on real data."""

import json

import pandas as pd
import pytest

import agreement
from tests.shared import shared

ORDERED = ["cebab-reviews", "textbook-krippendorff-2011"]
TWO_RATERS = ["textbook-cohen-1960", "textbook-gwet-abstractors", "textbook-sas-weighted-kappa"]
WITH_TRUTH = ["bluebirds", "product-matching", "snow-rte", "trec-2011"]
OTHERS = [
    "labelstudio-csv-trucks",
    "mturk-tweet-emotion",
    "mturk-xlsx-reprohum",
    "textbook-fleiss-1971",
    "wide-xlsx-5raters",
]
SETS = ORDERED + TWO_RATERS + WITH_TRUTH + OTHERS


def read(name):
    return pd.read_csv(shared(name), dtype=str, keep_default_na=False)


def references():
    return json.loads(shared("reference.json").read_text())["sets"]


def load(name):
    return read(f"{name}/votes.csv"), references()[name]


def close(expected):
    return pytest.approx(expected, abs=1e-5)


def numbers(estimate):
    return [estimate.value, estimate.low, estimate.high]


def published(figure):
    return close([figure["value"], *figure["ci95"]])


def test_every_set_without_repeated_pairs_is_tested():
    assert set(SETS) == {name for name, set_ in references().items() if not set_["repeated_item_worker_pairs"]}


@pytest.mark.parametrize("name", SETS)
def test_nominal_measures_and_their_intervals_match(name):
    votes, expected = load(name)
    kappa, alpha = agreement.fleiss_kappa(votes), agreement.krippendorff_alpha(votes)
    assert numbers(kappa) == published(expected["fleiss_irrcac"])
    assert numbers(alpha) == published(expected["alpha_nominal_irrcac"])
    assert numbers(agreement.gwet_ac1(votes)) == published(expected["ac1_irrcac"])
    assert agreement.raw_agreement(votes).value == close(expected["fleiss_irrcac"]["pa"])
    assert (kappa.n, alpha.n) == (expected["items"], expected["items"] - expected["items_with_one_vote"])


@pytest.mark.parametrize("name", ORDERED + TWO_RATERS)
def test_ordinal_and_interval_alpha_match(name):
    votes, expected = load(name)
    ordinal = agreement.krippendorff_alpha(votes, variant="ordinal", labels=expected["labels"])
    assert ordinal.value == close(expected["alpha_ordinal"])
    interval = agreement.krippendorff_alpha(votes, variant="interval")
    assert numbers(interval) == published(expected["alpha_irrcac_quadratic_weights"])


@pytest.mark.parametrize("name", TWO_RATERS)
@pytest.mark.parametrize("variant", ["nominal", "linear", "quadratic"])
def test_cohens_kappa_and_its_interval_match(name, variant):
    votes, expected = load(name)
    kappa = agreement.cohen_kappa(votes, *votes["worker"].unique(), variant=variant, labels=expected["labels"])
    figure = expected["cohen"]["unweighted" if variant == "nominal" else variant]
    assert numbers(kappa) == close([figure["sklearn"], *figure["ci95_statsmodels"]])


@pytest.mark.parametrize("name", WITH_TRUTH)
def test_dawid_skene_is_as_accurate_as_plain_em(name):
    votes, expected = load(name)
    labels = agreement.dawid_skene(votes).labels
    truth = read(f"{name}/truth.csv")
    accuracy = (truth["item"].map(labels) == truth["label"]).mean()
    assert accuracy == pytest.approx(expected["dawid_skene"]["plain_em"], abs=0.01)


@pytest.mark.parametrize("name", WITH_TRUTH)
def test_the_audit_counts_the_majoritys_errors_and_ties(name):
    votes, expected = load(name)
    audit = agreement.audit(votes, read(f"{name}/truth.csv").set_index("item")["label"])
    assert audit.error_rate.value == close(1 - expected["majority_vote"]["acc_ties_excluded"])
    assert audit.crowd_undecided == expected["majority_vote"]["ties_with_truth"]


def test_alpha_matches_on_sets_of_labels():
    votes = read("ambient-multilabel/votes_multi.csv").drop_duplicates(["item", "worker"], keep="last")
    expected = references()["ambient-multilabel"]
    sets = votes["label"].str.split("|")
    assert agreement.krippendorff_alpha(votes.assign(label=sets)).value == close(expected["alpha_exact_set"])
    for label, alpha in expected["alpha_nominal_per_label"].items():
        chosen = [label in labels for labels in sets]
        assert agreement.krippendorff_alpha(votes.assign(label=chosen)).value == close(alpha)


def test_repeated_pairs_are_refused():
    with pytest.raises(ValueError, match="voted more than once on item"):
        agreement.fleiss_kappa(read("infotabs-dev/votes.csv"))
