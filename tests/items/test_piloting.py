"""The pilot's loop: filters, second answers, figures by version, replies, new uses for items, and taking back."""

import html
import json
import re

import pandas as pd
import pytest
from django.urls import reverse

from agreement import fleiss_kappa
from annotation.access import COMMAND
from annotation.errors import Conflict
from annotation.formats.release.verify import verify_release
from annotation.models import Item, Round, User, Vote
from annotation.protocol.document import Document
from annotation.protocol.yaml_edit import with_data, with_key
from annotation.queries.work.outlook import outlook
from annotation.services.accounts.users import add_user
from annotation.services.adjudication.rulings import rule, show_case
from annotation.services.items.actions import redo, send
from annotation.services.items.reuse import retire, reuse
from annotation.services.projects.edit import edit_protocol, take_back_edit
from annotation.services.work.flags import flag
from annotation.services.work.votes import submit
from tests.studies import Study, admin, find_figure, with_tasks

pytestmark = pytest.mark.django_db

FIRST = {"i0": "AAB", "i1": "ABB", "i2": "ABA", "i3": "BAB", "i4": "CCC", "i5": "DDC", "i6": "AAA"}
SECOND = {"i0": "AAA", "i1": "BBB", "i2": "AAA", "i3": "BBA"}


def pilot(**keys):
    study = Study(items=len(FIRST), **{"crowd": {"votes": 3}} | keys)
    team = [study.join(name=name) for name in ("Ann", "Bo", "Cy")]
    answer(study, team, FIRST)
    return study, team


def answer(study, team, votes):
    for seat, person in enumerate(team):
        study.work(person, lambda item, seat=seat: votes[item.key][seat])


def edit(study, key, value):
    edit_protocol(COMMAND, study.project, with_key(study.project.source, key, value))


def kappa(votes):
    rows = [(item, seat, label) for item, labels in votes.items() for seat, label in enumerate(labels)]
    return fleiss_kappa(pd.DataFrame(rows, columns=["item", "worker", "label"])).value


def of_version(figures, number):
    return find_figure(figures, "fleiss_kappa", slice={"field": "protocol:version", "value": str(number)})["value"]


def found(study, query):
    return [line.item.key for line in admin().browser().get(f"/p/{study.slug}/items/?{query}").context["lines"]]


def act(study, do, keys, **more):
    ids = Item.objects.filter(task__project=study.project, kind="real", key__in=keys).values_list("id", flat=True)
    return admin().browser().post(f"/p/{study.slug}/items/act/", {"do": do, "items": list(ids), **more}, follow=True)


def test_items_are_filtered_by_their_answers():
    study, _ = pilot()
    rule(COMMAND, study.project, None, "i5", {"label": "C"})
    assert found(study, "label=A&other=B") == ["i0", "i1", "i2", "i3"]
    assert found(study, "gold=C") == ["i4", "i5"]
    assert found(study, "crowd=C") == ["i4"]
    assert found(study, "votes=3-0") == ["i4", "i6"]
    assert found(study, "only=ruled") == ["i5"]
    edit(study, "instructions", "New")
    redo(COMMAND, study.project, None, ["i6"], "again")
    study.vote(late := study.join())
    assert found(study, "version=2") == found(study, f"worker={late.member.uid}") == ["i6"]
    page = admin().browser().get(f"/p/{study.slug}/item/?id=i4&list=gold%3DC").text
    assert f'href="/p/{study.slug}/items/?gold=C"' in page


def test_the_confused_pair_is_named_without_experts_and_every_count_leads_to_as_many_items():
    study, _ = pilot()
    [detail] = study.report()["questions"]
    assert [tuple(pair.values()) for pair in detail["parts"][0]["mix_ups"]] == [
        ("A", "B", 4, 0.8, ["i0", "i1", "i2"]),
        ("C", "D", 1, 0.2, ["i5"]),
    ]
    browser = admin().browser()
    assert "A or B" in browser.get(f"/p/{study.slug}/").text
    pages = "".join(browser.get(f"/p/{study.slug}/agreement/?view={view}").text for view in ("", "labels"))
    bars = set(re.findall(r'items/\?([^"]+)" aria-label="(?:Items|Crowd&#x27;s decisions), [^"]*: (\d+)"', pages))
    assert len(bars) == 6
    assert all(len(found(study, html.unescape(query))) == int(count) for query, count in bars)
    assert "/items/" not in study.join("researcher").browser().get(f"/p/{study.slug}/agreement/?view=labels").text


