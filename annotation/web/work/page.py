"""The annotation page. Every action on it is one POST, whose reply holds what to show next."""

import json
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.utils.translation import get_language, gettext_noop
from django.views.decorators.http import require_GET, require_POST

from annotation.access import Action, Actor, require, require_voter
from annotation.errors import BadInput, Conflict, Refusal
from annotation.models import Lease, Project
from annotation.protocol import Protocol, Task
from annotation.protocol.values import Fields
from annotation.queries.projects.lookup import find_project
from annotation.queries.work.worksheet import Worksheet, find_lease, lease_image, recent_votes, voided_lease
from annotation.services.paid_crowd import checks
from annotation.services.work import flags, leases, skips
from annotation.services.work import votes as voting
from annotation.web.items.images import page_image
from annotation.web.kind_scripts import kinds_url
from annotation.web.language import choose_language, in_their_words, speak
from annotation.web.pages import View, Visit, project_page
from annotation.web.paid_crowd import has_ending, or_farewell_if_removed
from annotation.web.sessions import actor_of
from annotation.web.work import screens

Reply = dict[str, str]
Body = dict[str, Any]
MAX_REVISION = 2**31 - 1
# The protocol words its reasons in English alone. The page's own checks leave only these causes.
_DOES_NOT_FIT = gettext_noop(
    "These answers do not fit the questions, which may just have changed: reload the item. "
    "If that does not help, remove any invisible character from pasted text, or mark fewer passages."
)


@require_GET
@or_farewell_if_removed
@project_page("work", Action.VOTE)
def page(visit: Visit) -> HttpResponse:
    """Render the page without an item. Its script asks for one, so a link preview or prefetch takes no seat."""
    speak(visit.request)
    return visit.render(
        "work/page.html",
        protocol=visit.project.protocol,
        kinds_url=kinds_url(visit.project.protocol),
        slug=visit.project.slug,
        member=visit.standing.member,
    )


def preview_page(
    request: HttpRequest, protocol: Protocol, task: Task, fields: Fields, image_url: Callable[[str], str]
) -> HttpResponse:
    """The real page for an item's clean fields, with nothing saved. `image_url(path)` gives an image's URL."""
    language = speak(request)
    content = task.visible(fields, lambda stored: {"url": image_url(stored)})
    questions = [question.describe(fields, language) for question in task.questions]
    stage = screens.render_sheet(protocol, Worksheet("preview", task, content, questions, None))
    # Messages are left for the page around the preview.
    context = {"protocol": protocol, "kinds_url": kinds_url(protocol), "stage": stage, "messages": ()}
    return render(request, "work/page.html", context)


def _as_json(act: Callable[..., Reply]) -> View:
    """Calls `act(request, actor, **route)`. A refusal is JSON too, since the script must tell one from another."""

    @require_POST
    @wraps(act)
    def respond(request: HttpRequest, **route: str) -> HttpResponse:
        actor = actor_of(request)
        if actor is None:
            return JsonResponse({"detail": "You are not signed in."}, status=401)
        speak(request)
        try:
            reply = act(request, actor, **route)
        except Refusal as refusal:
            return JsonResponse({"detail": in_their_words(refusal)}, status=refusal.status)
        return JsonResponse({"ok": True, **reply}, json_dumps_params={"ensure_ascii": False})

    return respond


def _action(act: Callable[..., Reply]) -> View:
    """Calls `act(visit, body, **route)`."""

    @_as_json
    @wraps(act)
    def in_project(request: HttpRequest, actor: Actor, slug: str, **route: str) -> Reply:
        return act(_visit(request, actor, find_project(actor, slug)), _read(request), **route)

    return in_project


def _visit(request: HttpRequest, actor: Actor, project: Project) -> Visit:
    return Visit(request, actor, project, require(actor, Action.VOTE, project), "work")


def _read(request: HttpRequest) -> Body:
    try:
        body = json.loads(request.body) if request.content_type == "application/json" else {}
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise BadInput("The request must be a JSON object.")
    return body


def _text(body: Body, key: str) -> str:
    if not isinstance(text := body.get(key, ""), str):
        raise BadInput(f"The {key} must be text.")
    return text


def _next(visit: Visit, found: Lease | leases.NoWork | None = None) -> Reply:
    found = found or leases.take_next(visit.actor, visit.project)
    if not isinstance(found, leases.NoWork):
        return {"html": screens.open_sheet(visit, found)}
    if has_ending(require_voter(visit.actor, visit.project), found.reason):
        return {"redirect": reverse("ending", args=[visit.project.slug])}
    return {"html": screens.no_work(visit, found.reason)}


