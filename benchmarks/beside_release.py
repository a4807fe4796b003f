"""Imports, beside those of the release 19e1abc. Run it from the checkout: python -m benchmarks.beside_release --help"""

import io
import random
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, chdir
from pathlib import Path
from statistics import median
from threading import Event
from typing import Any

import click
from PIL import Image, ImageCms

from annotation.cli.django_setup import set_up_django

set_up_django()

from benchmarks.rig import cpu_seconds, items, show, vote_rows  # noqa: E402
from benchmarks.scale import write  # noqa: E402
from tests.programs import Postgres, Redis  # noqa: E402
from tests.servers import Rest, Server  # noqa: E402
from tests.studies import protocol  # noqa: E402

PARTS = ("votes", "wait", "items", "photos")
_QUESTIONS = [{"id": "label", "type": "choice", "options": ["A", "B"]}]
_OWN_VOTERS = 10


class Bench:
    """Measures the release and this checkout in turn, each time in a new installation."""

    def __init__(self, release: Path, folder: Path, postgres: Postgres, redis: Redis, rounds: int) -> None:
        self.commands = [str(release.absolute().with_name("goldsmith"))], None
        self.folder, self.postgres, self.redis, self.rounds = folder, postgres, redis, rounds

    def compare(self, work: str, database: str, measure: Callable[[Server], float], target: str) -> None:
        rounds = [[self._once(measure, command, database) for command in self.commands] for _ in range(self.rounds)]
        old, new = (median(side) for side in zip(*rounds, strict=True))
        show(f"{work}, {database}", f"{old:.2f} s at 19e1abc, {new:.2f} s now", old / new, target)

    def _once(self, measure: Callable[[Server], float], command: list[str] | None, database: str) -> float:
        home = Path(tempfile.mkdtemp(dir=self.folder))
        if database == "SQLite":
            return measure(Server(home, command))
        url = self.postgres.new_database()
        figure = measure(Server(home, command, database_url=url, redis_url=self.redis.url))
        # PostgreSQL would vacuum it during the other side's turn, and that CPU time would count against them.
        self.postgres.execute(self.postgres.url(), f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")
        return figure

    def cpu_of_votes(self, server: Server, size: int) -> float:
        """The CPU time of the command, its start included, and of PostgreSQL."""
        server.start()
        slug = server.create(protocol(questions=_QUESTIONS), list(items(size)))
        server.stop()
        path = write(self.folder / "votes.csv", vote_rows(size))
        before = self._cpu()
        server.run("import", slug, path, "--kind", "votes")
        return self._cpu() - before

    def _cpu(self) -> float:
        time.sleep(0.5)  # Until the sessions that have ended are counted in their parent's time.
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) + cpu_seconds(self.postgres.backends())


def longest_wait(server: Server, size: int) -> float:
    """The slowest request of a voter in another project, while people also vote in the project that imports."""
    server.start()
    try:
        slug = server.create(protocol(questions=_QUESTIONS, crowd={"votes": 5 + _OWN_VOTERS}), list(items(size)))
        other = server.create(protocol(questions=_QUESTIONS), list(items(5000)))
        voters = [(server.join(name), name) for name in (other, *[slug] * _OWN_VOTERS)]
        rows, ended = list(vote_rows(size)), Event()
        with ThreadPoolExecutor(len(voters)) as pool:
            waits = [pool.submit(list, _vote(rest, name, ended, 0.1 if name == other else 1)) for rest, name in voters]
            try:
                time.sleep(3)
                began = time.monotonic()
                server.load(slug, rows, kind="votes")
            finally:
                ended.set()
        return max(end - start for start, end in waits[0].result() if end > began)
    finally:
        server.stop()


