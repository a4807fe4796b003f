"""Backups, restores and upgrades."""

import sqlite3
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from tests.imports.test_imports import PHOTOS, zipped
from tests.promises.crowds import crowd, numbered, stored_votes
from tests.servers import Installation, Server
from tests.studies import picture, protocol


@contextmanager
def running(server):
    try:
        yield server.start()
    finally:
        server.stop()


def tables(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name != "backup.json"}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A backup that was made while people voted, and what was known to be true before it began."""
    folder = tmp_path_factory.mktemp("backup")
    with running(Server(folder / "home")) as server:
        rows = [{"id": "007", "photos": ["a.png"], "price": "1.10", "note": "你好\ttab \\N"}]
        photos = server.create(protocol(show=PHOTOS), zipped(rows, a=picture()), name="photos.zip")
        server.load(photos, [{"item": "007", "worker": name, "label": "A"} for name in "abcde"], kind="votes")
        server.load(photos, [{"item": "007", "label": "B"}], kind="model", source="simulated")
        release = server.admin.get(server.release(photos))
        slug = server.create(protocol(), numbered(150))
        early, _ = crowd(server, slug, 1)
        with ThreadPoolExecutor(1) as beside:
            voting = beside.submit(crowd, server, slug, 3)
            server.run("backup", folder / "study.zip")
        return server, folder / "study.zip", photos, release, slug, early, early | voting.result()[0]


def test_a_study_moves_from_sqlite_to_postgresql_and_goes_on(study, postgres, tmp_path):
    old, backup, photos, release, slug, early, late = study
    settings = {"database_url": postgres.new_database()}
    assert Installation(tmp_path / "home", **settings).run("restore", backup).startswith("Restored 2 projects")
    with running(Server(tmp_path / "home", **settings)) as new:
        new.admin.session.headers.update(old.admin.session.headers)
        assert early.items() <= stored_votes_of(new, slug).items() <= late.items()
        assert new.admin.get(f"projects/{photos}/releases/1/")["hash"] == release["hash"]
        assert new.admin.get(new.release(photos))["hash"] == release["hash"]
        [row] = new.admin.lines(f"projects/{photos}/releases/1/gold/")
        assert new.admin.send("GET", row["photos"][0]).headers["Content-Type"].startswith("image/")
        assert crowd(new, slug, 1)[0]
        assert [new.run("verify", name)[:8] for name in (photos, slug)] == ["Verified"] * 2


def stored_votes_of(server, slug):
    server.admin.post(f"projects/{slug}/rulings/", item="i0", answers={"label": "A"})
    votes = stored_votes(server, slug)
    assert server.admin.get(f"projects/{slug}/")["progress"]["votes"] == len(votes)
    return votes


def test_a_trip_through_postgresql_and_back_changes_no_value(study, postgres, tmp_path):
    there, back = (
        Installation(tmp_path / "there", database_url=postgres.new_database()),
        Installation(tmp_path / "back"),
    )
    there.run("restore", study[1])
    there.run("backup", tmp_path / "there.zip")
    back.run("restore", tmp_path / "there.zip")
    back.run("backup", tmp_path / "back.zip")
    assert tables(tmp_path / "back.zip") == tables(study[1])
    with closing(sqlite3.connect(back.home / "goldsmith.sqlite3")) as database:
        labels = database.execute("SELECT name, number FROM annotation_total WHERE kind = 'label'").fetchall()
    assert labels == [("simulated", 1)]


def test_restore_refuses_a_damaged_backup_and_never_overwrites(study, goldsmith, tmp_path):
    (tmp_path / "cut.zip").write_bytes(study[1].read_bytes()[:-200])
    cut = goldsmith.attempt("restore", tmp_path / "cut.zip")
    assert (cut.returncode, "not a whole Goldsmith backup" in cut.stderr) == (1, True)
    goldsmith.run("restore", study[1])
    again = goldsmith.attempt("restore", study[1])
    assert (again.returncode, "never overwrites" in again.stderr) == (1, True)
    assert "was not overwritten" in goldsmith.attempt("backup", tmp_path / "cut.zip").stderr


def applied(path):
    with closing(sqlite3.connect(path)) as database:
        return [name for (name,) in database.execute("SELECT name FROM django_migrations WHERE app = 'annotation'")]


def test_an_upgrade_copies_the_database_first_and_older_code_refuses_a_newer_one(goldsmith):
    goldsmith.run("migrate", "annotation", "0001")
    goldsmith.run("user", "add", "someone")
    assert applied(goldsmith.home / "before-upgrade-from-0001_initial.sqlite3") == ["0001_initial"]
    assert len(applied(goldsmith.home / "goldsmith.sqlite3")) > 1

    with closing(sqlite3.connect(goldsmith.home / "goldsmith.sqlite3")) as database, database:
        database.execute(
            "INSERT INTO django_migrations (app, name, applied) VALUES ('annotation', '9999_later', '2030-01-01')"
        )
    refused = goldsmith.attempt("token", "someone")
    assert (refused.returncode, refused.stdout, "newer version" in refused.stderr) == (1, "", True)
