"""A release works out each pattern of votes once, and must come to what `verify` finds item by item."""

import json
from itertools import product

import pytest

from annotation.access import COMMAND
from annotation.formats.release import writer
from annotation.formats.release.verify import verify_release
from annotation.services.adjudication.rulings import rule
from tests.studies import Study

pytestmark = pytest.mark.django_db

QUESTIONS = [
    {"id": "label", "type": "choice", "options": ["A", "B", "C"]},
    {"id": "why", "type": "choice", "options": ["x", "y"], "show_if": {"label": ["B"]}},
]
ANSWERS = [{"label": "A"}, {"label": "B", "why": "x"}, {"label": "B", "why": "y"}, {"label": "C"}]


@pytest.mark.parametrize("unresolved", ["omit", "keep"])
def test_items_that_are_alike_are_released_as_they_would_be_alone(unresolved, monkeypatch):
    study = Study(questions=QUESTIONS, crowd={"votes": 3}, splits={"field": "part"})
    rounds = [votes for cast in (1, 2, 3) for votes in product(ANSWERS, repeat=cast)]
    study.load([{"id": f"i{n}", "text": f"text {n}", "part": ("train", "test")[n % 2]} for n in range(len(rounds))])
    rows = [
        {"item": f"i{n}", "worker": f"simulated-{(n + seat) % 7}", **answers}
        for n, votes in enumerate(rounds)
        for seat, answers in enumerate(votes)
    ]
    study.load(rows, kind="votes")
    rule(COMMAND, study.project, None, f"i{len(rounds) - 1}", {"label": "A"}, "All three were wrong")
    frozen = study.release(unresolved)
    assert verify_release(frozen) == []
    assert frozen.report == json.loads(json.dumps(frozen.figures_again()))

    monkeypatch.setattr(writer, "alike", lambda protocol, items: [[place] for place in range(len(items))])
    assert study.release(unresolved).manifest["hash"] == frozen.manifest["hash"]