def _vote(rest: Rest, slug: str, ended: Event, pause: float) -> Iterator[tuple[float, float]]:
    """Yield when each vote with its next item began and ended. A request that is turned away is sent again."""
    rest.patient, lease = True, None
    while not ended.wait(pause):
        start = time.monotonic()
        if lease:
            rest.send("PUT", f"leases/{lease}/vote/", json={"answers": {"label": "A"}})
        lease = rest.post(f"projects/{slug}/next/")["lease"]
        yield start, time.monotonic()


def time_of_import(server: Server, spec: dict[str, Any], content: Any) -> float:
    """Rows go over REST, and a path goes to the command."""
    server.start()
    try:
        slug = server.create(spec)
        server.load(other := server.create(protocol()), list(items(1)))
        # The job worker is then ready, and the projects' first reports do not run beside the import.
        for project in (slug, other):
            server.figures(project)
        start = time.perf_counter()
        if isinstance(content, Path):
            server.run("import", slug, content)
        else:
            server.load(slug, content)
        return time.perf_counter() - start
    finally:
        server.stop()


def phone_photos(folder: Path, count: int) -> Path:
    """Simulated 12-megapixel JPEGs of about 4 MB, each with a colour profile, and every other one held upright."""
    folder.mkdir()
    chance, size = random.Random(4), (4032, 3024)
    scene = Image.frombytes("RGB", (64, 48), chance.randbytes(64 * 48 * 3)).resize(size, Image.Resampling.BICUBIC)
    photo = Image.blend(scene, Image.effect_noise(size, 40).convert("RGB"), 0.15)
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    for number in range(count):
        exif, file = Image.Exif(), io.BytesIO()
        exif[0x0112] = 6 if number % 2 else 1
        photo.paste(tuple(chance.randbytes(3)), (0, 0, 64, 64))
        photo.save(file, "JPEG", quality=92, exif=exif, icc_profile=profile)
        (folder / f"{number}.jpg").write_bytes(file.getvalue())
    return write(folder / "items.csv", ({"id": f"i{n}", "photo": f"{n}.jpg"} for n in range(count)))


@click.command()
@click.argument("release", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--only", type=click.Choice(PARTS), multiple=True, help="Run just this part. May be repeated.")
@click.option("--scale", default=1.0, show_default=True, help="The share of the full sizes to use.")
@click.option("--rounds", default=3, show_default=True, help="Each figure is the median of this many.")
def main(release: Path, only: tuple[str, ...], scale: float, rounds: int) -> None:
    """Compare this checkout with RELEASE, the python of an environment in which 19e1abc is installed."""
    parts, size = only or PARTS, round(30_000 * scale)
    print("| Work | Figures | Ratio | Target | |\n|---|---|---|---|---|")
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        cleanup.callback((postgres := Postgres(durable=True)).remove)
        cleanup.callback((redis := Redis()).stop)
        bench = Bench(release, folder, postgres, redis, rounds)
        # The release imports from the current folder first.
        cleanup.enter_context(chdir(folder))
        for database in ("SQLite", "PostgreSQL"):
            if "votes" in parts:
                work = f"CPU to import {5 * size:,} votes"
                bench.compare(work, database, lambda server: bench.cpu_of_votes(server, size), ">= 3")
            if "wait" in parts:
                work = f"A voter's longest wait in another project, during an import of {5 * size:,} votes"
                bench.compare(work, database, lambda server: longest_wait(server, size), ">= 10")
        if "items" in parts:
            rows, plain = list(items(round(50_000 * scale))), protocol(questions=_QUESTIONS)
            work = f"Import of {len(rows):,} items"
            bench.compare(work, "PostgreSQL", lambda server: time_of_import(server, plain, rows), ">= 2")
        if "photos" in parts:
            path = phone_photos(folder / "photos", count := round(200 * scale))
            spec = protocol(questions=_QUESTIONS, show=[{"type": "images", "field": "photo"}])
            work = f"Import of {count} phone photos"
            bench.compare(work, "SQLite", lambda server: time_of_import(server, spec, path), ">= 2")


if __name__ == "__main__":
    main()
