"""Small protocols and item records, and ways to look into their report."""

import json

from annotation.protocol import load
from annotation.protocol.records import ItemRecord, RoundRecord, VoteRecord
from annotation.report import build_report

IDENTITY = ("task", "question", "measure", "variant", "raters", "against", "label", "slice", "split")
CHOICE = {"type": "choice", "options": ["A", "B", "C"]}


def protocol(question=CHOICE, **keys):
    shape = {"show": [{"type": "text", "field": "text"}], "questions": [{"id": "label", **question}]}
    return load(json.dumps({"slug": "study", "title": "Study", **shape, **keys}))


def round_of(answers, *, seats=None, prefix="w", early_stop=False, suggestion=None, **vote):
    votes = [VoteRecord(f"{prefix}{seat}", {"label": answer}, seat, **vote) for seat, answer in enumerate(answers, 1)]
    return RoundRecord(seats or len(votes), votes, early_stop, suggestion and {"label": suggestion})


def item(name, crowd=None, expert=None, review=None, fields=None, **keys):
    """A round is a `RoundRecord`, or its answers: `"AAB"` is three votes."""
    rounds = {
        stage: given if isinstance(given, RoundRecord) else round_of(given, prefix=stage[0])
        for stage, given in {"crowd": crowd, "expert": expert, "review": review}.items()
        if given is not None
    }
    return ItemRecord("default", str(name), fields or {}, rounds, **keys)


def numbered(*crowds):
    return [item(index, crowd) for index, crowd in enumerate(crowds)]


def checked(report):
    """Every report is plain JSON, and every figure is there once with an interval or a reason."""
    assert json.loads(json.dumps(report, allow_nan=False)) == report
    identities = [json.dumps([figure[key] for key in IDENTITY]) for figure in report["figures"]]
    assert len(set(identities)) == len(identities)
    assert all(tuple(figure) == (*IDENTITY, "value", "low", "high", "n", "reason") for figure in report["figures"])
    for row in [*report["figures"], *report["workers"], *report["pairs"]]:
        if row["reason"] is None:
            assert row["low"] <= row["value"] <= row["high"]
        else:
            assert row["value"] is row["low"] is row["high"] is None
    return report


def report_of(items, question=CHOICE, **keys):
    return checked(build_report(protocol(question, **keys), iter(items)))


def figure(report, measure, raters="crowd", **identity):
    wanted = dict.fromkeys(IDENTITY) | {"task": "default", "question": "label", "measure": measure, "raters": raters}
    (found,) = [row for row in report["figures"] if (wanted | identity).items() <= row.items()]
    return found


def value(report, measure, raters="crowd", **identity):
    return figure(report, measure, raters, **identity)["value"]


def detail(report):
    (only,) = report["questions"]
    return only


def notes(report, kind):
    return [note["text"] for note in report["notes"] if note["kind"] == kind]