def test_the_same_team_answers_again_and_each_version_keeps_its_kappa():
    study, team = pilot()
    edit(study, "limits", {"per_worker": "50"})
    edit(study, "instructions", "A is for apples.")
    edit(study, "purpose", "Nothing that annotators see")
    body = {"items": list(SECOND), "reason": "Reworded", "same_members": True}
    assert admin().rest().post(f"{study.api}redo/", body, content_type="application/json").status_code == 201
    team[0].member.refresh_from_db()
    assert outlook(team[0].member, study.project).most_left == len(SECOND)
    answer(study, team, SECOND)
    frozen = study.release()
    for report in (study.report(), frozen.report):
        assert of_version(report["figures"], 1) == pytest.approx(kappa(FIRST))
        assert of_version(report["figures"], 3) == pytest.approx(kappa(SECOND))
        assert [tuple(row.values()) for row in report["questions"][0]["versions"]] == [(1, 21, 0, 9), (3, 12, 12, 12)]
    assert verify_release(frozen) == []
    assert frozen.manifest["study"]["second_answers"] == 12
    page = admin().browser().get(f"/p/{study.slug}/agreement/").text
    assert all(text in page for text in ("The instructions changed.", "Version 3", "Second answers: 12 votes"))


def test_a_round_that_mixes_versions_is_in_neither():
    study = Study(items=2, crowd={"votes": 2})
    study.vote(first := study.join())
    edit(study, "instructions", "New")
    study.work(first)
    study.work(study.join())
    assert [row["votes"] for row in study.report()["questions"][0]["versions"]] == [0, 2]


def test_a_vote_for_a_label_that_its_worksheet_lacked_counts_under_the_version_that_added_it():
    study = Study(items=2, crowd={"votes": 1})
    ann, bo = study.join(), study.join()
    answered, held = study.vote(ann), study.next(bo)
    edit_protocol(COMMAND, study.project, study.project.source.replace("- D\n", "- D\n  - E\n"))
    submit(ann.actor, answered.uid, {"label": "E"}, revision=1)
    submit(bo.actor, held.uid, {"label": "A"})
    assert [row["votes"] for row in study.report()["questions"][0]["versions"]] == [1, 1]
    with pytest.raises(Conflict, match="already been used"):
        take_back_edit(COMMAND, study.project, 2)
    # The first Goldsmith stored it under the worksheet's version.
    Vote.objects.update(protocol_version=1)
    edit(study, "purpose", "A new report")
    assert [row["votes"] for row in study.report()["questions"][0]["versions"]] == [1, 0]


def test_a_task_that_has_only_metadata_gets_its_figures_by_version():
    show, question = [{"type": "text", "field": "text"}], {"id": "label", "type": "choice", "options": ["A", "B"]}
    tasks = {use: {"show": show, "questions": [question | {"use": use}]} for use in ("answer", "metadata")}
    study = Study(with_tasks(tasks, crowd={"votes": 1}))
    study.load([{"id": "i0", "text": "x"}], task="metadata")
    study.work(study.join())
    edit(study, "instructions", "New")
    assert [row["votes"] for row in study.report()["questions"][1]["versions"]] == [1, 0]


def test_each_version_of_a_spans_question_has_its_own_kappa():
    study = Study(
        items=2, crowd={"votes": 2}, questions=[{"id": "label", "type": "spans", "field": "text", "options": ["x"]}]
    )
    team = [study.join(), study.join()]
    for ends in ((4, 2), (4, 4)):
        edit(study, "instructions", f"Mark {ends}")
        redo(COMMAND, study.project, None, ["i0", "i1"], "again", same_members=True)
        for person, end in zip(team, ends, strict=True):
            study.work(person, {"label": [{"start": 0, "end": end, "label": "x"}]})
    figures = [f for f in study.report()["figures"] if f["slice"] and f["variant"] == "character"]
    # Of six characters, four agree at first, and half are marked.
    assert [f["value"] for f in figures if f["measure"] == "fleiss_kappa"] == pytest.approx([1 / 3, 1])


