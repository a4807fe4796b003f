"""Cases that other tools get wrong, and input that must be refused."""

import numpy as np
import pytest
from scipy.stats import binomtest

import agreement
from agreement import Estimate
from tests.agreement.tables import frame, two_raters

MEASURES = [agreement.fleiss_kappa, agreement.gwet_ac1, agreement.krippendorff_alpha, agreement.raw_agreement]


def test_one_label_leaves_kappa_undefined_and_raw_agreement_at_one():
    votes = frame("AAAAA", "AAAAA", "AAAAA")
    kappa, raw = agreement.fleiss_kappa(votes), agreement.raw_agreement(votes)
    assert (kappa.value, kappa.low, kappa.high, kappa.n) == (None, None, None, 3)
    assert "same label" in kappa.reason
    assert raw.value == 1
    assert raw.low < 0.5


def test_skewed_labels_give_a_low_kappa_beside_high_raw_agreement_and_ac1():
    votes = frame(*["AAAAA"] * 19, "AAAAB")
    assert agreement.fleiss_kappa(votes).value == pytest.approx(-1 / 99)
    assert agreement.raw_agreement(votes).value == pytest.approx(0.98)
    assert agreement.gwet_ac1(votes).value == pytest.approx((0.98 - 0.0198) / (1 - 0.0198))


def test_unequal_vote_counts_are_no_error():
    votes = frame("AAAAA", "BBBBA", "AAB")
    assert agreement.fleiss_kappa(votes).value == pytest.approx(0.24370, abs=1e-5)
    assert agreement.krippendorff_alpha(votes).value == pytest.approx(0.4)


def test_a_skip_is_not_a_label():
    assert agreement.krippendorff_alpha(frame("AAAA.", "BBBB.")).value == 1


def test_perfect_agreement_is_less_certain_on_fewer_items():
    few, many = (agreement.fleiss_kappa(frame(*["AAA", "BBB"] * times)) for times in (5, 500))
    assert few.value == many.value == 1
    assert few.low < 0.5 < 0.99 < many.low < 1


@pytest.mark.parametrize("items", ["AA AB", "AB", "AB BA", "AC BD", "AA BB", "AAB", "AAB BBA", "ABC", "AA BB A."])
def test_a_standard_error_of_zero_is_not_taken_for_certainty(items):
    def measured(times):
        votes, scale = frame(*items.split() * times), list("ABCD")
        return [
            *(measure(votes) for measure in MEASURES),
            agreement.krippendorff_alpha(votes, variant="ordinal", labels=scale),
            *(agreement.cohen_kappa(votes, 0, 1, variant=v, labels=scale) for v in ("nominal", "quadratic")),
        ]

    for few, many in zip(measured(5), measured(200), strict=True):
        if few.reason is None:
            assert few.low <= few.value <= few.high
            assert many.low <= many.value <= many.high
            assert few.high - few.low > many.high - many.low > 0.002
            assert few.high - few.low > 0.2


def test_the_interval_of_a_rater_who_never_varies_holds_what_a_few_more_items_would_give():
    seen = ["AA"] * 95 + ["AB"] * 5
    kappa = agreement.cohen_kappa(frame(*seen), 0, 1)
    lower, higher = (agreement.cohen_kappa(frame(*seen, *[unseen] * 3), 0, 1).value for unseen in ("BA", "BB"))
    assert -0.1 < kappa.low < lower < kappa.value == pytest.approx(0)
    assert 0.5 < higher < kappa.high < 0.65


def test_a_label_that_got_one_vote_has_no_sure_kappa():
    kappa = agreement.fleiss_kappa(frame(*["AAAAB", "BBBBB"] * 500, "AAAAC"), label="C")
    assert (round(kappa.value, 3), kappa.high > 0.9) == (0, True)


def test_weights_follow_the_declared_scale_with_its_unused_points():
    kappa = agreement.cohen_kappa(two_raters("112255", "122552"), 0, 1, variant="quadratic", labels=list("12345"))
    assert kappa.value == pytest.approx(40 / 97)


def test_weights_follow_the_declared_order():
    votes = two_raters(["low", "low", "mid", "high", "high"], ["low", "mid", "mid", "mid", "high"])
    kappa = agreement.cohen_kappa(votes, 0, 1, variant="quadratic", labels=["low", "mid", "high"])
    assert kappa.value == pytest.approx(2 / 3)


