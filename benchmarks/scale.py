"""Whether Goldsmith's costs stay flat, or grow in proportion, up to a million items."""

import csv
import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from statistics import median

from benchmarks.rig import Goldsmith, Pages, cast_votes, cpu_seconds, items, measure, show, vote_rows
from tests.programs import Postgres
from tests.servers import Server
from tests.studies import protocol


def write(path: Path, rows: Iterable[dict[str, str]]) -> Path:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        for number, row in enumerate(rows):
            writer.writerows([row.values()] if number else [row.keys(), row.values()])
    return path


def command(ours: Goldsmith, postgres: Postgres, *arguments: object) -> tuple[float, float]:
    """Run a command, and return its CPU seconds (PostgreSQL's included) and its peak megabytes."""
    before = cpu_seconds(postgres.backends())
    process = subprocess.Popen([*ours.command, *map(str, arguments)], env=ours.env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return usage.ru_utime + usage.ru_stime + cpu_seconds(postgres.backends()) - before, usage.ru_maxrss / 1024


def growth(ours: Goldsmith, postgres: Postgres, largest: int) -> None:
    """Measure how whole jobs grow with the project, running them as commands with the server stopped."""
    folder, costs = ours.home.parent, {}
    slugs = {size: ours.create(checks=False) for size in (largest // 10, largest)}
    ours.stop()
    for size, slug in slugs.items():
        steps = {
            "Import of the items": ("import", slug, write(folder / "items.csv", items(size))),
            "Import of 5 votes each": ("import", slug, write(folder / "votes.csv", vote_rows(size)), "--kind", "votes"),
            "Release": ("release", slug),
            "Report": ("agreement", slug),
            "Export as jsonl": ("export", slug, "--format", "jsonl", "--out", folder / f"export-{size}"),
        }
        for step, arguments in steps.items():
            costs[step, size] = command(ours, postgres, *arguments)
            print(f"{step}, {size:,} items: %.1f s, %.0f MB" % costs[step, size], file=sys.stderr, flush=True)
            if size == largest:
                (small, _), (large, peak) = costs[step, largest // 10], costs[step, size]
                show(
                    f"{step}, {size // 10:,} and {size:,} items",
                    f"{small:.1f} and {large:.1f} s",
                    large / small,
                    "<= 12",
                )
                show(f"{step}, peak memory in GB", f"{peak:.0f} MB", peak / 1024, "<= 1")
    ours.start()


def flatness(ours: Goldsmith, postgres: Postgres, largest: int) -> None:
    """Measure whether a vote costs the same in a large project.

    No job worker runs, because the report job takes a fixed share of a core whatever the project's size.
    """
    base, fresh, huge, veteran, reopened = (ours.create() for _ in range(5))
    kinds = _OtherKinds(ours)
    ours.load(base, list(items(5000)))
    ours.load(fresh, list(items(5000)))
    ours.load(veteran, list(items(60_000)))
    ours.load(reopened, list(items(5000)))
    ours.load(reopened, [{"item": f"i{n}", "worker": "simulated", "label": "A"} for n in range(5000)], kind="votes")
    [careless] = [row["member"] for row in ours.admin.all(f"projects/{reopened}/members/") if row["imported"]]
    ours.admin.result(ours.admin.post(f"projects/{reopened}/members/{careless}/exclude/"))
    ours.stop()
    ours.run("import", huge, write(ours.home.parent / "items.csv", items(largest)))
    postgres.execute(ours.database_url, _HISTORY, {"member": ours.workers[veteran][0].member})
    postgres.execute(ours.database_url, "VACUUM ANALYZE")
    ours.start("--web-only")

    pages = Pages(ours)

    def cost(slug: str, workers: range, client: Goldsmith | Pages | _OtherKinds = ours) -> float:
        cast_votes(client, slug, 60, 20, workers)
        return 1000 * measure(ours, postgres, lambda: cast_votes(client, slug, 60, 300, workers)).cpu / 300

    def on_the_page(slug: str) -> float:
        pages.start(slug, 0)
        return cost(slug, range(1), pages)

    def idle() -> float:
        client = ours.workers[base][0]
        return 1000 * measure(ours, postgres, lambda: [client.get("me/") for _ in range(600)]).cpu / 600

    five, one = range(5), range(1)
    cases = ((base, five), (huge, five), (base, one), (veteran, one), (reopened, one))
    rounds = [[*(cost(*case) for case in cases), cost(kinds.slug, five, kinds), idle()] for _ in range(5)]
    usual, at_size, alone, with_history, after_reopening, of_kinds, me = map(median, zip(*rounds, strict=True))
    # Last, since the page takes over the lease that the worker's REST client holds.
    rounds = [[on_the_page(fresh), on_the_page(veteran)] for _ in range(5)]
    page, page_with_history = (median(side) for side in zip(*rounds, strict=True))
    for work, value, beside, target in (
        (f"A vote at {largest:,} items, and at 5,000", at_size, usual, "<= 1.25"),
        ("A vote by a worker with 50,000 votes, and by a new one", with_history, alone, "<= 1.25"),
        ("The same on the annotation page", page_with_history, page, "<= 1.25"),
        ("A vote after 5,000 seats were reopened, and with none", after_reopening, alone, "<= 1.25"),
        ("A vote with its next item, and `GET me/`", usual, me, "<= 4"),
        ("The same with a preference, spans and a follow-up", of_kinds, me, "<= 4"),
    ):
        show(work, f"{value:.1f} and {beside:.1f} ms", value / beside, target)


class _OtherKinds:
    """A project whose items each ask for a preference, two spans and a follow-up, and a client that answers them."""

    def __init__(self, ours: Goldsmith) -> None:
        questions = [
            {"id": "better", "type": "preference", "candidates": ["one", "other"]},
            {"id": "marks", "type": "spans", "field": "text", "options": ["A", "B"]},
            {"id": "why", "type": "choice", "options": ["A", "B"], "show_if": {"better": ["tie"]}},
        ]
        show = [{"type": "text", "field": name} for name in ("text", "one", "other")]
        rows = [row | {"one": row["text"][:60], "other": row["text"][60:]} for row in items(5000)]
        self.slug = Server.create(ours, protocol(show=show, questions=questions), rows)
        self._workers = [ours.join(self.slug) for _ in range(5)]
        self._leases = [worker.post(f"projects/{self.slug}/next/")["lease"] for worker in self._workers]

    def vote(self, slug: str, worker: int, label: str) -> None:
        marks = [{"start": 0, "end": 3, "label": "A"}, {"start": 10, "end": 20, "label": label}]
        answers = {"better": "tie", "marks": marks, "why": label}
        reply = self._workers[worker].put(f"leases/{self._leases[worker]}/vote/", answers=answers, next=True)
        self._leases[worker] = reply["next"]["lease"]


# Give this member a history: a vote in the first seat of each of the first 50,000 rounds.
_HISTORY = """
WITH m AS (SELECT id, project_id FROM annotation_member WHERE uid = %(member)s),
r AS (
    UPDATE annotation_round SET taken = 1, "cast" = 1 WHERE id IN (
        SELECT r.id FROM annotation_round r JOIN annotation_taskrow t ON t.id = r.task_id JOIN m USING (project_id)
        ORDER BY position LIMIT 50000
    ) RETURNING id, item_id, task_id
),
l AS (
    INSERT INTO annotation_lease
    (uid, item_id, task_id, round_id, member_id, stage, state, protocol_version, started_at, reason)
    SELECT 'h' || r.id, item_id, task_id, r.id, m.id, 'crowd', 'voted', 1, now(), '' FROM r, m RETURNING *
)
INSERT INTO annotation_vote (item_id, round_id, member_id, lease_id, stage, seat, answers, protocol_version, created_at)
SELECT item_id, round_id, member_id, id, 'crowd', 1, '{"label":"A"}', 1, now() FROM l
"""
