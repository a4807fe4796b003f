"""Every route, as every role. A route that is not in the table fails, so whoever adds one must say who may use it."""

import json
import re
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from django.core.files.base import ContentFile
from django.db import transaction
from django.test import Client
from django.urls import get_resolver, resolve, reverse

from annotation.services.imports.uploads import receive
from annotation.web.imports.uploads import ticket_for
from tests.llm.conftest import stand_in  # noqa: F401
from tests.promises.planted import MARK, ROLES, Planted

pytestmark = pytest.mark.django_db

MANAGERS = {"manager", "admin"}
READERS = MANAGERS | {"researcher"}
MEMBERS = {*ROLES, "admin"}
SIGNED_IN = MEMBERS | {"outsider"}
WHO = {
    frozenset(SIGNED_IN | {"visitor"}): """healthz home sign-in sign-in-link sign-out join return
        api:schema api:docs api:join kind-scripts minified""",
    frozenset(SIGNED_IN): "account api:me api:projects api:tokens",
    frozenset(MEMBERS): "api:project instruction-picture",
    frozenset({"admin"}): """users all-jobs new-project new-project-file new-project-preview model-endpoints
        settings-delete settings-copy api:delete api:copy api:endpoint-remove""",
    frozenset({"worker", "expert"}): """work work-next work-language work-vote work-skip work-earlier work-renew
        work-undo-skip work-skip-reason
        work-close-reply work-example-image
        work-flag work-image ending api:next api:vote api:skip api:renew api:flag api:lease-image api:consent
        api:ending""",
    frozenset({"expert"}): "grading api:grading-next",
    frozenset(MANAGERS | {"expert"}): "adjudicate api:items api:item api:rulings",
    frozenset(READERS | {"expert"}): "image api:image",
    frozenset(READERS | {"submitter"}): """releases release leaderboard leaderboard-download api:releases api:exports
        api:submissions api:leaderboard""",
    frozenset(READERS): """dashboard agreement refresh-figures release-gold release-votes release-export
        release-download suspects submission submission-figures submission-errors api:agreement api:release
        api:live-votes
        api:gold api:votes api:export api:submission api:submission-errors""",
    frozenset(MANAGERS): """members member member-preview member-exclude member-reinstate member-anonymise pay pay-sheet
        pay-export pay-file settings settings-state settings-limits imports import-file items act-on-items item
        correct-item job models model-panels model-run model-run-stop model-run-labels model-run-failures judging judge
        judge-stop judge-grades protocol protocol-preview protocol-version release-check release-freeze
        instruction-pictures
        release-retract submission-unlist leaderboard-carry api:carry
        protocol-take-back answer-flag retire-item api:flag-replies api:reuse
        evaluations evaluation-stop evaluation-replies api:evaluations api:evaluation-stop api:evaluation-replies
        pay-reconcile api:reconciliation api:pay-decisions
        train api:trainings shortcuts api:diagnose
        api:conduct api:preview-exclusion api:anonymise api:pay api:payouts api:payout api:estimate api:redo
        api:archive api:unarchive api:events api:imports api:rounds api:withdrawals api:job api:judge api:judgings
        api:judging-stop api:judging-grades api:endpoints api:model-runs api:model-run api:model-run-stop
        api:model-run-labels api:model-run-failures api:panels api:invites api:revoke-invite api:members api:exclude
        api:reinstate api:remove api:return-link api:protocol api:pause api:resume api:retract api:submission-unlist""",
    frozenset(MANAGERS | {"worker", "expert"}): "api:flags",
    # These name something that belongs to somebody else.
    frozenset(): "api:grade api:revoke-token",
}
ALLOWED = {name: roles for roles, names in WHO.items() for name in names.split()}
NEED_A_FILE = ("import-file", "new-project-file", "new-project-preview")


def ticket(person):
    upload = receive(ContentFile(b"id,text\n1,a\n", "items.csv"), keep=True)
    return quote(ticket_for(SimpleNamespace(user=person.actor.user), upload))


