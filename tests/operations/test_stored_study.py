"""Every later version must open `stored/format-1.zip`, a backup of a small study with simulated votes.

Never make that file again. A new format gets a file of its own beside it.
"""

import hashlib
from pathlib import Path

import pytest

from tests.operations.test_backups import running
from tests.servers import Installation, Server
from tests.studies import find_figure

BACKUP = Path(__file__).with_name("stored") / "format-1.zip"
PROJECT, RELEASE = "projects/stored/", "projects/stored/releases/1/"
HASH = "0bdec2315f6f0e99f6424ccbeebdf516706bea10812161ac63e3355b137b504b"
GOLD = {
    "000": ("test", "red", "expert"),
    "001": ("test", "green", "crowd"),
    "002": ("train", "blue", "crowd"),
    "003": ("test", "red", "crowd"),
    "004": ("train", "green", "crowd"),
    "005": ("test", "blue", "ruling"),
}


def gold(rows):
    return {row["id"]: (row["split"], row["label"], row["label_source"]) for row in rows}


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_the_stored_study_opens_whole_and_goes_on(database, request, tmp_path):
    settings = {"database_url": request.getfixturevalue("postgres").new_database()} if database == "postgres" else {}
    Installation(tmp_path / "home", **settings).run("restore", BACKUP)
    with running(Server(tmp_path / "home", **settings)) as server:
        admin = server.admin
        rows = admin.lines(f"{RELEASE}gold/")
        assert (admin.get(RELEASE)["hash"], gold(rows)) == (HASH, GOLD)
        assert (rows[0]["text"], rows[0]["price"]) == ("样品 0", "1.10")
        assert admin.send("GET", rows[0]["photos"][0]).headers["Content-Type"].startswith("image/")
        [export] = admin.all(f"{RELEASE}exports/")
        assert hashlib.sha256(admin.send("GET", export["url"]).content).hexdigest() == export["sha256"]
        [submission] = admin.all(f"{RELEASE}submissions/")
        model = {"raters": "model:always-red", "against": "gold", "question": "label"}
        assert find_figure(submission["figures"], "accuracy", **model)["value"] == 0.5
        assert admin.get(f"{PROJECT}pay/")["exported"] == "1.80"
        assert admin.get(PROJECT)["progress"]["votes"] == 18
        kappa = find_figure(server.figures("stored"), "fleiss_kappa", question="label")
        assert kappa["value"] == pytest.approx(59 / 104)

        server.load("stored", [{"id": "new", "text": "later", "photos": []}])
        worker = server.join("stored")
        answers = {"label": "red", "tags": {"labels": ["plain"]}}
        worker.put(f"leases/{worker.post(f'{PROJECT}next/')['lease']}/vote/", answers=answers)
        assert gold(admin.lines(f"{server.release('stored', unresolved='omit')}gold/")) == GOLD
        assert server.run("verify", "stored").startswith("Verified")