def test_two_workers_with_no_item_in_common_have_no_kappa():
    assert agreement.cohen_kappa(frame("A.", ".B"), 0, 1) == Estimate(None, None, None, 0, "No shared items")


def test_workers_who_toss_coins_score_a_half():
    votes = frame(*np.random.default_rng(0).integers(2, size=(4000, 5)).tolist())
    assert [score.value for score in agreement.worker_scores(votes).values()] == pytest.approx([0.5] * 5, abs=0.02)


def test_a_worker_needs_enough_items_for_a_score():
    votes = frame("AA", "AB", "B.")
    scores = agreement.worker_scores(votes, truth={0: "A", 1: "C", 2: "B"}, min_overlap=3)
    assert scores[0].value == pytest.approx(2 / 3)
    assert scores[1] == Estimate(None, None, None, 2, "Fewer than 3 shared items")


def test_dawid_skene_learns_who_answers_backwards_and_breaks_no_tie():
    opinion = agreement.dawid_skene(frame(*["AAAB", "BBBA"] * 10, "...A"))
    assert opinion.confusion[3]["B"]["A"] > 0.95
    assert opinion.labels[20] == "B"
    assert agreement.dawid_skene(frame("AB")).labels == {0: None}


def test_the_audit_is_exact_and_counts_what_either_side_left_undecided():
    votes = frame(*["AAB"] * 50, "AB", "AAA")
    audit = agreement.audit(votes, dict.fromkeys(range(51), "A") | {0: "B", 1: "C", 51: None, "unvoted": "A"})
    exact = binomtest(2, 50).proportion_ci()
    assert (audit.error_rate.low, audit.error_rate.high) == pytest.approx((exact.low, exact.high))
    assert (audit.errors, audit.crowd_undecided, audit.expert_undecided) == (2, 2, 1)


def test_the_audit_says_how_many_more_items_a_margin_needs():
    def audited(n):
        return agreement.audit(frame(*["A"] * n), {item: "B" if item < round(n / 10) else "A" for item in range(n)})

    enough = audited(100 + audited(100).items_needed(0.02)).error_rate
    assert enough.high - enough.low == pytest.approx(0.04, abs=2e-4)
    assert audited(100).items_needed(0.2) == 0


def test_errors_that_come_in_groups_widen_the_audit():
    votes, sample = frame(*["A"] * 200), {item: "B" if item < 30 else "A" for item in range(200)}
    plain = agreement.audit(votes, sample)
    grouped = agreement.audit(votes, sample, groups={item: item // 10 for item in sample})
    assert grouped.error_rate.value == plain.error_rate.value
    assert grouped.error_rate.high > plain.error_rate.high + 0.1
    assert grouped.items_needed(0.05) > plain.items_needed(0.05)


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("items", [(), ("A", "B"), ("..",)])
def test_nothing_to_compare_gives_a_reason(measure, items):
    assert measure(frame(*items)).reason == "No item has two or more votes"


def test_an_estimate_cannot_be_nan():
    with pytest.raises(ValueError, match="finite"):
        Estimate(float("nan"), 0, 1, 5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda votes: agreement.fleiss_kappa(votes.drop(columns="worker")), "lacks worker"),
        (lambda votes: agreement.fleiss_kappa(votes.assign(item=None)), "has no item"),
        (lambda votes: agreement.fleiss_kappa(votes.assign(worker="w")), "'w' voted more than once on item 0"),
        (lambda votes: agreement.gwet_ac1(votes, labels=["A"]), "'B' is in the votes but not in labels"),
        (lambda votes: agreement.gwet_ac1(votes, labels=["A", "B", "A"]), "each label once"),
        (lambda votes: agreement.krippendorff_alpha(votes, variant="ordinal"), "needs labels"),
        (lambda votes: agreement.krippendorff_alpha(votes, variant="interval"), "finite numbers"),
        (lambda votes: agreement.krippendorff_alpha(votes, variant="masi"), "set or a list"),
        (lambda votes: agreement.krippendorff_alpha(votes, variant="ratio"), "variant must be"),
        (lambda votes: agreement.cohen_kappa(votes, 0, 1, variant="linear"), "needs labels"),
        (lambda votes: agreement.cohen_kappa(votes, 0, 9), "no worker 9"),
        (lambda votes: agreement.audit(votes, {0: "A"}, groups={}), "not in groups"),
        (lambda votes: agreement.audit(votes, {0: "A"}).items_needed(2), "must be a share"),
    ],
)
def test_bad_input_is_refused_with_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call(frame("AB", "AA"))
