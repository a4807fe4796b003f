"""Simulated workers who vote over REST, all at once."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

LIMIT_SECONDS = 300
LEASE_SECONDS = 3


def work(rest, slug, *, seed=0, unruly=False, pause=lambda: None):
    """Vote until nothing is left. Returns the acknowledged votes by item text, and a count of what happened."""
    chance, votes, seen = random.Random(seed), {}, Counter()
    deadline, sheet = time.monotonic() + LIMIT_SECONDS, None
    while time.monotonic() < deadline:
        sheet = sheet or rest.post(f"projects/{slug}/next/")
        if sheet["lease"] is None:
            if sheet["reason"] == "finished":
                return votes, seen
            assert sheet["reason"] == "wait"
            time.sleep(1 + chance.random())
            sheet = None
            continue
        lease, text, fate = f"leases/{sheet['lease']}/", sheet["content"]["text"], chance.random() if unruly else 1
        sheet = None
        pause()
        if fate < 0.08:
            rest.post(f"{lease}skip/")
            seen["skipped"] += 1
            continue
        if fate < 0.16:
            time.sleep(LEASE_SECONDS + 1)
            seen["lapsed"] += 1
        body = {"answers": {"label": chance.choice("AAAB")}, "next": True}
        with ThreadPoolExecutor(2) as tabs:
            tries = [tabs.submit(rest.send, "PUT", f"{lease}vote/", json=body) for _ in range(2 if fate < 0.4 else 1)]
        replies = [attempt.result() for attempt in tries]
        statuses = {reply.status_code for reply in replies}
        assert statuses in ({200}, {409}), replies[0].text
        seen["repeated"] += len(replies) - 1
        if statuses == {200}:
            assert text not in votes
            votes[text], sheet = body["answers"], replies[-1].json()["next"]
        else:
            # On a machine so busy that leases lapse on their way, workers would take each other's seats for ever.
            seen["taken over"] += 1
            time.sleep(chance.uniform(0, 2 ** seen["taken over"]))
    raise AssertionError("the work did not end")


def crowd(server, slug, size, **manner):
    """Returns every acknowledged vote as {(member, text): answers}, and a count of what happened."""
    people = [server.join(slug) for _ in range(size)]
    with ThreadPoolExecutor(size) as pool:
        results = list(pool.map(lambda n: work(people[n], slug, seed=n, **manner), range(size)))
    votes = {
        (p.member, text): answers for p, (own, _) in zip(people, results, strict=True) for text, answers in own.items()
    }
    return votes, sum((seen for _, seen in results), Counter())


def numbered(count, prefix="i"):
    """Items whose text is their id."""
    return [{"id": f"{prefix}{n}", "text": f"{prefix}{n}"} for n in range(count)]


def stored_votes(server, slug):
    rows = server.admin.lines(f"{server.release(slug, unresolved='omit')}votes/")
    votes = {(row["worker"], row["item"]): row["answers"] for row in rows}
    assert len(votes) == len(rows)
    return votes
