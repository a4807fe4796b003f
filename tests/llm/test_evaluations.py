import json
import re
from contextlib import closing, nullcontext
from datetime import timedelta
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from annotation.access import COMMAND
from annotation.cli.evaluate import evaluate as command
from annotation.errors import BadInput, Refusal
from annotation.llm.settings import Address
from annotation.models import Evaluation, Job, ModelLabel
from annotation.services.jobs import runner
from annotation.services.jobs.runner import run_to_end
from annotation.services.llm import label_runs
from annotation.services.llm.endpoints import set_endpoint
from annotation.services.llm.evaluations import read_judge, start_evaluation, stop_evaluation
from annotation.services.releases.retract import retract
from tests.imports.test_imports import zipped
from tests.llm.runs import evaluate, plan
from tests.llm.stand_in import Raw, StandIn
from tests.scoring.benchmarks import OPEN, Benchmark, value
from tests.studies import picture, with_tasks

pytestmark = pytest.mark.django_db


def benchmark(**keys):
    """i0 to i3 are in test, and i4 to i9 in train. Gold alternates between A and B."""
    fields = lambda n: {"part": "test" if n < 4 else "train", "note": "private"}  # noqa: E731
    return Benchmark.of(["AB"[n % 2] for n in range(10)], fields, splits={"field": "part"}, **keys)


def listed(study):
    return {one.model: one for one in study.newest.submissions.filter(listed=True)}


def accuracy(submission):
    return value(submission.results, raters=f"model:{submission.model}")


def test_the_command_counts_its_calls_ranks_each_model_and_never_pays_twice(stand_in):
    study = benchmark()
    stand_in.answer = lambda call: {"label": "AB"[call.number % 2] if call.body["model"] == "good" else "A"}
    arguments = [study.slug, "--endpoint", stand_in.url, "--model", "good", "--model", "lazy"]
    run = lambda: CliRunner().invoke(command, arguments, catch_exceptions=False).output  # noqa: E731

    assert "This will make 8 calls to 2 models." in run()
    entries = listed(study)
    assert {name: accuracy(one) for name, one in entries.items()} == {"good (zero-shot)": 1, "lazy (zero-shot)": 0.5}
    good = entries["good (zero-shot)"]
    assert (good.setting, good.run["prompt_tokens"], good.run["completion_tokens"]) == ("zero-shot", 40, 12)
    assert "text 0" in good.run["prompt"]["default"]
    assert not [call for call in stand_in.calls if re.search("private|rationale", json.dumps(call.body))]
    assert not ModelLabel.objects.exists()

    assert "This will make 0 calls" in run()
    assert (len(stand_in.calls), listed(study)) == (8, entries)


def test_examples_are_solved_come_from_train_and_follow_the_seed(stand_in):
    study = benchmark()

    def examples(seed):
        stand_in.calls = []
        evaluate(study, stand_in, shots=3, reasoning=True, seed=seed)
        [turns] = {json.dumps(call.body["messages"][1:-1]) for call in stand_in.calls}
        numbers = [int(number) for number in re.findall(r"text (\d+)", turns)]
        replies = [json.loads(turn["content"]) for turn in json.loads(turns)[1::2]]
        assert replies == [{"label": "AB"[number % 2]} for number in numbers]
        assert len(set(numbers)) == 3
        assert min(numbers) >= 4
        return numbers

    assert examples(0) != examples(1)
    assert list(stand_in.calls[0].schema["properties"]) == ["rationale", "label"]
    assert set(listed(study)) == {"small (3-shot, with reasoning)", "small (3-shot, with reasoning, seed 1)"}
    with pytest.raises(BadInput, match="never from the scored split"):
        plan(study, stand_in, shots=1, split="train")
    with pytest.raises(BadInput, match="only 6 items in train"):
        plan(study, stand_in, shots=7)


def test_no_example_is_from_the_items_own_group(stand_in, monkeypatch):
    study = benchmark()
    groups = {f"i{n}": f"g{n % 2}" for n in range(10)}
    monkeypatch.setattr("annotation.formats.release.Frozen.groups", lambda self, task: groups)
    evaluate(study, stand_in, shots=3)
    for call in stand_in.calls:
        shown = re.findall(r"text (\d+)", json.dumps(call.body["messages"][1:-1]))
        assert [int(number) % 2 for number in shown] == [1 - call.number % 2] * 3
    with pytest.raises(Refusal, match="outside each scored item's group"):
        evaluate(study, stand_in, shots=4)


def test_images_are_sent_unless_they_are_to_be_hidden(stand_in):
    study = Benchmark(show=[{"type": "images", "field": "photo"}])
    study.load(zipped([{"id": "i0", "photo": "a.png"}], a=picture()), "items.zip")
    study.load_votes({"i0": "A"}, as_is=True)
    study.release()
    evaluate(study, stand_in)
    evaluate(study, stand_in, images=False)
    assert ["image_url" in json.dumps(call.body) for call in stand_in.calls] == [True, False]
    assert {one.setting for one in listed(study).values()} == {"zero-shot", "no images"}


