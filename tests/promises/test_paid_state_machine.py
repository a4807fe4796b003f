"""A paid study in seeded random order, checked after each step against books that the test keeps itself."""

import random
from collections import Counter
from dataclasses import dataclass
from decimal import ROUND_UP, Decimal

import pytest
from django.core.files.base import ContentFile

from annotation.access import COMMAND
from annotation.errors import Conflict
from annotation.queries.paid_crowd.budget import committed
from annotation.queries.paid_crowd.completion_codes import own_completion_code
from annotation.queries.releases.verify import verify_project
from annotation.services.paid_crowd.completion_codes import stop_waiting
from annotation.services.paid_crowd.exclusion import start_exclusion, start_reinstatement
from annotation.services.paid_crowd.limits import set_limits
from annotation.services.paid_crowd.pay_decisions import decide_pay
from annotation.services.paid_crowd.reconcile import reconcile
from annotation.services.projects.edit import pause, resume
from annotation.services.work.leases import skip
from annotation.services.work.votes import submit
from tests.paid_crowd.studies import PLATFORM, Crowd, export, lapse, result, set_pay, truth, wrong

pytestmark = pytest.mark.django_db

BATCH, BATCHES, FEE, STUDIES, ZERO = 3, 2, Decimal("0.25"), ("A", "B"), Decimal(0)
WEIGHTS = {
    **{"join": 5, "come_back": 5, "vote": 60, "skip": 4, "lapse": 2, "finish_early": 1, "exclude": 1, "reinstate": 2},
    **{"change_prices": 2, "raise_budget": 1, "reconcile": 2, "leave_out": 1, "put_back": 2, "add": 1, "export": 4},
}
OUTCOMES = {
    *("second batch", "turned away", "second try", "completed", "failed", "stopped", "no_work", "budget refused"),
    *("approvals", "bonuses", "made-up id", "returned", "price fell below an export"),
}


def cents(amount):
    return amount.quantize(Decimal("0.01"), ROUND_UP)


@dataclass(eq=False)
class Visit:
    """One batch, in the test's own books."""

    name: str
    study: str
    session: str
    on_platform: str
    """Its status in the platform's export. Empty for a made-up id."""
    answers: int = 0
    counted: int = 0
    real: int = 0
    offered: bool = False
    passed: bool = False
    ending: str = ""
    reward: str = ""
    status: str = ""
    decision: str = ""
    approved_at: Decimal | None = None
    bonus: Decimal = ZERO
    paid_screen_out: Decimal = ZERO
    paid_answers: int = 0
    paid_worth: Decimal = ZERO

    def worth(self, prices):
        later = (self.answers - self.paid_answers) * prices["per_vote"]
        return max(self.answers * prices["per_vote"], self.paid_worth + later)

    def screen_out(self, prices):
        return max(prices["screen_out"] if self.reward == "screen_out" else ZERO, self.paid_screen_out)

    def extra(self, prices):
        return cents(self.worth(prices)) + self.screen_out(prices)

    def due(self, prices):
        base = prices["base"] * (self.reward == "base") if self.approved_at is None else self.approved_at
        return base + self.extra(prices)

    def enters(self, kind):
        if self.decision:
            return self.decision == "in"
        return self.status != "missing" and (kind == "bonuses" or self.status != "RETURNED")


@dataclass
class Worker:
    person: object
    visits: list
    careless: bool
    passed: bool | None = None
    turned_away: bool = False
    excluded: bool = False