def test_whoever_saw_the_votes_stays_barred_and_a_plain_redo_bars_everyone_again():
    study = Study(items=1, crowd={"votes": 1}, expert={"sample": "all"})
    worker, expert = study.join(), study.join("expert")
    study.vote(worker), study.vote(expert)
    show_case(expert.actor, study.project, None, "i0")
    redo(COMMAND, study.project, None, ["i0"], "again", same_members=True)
    assert study.next(expert) == "finished"
    redo(COMMAND, study.project, None, ["i0"], "by others")
    assert study.next(worker) == "finished"


def test_a_restart_keeps_the_old_versions_figures_in_the_report_and_the_release():
    study, team = pilot()
    redo(COMMAND, study.project, None, ["i0"], "again")
    rule(COMMAND, study.project, None, "i1", {"label": "A"})
    data = Document(study.project.source).data
    data["questions"][0] |= {"type": "multi_choice", "options": ["X", "Y"]}
    edit_protocol(COMMAND, study.project, with_data(study.project.source, data), restart=True)
    assert of_version(study.report()["figures"], 1) == pytest.approx(kappa(FIRST))
    assert "Version 1" in admin().browser().get(f"/p/{study.slug}/agreement/").text
    assert "voided by a restart" in admin().browser().get(f"/p/{study.slug}/item/?id=i1").text.lower()
    for person in team:
        study.work(person, lambda item: {"label": {"labels": ["X" if item.key < "i3" else "Y"]}})
    frozen = study.release()
    assert (of_version(frozen.report["figures"], 1), of_version(frozen.report["figures"], 2)) == (
        pytest.approx(kappa(FIRST)),
        1,
    )
    assert verify_release(frozen) == []


def test_a_reply_reaches_only_the_one_who_flagged_until_they_close_it():
    study = Study(items=2)
    ann, bo = study.join(), study.join()
    lease = study.next(ann)
    flag(ann.actor, lease.uid, "Is this A?")
    body = {"item": lease.item.key, "member": ann.member.uid, "reply": "<b>No</b>"}
    for _ in range(2):
        admin().rest().post(f"{study.api}flags/replies/", body, content_type="application/json")

    def sheet(person):
        return person.browser().post(reverse("work-next", args=[study.slug])).json()["html"]

    [close] = re.findall(r'"(/p/[^"]+/close/)"', sheet(ann))
    assert "&lt;b&gt;No" in sheet(ann)
    assert "&lt;b&gt;No" not in sheet(bo)
    assert ann.rest().get(f"{study.api}flags/").json()["results"] == [{"note": "Is this A?", "replies": ["<b>No</b>"]}]
    assert found(study, "only=flagged") == []
    bo.browser().post(close)
    assert close in sheet(ann)
    ann.browser().post(close)
    assert close not in sheet(ann)


def test_a_decided_item_becomes_an_example_a_qualification_item_or_a_check():
    study, team = pilot()
    rule(COMMAND, study.project, None, "i5", {"label": "C"}, "It is about cats.")
    reuse(COMMAND, study.project, None, ["i5"], "example")
    act(study, "reuse", ["i4"], use="qualification", reason="All C.", confirm="")
    reuse(COMMAND, study.project, None, ["i6"], "check")
    assert study.progress()["withdrawn"] == 3
    edit(study, "crowd", {"votes": "3", "qualification": {}, "checks": {"rate": "1"}})
    study.load([{"id": "new", "text": "New"}])
    newcomer = study.join()
    assert "It is about cats." in newcomer.browser().post(reverse("work-next", args=[study.slug])).json()["html"]
    for person, stage in ((newcomer, "check"), (team[0], "crowd")):
        assert study.vote(person, "C").item.explanation == "All C."
        assert study.next(person).stage == stage
    retire(COMMAND, study.project, None, "i5")
    assert "about cats" not in newcomer.browser().post(reverse("work-next", args=[study.slug])).json()["html"]
    with pytest.raises(Conflict, match="collecting"):
        reuse(COMMAND, study.project, None, ["new"], "example")
    study.release("omit")
    refused = act(study, "reuse", ["i0"])
    assert "is in release 1" in refused.text
    assert 'name="confirm"' not in refused.text