def test_a_task_without_images_is_paid_for_once_with_and_without_them(stand_in):
    choice = [{"id": "label", "type": "choice", "options": ["A", "B"]}]
    shows = {"read": {"type": "text", "field": "text"}, "look": {"type": "images", "field": "photo"}}
    study = Benchmark(with_tasks({task: {"show": [block], "questions": choice} for task, block in shows.items()}))
    study.load([{"id": f"i{n}", "text": f"text {n}"} for n in range(3)], task="read")
    study.load(zipped([{"id": "i0", "photo": "a.png"}], a=picture()), "items.zip", task="look")
    study.load_votes({"i0": "A", "i1": "A", "i2": "B"}, task="read", as_is=True)
    study.load_votes({"i0": "A"}, task="look", as_is=True)
    study.release()
    stand_in.answer = lambda call: {"label": "A"}
    evaluate(study, stand_in, task="read", limit=1, images=False)
    assert plan(study, stand_in).calls == 3
    evaluate(study, stand_in)
    assert (plan(study, stand_in, images=False).calls, plan(study, stand_in, images=False, seed=1).calls) == (1, 4)
    evaluate(study, stand_in, images=False)

    assert len(stand_in.calls) == 5
    entries = listed(study).values()
    assert [one.run["answered"] for one in entries] == [{"read": 3, "look": 1}] * 2
    assert [value(one.results, raters=f"model:{one.model}", task="read") for one in entries] == [2 / 3] * 2


def test_an_evaluation_with_a_late_heartbeat_is_not_given_up_when_it_has_its_answers_scored(stand_in, monkeypatch):
    study = benchmark()
    monkeypatch.setattr(runner, "DEAD_AFTER", timedelta(seconds=-60))
    evaluate(study, stand_in, "a", "b")
    assert (Job.objects.get(kind="evaluate").attempts, len(stand_in.calls), len(listed(study))) == (1, 8, 2)


def test_a_failed_item_counts_as_wrong_until_it_is_answered(stand_in):
    study = benchmark()
    stand_in.answer = lambda call: Raw(400) if call.number == 2 else {"label": "AB"[call.number % 2]}
    [result] = evaluate(study, stand_in)
    [entry] = listed(study).values()
    assert (result["failed"], accuracy(entry), entry.run["failed"]) == (1, 0.75, 1)

    stand_in.answer, stand_in.calls = lambda call: {"label": "A"}, []
    evaluate(study, stand_in, actor=study.join("manager").actor)
    [entry] = listed(study).values()
    assert (stand_in.asked(), accuracy(entry)) == ([2], 1)


def test_a_trial_or_a_stopped_run_is_not_ranked_and_one_models_fault_spares_the_others(stand_in):
    study = benchmark()
    assert evaluate(study, stand_in, limit=1)[0]["remaining"] == 3
    job = start_evaluation(COMMAND, plan(study, stand_in))
    stop_evaluation(COMMAND, study.newest, Evaluation.objects.get().uid)
    assert run_to_end(job).result["evaluations"][0]["stopped"]
    assert (len(stand_in.calls), listed(study)) == (1, {})

    stand_in.answer = lambda call: Raw(404) if call.body["model"] == "typo" else {"label": "A"}
    with pytest.raises(Refusal, match=r"(?s)typo \(zero-shot\): Stopped.*other \(zero-shot\) is on the leaderboard"):
        evaluate(study, stand_in, "typo", "other")


def test_open_answers_are_judged_once_and_stay_judged_when_another_task_is_added(stand_in):
    show, choice = [{"type": "text", "field": "text"}], [{"id": "label", "type": "choice", "options": ["A", "B"]}]
    tasks = {"write": {"show": show, "questions": OPEN}, "pick": {"show": show, "questions": choice}}
    study = Benchmark(with_tasks(tasks))
    for task in tasks:
        study.load([{"id": f"i{n}", "text": f"text {n}"} for n in range(3)], task=task)
        study.load_votes(dict.fromkeys(["i0", "i1", "i2"], "A"), task=task, as_is=True)
    study.release()
    judge, broken = read_judge(Address(stand_in.url), "judge", "Be fair.", 4), {2}
    stand_in.answer = lambda call: (
        {"grade": 3} if call.body["model"] == "judge" else Raw(400) if call.number in broken else {"label": "B"}
    )
    evaluate(study, stand_in, task="write", judge=judge)
    broken.clear()
    [result] = evaluate(study, stand_in, task="write", judge=judge)
    evaluate(study, stand_in)

    assert result["judgings"][0]["score"] == 0.75
    assert sorted(call.number for call in stand_in.calls if call.body["model"] == "judge") == [0, 1, 2]
    [entry] = listed(study).values()
    assert (entry.judges["write"]["label"]["name"], entry.run["answered"]) == ("judge", {"write": 3, "pick": 3})


