"""The annotation page's routes, as its script uses them."""

import json
import re

import pytest
from django.contrib.auth.models import AnonymousUser
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.access import COMMAND
from annotation.models import Flag, Lease, Member, Vote
from annotation.services.items.actions import redo
from annotation.services.projects.edit import edit_protocol
from annotation.web.work.page import preview_page
from tests.studies import Study

pytestmark = pytest.mark.django_db


class Desk:
    def __init__(self, study, role="worker"):
        self.person = study.join(role)
        self.client, self.url, self.html = self.person.browser(), f"/p/{study.slug}/work/", ""

    def data(self, name):
        return re.search(f'data-{name}="([^"]*)"', self.html)[1]

    def post(self, url, **body):
        reply = self.client.post(url, body, content_type="application/json")
        self.html = reply.json().get("html", self.html)
        return reply

    def next(self):
        return self.post(f"{self.url}next/")

    def act(self, action, **body):
        return self.post(f"{self.data('url')}{action}/", **body)

    def vote(self, label):
        return self.act("vote", answers={"label": label}, revision=int(self.data("revision")))


def test_opening_the_page_takes_no_seat_and_a_vote_brings_the_next_item():
    desk = Desk(Study(items=2))
    assert desk.client.get(desk.url).status_code == 200
    assert not Lease.objects.exists()
    desk.next()
    first = desk.data("lease")
    desk.vote("B")
    assert (desk.data("count"), Vote.objects.get().answers) == ("1", {"label": "B"})
    assert desk.data("lease") != first
    desk.act("skip")
    assert desk.data("reason") == "finished"


def test_the_stylesheet_comes_in_one_reply_with_all_that_it_imports(client):
    styles = client.get("/min/goldsmith.css").text
    assert "@import" not in styles
    assert all(rule in styles for rule in (":root{", ".topbar{", ".prose{", ".blocks{", ".questions{", ".desk{"))


def test_a_preview_shows_only_the_shown_fields_and_cannot_be_submitted(rf):
    protocol = Study(show=[{"type": "images", "field": "photos"}]).project.protocol
    request = rf.get("/")
    request.user, request.session = AnonymousUser(), {}
    fields = {"photos": ["a.png"], "answer": "PRIVATE"}
    html = preview_page(request, protocol, protocol.find_task(None), fields, lambda path: f"/at/{path}").text
    assert '<img src="/at/a.png"' in html
    assert 'class="primary" disabled' in html
    assert "PRIVATE" not in html


def test_a_check_and_a_real_item_differ_only_in_what_they_show():
    study = Study(crowd={"checks": {"rate": 0.5}})
    study.load([{"id": f"PRIVATE{n}", "text": "same", "hint": "PRIVATE"} for n in range(4)])
    study.load([{"text": "same", "label": "A", "explanation": "PRIVATE", "id": n} for n in "xyz"], kind="checks")
    desk, pages, counts = Desk(study), {}, []
    desk.next()
    desk.vote("A")
    for _ in range(4):
        stage = Lease.objects.get(uid=desk.data("lease")).stage
        counts.append(desk.data("count"))
        assert "PRIVATE" not in desk.html
        pages[stage] = re.sub(r'data-(lease|url|earlier|count|left)="[^"]+"', "", desk.html)
        assert [desk.act(action).json() for action in ("renew", "flag")] == [{"ok": True}] * 2
        desk.vote("A")
    assert pages["check"] == pages["crowd"]
    assert counts == ["1", "2", "3", "4"]


def test_a_release_ends_changes_to_checks_and_real_items_alike():
    study = Study(items=1, crowd={"votes": 1, "checks": {"rate": 1}})
    study.load([{"text": "known", "label": "A"}], kind="checks")
    desk = Desk(study)
    study.work(desk.person)
    study.release()
    change = {"answers": {"label": "B"}, "revision": 1}
    replies = {lease.stage: desk.post(f"{desk.url}{lease.uid}/vote/", **change) for lease in Lease.objects.all()}
    assert (replies["check"].status_code, replies["check"].json()) == (409, replies["crowd"].json())


def test_back_reaches_the_last_five_answers_and_no_one_elses():
    study = Study(items=7)
    desk, urls = Desk(study), []
    desk.next()
    for label in "ABCDAB":
        urls.append(desk.data("url"))
        desk.vote(label)
    seen = ""
    while desk.data("earlier"):
        desk.post(desk.data("earlier"))
        seen += re.search(r'value="(\w)"\s+checked', desk.html)[1]
    assert seen == "BADCB"
    assert desk.post(f"{urls[0]}earlier/").status_code == 409
    stranger = Desk(study)
    statuses = [stranger.post(f"{urls[-1]}{action}/").status_code for action in ("earlier", "vote", "skip", "flag")]
    assert statuses == [409, 404, 404, 404]


