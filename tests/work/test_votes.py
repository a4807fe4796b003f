"""Seats and votes: the rows of pitfalls.md under "Votes and people", and rules.md under "Votes"."""

from datetime import timedelta

import pytest
from django.db import IntegrityError, connection, transaction
from django.utils import timezone

from annotation.access import COMMAND
from annotation.errors import BadInput, Conflict, NotFound
from annotation.models import Lease, Round, Vote
from annotation.services.accounts.members import remove_member
from annotation.services.adjudication.rulings import rule, show_case
from annotation.services.items.actions import send, withdraw
from annotation.services.projects.edit import pause, resume
from annotation.services.work.leases import renew, skip
from annotation.services.work.votes import submit
from tests.studies import Study

pytestmark = pytest.mark.django_db


def lapse():
    Lease.objects.filter(state="open").update(free_at=timezone.now() - timedelta(seconds=1))


def crowd(study, labels):
    people = [study.join() for _ in labels]
    return people, [study.vote(person, label) for person, label in zip(people, labels, strict=True)]


@pytest.mark.parametrize(("labels", "status"), [("AAABB", "decided"), ("ABCAB", "disputed"), ("AABCD", "disputed")])
def test_a_label_needs_more_than_half_of_the_votes(labels, status):
    study = Study(items=1)
    crowd(study, labels)
    assert study.statuses() == {"i0": status}
    assert study.next(study.join()) == "finished"


def test_asking_again_returns_the_lease_already_held():
    study = Study(items=3)
    worker = study.join()
    assert study.next(worker).uid == study.next(worker).uid


def test_a_late_vote_counts_only_while_its_seat_is_free():
    study = Study(items=1)
    away = [study.join() for _ in range(5)]
    leases = [study.next(person) for person in away]
    sixth = study.join()
    assert study.next(sixth) == "wait"
    lapse()
    study.vote(sixth)
    refused = 0
    for person, lease in zip(away, leases, strict=True):
        try:
            submit(person.actor, lease.uid, {"label": "A"})
        except Conflict:
            refused += 1
    assert (refused, study.progress()["votes"], study.statuses()) == (1, 5, {"i0": "decided"})


def test_an_expert_whose_lease_lapsed_can_take_the_item_again():
    study = Study(items=1, expert={"votes": 3, "sample": "all"})
    slow, quick, other = (study.join("expert") for _ in range(3))
    study.next(slow)
    lapse()
    study.vote(quick)
    study.vote(other)
    study.vote(slow)
    assert study.statuses() == {"i0": "decided"}


def test_renewing_keeps_the_seat():
    study = Study(items=1, crowd={"votes": 1})
    holder = study.join()
    lease = study.next(holder)
    lapse()
    renew(holder.actor, lease.uid)
    assert study.next(study.join()) == "wait"


def test_a_skip_frees_the_seat_and_is_no_vote():
    study = Study(items=1, crowd={"votes": 1})
    skipper = study.join()
    lease = study.next(skipper)
    skip(skipper.actor, lease.uid)
    assert study.next(skipper) == "finished"
    with pytest.raises(Conflict, match="skipped"):
        submit(skipper.actor, lease.uid, {"label": "A"})
    study.vote(study.join(), "B")
    assert [row["label"] for row in study.release().gold()] == ["B"]


def test_a_repeat_changes_nothing_and_a_higher_revision_decides_again():
    study = Study(items=1)
    people, leases = crowd(study, "AAABC")
    actor, uid = people[0].actor, leases[0].uid
    submit(actor, uid, {"label": "A"})
    with pytest.raises(Conflict, match="revision above 0"):
        submit(actor, uid, {"label": "D"})
    assert (Vote.objects.count(), study.statuses()) == (5, {"i0": "decided"})
    submit(actor, uid, {"label": "D"}, 1)
    submit(actor, uid, {"label": "A"}, 0)
    assert (study.progress()["votes"], study.statuses()) == (5, {"i0": "disputed"})


@pytest.mark.parametrize("use", ["ruling", "release", "review"])
def test_a_vote_that_has_been_used_cannot_be_changed(use):
    study = Study(items=1, review={"sample": "all"} if use == "review" else {})
    people, leases = crowd(study, "AAABB")
    if use == "ruling":
        rule(COMMAND, study.project, None, "i0", {"label": "B"})
    elif use == "release":
        study.release()
    else:
        study.vote(study.join("expert"))
    with pytest.raises(Conflict, match="already been used"):
        submit(people[0].actor, leases[0].uid, {"label": "B"}, 1)


