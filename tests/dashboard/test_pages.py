import csv
import html
import io
import json
import random
import re
from datetime import timedelta
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from django.utils import timezone

from annotation.cli import main
from annotation.models import Job, Member, Vote
from annotation.services.work.flags import flag
from annotation.services.work.leases import skip
from tests.studies import Study, admin, find_figure, with_tasks

pytestmark = pytest.mark.django_db

VIEWS = ("", "labels", "workers", "experts")
NASTY = '=<b>"x"&{{ y }}'


def get(client, url, **query):
    reply = client.get(url, query or None)
    assert reply.status_code == 200, url
    return reply


def overview(study, person=None):
    return get((person or admin()).browser(), f"/p/{study.slug}/").text


def concerns(study, person=None):
    found = re.findall(r'<li id="concern-([\w-]+)"[^>]*>(.*?)</li>', overview(study, person), re.S)
    return {key: " ".join(html.unescape(text).split()) for key, text in found}


def table(client, study, key, **query):
    reply = get(client, f"/p/{study.slug}/agreement/", download=f"{key}.csv", **query)
    return list(csv.DictReader(io.StringIO(reply.getvalue().decode("utf-8-sig"))))


def downloads(client, url):
    """Fetches every download that the page offers, and returns their names."""
    names = []
    for link in re.findall(r'href="(\?[^"]*download=[^"]*)"', get(client, url).text):
        names.append(re.search(r"download=([\w.-]+)", link)[1])
        content = get(client, url.split("?")[0] + html.unescape(link)).getvalue()
        if names[-1].endswith(".svg"):
            assert ElementTree.fromstring(content).tag == "{http://www.w3.org/2000/svg}svg"
        else:
            rows = list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))
            assert len(rows) > 1
            assert {len(row) for row in rows} == {len(rows[0])}
            assert not [cell for row in rows for cell in row if cell.startswith("=")]
    return names


@pytest.fixture
def troubled():
    """One worker answers at random, and nobody can tell C from D."""
    study, dice = Study(expert={"sample": 60}, slices=["shop"]), random.Random(1)
    study.load([{"id": f"i{n}", "text": f"text {n}", "shop": NASTY if n % 2 else "b"} for n in range(120)])
    truth = {f"i{n}": "AABBC"[n % 5] for n in range(120)}
    rows = [
        {"item": item, "worker": name, "label": dice.choice("CD") if label == "C" else label}
        for item, label in truth.items()
        for name in ("ann", "bo", "cy", NASTY)
    ]
    study.load(rows + [{"item": item, "worker": "dodgy", "label": dice.choice("ABCD")} for item in truth], kind="votes")
    sampled = study.project.tasks.get().items.filter(sampled=True).values_list("key", flat=True)
    study.load([{"item": item, "label": truth[item]} for item in sampled], kind="expert")
    study.report()
    return study


def test_the_pages_lead_to_the_bad_worker_and_the_confusing_labels(troubled):
    found, client = concerns(troubled), admin().browser()
    dodgy = troubled.project.members.get(name="dodgy")
    assert re.findall(r"<bdi>(.*?)</bdi>", found["doubtful"]) == ["dodgy (doubtful)"]
    assert sorted(re.findall(r"<bdi>(\w) \(kappa", found["confusing"])) == ["C", "D"]
    assert dodgy.uid in found["doubtful"]
    for link in re.findall(r'href="([^"#]*)', "".join(found.values())):
        assert client.get(link, follow=True).status_code == 200
    assert table(client, troubled, "workers", view="workers")[0]["Worker"] == "dodgy"
    assert table(client, troubled, "workers", view="workers", sort="-others")[-1]["Worker"] == "dodgy"
    assert {row["Label"] for row in table(client, troubled, "labels", view="labels")[:2]} == {"C", "D"}
    worst = table(client, troubled, "confusion", view="labels")[0]
    assert (worst["Experts"], worst["Crowd"]) == ("C", "D")
    assert float(table(client, troubled, "worker-confusion", view="workers", worker=dodgy.uid)[0]["A"]) < 0.5


