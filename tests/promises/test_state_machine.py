"""Drive the real services in seeded random order, and check the promises after every step. All votes are simulated.

`machine.py` has the actions, `ledger.py` logs what they did, and `oracle.py` recomputes the figures from that log.
"""

from collections import Counter
from random import Random
from types import SimpleNamespace

import pytest

from annotation.access import COMMAND
from annotation.protocol.questions import QUESTIONS
from annotation.queries.releases.verify import verify_project
from tests.promises.machine import ACTIONS, Machine
from tests.promises.simulated_tasks import TASKS

STEPS = 75
CASES = ("kappa", "audit", "audit of voided items", "audit of a changed sample", "release of disputed items")
"""What some run must reach, beside each action."""
HALVES = {"test": 0.5, "train": "rest"}
DESIGNS = [
    {"crowd": {"votes": 3, "early_stop": False}, "expert": {"votes": 1, "sample": 2}},
    {
        "crowd": {"votes": 3, "early_stop": True, "checks": {"rate": 0.2, "min_seen": 3}},
        "expert": {"votes": 1, "sample": "all"},
        "splits": {"sizes": HALVES, "stratify_by": "shop"},
        "consent": "Take part?",
    },
    {
        "crowd": {"votes": 2, "early_stop": False, "qualification": {"pass_mark": 0.5}},
        "expert": {"votes": 2, "sample": 2},
        "review": {"sample": "all"},
        "splits": {"sizes": HALVES, "group_by": "group"},
        "consent": "Take part?",
    },
    {
        "crowd": {"votes": 4, "early_stop": True},
        "expert": {"votes": 1, "sample": 2},
        "review": {"sample": 3, "of": "panel"},
        "splits": {"sizes": {"test": 1, "train": "rest"}, "expert_only": ["test"]},
    },
    {
        "crowd": {"votes": 1, "early_stop": False},
        "expert": {"votes": 1, "sample": 3},
        "review": {"sample": 2, "of": "model-1"},
    },
]
WITH_MODELS = 2
"""The design whose last release is also given to models. It has a split to train on."""


def test_the_machine_asks_every_kind_of_question():
    assert {question["type"] for task in TASKS.values() for question in task["questions"]} == QUESTIONS.keys()


@pytest.mark.slow
@pytest.mark.django_db
def test_the_promises_hold_after_every_step(monkeypatch, settings):
    # Members' ids and the key decide when checks come, and so the course of a run.
    monkeypatch.setattr("annotation.models.fields.secrets", SimpleNamespace(randbelow=Random(0).randrange))
    settings.SECRET_KEY = "seeded"
    done, weights = Counter(), {name: weight for name, (weight, _) in ACTIONS.items() if weight}
    for seed, design in enumerate(DESIGNS):
        machine = Machine(Random(seed), **design)
        # Each action comes at least once in each run, and the last report and release see all of them.
        names = [*machine.random.choices(list(weights), weights.values(), k=STEPS - len(weights)), *weights]
        machine.random.shuffle(names)
        for name in [
            "ask_for_work",
            "let_leases_lapse",
            "skip",
            *["vote"] * 3,
            "restart_a_task",
            *names,
            # A restart or a redo late in the run may have left nothing to train on.
            *(["import_items", *["vote"] * 3] if seed == WITH_MODELS else []),
            # One omits the disputed items, and one keeps them.
            *["release_export_and_score"] * 2,
            *(["diagnose_evaluate_and_train"] if seed == WITH_MODELS else []),
            "retract",
        ]:
            print(seed, name)  # Shown if the test fails.
            machine.act(name)
        assert verify_project(COMMAND, machine.project) == []
        done += machine.done
    assert [name for name in (*ACTIONS, *CASES) if not done[name]] == []
