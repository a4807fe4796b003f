"""Published votes, through a running server, give their published figures."""

import csv

import pytest

from tests.shared import shared
from tests.studies import find_figure, protocol


def load(server, name, fields, options, votes):
    spec = protocol(
        show=[{"type": "text", "field": field} for field in fields],
        questions=[{"id": "label", "type": "choice", "options": options}],
        crowd={"votes": votes},
    )
    slug = server.create(spec, shared(f"{name}/items.csv"))
    server.load(slug, shared(f"{name}/votes.csv"), kind="votes")
    return slug


def labels(name):
    with shared(name).open(encoding="utf-8", newline="") as file:
        return {row["item"]: row["label"] for row in csv.DictReader(file)}


def test_product_matching_gives_its_kappa_its_accuracy_and_all_its_rows(each_server):
    slug = load(each_server, "product-matching", ["name_a", "name_b"], ["0", "1"], 3)
    each_server.load(slug, shared("product-matching/truth.csv"), kind="expert")

    figures = each_server.figures(slug)
    kappa = find_figure(figures, "fleiss_kappa")
    assert (kappa["value"], kappa["n"]) == (pytest.approx(0.15744, abs=1e-5), 8315)
    assert [kappa["low"], kappa["high"]] == pytest.approx([0.1405, 0.1744], abs=1e-4)
    assert find_figure(figures, "accuracy", against="expert")["value"] == pytest.approx(0.8966, abs=1e-4)

    release = each_server.release(slug)
    gold = each_server.admin.lines(f"{release}gold/")
    assert len(gold) == 8315
    assert {row["id"]: row["label"] for row in gold} == labels("product-matching/truth.csv")
    assert len(each_server.admin.lines(f"{release}votes/")) == 4 * 8315
    assert each_server.admin.get(release)["figures"] == figures
    assert each_server.run("verify", slug).startswith("Verified")


def test_cebab_gives_its_owners_gold(each_server):
    slug = load(each_server, "cebab-reviews", ["text"], list("12345"), 5)
    gold = each_server.admin.lines(f"{each_server.release(slug)}gold/")
    assert len(gold) == 1673
    assert {row["id"]: row["label"] for row in gold} == labels("cebab-reviews/owner_majority.csv")


def test_snow_rte_has_65_disputes_until_its_truth_is_imported(each_server):
    slug = load(each_server, "snow-rte", ["text", "hypothesis"], ["0", "1"], 10)
    assert len(each_server.admin.all(f"projects/{slug}/items/?status=disputed&limit=30")) == 65
    refused = each_server.admin.ended(each_server.admin.post(f"projects/{slug}/releases/"))
    assert "65 items are unresolved" in refused["error"]

    each_server.load(slug, shared("snow-rte/truth.csv"), kind="expert")
    progress = each_server.admin.get(f"projects/{slug}/")["progress"]
    assert (progress["disputed"], progress["decided"], progress["votes"], progress["expert_votes"]) == (
        0,
        800,
        8000,
        800,
    )