def test_back_passes_over_an_answer_that_was_voided_while_the_page_was_open():
    study = Study(items=2)
    desk = Desk(study)
    desk.next()
    desk.vote("A")
    last, url = Lease.objects.get(uid=desk.data("lease")).item.key, desk.data("url")
    desk.vote("B")
    redo(COMMAND, study.project, None, [last], "Unclear")
    assert "has been voided" in desk.post(f"{url}earlier/").json()["detail"]
    desk.post(desk.data("earlier"))
    assert re.search(r'value="(\w)"\s+checked', desk.html)[1] == "A"


def test_a_pilot_counts_down_its_own_items_and_says_that_more_may_come():
    desk, left = Desk(Study(items=12, limits={"pilot": 3})), []
    desk.next()
    for _ in range(3):
        left.append(desk.data("left"))
        desk.vote("A")
    assert left == ["3", "2", "1"]
    assert "More items may come" in desk.html


def test_a_pilot_after_much_work_reads_only_the_latest_votes_and_still_counts_down():
    study = Study(items=40)
    desk, left = Desk(study), []
    study.work(desk.person)
    study.load([{"id": f"later{n}", "text": "later"} for n in range(400)])
    edit_protocol(COMMAND, study.project, json.dumps(study.project.protocol.as_data() | {"limits": {"pilot": 5}}))
    with CaptureQueriesContext(connection) as queries:
        desk.next()
    [read] = [query["sql"] for query in queries if "horizon" in query["sql"] and "COUNT" in query["sql"]]
    assert "LIMIT 5" in read
    while "data-left" in desk.html:
        left.append(int(desk.data("left")))
        desk.vote("A")
    assert left
    assert left == [5, 4, 3, 2, 1][: len(left)]


def test_a_repeated_vote_never_lands_on_the_next_item():
    desk = Desk(Study(items=2))
    desk.next()
    url = desk.data("url")
    replies = [desk.post(f"{url}vote/", answers={"label": "A"}).json() for _ in range(2)]
    assert (replies[0], Vote.objects.count()) == (replies[1], 1)


@pytest.mark.parametrize(
    ("action", "body", "cause"),
    [
        ("vote", {"answers": {"label": "Z"}}, '"Z" is not an option'),
        ("vote", {}, "answers must be"),
        ("vote", {"answers": {"label": "A"}, "revision": 2**40}, "revision"),
        ("vote", "[", "JSON object"),
        ("flag", {"note": 7}, "must be text"),
        ("flag", {"note": "\0"}, "NUL"),
    ],
)
def test_a_bad_request_names_its_cause_and_stores_nothing(action, body, cause):
    desk = Desk(Study(items=1))
    desk.next()
    reply = desk.client.post(f"{desk.data('url')}{action}/", body, content_type="application/json")
    assert (reply.status_code, Vote.objects.count(), Flag.objects.count()) == (400, 0, 0)
    assert cause in reply.json()["detail"]


def test_only_a_signed_in_voter_gets_work(client):
    study = Study(items=1)
    url = f"/p/{study.slug}/work/next/"
    askers = (client, study.join("manager").browser(), Study().join().browser())
    assert [asker.post(url).status_code for asker in askers] == [401, 403, 404]
    assert not Lease.objects.exists()


def test_a_skip_can_end_the_qualification_and_a_failed_member_never_holds_a_seat():
    rows = [{"id": "x", "label": "Price"}]
    questions = [
        {"id": "set", "type": "multi_choice", "primary": True, "options": [{"id": "a", "label": "Apple"}, "b"]},
        {"id": "grid", "type": "grid", "rows": rows, "options": [{"id": "y", "label": "Yes"}, "n"]},
    ]
    study = Study(items=1, questions=questions, crowd={"qualification": {}})
    key = {"set": {"labels": ["a", "b"], "primary": "a"}, "grid": {"x": "y"}}
    study.load([{"text": "known", "explanation": "<b>Plain</b>", **key}], kind="qualification")
    desk = Desk(study)
    desk.next()
    assert "Plain" not in desk.html
    desk.act("skip")
    for text in ("did not pass", "0 of 1 right", "&lt;b&gt;Plain", "Apple (primary)\nb", "Price: Yes"):
        assert text in desk.html
    desk.next()
    assert desk.data("reason") == "not_qualified"
    assert not Lease.objects.filter(round__isnull=False).exists()


def test_someone_from_a_platform_is_sent_to_their_ending():
    study = Study(items=1)
    desk = Desk(study)
    Member.objects.update(platform_id="p1")
    desk.next()
    assert desk.vote("A").json() == {"ok": True, "redirect": f"/p/{study.slug}/ending/"}


def test_a_chosen_language_outranks_the_browsers_and_follows_the_person():
    desk = Desk(Study())
    chinese = {"Accept-Language": "zh-CN,zh;q=0.9"}
    assert "标注说明" in desk.client.get(desk.url, headers=chinese).text
    desk.client.post(f"{desk.url}language/", {"language": "en"})
    assert '<html lang="en">' in desk.person.browser().get(desk.url, headers=chinese).text
    assert desk.client.post(f"{desk.url}language/", {"language": "xx"}).status_code == 400
