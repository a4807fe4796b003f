"""Render the annotation page's screens: an item, a qualification's result, or the reason for no work."""

import hashlib
import json
from functools import lru_cache
from typing import Any

from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import get_language

from annotation.access import Action, require_voter
from annotation.models import Lease, Project, Role
from annotation.protocol import Protocol
from annotation.protocol.questions import Question
from annotation.protocol.values import Answer, Fields
from annotation.queries.work.outlook import outlook
from annotation.queries.work.qualification import qualification_leases
from annotation.queries.work.worksheet import OwnVote, Worksheet, recent_votes, task_of, worksheet
from annotation.services.paid_crowd.checks import QualificationResult
from annotation.services.texts import NOTE
from annotation.web.kind_scripts import kinds_url
from annotation.web.pages import Visit
from annotation.web.tags import wording
from annotation.web.work.guidance import examples_of, replies_of

RENEWALS_PER_LEASE = 3


def render_sheet(protocol: Protocol, sheet: Worksheet, **context: Any) -> str:
    """Built from the worksheet alone, so a check looks exactly like a real item."""
    wordings, examples = (protocol.instructions, sheet.task.instructions), context.get("examples", ())
    guide = (*wordings, *(block.text for example in examples for block in example.blocks))
    panel = {
        "task": sheet.task.name,
        "questions": sheet.questions,
        "suggestion": sheet.suggestion,
        "answers": context.get("answers", sheet.suggestion),
        "revising": context.get("revising", False),
        "preview": "url" not in context,
        "has_earlier": bool(context.get("earlier")),
        "examples": examples,
        "replies": context.get("replies", ()),
        "instructions": [wording(text) for text in wordings if text],
        "one_key": len(sheet.task.questions) == 1 and sheet.task.questions[0].one_key,
        "slug": protocol.slug,
        "names_task": len(protocol.task) > 1,
        "max_note": NOTE,
    }
    shared = {
        "sheet": sheet,
        "panel": _render_panel(json.dumps(panel, default=vars), get_language()),
        # The instructions open by themselves until they have been read, and again once they change.
        "guide_digest": hashlib.sha256(repr(guide).encode()).hexdigest()[:12] if any(guide) else "",
        "kinds_url": kinds_url(protocol),
        "renew_seconds": str(sheet.task.crowd.lease_seconds / RENEWALS_PER_LEASE),
    }
    return render_to_string("work/sheet.html", shared | context)


@lru_cache(maxsize=64)
def _render_panel(context_json: str, language: str | None) -> str:
    """The questions, buttons and dialogs. They are most of the rendering, and seldom differ between items."""
    return render_to_string("work/_panel.html", json.loads(context_json))


def open_sheet(visit: Visit, lease: Lease) -> str:
    ahead = outlook(require_voter(visit.actor, visit.project), visit.project)
    place = _place(visit, ahead.latest, has_replies=ahead.has_replies)
    examples = examples_of(visit.project, lease.task) if ahead.has_examples else []
    return _render_lease(visit.project, lease, revision="0", left=str(ahead.most_left), examples=examples, **place)


def earlier_sheet(visit: Visit, lease: Lease, vote: OwnVote, before: str | None) -> str:
    answers = task_of(lease).turned(vote.answers, lease.swapped)
    given = {"answers": answers, "revision": vote.revision + 1, "revising": True}
    examples = examples_of(visit.project, lease.task)
    return _render_lease(visit.project, lease, examples=examples, **given, **_place(visit, before))


def no_work(visit: Visit, reason: str) -> str:
    may_change = reason in ("finished", "wait", "paused", "limit_reached")
    recent = recent_votes(visit.actor, visit.project) if may_change else []
    place = _place(visit, recent[0].lease if recent else None)
    adjudicates = Action.ADJUDICATE in visit.standing.rights
    pilot_done = reason == "finished" and _in_pilot(visit)
    about = {"reason": reason, "adjudicates": adjudicates, "slug": visit.project.slug, "pilot_done": pilot_done}
    return render_to_string("work/no_work.html", place | about)


def _in_pilot(visit: Visit) -> bool:
    """Whether a pilot may be holding items back from this member."""
    project, member = visit.project, require_voter(visit.actor, visit.project)
    may_return = member.role == Role.WORKER and not member.ending and project.state != Project.State.ARCHIVED
    return bool(may_return and project.protocol.limits.pilot and project.tasks.exclude(horizon=None).exists())


def qualification_sheet(visit: Visit, result: QualificationResult) -> str:
    if result.tries_left:
        return render_to_string("work/try_again.html", {"result": result} | _place(visit, None))
    entries = []
    for lease, entry in zip(qualification_leases(visit.actor, visit.project), result.explanations, strict=True):
        sheet, given = _worksheet(visit.project, lease), entry["answers"] or {}
        fields = lease.item.fields
        rows = [
            (wording(q.prompt) or q.id, _words(q, given.get(q.id), fields), _words(q, entry["expected"][q.id], fields))
            for q in sheet.task.questions
            if entry["expected"].get(q.id) is not None
        ]
        entries.append(entry | {"sheet": sheet, "rows": rows})
    right = sum(entry["correct"] for entry in result.explanations)
    context = {"result": result, "entries": entries, "right": right}
    return render_to_string("work/qualification.html", context | _place(visit, None))


def _words(question: Question, answer: Answer | None, fields: Fields) -> str:
    return "" if answer is None else "\n".join(question.words(answer, fields, get_language() or "en"))


def _worksheet(project: Project, lease: Lease) -> Worksheet:
    language = get_language() or "en"
    return worksheet(lease, language, lambda uid, number: reverse("work-image", args=[project.slug, uid, number]))


def _render_lease(project: Project, lease: Lease, **context: Any) -> str:
    url = f"{reverse('work', args=[project.slug])}{lease.uid}/"
    return render_sheet(project.protocol, _worksheet(project, lease), url=url, **context)


def _place(visit: Visit, before: str | None, *, has_replies: bool = True) -> dict[str, Any]:
    """How many the member has answered, the replies to their flags, and Back, which leads to the lease `before`."""
    earlier = reverse("work-earlier", args=[visit.project.slug, before]) + "?or_before" if before else ""
    return {
        "count": require_voter(visit.actor, visit.project).answered,
        "earlier": earlier,
        "replies": replies_of(visit) if has_replies else [],
    }
