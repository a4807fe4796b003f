import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp

from agreement import alternative_annotator_test
from tests.report.studies import figure, item, notes, report_of

ONES = {"a": (), "b": range(6), "c": range(6, 15)}


def frame(rows):
    return pd.DataFrame(rows, columns=["item", "worker", "label"])


def test_the_worked_example():
    votes = frame([(n, worker, int(n in ones)) for worker, ones in ONES.items() for n in range(30)])
    found = alternative_annotator_test(votes, {n: int(n >= 27) for n in range(30)}, epsilon=0.1)
    assert found.p_values == pytest.approx({"a": 0.5, "b": 0.02747, "c": 0.00583}, abs=5e-6)
    assert (found.winning_rate.value, found.advantage_probability.value) == pytest.approx((1 / 3, 0.9))
    assert (found.passed, found.winning_rate.n) == (False, 30)


@pytest.mark.parametrize("variant", ["nominal", "interval"])
def test_it_equals_the_procedure_done_step_by_step_on_uneven_votes(variant):
    random = np.random.default_rng(3)
    truth = random.integers(1, 6, 120)
    noisy = lambda n, noise: int(random.integers(1, 6) if random.random() < noise else truth[n])  # noqa: E731
    shares = [0.9, 0.7, 0.6, 0.5, 0.1]
    given = [{w: noisy(n, 0.2 * w) for w, share in enumerate(shares) if random.random() < share} for n in range(120)]
    model = {n: noisy(n, 0.5) for n in range(110)}

    def score(label, others):
        others = np.array(others)
        return np.mean(others == label) if variant == "nominal" else -np.sqrt(np.mean((others - label) ** 2))

    p_values, advantages = {}, []
    for worker in range(5):
        own = [n for n in model if worker in given[n] and len(given[n]) > 1]
        others = {n: [label for w, label in given[n].items() if w != worker] for n in own}
        pairs = np.array([(score(given[n][worker], others[n]), score(model[n], others[n])) for n in own])
        if len(own) >= 30:
            person, machine = pairs[:, 0] >= pairs[:, 1], pairs[:, 1] >= pairs[:, 0]
            p_values[worker] = ttest_1samp(person * 1.0 - machine, 0.2, alternative="less").pvalue
            advantages.append(machine.mean())
    bar = 0.05 / (4 * sum(1 / k for k in range(1, 5)))
    won = max((k for k, p in enumerate(sorted(p_values.values()), 1) if p <= k * bar), default=0)

    votes = frame([(n, worker, label) for n, row in enumerate(given) for worker, label in row.items()])
    found = alternative_annotator_test(votes, model, epsilon=0.2, variant=variant)
    assert len(p_values) == 4
    assert found.p_values == pytest.approx(p_values)
    assert (found.winning_rate.value, found.advantage_probability.value) == pytest.approx(
        (won / 4, np.mean(advantages))
    )


@pytest.mark.parametrize(("items", "answer", "passed"), [(30, "x", True), (30, "y", False), (29, "x", None)])
def test_no_spread_and_too_few_items_are_defined(items, answer, passed):
    votes = frame([(n, worker, "x") for worker in "abc" for n in range(items)])
    found = alternative_annotator_test(votes, dict.fromkeys(range(items), answer), epsilon=0.1)
    assert found.passed is passed
    assert (found.winning_rate.reason is not None) == (passed is None)


def test_the_report_tests_each_stage_apart_and_gives_its_verdict_in_words():
    votes = [["AB"[n in ones] for ones in ONES.values()] for n in range(30)]
    report = report_of(item(n, votes[n], "AAA", models={"m": {"label": "AB"[n >= 27]}}) for n in range(30))
    assert figure(report, "winning_rate", "model:m", against="crowd")["value"] == pytest.approx(1 / 3)
    assert figure(report, "advantage_probability", "model:m", against="crowd")["value"] == pytest.approx(0.9)
    assert figure(report, "winning_rate", "model:m", against="expert")["value"] == 0
    verdict = notes(report, "stand_in")[1]
    assert verdict.startswith('The model "m" has not shown that it can stand in for the crowd')
    assert "1 of the 3 workers" in verdict


def test_a_pass_by_always_giving_the_common_answer_is_called_that():
    [verdict] = notes(report_of(item(n, None, "AAA", models={"m": {"label": "A"}}) for n in range(60)), "stand_in")
    assert verdict.startswith('The model "m" can stand in for the experts')
    assert "every item the same answer" in verdict


def test_the_verdict_counts_the_items_on_which_a_panel_gave_no_answer():
    items = (item(n, None, "AAA", models={"panel": {"label": "A"} if n < 40 else {}}) for n in range(60))
    assert "no answer for 20 of their items" in notes(report_of(items), "stand_in")[0]


def test_final_decisions_of_experts_cannot_be_tested_and_the_figure_says_why():
    report = report_of(item(n, None, "A", models={"m": {"label": "A"}}) for n in range(60))
    assert "another person" in figure(report, "winning_rate", "model:m", against="expert")["reason"]
    assert notes(report, "stand_in") == []


@pytest.mark.parametrize("kind", ["multi_choice", "grid"])
def test_a_model_that_is_wholly_wrong_does_not_tie_with_people_who_nearly_agree(kind):
    question = {"type": kind, "options": list("abcde")} | ({"rows": ["r", "s"]} if kind == "grid" else {})
    answer = lambda two: dict(zip("rs", two, strict=True)) if kind == "grid" else {"labels": list(two), "primary": None}  # noqa: E731
    models = {"wrong": {"label": answer("e" * 2)}, "near": {"label": answer("ab")}}
    report = report_of((item(n, None, [*map(answer, ("ab", "ac", "ad"))], models=models) for n in range(30)), question)
    assert [figure(report, "winning_rate", f"model:{name}", against="expert")["value"] for name in models] == [0, 1]