class Machine:
    def __init__(self, seed):
        self.rng, self.seen, self.workers, self.visits = random.Random(seed), Counter(), [], []
        self.prices = {"base": Decimal(1), "per_vote": Decimal("0.125"), "screen_out": Decimal("0.3")}
        self.budget = Decimal(9)
        checks = {"rate": 0.3, "min_seen": 2, "min_accuracy": 0.5}
        self.study = Crowd(
            items=30,
            qualification=1,
            checks=3,
            crowd={"votes": 3, "qualification": {"tries": 2}, "checks": checks},
            platform=PLATFORM,
            pay=self.pay(),
            limits={"per_worker": BATCH, "batches": BATCHES, "budget": str(self.budget)},
        )
        self.project = self.study.project

    def pay(self):
        return {key: str(value) for key, value in (self.prices | {"fee": FEE}).items()}

    def some(self, wanted):
        return self.rng.choice([worker for worker in self.workers if wanted(worker)] or [None])

    def new_visit(self, name):
        status = self.rng.choice(["AWAITING REVIEW"] * 3 + ["RETURNED", ""])
        return Visit(name, self.rng.choice(STUDIES), f"session{self.rng.getrandbits(40)}", status)

    def ask(self, worker=None):
        """Someone who is still at work asks for an item."""
        worker = worker or self.some(lambda worker: not worker.visits[-1].ending and not worker.turned_away)
        if worker is None:
            return None, None
        visit, found = worker.visits[-1], self.study.next(worker.person)
        if not isinstance(found, str):
            assert visit.counted < BATCH
            assert found.stage == "qualification" or worker.passed
            visit.offered |= found.stage == "crowd"
            return worker, found
        self.seen["budget refused"] += found == "limit_reached" and visit.counted < BATCH
        self.note_ending(worker)
        return worker, None

    def note_ending(self, worker):
        visit, code = worker.visits[-1], own_completion_code(worker.person.actor, self.project)
        if code is None:
            return
        visit.ending = code.ending
        self.seen[code.ending] += 1
        assert (code.ending == "failed") == (worker.passed is False) or worker.excluded
        assert code.ending != "completed" or visit.counted == BATCH
        if code.ending != "failed" and visit.real:
            visit.reward = "base"
        elif not visit.reward and visit.passed and not visit.offered:
            visit.reward = "screen_out"
        assert (code.code == "DONE1") == (visit.reward == "base" and code.ending != "failed")

    def note_qualification(self, worker, is_right):
        failed_before = self.seen["failed a try", worker.visits[0].name]
        self.seen["second try"] += failed_before
        self.seen["failed a try", worker.visits[0].name] += not is_right
        worker.passed = True if is_right else False if failed_before else None
        worker.visits[-1].passed = is_right
        if worker.passed is False:
            worker.visits[-1].reward = worker.visits[-1].reward or "screen_out"

    # Each action returns whether it happened.

    def join(self):
        visit = self.new_visit(f"p{len(self.visits)}")
        person = self.study.arrive(visit.name, study_id=visit.study, session_id=visit.session)
        self.workers.append(Worker(person, [visit], careless=self.rng.random() < 0.35))
        self.visits.append(visit)
        return True

    def come_back(self):
        if not (worker := self.some(lambda worker: worker.visits[-1].ending or self.rng.random() < 0.1)):
            return False
        last = worker.visits[-1]
        visit = last if worker.turned_away else self.new_visit(last.name)
        self.study.arrive(last.name, actor=worker.person.actor, study_id=visit.study, session_id=visit.session)
        worker.person.member.refresh_from_db()
        if visit is last:
            worker.turned_away = False
            return True
        if not last.ending and last.counted == BATCH:
            last.ending, last.reward = ("completed", "base") if last.real else ("no_work", last.reward)
        barred = last.ending in ("failed", "stopped") or worker.passed is False
        worker.turned_away = barred or worker.person.member.status != "active" or len(worker.visits) == BATCHES
        if not worker.turned_away:
            worker.visits.append(visit)
            self.visits.append(visit)
        self.seen["turned away" if worker.turned_away else "second batch"] += 1
        code = own_completion_code(worker.person.actor, self.project)
        assert (code and (code.ending, code.code)) == (("repeat", None) if worker.turned_away else None)
        return True

    def vote(self):
        worker, lease = self.ask()
        if lease is None:
            return False
        is_right, visit = not worker.careless or self.rng.random() < 0.3, worker.visits[-1]
        answers, with_next = {"label": (truth if is_right else wrong)(lease.item)}, visit.answers % 2 == 1
        for _ in range(self.rng.choice([1, 1, 2])):
            submit(worker.person.actor, lease.uid, answers, with_next=with_next)
        visit.answers += 1
        visit.counted += lease.stage != "qualification"
        visit.real += lease.stage == "crowd"
        if lease.stage == "qualification":
            self.note_qualification(worker, is_right)
        elif with_next:
            self.ask(worker)
        return True

    def skip(self):
        worker, lease = self.ask()
        if lease:
            skip(worker.person.actor, lease.uid)
            if lease.stage == "qualification":
                self.note_qualification(worker, False)
        return bool(lease)

    def lapse(self):
        _, lease = self.ask()
        if lease:
            lapse(lease)
        return bool(lease)

    def finish_early(self):
        pause(COMMAND, self.project)
        worker, _ = self.ask()
        if waits := bool(worker and not worker.visits[-1].ending):
            stop_waiting(worker.person.actor, self.project)
            self.note_ending(worker)
        resume(COMMAND, self.project)
        return waits

    def exclude(self):
        if worker := self.some(lambda worker: not worker.excluded and not worker.visits[-1].ending):
            result(start_exclusion(COMMAND, worker.person.member))
            worker.excluded = True
        return bool(worker)

    def reinstate(self):
        if worker := self.some(lambda worker: worker.excluded):
            result(start_reinstatement(COMMAND, worker.person.member))
            worker.excluded = False
        return bool(worker)

    def change_prices(self):
        """The budget holds at unchanged prices, so a manager who raises them raises it to what is committed."""
        key = self.rng.choice(["per_vote", *self.prices])
        self.prices[key] = Decimal(
            self.rng.choice(["0.01", "0.125", "0.2"] if key == "per_vote" else ["0.1", "0.5", "1"])
        )
        fell = any(visit.paid_worth > visit.paid_answers * self.prices["per_vote"] for visit in self.visits)
        self.seen["price fell below an export"] += fell
        set_pay(self.study, **self.pay())
        return self.raise_budget(by=0)

    def raise_budget(self, by=9):
        self.budget = max(self.budget, committed(self.project)) + by
        set_limits(COMMAND, self.project, {"per_worker": BATCH, "budget": self.budget})
        return True

    def reconcile(self):
        study = self.rng.choice(STUDIES)
        visits = [visit for visit in self.visits if visit.study == study]
        rows = "".join(f"{one.session},{one.name},{one.on_platform}\n" for one in visits if one.on_platform)
        if not rows:
            return False
        reconcile(
            COMMAND, self.project, ContentFile(f"Submission id,Participant id,Status\n{rows}".encode(), "e.csv"), study
        )
        for visit in visits:
            visit.status = visit.on_platform or "missing"
            self.seen["made-up id" if visit.status == "missing" else visit.status.lower()] += 1
        return True

    def decide(self, decision, visit):
        decide_pay(COMMAND, self.project, decision, visit.name, study_id=visit.study, session_id=visit.session)

    def leave_out(self):
        if visit := self.rng.choice(self.visits or [None]):
            self.decide("leave_out", visit)
            visit.decision = "out"
        return bool(visit)

    def put_back(self):
        if visit := self.rng.choice([one for one in self.visits if not one.enters("approvals")] or [None]):
            self.decide("put_back", visit)
            visit.decision = "in" if visit.status in ("missing", "RETURNED") else ""
        return bool(visit)

    def add(self):
        visit = self.rng.choice([self.new_visit(f"p{len(self.visits)}"), *self.visits[-3:]])
        try:
            self.decide("add", visit)
        except Conflict:
            return False
        visit.reward, visit.decision = "base", "in" if visit.status in ("missing", "RETURNED") else ""
        self.visits += [] if visit in self.visits else [visit]
        return True

    def export(self, kind=None, study=None):
        """The file must hold exactly what the books say is owed and was in no earlier file."""
        kind, study = kind or self.rng.choice(["approvals", "bonuses"]), study or self.rng.choice(STUDIES)
        visits = [visit for visit in self.visits if visit.study == study]
        try:
            lines = export(self.study, kind, study).split()
        except Conflict:
            lines = []
        expected = Counter()
        for visit in (visit for visit in visits if visit.enters(kind)):
            if kind == "approvals" and visit.reward == "base" and visit.approved_at is None:
                visit.approved_at = self.prices["base"]
                expected[visit.session if sum(one.name == visit.name for one in visits) > 1 else visit.name] += 1
            elif kind == "bonuses" and (owed := visit.extra(self.prices) - visit.bonus):
                expected[visit.name] += owed
                visit.bonus += owed
                visit.paid_worth, visit.paid_answers = visit.worth(self.prices), visit.answers
                visit.paid_screen_out = visit.screen_out(self.prices)
        wanted = expected.elements() if kind == "approvals" else (f"{name},{due:.2f}" for name, due in expected.items())
        assert sorted(lines) == sorted(wanted)
        self.seen[kind] += bool(lines)
        return bool(lines)

    def check(self):
        sheet, due = self.study.sheet(), sum(visit.due(self.prices) for visit in self.visits)
        exported = sum(visit.bonus + (visit.approved_at or 0) for visit in self.visits)
        assert (sheet.due, sheet.exported) == (due, exported)
        assert exported <= due
        assert due * (1 + FEE) <= self.budget

    def run(self, steps):
        for _ in range(steps):
            [action] = self.rng.choices(list(WEIGHTS), list(WEIGHTS.values()))
            if getattr(self, action)():
                self.seen[action] += 1
            self.check()
        while self.put_back():
            pass
        for kind in ("approvals", "bonuses"):
            for study in STUDIES:
                self.export(kind, study)
                assert not self.export(kind, study)
        self.check()
        assert (self.study.sheet().exported, verify_project(COMMAND, self.project)) == (self.study.sheet().due, [])
        return self.seen


@pytest.mark.slow
def test_nobody_is_paid_twice_and_the_budget_holds():
    seen = sum((Machine(seed).run(330) for seed in range(3)), Counter())
    assert [name for name in (*WEIGHTS, *sorted(OUTCOMES)) if not seen[name]] == []