def routes(patterns=None, prefix="", parameters=()):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        own = (*parameters, *pattern.pattern.converters)
        if hasattr(pattern, "url_patterns"):
            yield from routes(
                pattern.url_patterns, prefix + (f"{pattern.namespace}:" if pattern.namespace else ""), own
            )
        else:
            yield prefix + pattern.name, own


def attempt(client, method, url):
    """The status and everything that came with it. Whatever the request changed is undone."""
    cookies = client.cookies.output(header="", sep=";")
    with transaction.atomic():
        kind = "application/json" if url.startswith("/api/") else "application/x-www-form-urlencoded"
        body = {"vote": '{"answers": {}}', "grade": '{"grade": 1}'}.get(resolve(url.split("?")[0]).url_name, "{}")
        body = body if kind.endswith("json") and method != "GET" else ""
        reply = client.generic(method, url, body, kind)
        content = b"".join(reply.streaming_content) if reply.streaming else reply.content
        transaction.set_rollback(True)
    client.cookies.clear()
    client.cookies.load(cookies)
    return 401 if "/sign-in/?next=" in reply.get("Location", "") else reply.status_code, f"{reply.headers}{content!r}"


@pytest.mark.slow
def test_every_route_opens_to_its_roles_alone_and_shows_workers_nothing_private(stand_in):  # noqa: F811
    assert sorted(name for name, _ in routes()) == sorted(ALLOWED)
    study, wrong = Planted(stand_in), []
    query = f"?id={MARK}_id_0&split={study.split}&format=csv&question=reply"
    for role in (*ROLES, "admin", "outsider", "visitor"):
        person = study.people.get(role)
        clients = (person.browser(), person.rest()) if person else (Client(), Client())
        for name, parameters in routes():
            url = reverse(name, kwargs={parameter: study.value(name, parameter, role) for parameter in parameters})
            client, allowed = clients[name.startswith("api:")], role in ALLOWED[name]
            url += query if allowed and role != "worker" and name not in ("api:schema", "api:docs") else ""
            url += f"&file={ticket(person)}" if allowed and name in NEED_A_FILE else ""
            replies = [attempt(client, method, url) for method in ("GET", "POST", "PUT")[: 2 + name.startswith("api:")]]
            statuses = {status for status, _ in replies} - {405}
            refusals = {401} if role == "visitor" else {403, 404}
            if max(statuses) >= 500 or allowed == (statuses <= refusals):
                wrong.append(f"{name} as {role}: {[status for status, _ in replies]}")
            elif role == "outsider" and "slug" in parameters and statuses != {404}:
                wrong.append(f"{name} tells an outsider that the project exists")
            if role in ("worker", "outsider", "visitor") and any(MARK in text for _, text in replies):
                wrong.append(f"{name} shows {role} {re.findall(f'{MARK}[a-z_]*', repr(replies))}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("role", ["worker", "expert"])
def test_nothing_private_reaches_an_annotator_from_first_item_to_last(stand_in, role):  # noqa: F811
    study = Planted(stand_in)
    rest, browser, received, shapes = study.people[role].rest(), study.people[role].browser(), [], set()
    while (sheet := rest.post(f"{study.api}next/").json())["lease"]:
        [image] = sheet["content"]["products"][0]["images"]
        replies = [browser.get(reverse("work", args=[study.slug])), rest.get(image["url"]), rest.get(study.api)]
        body = {"answers": {"reply": "Mine"}, "next": True}
        replies.append(rest.put(f"/api/v1/leases/{sheet['lease']}/vote/", body, content_type="application/json"))
        assert [reply.status_code for reply in replies] == [200] * 4
        received += [f"{reply.headers}{reply.content!r}" for reply in replies]
        shapes.add(json.dumps(sheet).replace(sheet["lease"], "LEASE"))
    assert len(shapes) == 1, "a check, or an item, can be told from the others"
    assert role == "expert" or study.people[role].member.votes.filter(stage="check").exists()
    assert not [secret for secret in (MARK, study.image[7:27]) if secret in "".join([*received, *shapes])]
