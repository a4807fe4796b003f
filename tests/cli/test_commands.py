"""The command line, as a new user would meet it."""

import subprocess
import sys

import pytest

from tests.programs import listening
from tests.servers import ROOT, Rest, Server

HEAVY = {"numpy", "pandas", "scipy", "statsmodels", "pyarrow", "openai"}


def imported(code, env):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], env=env, cwd=ROOT, capture_output=True, text=True, check=True)
    return set(done.stdout.split())


def test_help_and_web_processes_load_no_statistics_library(goldsmith):
    assert not imported("from annotation.cli import main; main(['--help'], standalone_mode=False)", goldsmith.env) & (
        HEAVY | {"django"}
    )
    web = "from annotation.cli import main; main.get_command(None, 'serve'); import annotation.site.urls"
    assert not imported(web, goldsmith.env) & HEAVY


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["create", "broken.yaml"], 1, 'line 3: unknown key "shwo"'),
        (["create", "absent.yaml"], 1, "absent.yaml: No such file"),
        (["import", "nowhere", "broken.yaml"], 1, 'no project "nowhere"'),
        (["verify", "."], 1, "has no manifest.json"),
        (["invite", "nowhere"], 2, "--role"),
    ],
)
def test_bad_input_gets_one_message_and_no_traceback(goldsmith, tmp_path, arguments, status, words):
    (tmp_path / "broken.yaml").write_text("slug: a\ntitle: A\nshwo: []\n")
    done = goldsmith.attempt(*arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (status, "")
    assert words in done.stderr
    assert "Traceback" not in done.stderr


def test_the_first_start_prints_a_link_that_works_once_and_a_busy_port_is_explained(tmp_path):
    server = Server(tmp_path / "home").start()
    try:
        link = next(word for word in server.log.read_text().split() if "/sign-in/" in word)
        assert [Rest(server.url).send("GET", link).ok for _ in range(2)] == [True, False]
        second = server.attempt("serve", "--port", server.port)
        assert (second.returncode, "Choose another --port" in second.stderr) == (1, True)
    finally:
        server.stop()
    assert (server.process.returncode, listening(server.port)) == (0, False)