def test_sending_to_the_experts_warns_counts_only_what_it_sends_and_can_be_taken_back():
    study, _ = pilot()
    asked = act(study, "expert", ["i0", "i1"]).text
    assert "No expert can vote" in asked
    assert "Without gold until then: 2 items" in asked
    act(study, "expert", ["i0"], confirm="")
    assert 'name="confirm"' not in act(study, "expert", ["i0"]).text
    study.work(study.join("expert"))
    assert "Sent 1 item " in act(study, "expert", ["i0", "i1"], confirm="").text
    act(study, "review", ["i2"], confirm="")
    assert (found(study, "only=sent"), study.progress()["collecting"]) == (["i1", "i2"], 2)
    assert "Took back 2 items" in act(study, "take-back", ["i0", "i1", "i2"], confirm="").text
    assert (study.progress()["decided"], study.progress()["expert_votes"]) == (7, 1)


def test_a_ruling_that_the_experts_later_contradict_is_queued_until_it_is_made_again():
    study = Study(items=1, crowd={"votes": 2})
    study.load_votes({"i0": "AB"})
    rule(COMMAND, study.project, None, "i0", {"label": "A"})
    send(COMMAND, study.project, None, ["i0"], "expert")
    study.vote(study.join("expert"), "B")
    assert found(study, "only=recheck") == ["i0"]
    rule(COMMAND, study.project, None, "i0", {"label": "A"})
    assert found(study, "only=recheck") == []


def test_a_notebook_gets_live_votes_the_latest_release_and_whether_voting_has_finished():
    study, _ = pilot()
    rest = study.join("researcher").rest()
    votes = [json.loads(line) for line in b"".join(rest.get(f"{study.api}votes/").streaming_content).splitlines()]
    assert len(votes) == 21
    assert all(vote["seconds"] >= 0 and vote["created_at"].startswith("20") for vote in votes)
    assert rest.get(study.api).json()["progress"]["finished"] is True
    assert rest.get(f"{study.api}releases/latest/").status_code == 404
    study.release(), study.release()
    admin().rest().post(f"{study.api}releases/latest/retract/", {"reason": "x"}, content_type="application/json")
    assert rest.get(f"{study.api}releases/latest/").json()["number"] == 1
    assert rest.get(f"{study.api}releases/latest/gold/").status_code == 200
    study.load([{"id": "new", "text": "New"}])
    assert rest.get(study.api).json()["progress"]["finished"] is False


def test_names_that_differ_by_case_are_one_user_who_can_be_made_an_admin_or_shown_as_locked():
    add_user(COMMAND, "maria")
    with pytest.raises(Conflict, match='already a user "maria"'):
        add_user(COMMAND, "Maria")
    browser = admin().browser()
    browser.post(reverse("users"), {"do": "promote", "username": "maria"})
    assert User.objects.get(username="maria").is_admin
    assert "locked out</span>" in browser.post(reverse("users"), {"do": "lock", "username": "maria"}, follow=True).text


def test_more_votes_that_are_taken_back_bring_early_stop_to_no_further_round():
    study = Study(items=1, crowd={"votes": 3})
    for _ in range(2):
        study.vote(study.join())
    for votes in (3, 4):
        source = study.project.protocol.as_data() | {"crowd": {"votes": votes, "early_stop": True}}
        edit_protocol(COMMAND, study.project, json.dumps(source))
    take_back_edit(COMMAND, study.project, study.project.version)
    assert study.statuses() == {"i0": "collecting"}


@pytest.mark.parametrize("between", ["import", "edit"])
def test_only_the_edit_that_switches_early_stop_brings_it_to_a_round(between):
    study = Study(items=1, crowd={"votes": 3})
    for _ in range(2):
        study.vote(study.join())

    def save(votes, **keys):
        source = study.project.protocol.as_data() | {"crowd": {"votes": votes, "early_stop": True}} | keys
        edit_protocol(COMMAND, study.project, json.dumps(source))

    save(3)
    save(4)
    if between == "import":
        study.load([{"id": "later", "text": "later"}])
    else:
        save(4, expert={"votes": 2})
    save(3)
    assert not Round.objects.get(item__key="i0").early_stop
    assert study.statuses()["i0"] == "collecting"