def _after(
    visit: Visit, result: checks.QualificationResult | None, found: Lease | leases.NoWork | None = None
) -> Reply:
    """Return what to show next. No seat is taken while the worker reads a qualification's result."""
    return {"html": screens.qualification_sheet(visit, result)} if result else _next(visit, found)


@_action
def take_next(visit: Visit, body: Body) -> Reply:
    return _next(visit)


@_as_json
def vote(request: HttpRequest, actor: Actor, slug: str, lease: str) -> Reply:
    """The lease brings its project with it, as it does over REST."""
    body = _read(request)
    revision = body.get("revision", 0)
    if type(revision) is not int or not 0 <= revision <= MAX_REVISION:
        raise BadInput("The revision must be a whole number, from 0.")
    try:
        receipt = voting.submit(actor, lease, body.get("answers"), revision, with_next=True)
    except BadInput:
        if get_language() == "en":
            raise
        raise BadInput(_DOES_NOT_FIT) from None
    return _after(_visit(request, actor, receipt.project), receipt.qualification, receipt.next)


@_action
def skip(visit: Visit, body: Body, lease: str) -> Reply:
    leases.skip(visit.actor, lease, _text(body, "reason"))
    member, skipped = find_lease(visit.actor, lease)
    qualifying = skipped.stage == checks.QUALIFICATION
    return _after(visit, checks.qualification_result(member, last=skipped) if qualifying else None)


@_action
def undo_skip(visit: Visit, body: Body, lease: str) -> Reply:
    skips.undo_skip(visit.actor, lease)
    return _next(visit)


@_action
def skip_reason(visit: Visit, body: Body, lease: str) -> Reply:
    skips.explain_skip(visit.actor, lease, _text(body, "reason"))
    return {}


@_action
def earlier(visit: Visit, body: Body, lease: str) -> Reply:
    """Back asks with `or_before`, since the answer that it leads to may have been voided while the page was open."""
    votes = recent_votes(visit.actor, visit.project)
    uids = [own.lease for own in votes]
    if lease not in uids and (voided := voided_lease(visit.actor, visit.project, lease)):
        older = (uid for uid in uids if find_lease(visit.actor, uid)[1].pk < voided)
        if "or_before" not in visit.request.GET or not (lease := next(older, "")):
            raise Conflict(gettext_noop("This answer has been voided, so it cannot be changed."))
    if lease in uids:
        own, *before = votes[uids.index(lease) :]
        back = before[0].lease if before else None
        return {"html": screens.earlier_sheet(visit, find_lease(visit.actor, lease)[1], own, back)}
    raise Conflict(gettext_noop("Only your last few answers can be changed."))


@_action
def renew(visit: Visit, body: Body, lease: str) -> Reply:
    leases.renew(visit.actor, lease)
    return {}


@_action
def flag(visit: Visit, body: Body, lease: str) -> Reply:
    flags.flag(visit.actor, lease, _text(body, "note"))
    return {}


@require_GET
@project_page("work", Action.VOTE)
def image(visit: Visit, lease: str, number: int) -> HttpResponse:
    return page_image(visit.request, *lease_image(visit.actor, lease, number))


@require_POST
@project_page("work", Action.VOTE)
def language(visit: Visit) -> HttpResponse:
    choose_language(visit.request, visit.request.POST.get("language", ""))
    if unread := visit.request.POST.get("return_url"):
        # They could not read what the link was for.
        visit.request.session["return_url"] = unread
    return redirect("work", visit.project.slug)


_WORK = "p/<slug:slug>/work/"
_LEASE = f"{_WORK}<slug:lease>/"
urlpatterns = [
    path(_WORK, page, name="work"),
    path(f"{_WORK}next/", take_next, name="work-next"),
    path(f"{_WORK}language/", language, name="work-language"),
    path(f"{_LEASE}vote/", vote, name="work-vote"),
    path(f"{_LEASE}skip/", skip, name="work-skip"),
    path(f"{_LEASE}undo-skip/", undo_skip, name="work-undo-skip"),
    path(f"{_LEASE}skip-reason/", skip_reason, name="work-skip-reason"),
    path(f"{_LEASE}earlier/", earlier, name="work-earlier"),
    path(f"{_LEASE}renew/", renew, name="work-renew"),
    path(f"{_LEASE}flag/", flag, name="work-flag"),
    path(f"{_LEASE}images/<int:number>/", image, name="work-image"),
]
