"""The record and the card where restarts, second answers, edits and withholding meet. All votes are simulated."""

import json
import re

import pytest

from annotation.access import COMMAND
from annotation.formats.release.verify import verify_release
from annotation.formats.release.withheld import withhold
from annotation.formats.writers import WRITERS
from annotation.models import Member
from annotation.services.items.actions import redo, withdraw
from annotation.services.paid_crowd.consent import record_consent
from annotation.services.projects.edit import edit_protocol
from tests.releases.studies import card_of, edit, export_files
from tests.releases.test_withholding import readable
from tests.studies import Study, protocol

pytestmark = pytest.mark.django_db


def restart(study, **keys):
    study.project.refresh_from_db()
    edit_protocol(COMMAND, study.project, json.dumps(study.project.protocol.as_data() | keys), restart=True)


def choice(options):
    return [{"id": "label", "type": "choice", "options": list(options)}]


def test_the_card_tells_of_a_restart_second_answers_and_an_earlier_price():
    study = Study(items=3, crowd={"votes": 2}, questions=choice("AB"), pay={"per_vote": "0.10"})
    people = [study.join(), study.join()]
    for person in people:
        study.work(person, "A")
    restart(study, questions=choice("XY"), pay={"per_vote": "0.20"})
    for person in (people[0], study.join()):
        study.work(person, "X")
    frozen, card = study.release(), card_of(study)
    assert "restarted after an edit, which voided 6 votes" in card
    assert "whose first answer to the item was voided: 3 votes" in card
    assert "Some answers were given when it was 0.10" in card
    assert "Labels were added" not in card
    assert not any("label_unknown" in row for row in frozen.gold())
    assert verify_release(frozen) == []


def test_a_release_keeps_the_span_figures_of_a_version_that_a_restart_ended():
    study = Study(
        items=4, crowd={"votes": 2}, questions=[{"id": "label", "type": "spans", "field": "text", "options": ["x"]}]
    )
    for end in (2, 3):
        study.work(study.join(), {"label": [{"start": 0, "end": end, "label": "x"}]})
    restart(study, questions=choice("AB"))
    study.load_votes({"i0": "AA", "i1": "BB", "i2": "AA", "i3": "BB"})
    figures = study.release().report["figures"]
    assert figures == study.report()["figures"]
    [f1] = [f for f in figures if (f["measure"], f["variant"]) == ("span_f1", "character")]
    assert (f1["slice"]["value"], f1["value"]) == ("1", pytest.approx(2 * 2 / (2 + 3)))


def test_a_withdrawn_items_own_options_are_not_published():
    study = Study(
        crowd={"votes": 1},
        expert={"sample": "all"},
        questions=[{"id": "label", "type": "choice", "options_field": "own"}],
    )
    study.load([{"id": f"i{n}", "text": "t", "own": [f"wording {n}", "other"]} for n in range(3)])
    study.load_votes({"i0": "A", "i1": "A", "i2": "B"})
    study.load_votes({"i0": "B", "i1": "A", "i2": "B"}, kind="expert")
    withdraw(COMMAND, study.project, None, ["i0"], "It names a person")
    frozen = study.release()
    assert frozen.report["questions"][0]["audit"]["value"] == pytest.approx(1 / 3)
    assert not any(b"wording 0" in content for content in export_files(study, "jsonl").values())
    assert verify_release(frozen) == []


def test_consent_and_pay_that_were_taken_out_of_the_protocol_stay_on_the_card():
    study = Study(items=1, crowd={"votes": 1}, consent="I take part freely.", pay={"per_vote": "0.10"})
    person = study.join()
    record_consent(person.member, study.project, 1)
    study.work(person)
    edit(study, consent=None, pay=None)
    study.release()
    card = card_of(study)
    assert "Consent is recorded for 1 of the 1 member" in card
    assert "I take part freely." in card
    assert "No pay is recorded" not in card
    assert "0.10" in card


