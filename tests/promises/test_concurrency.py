"""Exactly N, and no vote lost, with real processes racing on both databases."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.promises.crowds import LEASE_SECONDS, crowd, numbered, stored_votes
from tests.studies import protocol


def assert_exactly(server, slug, votes, items, seats=5):
    assert Counter(text for _, text in votes) == {item["id"]: seats for item in items}
    assert stored_votes(server, slug) == votes
    progress = server.admin.get(f"projects/{slug}/")["progress"]
    assert (progress["votes"], progress["decided"]) == (seats * len(items), len(items))


def test_56_workers_who_lapse_skip_and_repeat_leave_exactly_five_votes(each_server):
    items = numbered(100)
    slug = each_server.create(protocol(crowd={"lease_seconds": LEASE_SECONDS}), items)
    votes, seen = crowd(each_server, slug, 56, unruly=True)
    assert min(seen[what] for what in ("skipped", "lapsed", "taken over", "repeated")) > 10
    assert_exactly(each_server, slug, votes, items)


def test_exactly_five_workers_finish_every_item(each_server):
    items = numbered(300)
    slug = each_server.create(protocol(), items)
    assert_exactly(each_server, slug, crowd(each_server, slug, 5)[0], items)


def test_ten_workers_race_for_the_last_seat(each_server):
    slug = each_server.create(protocol(), numbered(1))
    each_server.load(slug, [{"item": "i0", "worker": n, "label": "A"} for n in "wxyz"], kind="votes")
    assert len(crowd(each_server, slug, 10)[0]) == 1
    assert len(stored_votes(each_server, slug)) == 5


def test_early_stop_buys_no_needless_vote_when_workers_race(each_server):
    slug = each_server.create(protocol(crowd={"early_stop": True}), numbered(40))
    crowd(each_server, slug, 12)
    labels = {}
    for row in each_server.admin.lines(f"{each_server.release(slug)}votes/"):
        labels.setdefault(row["item"], Counter())[row["answers"]["label"]] += 1
    assert [max(counts.values()) for counts in labels.values()] == [3] * 40


def test_twenty_workers_vote_during_a_30_mb_import(each_server):
    items = numbered(60)
    spec = protocol(crowd={"votes": 5})
    slug, other = each_server.create(spec, items), each_server.create(protocol())
    big = [{"id": str(n), "text": f"{n} " + "word " * 200} for n in range(30_000)]
    with ThreadPoolExecutor(1) as beside:
        voting = beside.submit(crowd, each_server, slug, 20)
        assert each_server.load(other, big)["added"] == 30_000
    assert_exactly(each_server, slug, voting.result()[0], items)


def test_a_manager_acts_while_people_vote(each_server):
    slug = each_server.create(protocol(), numbered(80))
    admin, project = each_server.admin, f"projects/{slug}/"
    each_server.load(slug, [{"item": f"i{n}", "worker": "careless", "label": "D"} for n in range(80)], kind="votes")
    [careless] = [f"{project}members/{member['member']}/" for member in admin.all(f"{project}members/")]
    with ThreadPoolExecutor(1) as beside:
        voting = beside.submit(crowd, each_server, slug, 8)
        for n in range(3):
            admin.result(admin.post(f"{careless}exclude/", reason="always D"))
            admin.post(f"{project}rulings/", item=f"i{n}", answers={"label": "C"})
            admin.post(f"{project}rounds/", items=[f"i{n + 10}"], stage="expert")
            each_server.load(slug, numbered(3, f"late{n}-"))
            admin.result(admin.post(f"{careless}reinstate/"))
    assert voting.result()[0].items() <= stored_votes(each_server, slug).items()
    assert each_server.run("verify", slug).startswith("Verified")
