"""A vote and the search for the next item share a transaction, which must never cost the vote."""

import pytest
from django.db import connection

from annotation.errors import Busy
from annotation.models import Lease, Member, Vote, statements
from annotation.services.work import votes
from annotation.services.work.leases import NoWork, offer_next
from tests.studies import Study

pytestmark = pytest.mark.django_db


def vote(person, lease):
    return votes.submit(person.actor, lease.uid, {"label": "A"}, with_next=True)


def test_a_vote_brings_the_next_item_or_the_reason_why_there_is_none():
    study = Study(items=2)
    worker = study.join()
    first = study.next(worker)
    second = vote(worker, first).next
    assert second.item_id != first.item_id
    assert second == study.next(worker)
    assert vote(worker, second).next == NoWork("finished")
    assert (Vote.objects.count(), Member.objects.get().answered) == (2, 2)


@pytest.mark.parametrize("revision", [0, 1], ids=["repeat", "change"])
def test_a_second_try_lets_go_of_its_item_before_it_touches_the_lease_that_is_held(revision):
    """An import may have locked that lease, and be about to ask for the item."""
    study = Study(items=2)
    worker = study.join()
    held = vote(worker, first := study.next(worker)).next
    assert votes.submit(worker.actor, first.uid, {"label": "A"}, revision, with_next=True).next is None
    body = {"answers": {"label": "A"}, "revision": revision, "next": True}
    reply = worker.rest().put(f"/api/v1/leases/{first.uid}/vote/", body, content_type="application/json")
    assert reply.json()["next"]["lease"] == held.uid


def test_among_the_last_items_a_voter_does_not_queue_with_their_round_locked():
    study = Study(items=3, limits={"per_worker": 3})
    worker = study.join()
    assert vote(worker, study.next(worker)).next is None


def broken_statement():
    connection.cursor().execute("SELECT no_such_column FROM annotation_item")


def busy():
    raise Busy


@pytest.mark.parametrize(("fail", "is_logged"), [(broken_statement, True), (busy, False)])
def test_a_fault_in_finding_the_next_item_leaves_the_vote_and_no_lease(fail, is_logged, monkeypatch, caplog):
    study = Study(items=2)
    worker = study.join()
    lease = study.next(worker)
    monkeypatch.setattr(votes, "offer_next", lambda *given: (offer_next(*given), fail()))
    assert vote(worker, lease).next is None
    assert (Vote.objects.get().lease, Member.objects.get().answered) == (lease, 1)
    assert list(Lease.objects.values_list("state", flat=True)) == ["voted"]
    assert ("next item could not be found" in caplog.text) == is_logged


def test_the_page_shows_the_next_item_of_the_leases_own_project():
    study, other = Study(items=2), Study(items=2, slug="other")
    worker = study.join()
    url = f"/p/{other.slug}/work/{study.next(worker).uid}/vote/"
    html = worker.browser().post(url, {"answers": {"label": "A"}}, content_type="application/json").json()["html"]
    assert f'data-url="/p/{study.slug}/work/{study.next(worker).uid}/"' in html


def test_a_studys_first_votes_are_not_found_by_reading_all_votes():
    study = Study(items=60)
    worker = study.join()
    item = [study.vote(worker) for _ in range(40)][-1].item_id
    explain = "EXPLAIN QUERY PLAN" if connection.vendor == "sqlite" else "EXPLAIN"
    for statement, params in (
        (statements.RECORD_VOTES, [[item]]),
        (statements.RECENT_VOTES, [worker.member.pk, ""]),
        (statements.CHECKS_ANSWERED, [worker.member.pk, worker.member.joined_at]),
    ):
        plan = str(statements.Statement(f"{explain} {statement.text}").all(*params))
        assert "annotation_vote" in plan or " v " in plan
        assert "one_vote_per_seat" not in plan
