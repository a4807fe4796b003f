"""The one table that a paper prints. All votes here are simulated."""

import csv
import io

import pytest
from click.testing import CliRunner

from annotation.access import COMMAND
from annotation.cli import main
from annotation.models import Submission
from annotation.services.items.actions import redo
from annotation.services.jobs.runner import run_to_end
from tests.scoring.benchmarks import Benchmark, value
from tests.studies import with_tasks

pytestmark = pytest.mark.django_db

TASK = {
    "show": [{"type": "text", "field": "text"}],
    "questions": [{"id": "label", "type": "choice", "options": ["y", "n"]}],
}
ITEMS = [{"task": task, "id": str(n)} for task in "ab" for n in range(40)]


@pytest.fixture
def study():
    study = Benchmark(with_tasks({"a": TASK | {"tags": {"role": "buyer"}}, "b": TASK}, slices=["level"]))
    study.load([item | {"text": "t", "level": "hard" if int(item["id"]) < 20 else "easy"} for item in ITEMS])
    study.load([{"task": item["task"], "item": item["id"], "label": "y"} for item in ITEMS], kind="expert")
    study.release()
    study.score([item | {"prediction": "n" if int(item["id"]) < 10 else "y"} for item in ITEMS], "weak & small")
    study.score([item | {"prediction": "y"} for item in ITEMS], "strong")
    study.score([item | {"prediction": "y"} for item in ITEMS[1:40]], "partial")
    Submission.objects.filter(model="strong").update(setting="5-shot")
    return study


def grid(table):
    cells = {row["raters"]: [(cell["value"], cell["best"]) for cell in row["cells"]] for row in table["rows"]}
    return [column["title"] for column in table["columns"]], cells


def test_models_are_grouped_by_setting_under_the_baselines_with_the_best_and_its_ties_marked(study):
    client, url = study.join("researcher").rest(), f"{study.api}releases/1/leaderboard/"
    reply = client.get(url).json()
    assert [table["task"] for table in reply["tables"]] == [None, None, "a", "b"]
    assert list(dict.fromkeys(row["group"] for row in reply["results"]["rows"])) == ["Baselines", "5-shot", "Submitted"]
    titles, cells = grid(reply["results"])
    assert titles == ["a", "b", "Average"]
    assert cells["model:strong"] == [(1, True)] * 3
    assert cells["model:weak & small"] == [(0.75, False)] * 3
    assert cells["model:partial"] == [(39 / 40, True), (None, False), (None, False)]
    assert cells["baseline:majority"] == [(1, False)] * 3

    titles, cells = grid(client.get(url, {"by": "level"}).json()["results"])
    assert (titles, cells["model:weak & small"]) == (
        ["easy", "hard", "Average"],
        [(1, True), (0.5, False), (0.75, False)],
    )
    assert grid(client.get(url, {"by": "tag:role"}).json()["results"])[0] == ["buyer", "Average"]
    assert "task, tag:role, level" in client.get(url, {"by": "colour"}).json()["detail"]

    submitter = study.join("submitter").rest()
    results = submitter.get(url).json()["results"]
    assert (results["choices"], {row["submission"] for row in results["rows"]}) == (["task"], {None})
    assert submitter.get(url, {"by": "level"}).status_code == 400


def test_settings_go_from_zero_shot_to_the_most_examples_and_then_by_name():
    study, settings = Benchmark.of(["AAA"]), ["zero-shot", "5-shot", "10-shot", "fine-tuned", "trained"]
    for setting in sorted(settings):
        study.score("A", setting, setting=setting)
    rows = study.join("researcher").rest().get(f"{study.api}releases/1/leaderboard/").json()["results"]["rows"]
    assert [row["group"] for row in rows if row["submission"]] == settings


def test_the_page_and_each_download_hold_the_same_table(study):
    browser, board = study.join("manager").browser(), f"/p/{study.slug}/releases/1/leaderboard/"
    page = browser.get(board).text
    assert page.index("<b>97.5</b>") < page.index("In detail")

    def download(format):
        return browser.get(f"{board}download/", {"format": format, "by": "task"}).getvalue().decode("utf-8-sig")

    assert "count as wrong: partial 1." in download("latex")
    assert download("latex").count(r"\begin{tabular}") == 1
    assert r"partial & \textbf{97.5} & -- & -- \\" in download("latex")
    assert r"| weak \& small | 75.0 | 75.0 | 75.0 |" in download("markdown")
    [row] = [row for row in csv.DictReader(io.StringIO(download("csv"))) if row["model"] == "partial"]
    assert (row["setting"], row["a"], row["b"]) == ("Submitted", "97.5", "")