@pytest.mark.parametrize("answers", [{"label": "E"}, {}, {"label": "A", "other": "A"}, ["A"], {"label": ["A"]}])
def test_an_invalid_answer_is_refused_and_keeps_the_lease(answers):
    study = Study(items=1)
    worker = study.join()
    lease = study.next(worker)
    with pytest.raises(BadInput):
        submit(worker.actor, lease.uid, answers)
    assert (study.next(worker).uid, Vote.objects.count()) == (lease.uid, 0)


def test_nobody_votes_on_another_members_lease():
    study = Study(items=1)
    lease = study.next(study.join())
    with pytest.raises(NotFound):
        submit(study.join().actor, lease.uid, {"label": "A"})


def test_a_pause_stops_new_work_but_not_the_worksheet_that_is_out():
    study = Study(items=2)
    worker = study.join()
    lease = study.next(worker)
    pause(COMMAND, study.project)
    submit(worker.actor, lease.uid, {"label": "A"})
    assert study.next(worker) == "paused"
    resume(COMMAND, study.project)
    assert (study.work(worker), study.progress()["votes"]) == ("finished", 2)


def test_a_vote_on_an_item_that_was_withdrawn_meanwhile_is_refused():
    study = Study(items=1)
    worker = study.join()
    lease = study.next(worker)
    withdraw(COMMAND, study.project, None, ["i0"], "a duplicate")
    with pytest.raises(Conflict):
        submit(worker.actor, lease.uid, {"label": "A"})
    assert (study.next(worker), study.progress()["withdrawn"]) == ("finished", 1)


def test_a_removed_member_keeps_their_votes():
    study = Study(items=2)
    worker = study.join()
    study.vote(worker)
    remove_member(COMMAND, worker.member)
    with pytest.raises(NotFound):
        study.next(worker)
    assert study.progress()["votes"] == 1


def test_items_that_are_imported_behind_a_members_mark_are_served():
    study = Study(items=5)
    worker = study.join()
    study.work(worker)
    study.load([{"id": f"late{n}", "text": "x"} for n in range(20)])
    study.work(worker)
    assert study.progress()["votes"] == 25


def test_whoever_has_seen_the_votes_cannot_vote_as_if_blind():
    study = Study(items=1)
    crowd(study, "AABBC")
    seen = study.join("expert")
    show_case(seen.actor, study.project, None, "i0")
    with pytest.raises(Conflict, match="Too few experts"):
        send(COMMAND, study.project, None, ["i0"], "expert")
    fresh = study.join("expert")
    send(COMMAND, study.project, None, ["i0"], "expert")
    assert study.next(seen) == "finished"
    study.vote(fresh, "C")
    assert [(row["label"], row["label_source"]) for row in study.release().gold()] == [("C", "expert")]


@pytest.mark.parametrize("fault", ["a sixth seat", "a seat twice", "a member twice", "fewer seats"])
def test_the_database_itself_refuses_more_than_n(fault):
    study = Study(items=1)
    crowd(study, "AAAA")
    vote, stranger = Vote.objects.get(seat=1), study.join().member
    vote.pk, vote.lease = None, None
    vote.seat, vote.member = {"a sixth seat": (6, stranger), "a seat twice": (1, stranger)}.get(fault, (5, vote.member))
    write = vote.save if fault != "fewer seats" else lambda: Round.objects.update(seats=3, offered=3, taken=3, cast=3)
    with pytest.raises(IntegrityError), transaction.atomic():
        write()


@pytest.mark.parametrize(("votes_before", "statements"), [(0, (14, 10)), (4, (22, 19))], ids=["plain", "closing"])
def test_a_vote_with_its_next_item_takes_a_fixed_number_of_statements(votes_before, statements):
    study = Study(items=3)
    crowd(study, "A" * votes_before)
    worker = study.join()
    client, lease = worker.rest(), study.next(worker)
    captured = []
    with connection.execute_wrapper(lambda execute, sql, *rest: captured.append(sql) or execute(sql, *rest)):
        body = {"answers": {"label": "A"}, "next": True}
        reply = client.put(f"/api/v1/leases/{lease.uid}/vote/", body, content_type="application/json")
    assert reply.json()["next"]["lease"]
    assert len([sql for sql in captured if "SAVEPOINT" not in sql]) == statements[connection.vendor == "postgresql"]


def test_a_vote_on_the_page_takes_a_fixed_number_of_statements():
    study = Study(items=3)
    worker = study.join()
    client, lease, captured = worker.browser(), study.next(worker), []
    with connection.execute_wrapper(lambda execute, sql, *rest: captured.append(sql) or execute(sql, *rest)):
        body = {"answers": {"label": "A"}}
        reply = client.post(f"/p/{study.slug}/work/{lease.uid}/vote/", body, content_type="application/json")
    assert "data-lease" in reply.json()["html"]
    assert len([sql for sql in captured if "SAVEPOINT" not in sql]) == (16, 12)[connection.vendor == "postgresql"]