def test_withheld_preferences_and_voided_votes_reach_no_export(monkeypatch):
    monkeypatch.setattr("annotation.services.releases.exports.withholding_key", lambda release: b"key")

    def exports(hidden):
        show = [{"type": "text", "field": name} for name in ("text", "one", "two")]
        better = {
            "id": "label",
            "type": "preference",
            "candidates": ["one", "two"],
            "systems": ["s1", "s2"],
            "shuffle": False,
        }
        study = Study(
            protocol(slug=f"twin-{hidden}", show=show, questions=[better], crowd={"votes": 3}, splits={"field": "part"})
        )
        parts = {f"i{n}": ("test", "train")[n % 2] for n in range(12)}
        sides = {"one": "x", "two": "y", "s1": "p"}
        study.load(
            [
                {"id": k, "text": k, "part": p, "s2": "secretsystem" if p == "test" else "q"} | sides
                for k, p in parts.items()
            ]
        )

        def vote(keys, names):
            rows = [
                {"item": k, "worker": w, "label": hidden if parts[k] == "test" else "ab"[(int(k[1:]) // 2 + n) % 3 > 0]}
                for k in keys
                for n, w in enumerate(names)
            ]
            study.load(rows, kind="votes")

        vote(parts, "uvw")
        edit(study, instructions="New")
        redo(COMMAND, study.project, None, ["i0", "i1", "i2"], "Unclear")
        vote(["i0", "i1", "i2"], "xyz")
        for member in study.project.members.all():
            Member.objects.filter(pk=member.pk).update(uid=f"mtwin{hidden}{member.name}")
        study.release("keep")
        files = {
            (name, path): readable(path, content)
            for name in WRITERS
            for path, content in export_files(study, name, withhold=["test"]).items()
        }
        text = json.dumps([*files.items()], indent=0).replace("\\n", "\n")
        assert "secretsystem" not in text
        assert "bradley_terry" in text
        return re.sub(rf"\b[0-9a-f]{{12,64}}\b|twin[-_]?{hidden}|20\d\d-\d\d-\d\d(T[\d:]+)?", "", text).splitlines()

    assert exports("a") == exports("b")


@pytest.mark.parametrize("unresolved", ["omit", "keep"])
def test_releasing_again_gives_the_same_hash_when_a_group_has_items_that_are_left_out(unresolved):
    splits = {"sizes": {"test": 0.5, "train": "rest"}, "group_by": "shop"}
    study = Study(crowd={"votes": 2}, splits=splits)
    study.load([{"id": f"i{n}", "text": f"text {n}", "shop": f"shop {n // 3}"} for n in range(12)])
    study.load_votes({f"i{n}": ("AA", "AB", "A")[n % 3] for n in range(9)})
    redo(COMMAND, study.project, None, ["i2"], "Unclear")
    first, second = study.release(unresolved), study.release(unresolved)
    listed = [row["split"] for row in first.rows("items.jsonl")]
    assert listed == [listed[n // 3 * 3] for n in range(9)] + [None] * 3
    assert set(listed[:9]) == {"test", "train"}
    assert first.manifest["hash"] == second.manifest["hash"]
    assert list(verify_release(first)) == []


@pytest.mark.parametrize("how", ["redone", "disputed"])
def test_a_withheld_copy_gives_no_error_rate_when_the_crowds_errors_have_no_split(how, tmp_path):
    questions = [{"id": name, "type": "choice", "options": ["A", "B"]} for name in ("label", "other")]
    splits = {"sizes": {"test": 0.25, "train": "rest"}}
    study = Study(
        items=20, questions=questions, crowd={"votes": 1}, expert={"sample": "all", "votes": 2}, splits=splits
    )
    study.load([{"item": f"i{n}", "worker": "simulated", "label": "A", "other": "A"} for n in range(20)], kind="votes")
    rows = [
        {"item": f"i{n}", "worker": f"simulated-{expert}", "label": "AB"[n >= 12]}
        | {"other": "AB"[how == "disputed" and n >= 12 and expert]}
        for n in range(20)
        for expert in range(2)
    ]
    study.load(rows, kind="expert")
    if how == "redone":
        redo(COMMAND, study.project, None, [f"i{n}" for n in range(12, 20)], "Unclear")
    frozen = study.release("omit")
    copy = withhold(frozen, {"test"}, b"key", tmp_path)
    whole, part = (
        next(f["value"] for f in each.report["figures"] if (f["measure"], f["question"]) == ("error_rate", "label"))
        for each in (frozen, copy)
    )
    assert (whole, part) == (pytest.approx(0.4), None)


def test_a_withheld_text_that_an_omitted_item_shows_with_its_spans_counts_as_given_away(tmp_path):
    question = {"id": "label", "type": "spans", "field": "text", "options": ["x"]}
    splits = {"sizes": {"test": 0.5, "train": "rest"}, "group_by": "shop"}
    study = Study(questions=[question], crowd={"votes": 2}, splits=splits)
    texts = {"a0": "first", "a1": "second", "b0": "second", "b1": "first"}
    study.load([{"id": key, "text": text, "shop": key[1]} for key, text in texts.items()])
    voters = [(key, worker) for key in texts for worker in range(2 if key[0] == "a" else 1)]
    spans = [{"start": 0, "end": 4, "label": "x"}]
    study.load([{"item": key, "worker": f"simulated-{n}", "label": spans} for key, n in voters], kind="votes")
    assert withhold(study.release("omit"), {"test"}, b"key", tmp_path).manifest["given_away"] == 1