def test_the_notes_say_where_people_or_the_columns_cover_only_some_items():
    study = Benchmark.of(
        ["AAA"] * 5, lambda n: {"level": "hard" if n else ""}, {"i0": "A", "i1": "B"}, slices=["level"]
    )
    study.score("AAAAA")
    client, url = study.join("researcher").rest(), f"{study.api}releases/1/leaderboard/"
    notes = " ".join(client.get(url).json()["results"]["notes"])
    assert "Human covers only 2 of the 5 items" in notes
    assert "Against the other votes, Human covers 3 of the 5 items" in notes
    assert "none of its columns" not in notes
    assert "none of its columns" in " ".join(client.get(url, {"by": "level"}).json()["results"]["notes"])


def test_predictions_are_carried_over_only_where_the_content_is_unchanged():
    study = Benchmark.of(["AAA", "BBB", "CCC"])
    first = {name: study.score("ABC", name)["submission"] for name in ("m", "page", "command")}
    redo(COMMAND, study.project, None, ["i0"], "a typo", {"i0": {"text": "other"}})
    study.load([{"id": "i3", "text": "new"}])
    study.load_votes({"i0": "A", "i1": "D", "i3": "A"}, kind="expert")
    study.release()
    manager = study.join("manager")

    url, body = f"{study.api}releases/2/carry/", {"submission": first["m"]}
    assert study.join("researcher").rest().post(url, body).status_code == 403
    result = run_to_end(study.project.jobs.get(uid=manager.rest().post(url, body).json()["id"])).result
    assert (value(result), result["gaps"][0]["missing"]) == (1 / 4, 2)
    assert "from release 1, and cover 2 of this split's 4 items" in result["notes"][0]

    board = f"/p/{study.slug}/releases/2/leaderboard/"
    assert "has 2 models that this one lacks" in manager.browser().get(board).text
    Submission.objects.filter(model="command").update(listed=False)
    manager.browser().post(f"{board}carry/")
    run_to_end(study.project.jobs.latest("id"))
    Submission.objects.filter(model="command").update(listed=True)
    assert CliRunner().invoke(main, ["carry", study.slug]).stdout.startswith("command: The predictions were carried")
    assert sorted(row["raters"] for row in study.tables()[0]["rows"] if row["rank"]) == [
        "model:command",
        "model:m",
        "model:page",
    ]
    assert "No model of an earlier release" in CliRunner().invoke(main, ["carry", study.slug]).stdout


def test_carrying_over_names_two_models_of_one_name_as_the_leaderboard_does():
    study = Benchmark.of(["AAA", "BBB"])
    study.score("AB")
    study.score("BA", actor=study.join("researcher").actor)
    study.release()
    lines = CliRunner().invoke(main, ["carry", study.slug]).stdout.splitlines()
    assert [line.partition(":")[0] for line in lines] == ["m", "m (2)"]
    assert [row["raters"] for row in study.tables()[0]["rows"] if row["rank"]] == ["model:m", "model:m (2)"]


def test_a_model_that_cannot_be_carried_over_does_not_hold_back_the_others():
    study = Benchmark.of(["AAA", "BBB"])
    study.score("A", "only-changed")
    study.score("AB", "whole")
    redo(COMMAND, study.project, None, ["i0"], "a typo", {"i0": {"text": "other"}})
    study.release("omit")
    done = CliRunner().invoke(main, ["carry", study.slug])
    assert (done.exit_code, done.stdout.partition(":")[0]) == (1, "whole")
    assert "No item that only-changed answered is unchanged" in done.stderr


def test_nothing_is_carried_over_from_the_same_release_or_another_project():
    study, other = Benchmark.of(["AAA"]), Benchmark.of(["AAA"])
    client, url = study.join("manager").rest(), f"{study.api}releases/1/carry/"
    for source, problem in ((study, "already scored on release 1"), (other, "No release of this project has")):
        reply = client.post(url, {"submission": source.score("A")["submission"]})
        assert (reply.status_code, problem in reply.json()["detail"]) == (400, True)