def test_page_rest_and_command_give_the_same_figures(troubled):
    rest = get(admin().rest(), f"{troubled.api}agreement/").json()
    assert json.loads(CliRunner().invoke(main, ["agreement", troubled.slug, "--json"]).stdout) == rest

    client = admin().browser()
    kappa, audit = find_figure(rest["figures"], "fleiss_kappa"), rest["questions"][0]["audit"]
    row = table(client, troubled, "measures")[0]
    keys = ("Crowd", "low", "high", "n")
    assert [float(row[key]) for key in keys] == [kappa[key] for key in ("value", "low", "high", "n")]
    assert float(table(client, troubled, "audit", view="experts")[0]["Crowd's error rate"]) == audit["value"]
    needed = {f"±{100 * step['margin']:g}%": str(step["more_items"]) for step in audit["needed"]}
    for margin, shown in (("2.7", [5, 3, 2.7, 2, 1]), ("nan", [5, 3, 2, 1]), ("1e999", [5, 3, 2, 1])):
        rows = table(client, troubled, "margins", view="experts", margin=margin)
        assert [(row["Margin"], row["More items"]) for row in rows] == [(f"±{m}%", needed[f"±{m}%"]) for m in shown]
    for page in (overview(troubled), get(client, f"/p/{troubled.slug}/agreement/").text):
        assert f"<b>{kappa['value']:.3f}</b>" in page
        assert f"{kappa['low']:.3f} to {kappa['high']:.3f}" in page


def test_the_command_refreshes_a_stale_report_and_refuses_file_options():
    study, run = Study(items=2), CliRunner().invoke
    study.load_votes({"i0": "AAAAA", "i1": "BBBBA"})
    report = json.loads(run(main, ["agreement", study.slug, "--json"]).stdout)
    assert (report["stale"], find_figure(report["figures"], "raw_agreement")["value"]) == (False, pytest.approx(0.8))
    assert "--ordinal is for a votes file" in run(main, ["agreement", study.slug, "--ordinal", "A,B"]).stderr
    assert "no project and no file" in run(main, ["agreement", "absent"]).stderr


def test_everything_downloads_and_typed_text_stays_text(troubled):
    client, base = admin().browser(), f"/p/{troubled.slug}/"
    uid = troubled.project.members.get(name=NASTY).uid
    urls = [base, *(f"{base}agreement/?view={view}" for view in (*VIEWS, f"workers&worker={uid}"))]
    names = {name for url in urls for name in downloads(client, url)}
    charts = {"agreement", "measures", "splits", "slice-1", "labels", "distribution", "confusion", "pairs", "experts"}
    assert {f"{key}.{kind}" for key in (*charts, "worker-confusion", "partners") for kind in ("svg", "csv")} <= names
    assert not [url for url in urls if "=<b>" in get(client, url).text]
    assert client.get(f"{base}agreement/?download=audit.svg&view=experts").status_code == 404


def test_a_researcher_gets_figures_with_no_names_and_no_remedies(troubled):
    client, base = troubled.join("researcher").browser(), f"/p/{troubled.slug}/"
    uid = troubled.project.members.get(name="dodgy").uid
    urls = [base, *(f"{base}agreement/?view={view}" for view in (*VIEWS, f"workers&worker={uid}"))]
    pages = "".join(get(client, url).text.partition("<main")[2] for url in urls)
    files = [get(client, f"{urls[3]}&download={name}").getvalue().decode() for name in ("pairs.svg", "workers.csv")]
    assert all(uid in text and "dodgy" not in text for text in (pages, *files))
    assert {link.split("?")[0] for link in re.findall(r'href="(/[^"]*)', pages)} == {f"{base}agreement/"}


@pytest.mark.parametrize("role", ["worker", "expert", "submitter"])
def test_other_roles_get_no_figures(role):
    study = Study()
    client, base = study.join(role).browser(), f"/p/{study.slug}/"
    replies = [client.get(base), client.get(f"{base}agreement/"), client.post(f"{base}agreement/refresh/")]
    assert [reply.status_code for reply in replies] == [403] * 3


