"""Imports, edits and exclusions work in short steps. A failure or a kill undoes them, and no vote is lost."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from itertools import count
from unittest.mock import Mock

import pytest
from django.db import connection, transaction
from django.utils import timezone

from annotation.access import COMMAND
from annotation.chunks import chunks
from annotation.errors import Busy, Conflict, Refusal
from annotation.models import Change, Job, Lease, Project, SavedRows, Vote
from annotation.protocol.yaml_edit import Document
from annotation.queries.releases.verify import verify_project
from annotation.services.adjudication.rulings import rule
from annotation.services.changes import making, steps, undo, waiting
from annotation.services.imports import spool
from annotation.services.items.actions import withdraw
from annotation.services.jobs.queue import request_report
from annotation.services.jobs.runner import run_job, run_to_end
from annotation.services.jobs.ticker import tick
from annotation.services.paid_crowd.exclusion import start_exclusion, start_reinstatement
from annotation.services.projects.consequences import rehearse_edit
from annotation.services.projects.edit import edit_protocol
from annotation.services.work.leases import skip, take_next
from annotation.services.work.votes import submit
from tests.changes.stored import stored
from tests.studies import Study, protocol, with_tasks

pytestmark = pytest.mark.django_db
with_commits = pytest.mark.django_db(transaction=True)


class Killed(SystemExit):
    pass


@pytest.fixture
def study(monkeypatch):
    """Six items with votes of every origin, a ruling, a label and an open lease. Any further change is large."""
    study = Study(items=6, crowd={"votes": 3, "checks": {}})
    study.load_votes({"i0": "AAB", "i1": "ABC"})
    study.load_votes({"i2": "A"}, as_is=True)
    study.load([{"item": "i0", "label": "A"}], kind="model", source="m")
    rule(COMMAND, study.project, None, "i1", {"label": "A"})
    study.worker = study.join()
    study.vote(study.worker)
    study.lease = study.next(study.worker)
    study.load([{"id": "c", "text": "check", "label": "A"}], kind="checks")
    monkeypatch.setattr(making, "LARGE", 0)
    monkeypatch.setattr(spool, "chunks", lambda rows, size=2: chunks(rows, 2))
    return study


def edited(study, **keys):
    return json.dumps(Document(study.project.source).data | keys)


def import_votes(study):
    rows = [{"item": f"i{n}", "text": f"text {n}", "worker": w, "label": "B"} for n in range(3, 8) for w in "xy"]
    return study.load(rows, kind="votes")


def import_items(study):
    rows = [{"id": f"i{n}", "text": "new"} for n in range(3, 9)]
    return study.load([row for row in rows if not Vote.objects.filter(item__key=row["id"]).exists()])


def first_imported(study):
    return study.project.members.get(name="votes-0")


OTHER_LABELS = [{"id": "label", "type": "choice", "prompt": "Which?", "options": ["X", "Y"]}]
CHANGES = {
    "votes": import_votes,
    "items": import_items,
    "labels": lambda s: s.load([{"item": f"i{n}", "label": "B"} for n in range(4)], kind="model", source="m"),
    "edit": lambda s: edit_protocol(
        COMMAND, s.project, edited(s, crowd={"votes": 5, "checks": {}}, expert={"sample": 2})
    ),
    "restart": lambda s: edit_protocol(COMMAND, s.project, edited(s, questions=OTHER_LABELS), restart=True),
    "exclusion": lambda s: run_to_end(start_exclusion(COMMAND, first_imported(s))),
    "reinstatement": lambda s: run_to_end(start_reinstatement(COMMAND, first_imported(s))),
}


@contextmanager
def before_each_step(action):
    """Call `action` with the number of each step that is about to begin, the last one included."""
    numbers, step, last_step = count(1), steps.step, making.Making.last_step

    def then(real):
        def call(*arguments):
            action(next(numbers))
            return real(*arguments)

        return call

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(steps, "step", then(step))
        patch.setattr(making.Making, "last_step", then(last_step))
        yield


def raising_at(wanted, error):
    def action(number):
        if number == wanted:
            raise error

    return before_each_step(action)


def kill(study, change, number):
    """Leave the change as a process that died just before this step would."""
    with pytest.MonkeyPatch.context() as patch, raising_at(number, Killed()):
        patch.setattr(making, "_clear_up", lambda row: None)
        with pytest.raises(Killed):
            change(study)


def fall_silent():
    for model in (Change, Job):
        model.objects.update(touched_at=timezone.now() - timedelta(minutes=1))


def count_steps(study, change):
    numbers = []
    with transaction.atomic(), before_each_step(numbers.append):
        change(study)
        transaction.set_rollback(True)
    study.project.refresh_from_db()
    return len(numbers)


def outcome(study):
    votes = Vote.objects.values_list("item__key", "member__name", "state", "seat", "round__seats", "round__state")
    return study.statuses(), study.progress(), sorted(votes, key=str)


@pytest.mark.parametrize("name", CHANGES)
def test_a_failure_at_any_step_undoes_the_change_and_steps_give_what_one_transaction_does(study, name, monkeypatch):
    change = CHANGES[name]
    if name == "reinstatement":
        CHANGES["exclusion"](study)
    before, start, total = stored(), outcome(study), count_steps(study, change)
    assert total > 1
    for number in range(1, total + 1):
        with raising_at(number, Conflict("It broke.")), pytest.raises(Refusal, match="It broke"):
            change(study)
        assert stored() == before
    with transaction.atomic():
        change(study)
        in_steps = outcome(study)
        assert verify_project(COMMAND, study.project) == []
        assert not SavedRows.objects.exists()
        transaction.set_rollback(True)
    study.project.refresh_from_db()
    monkeypatch.setattr(making, "LARGE", 1000)
    change(study)
    assert outcome(study) == in_steps
    assert in_steps != start or name == "labels"


@pytest.mark.parametrize("name", ["votes", "restart", "exclusion"])
def test_nobody_sees_half_of_a_killed_change_and_the_ticker_undoes_it(study, name):
    before, progress = stored(), study.progress()
    kill(study, CHANGES[name], count_steps(study, CHANGES[name]))
    assert stored()["Vote"] != before["Vote"]
    assert (study.next(study.worker), study.progress()) == ("wait", progress)
    for refused in (
        lambda: verify_project(COMMAND, study.project),
        lambda: withdraw(COMMAND, study.project, None, ["i0"]),
        lambda: edit_protocol(COMMAND, study.project, edited(study, title="Another")),
    ):
        with pytest.raises(Busy):
            refused()
    tick()
    assert Change.objects.exists(), "it may still be alive"
    fall_silent()
    tick()
    assert stored() == before
    assert not SavedRows.objects.exists()
    for job in Job.objects.filter(state="queued").exclude(kind="report"):
        assert run_to_end(job).attempts == 2
    assert verify_project(COMMAND, study.project) == []


def test_an_undo_that_is_killed_goes_on_later(study, monkeypatch):
    before = stored()
    kill(study, import_votes, count_steps(study, import_votes))
    fall_silent()
    for _ in range(SavedRows.objects.count()):
        with monkeypatch.context() as patch:
            patch.setattr(undo, "step", Mock(side_effect=[undo.step(), Killed]))
            with pytest.raises(Killed):
                undo.undo_abandoned()
    undo.undo_abandoned()
    assert stored() == before


def test_a_change_that_was_given_up_for_dead_stores_nothing_more(study):
    before = stored()

    def stall(number):
        if number == 3:
            Change.objects.update(failed=True)

    with before_each_step(stall), pytest.raises(Refusal, match="stalled"):
        import_votes(study)
    assert stored() == before


def test_an_import_that_wakes_after_its_job_was_requeued_leaves_the_file_to_the_next_attempt(study):
    def freeze(number):
        if number == 3:
            Change.objects.update(failed=True)
            Job.objects.filter(state="running").update(state="queued")

    with before_each_step(freeze):
        assert import_votes(study)["added"] == 10
    assert verify_project(COMMAND, study.project) == []


def test_a_vote_on_an_item_that_the_change_has_not_reached_outlives_the_undo(study):
    kill(study, import_votes, 2)
    submit(study.worker.actor, study.lease.uid, {"label": "D"})
    fall_silent()
    undo.undo_abandoned()
    assert study.lease.votes.get(state="live").answers == {"label": "D"}
    assert verify_project(COMMAND, study.project) == []


@pytest.mark.parametrize(("name", "step"), [("votes", None), ("edit", 1)])
def test_an_answer_that_an_undo_could_erase_is_not_acknowledged_and_keeps_its_seat(study, name, step):
    kill(study, CHANGES[name], step or count_steps(study, CHANGES[name]))
    for refused in (
        lambda: submit(study.worker.actor, study.lease.uid, {"label": "D"}),
        lambda: skip(study.worker.actor, study.lease.uid),
        lambda: rule(COMMAND, study.project, None, study.lease.item.key, {"label": "A"}),
    ):
        with pytest.raises(Busy):
            refused()
    fall_silent()
    undo.undo_abandoned()
    assert Lease.objects.get(pk=study.lease.pk).free_at > study.lease.free_at
    submit(study.worker.actor, study.lease.uid, {"label": "D"})
    assert verify_project(COMMAND, study.project) == []


def test_a_vote_that_a_member_gives_during_their_exclusion_is_voided_too(study):
    def vote(number):
        if number == 2:
            elsewhere = steps.stepping.set(None)
            submit(study.worker.actor, study.lease.uid, {"label": "D"})
            steps.stepping.reset(elsewhere)

    with before_each_step(vote):
        run_to_end(start_exclusion(COMMAND, study.worker.member))
    assert list(study.worker.member.votes.exclude(round=None).values_list("state", flat=True)) == ["excluded"] * 2
    assert verify_project(COMMAND, study.project) == []


def test_a_dry_run_a_preview_and_a_refused_file_leave_nothing(study):
    before = stored()
    assert study.load_votes({"i3": "AB", "i4": "AB", "i5": "AB"}, dry_run=True)["added"] == 6
    assert rehearse_edit(COMMAND, study.project, edited(study, crowd={"votes": 5, "checks": {}})).reopened == 1
    with pytest.raises(Refusal, match="would have"):
        study.load_votes({"i3": "AB", "i4": "AB", "i5": "AAAA"})
    assert stored() == before


def test_an_import_pauses_only_its_own_task(monkeypatch):
    task = {key: protocol()[key] for key in ("show", "questions")}
    study = Study(with_tasks({"one": task, "two": task}))
    study.load([{"id": "i0", "text": "x"}], task="two")
    monkeypatch.setattr(making, "LARGE", 0)
    kill(study, lambda study: study.load([{"id": "i0", "text": "x"}], task="one"), 2)
    assert study.next(study.join(tasks=["one"])) == "wait"
    assert study.work(study.join(tasks=["two"])) == "finished"


def in_thread(pool, work):
    def closing():
        try:
            return work()
        finally:
            connection.close()

    return pool.submit(closing)


@with_commits
def test_a_vote_and_a_report_wait_for_the_change_with_no_lock_held(study, monkeypatch):
    waiters, real = [], waiting._ends_within
    monkeypatch.setattr(waiting, "_ends_within", lambda *arguments: waiters.append(1) or real(*arguments))
    pending, last_step = [], making.Making.last_step
    with ThreadPoolExecutor(2) as pool:

        def after_the_others_came(change):
            job = request_report(COMMAND, study.project)
            pending.append(in_thread(pool, lambda: submit(study.worker.actor, study.lease.uid, {"label": "D"})))
            pending.append(in_thread(pool, lambda: run_job(job.uid)))
            while len(waiters) < 2:
                assert not any(one.done() for one in pending)
                time.sleep(0.01)
            return last_step(change)

        monkeypatch.setattr(making.Making, "last_step", after_the_others_came)
        CHANGES["edit"](study)
    assert all(one.result() for one in pending)
    assert study.lease.votes.get().state == "live"
    assert study.project.jobs.get(kind="report").state == "done"
    assert verify_project(COMMAND, study.project) == []


@pytest.mark.slow
@with_commits
@pytest.mark.parametrize("name", ["votes", "edit", "exclusion"])
def test_no_acknowledged_vote_is_lost_when_people_vote_while_changes_fail(study, name):
    study.load([{"id": f"j{n}", "text": "x"} for n in range(8)])
    people, total = [study.join() for _ in range(2)], count_steps(study, CHANGES[name])

    def work(person):
        project, acknowledged = Project.objects.get(pk=study.project.pk), []
        while len(acknowledged) < 6:
            if isinstance(lease := take_next(person.actor, project), Lease):
                time.sleep(0.05)
                submit(person.actor, lease.uid, {"label": "A"})
                acknowledged.append(lease.pk)
            time.sleep(0.01)
        return acknowledged

    with ThreadPoolExecutor(2) as pool:
        voting = [in_thread(pool, lambda person=person: work(person)) for person in people]
        for _ in range(2):
            with raising_at(total, Conflict("It broke.")), pytest.raises(Refusal):
                CHANGES[name](study)
            time.sleep(0.1)
    live = Vote.objects.filter(member__in=[person.member for person in people], state="live")
    assert sorted(live.values_list("lease", flat=True)) == sorted(pk for one in voting for pk in one.result())
    assert verify_project(COMMAND, study.project) == []