def test_the_command_can_hide_images_and_ask_a_judge_on_another_server_with_its_own_key(
    stand_in, monkeypatch, tmp_path
):
    study = Benchmark(show=[{"type": "text", "field": "text"}, {"type": "images", "field": "photo"}], questions=OPEN)
    study.load(zipped([{"id": "i0", "text": "text 0", "photo": "a.png"}], a=picture()), "items.zip")
    study.load_votes({"i0": "A"}, as_is=True)
    study.release()
    (tmp_path / "rubric.md").write_text("Be fair.")
    monkeypatch.setenv("JUDGE_KEY", "for-the-judge")
    with closing(StandIn()) as judge:
        stand_in.answer, judge.answer = lambda call: {"label": "B"}, lambda call: {"grade": 1}
        arguments = [study.slug, "--endpoint", stand_in.url, "--model", "m", "--judge", "j", "--top-grade", "2"]
        arguments += ["--rubric", str(tmp_path / "rubric.md"), "--judge-endpoint", judge.url]
        for more in ([], ["--no-images"]):
            done = CliRunner().invoke(command, [*arguments, "--judge-key-variable", "JUDGE_KEY", *more])
            assert "The judge graded 1 answer," in done.output
    assert ["image_url" in json.dumps(call.body) for call in stand_in.calls] == [True, False]
    assert {(call.body["model"], "for-the-judge" in str(call.headers)) for call in judge.calls} == {("j", True)}
    assert not [call for call in stand_in.calls if "for-the-judge" in str(call.headers)]


def test_page_and_rest_say_the_calls_first_and_keep_the_record_until_a_retraction(stand_in):
    study = benchmark()
    set_endpoint(COMMAND, study.project, "local", stand_in.url)
    manager, page = study.join("manager"), f"/p/{study.slug}/releases/1/evaluations/"
    browser, rest, route = manager.browser(), manager.rest(), f"{study.api}releases/1/evaluations/"
    form = {"endpoint": "local", "model": "a\r\nb", "split": "test", "language": "en", "images": "on"}

    assert "8 calls to 2 models" in browser.post(page, form | {"start": "4+0"}).text
    assert not Evaluation.objects.exists()
    assert browser.post(page, form | {"start": "8+0"}).status_code == 302
    assert "already being evaluated" in browser.post(page, form | {"start": "8+0"}).text
    run_to_end(Job.objects.get(kind="evaluate"))
    reply = rest.post(route, {"endpoint": "local", "models": ["a", "c"]}, content_type="application/json")
    assert (reply.status_code, reply.json()["calls"]) == (202, 4)
    run_to_end(Job.objects.get(uid=reply.json()["id"]))

    first, *others = rest.get(route).json()["results"]
    assert (first["answered"], first["failed"], len(others), "url" in first["settings"]) == (4, 0, 2, False)
    assert len(rest.get(f"{route}{first['id']}/replies/").json()["results"]) == 4
    assert "c (zero-shot)" in browser.get(page).text
    entry = f"/p/{study.slug}/releases/1/submissions/{first['submission']}/"
    assert re.search(r"(?s)Tokens in.*40.*The prompt for one item", browser.get(entry).text)
    assert rest.get(f"{study.api}releases/1/submissions/{first['submission']}/").json()["run"]["prompt_tokens"] == 40
    retract(COMMAND, study.newest, "A leak.")
    assert "text 0" not in browser.get(entry).text
    assert not Evaluation.objects.exists()


def test_a_command_that_was_killed_while_it_waited_does_not_block_the_next(stand_in, monkeypatch):
    monkeypatch.setattr(label_runs, "_SILENT_SECONDS", 0)
    study = benchmark()
    stand_in.answer = lambda call: {"label": "A"}
    left = [start_evaluation(COMMAND, plan(study, stand_in, model)) for model in ("small", "other")]
    CliRunner().invoke(command, [study.slug, "--endpoint", stand_in.url, "--model", "small"], catch_exceptions=False)
    assert (list(listed(study)), len(stand_in.calls)) == (["small (zero-shot)"], 4)
    assert [Job.objects.get(pk=job.pk).state for job in left] == ["failed", "failed"]


def test_a_command_that_still_waits_its_turn_is_not_given_up_on(stand_in, monkeypatch):
    study, beats = benchmark(), []
    job = start_evaluation(COMMAND, plan(study, stand_in))
    monkeypatch.setattr(runner, "every", lambda seconds, action: nullcontext(beats.append(action)))
    monkeypatch.setattr(label_runs, "time", SimpleNamespace(sleep=lambda seconds: beats[0]()))
    with runner._watching(job, lambda fraction: None):
        label_runs.give_up_on_killed_commands(study.project, "evaluate")
    assert Job.objects.get(pk=job.pk).state == "queued"