def test_every_kind_of_question_has_its_pages():
    options = ["x", "y", NASTY]
    questions = [
        {"id": "set", "type": "multi_choice", "options": options, "primary": True},
        {"id": "grid", "type": "grid", "options": options, "rows": ["r", "s"]},
        {"id": "scale", "type": "scale", "options": options},
        {"id": "why", "type": "text", "required": False},
    ]
    show, dice = [{"type": "text", "field": "text"}], random.Random(2)
    tasks = {"all": {"show": show, "questions": questions}, "idle": {"show": show, "questions": questions[2:3]}}
    study = Study(with_tasks(tasks, crowd={"votes": 3}, review={"sample": "all", "of": "m"}))
    study.load([{"id": f"i{n}", "text": "t"} for n in range(14)], task="all")

    def answers(_=None):
        labels, grid = dice.sample(options, 2), {row: dice.choice(options[:2]) for row in "rs"}
        return {
            "set": {"labels": labels, "primary": labels[0]},
            "grid": grid,
            "scale": dice.choice(options),
            "why": "w",
        }

    for kind, workers, items in (("votes", "abc", 14), ("expert", "e", 12)):
        rows = [{"item": f"i{n}", "worker": worker, **answers()} for n in range(items) for worker in workers]
        study.load(rows, kind=kind, task="all")
    study.load([{"item": f"i{n}", **answers()} for n in range(14)], kind="model", source="m", task="all")
    study.work(study.join("expert"), answers)
    study.report()

    client, url = admin().browser(), f"/p/{study.slug}/agreement/"
    uid = study.project.members.get(name="a").uid
    offered = {
        (question["id"], name)
        for question in questions
        for view in (*VIEWS, "labels&part=1&stage=expert", f"workers&worker={uid}")
        for name in downloads(client, f"{url}?of=all/{question['id']}&view={view}")
    }
    assert {("set", "co-occurrence.svg"), ("set", "sets.svg"), ("grid", "parts.svg"), ("grid", "labels.svg")} <= offered
    measures = {
        row["Measure"] for question in ("set", "scale") for row in table(client, study, "measures", question=question)
    }
    assert {"Krippendorff's alpha (MASI)", "Krippendorff's alpha (ordinal)", "Acceptance rate"} <= measures
    assert "Model m" in [row["Who"] for row in table(client, study, "experts", view="experts", question="scale")]
    assert "Accepted in review" in overview(study)
    assert "No figures yet" in get(client, url, task="idle").text
    assert client.get(url, {"task": "absent"}).status_code == 404


def test_a_new_project_gets_its_next_steps():
    study = Study(crowd={"qualification": {}})
    page = overview(study)
    assert re.findall(r'<li\s*>\s*<a\s+href="[^"]+"\s*>\s*([^<]+?)\s*<', page) == [
        "Import items",
        "Import qualification items",
        "Invite workers",
        "Collect votes",
    ]
    study.load([{"id": "a", "text": "t"}])
    assert "has no items" in concerns(study)["qualification"]
    assert "No figures yet" in get(admin().browser(), f"/p/{study.slug}/agreement/").text


def test_four_workers_cannot_finish_five_votes():
    study = Study(items=3)
    for _ in range(4):
        study.join()
    assert "3 items cannot finish" in concerns(study)["starved-crowd"]
    fifth = study.join()
    assert concerns(study) == {}
    skip(fifth.actor, study.next(fifth).uid)
    assert "1 item cannot finish" in concerns(study)["starved-crowd"]


def test_skips_flags_disputes_and_suspensions_show_at_once():
    study = Study(items=2, crowd={"votes": 2})
    study.load_votes({"i0": "AB"})
    for person in (study.join(name="Sam"), study.join()):
        lease = study.next(person)
        flag(person.actor, lease.uid, "broken")
        skip(person.actor, lease.uid)
    study.project.members.filter(name="Sam").update(status=Member.Status.SUSPENDED)
    found = concerns(study)
    assert set(found) == {"starved-crowd", "suspended", "disputes", "flagged", "avoided"}
    assert "Sam" in found["suspended"]
    assert "Sam" not in overview(study, study.join("researcher"))


