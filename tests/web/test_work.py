"""The annotation page's routes, as its script uses them."""

import re

import pytest
from django.contrib.auth.models import AnonymousUser

from annotation.models import Lease, Vote
from annotation.web.work import preview_page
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


def test_a_preview_shows_only_the_shown_fields_and_cannot_be_submitted(rf):
    protocol = Study(show=[{"type": "images", "field": "photos"}]).project.protocol
    request = rf.get("/")
    request.user, request.session = AnonymousUser(), {}
    fields = {"photos": ["a.png"], "answer": "PRIVATE"}
    html = preview_page(request, protocol, protocol.find_task(None), fields, lambda path: f"/at/{path}").text
    assert '<img src="/at/a.png"' in html
    assert 'class="primary" disabled' in html
    assert "PRIVATE" not in html