def test_a_finished_pilot_and_a_spent_budget_are_named():
    study = Study(items=3, crowd={"votes": 1}, limits={"pilot": 1})
    study.work(study.join())
    assert set(concerns(study)) == {"pilot"}
    study = Study(items=3, crowd={"votes": 1}, pay={"per_vote": 1}, limits={"budget": 2})
    worker = study.join()
    study.vote(worker)
    assert concerns(study) == {}
    study.work(worker)
    assert set(concerns(study)) == {"budget"}


def test_the_finish_follows_the_pace_of_votes_that_people_cast():
    study = Study(items=45, crowd={"votes": 1})
    study.load_votes({f"i{n}": "A" for n in range(15)})
    worker = study.join()
    assert "Too few votes for an estimate" in overview(study)
    for _ in range(10):
        study.vote(worker)
    own = Vote.objects.filter(member=worker.member)
    own.update(created_at=timezone.now() - timedelta(hours=2))
    assert "About 4 hours left at 5.0 votes an hour" in overview(study)
    own.update(created_at=timezone.now() - timedelta(days=3))
    assert "No vote for 3\u00a0days" in overview(study)


def test_a_page_says_that_it_is_stale_and_computes_nothing():
    study, client = Study(items=2, crowd={"votes": 2}), admin().browser()
    url, workers = f"/p/{study.slug}/agreement/", [study.join(), study.join()]
    for worker in workers:
        study.vote(worker)
    study.report()
    page = get(client, url).text
    seen = {"Goldsmith-Seen": re.search(r'data-version="([^"]*)', page)[1]}
    assert "up to date" in page
    assert client.get(url, headers=seen).status_code == 204
    study.vote(workers[0])
    assert "newer changes are not in them yet" in client.get(url, headers=seen).text
    assert not Job.objects.filter(state=Job.State.QUEUED).exists()
    assert client.post(f"{url}refresh/", {"back": "//elsewhere.example/"}).url == url
    assert Job.objects.filter(state=Job.State.QUEUED, kind="report").count() == 1


def test_simulated_votes_are_marked_on_pages_and_in_downloads():
    study, client = Study(items=3, crowd={"votes": 3}), admin().browser()
    for _ in range(3):
        study.work(study.join(), lambda item: "A" if item.key == "i0" else "B")
    study.project.members.update(simulated=True)
    study.report()
    base = f"/p/{study.slug}/"
    for path in ("", "items/", "item/?id=i0", *(f"agreement/?view={view}" for view in VIEWS)):
        assert "badge simulated" in get(client, base + path).text
    assert "time.svg" in downloads(client, f"{base}agreement/")
    assert "Simulated votes" in get(client, f"{base}agreement/?download=time.svg").text
    assert "simulated" in get(client, f"{base}agreement/?download=measures.csv")["Content-Disposition"]


def test_many_workers_come_a_page_at_a_time():
    study, client = Study(items=500, crowd={"votes": 2}), admin().browser()
    rows = [{"item": f"i{n}", "worker": f"w{n // 2 * 2 + k}", "label": "AB"[n % 2]} for n in range(500) for k in (0, 1)]
    study.load(rows, kind="votes")
    study.report()
    pages = [get(client, f"/p/{study.slug}/agreement/", view="workers", rows=n).text for n in range(9)]
    listed = [re.findall(r'agreement/\?[^"]*worker=(\w+)', page) for page in pages]
    assert [len(uids) for uids in listed] == [60] * 8 + [20]
    assert len({uid for uids in listed for uid in uids}) == 500
    assert [len(re.findall(r"<title>[^<]*: 1\.000 \(", page)) for page in pages] == [60] * 8 + [20]


def test_the_overview_asks_for_a_release_only_until_there_is_one():
    study, browser = Study(items=1), admin().browser()
    study.load_votes({"i0": "AAAAB"})
    assert "Make a release" in browser.get(f"/p/{study.slug}/", follow=True).text
    study.release()
    page = browser.get(f"/p/{study.slug}/", follow=True).text
    assert ("Make a release" in page, "See the releases" in page) == (False, True)
