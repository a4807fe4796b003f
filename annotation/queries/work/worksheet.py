"""All that an annotator ever receives about an item is built here, from the protocol's `show` fields alone."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Any

from django.utils.translation import gettext_noop

from annotation.access import Actor, require_voter
from annotation.errors import NotFound
from annotation.models import Lease, Member, Project, Vote, statements
from annotation.models.member_cache import remember_member
from annotation.protocol import Task
from annotation.protocol.stages import REVIEW
from annotation.protocol.values import Answers, Fields


@dataclass(frozen=True)
class Worksheet:
    lease: str
    task: Task
    content: dict[str, Any]
    questions: list[dict[str, Any]]
    suggestion: Answers | None
    """Only in a review round."""


@dataclass(frozen=True)
class OwnVote:
    lease: str
    answers: Answers
    revision: int


def find_lease(actor: Actor, uid: str) -> tuple[Member, Lease]:
    """One of the actor's own leases, with its item, task and project."""
    row = statements.LEASE_BY_UID.first(uid)
    missing = NotFound(gettext_noop("There is no such lease, or it is not yours."))
    if row is None:
        raise missing
    lease = row[0]
    lease.item, lease.task, lease.task.project, holder = row[1:]
    remember_member(holder)
    try:
        member = require_voter(actor, lease.task.project)
    except NotFound:
        raise missing from None
    if lease.member_id != member.pk:
        raise missing
    return member, lease


def task_of(lease: Lease) -> Task:
    return lease.task.project.protocol.task[lease.task.name]


def shown_fields(lease: Lease) -> Fields:
    return task_of(lease).as_shown(lease.item.fields, lease.swapped)


def worksheet(lease: Lease, language: str, image_url: Callable[[str, int], str]) -> Worksheet:
    """`image_url` takes the lease's id and the image's number, so that a URL says nothing about the item."""
    task, fields, numbers = task_of(lease), shown_fields(lease), count(1)
    suggestion = lease.round.suggestion if lease.stage == REVIEW and lease.round else None
    return Worksheet(
        lease=lease.uid,
        task=task,
        content=task.visible(fields, lambda _: {"url": image_url(lease.uid, next(numbers))}),
        questions=[question.describe(fields, language) for question in task.questions],
        suggestion=suggestion and task.turned(suggestion, lease.swapped),
    )


def lease_image(actor: Actor, uid: str, number: int) -> tuple[Project, str]:
    """The stored path of an image on a worksheet that the actor holds or has answered."""
    _, lease = find_lease(actor, uid)
    paths = task_of(lease).images(shown_fields(lease))
    if lease.state not in (Lease.State.OPEN, Lease.State.VOTED) or not 1 <= number <= len(paths):
        raise NotFound(gettext_noop("There is no such image on a worksheet that you hold."))
    return lease.task.project, paths[number - 1]


def recent_votes(actor: Actor, project: Project) -> list[OwnVote]:
    """The member's last few answers, newest first, for going back. Checks are among them like any other."""
    member = require_voter(actor, project)
    rows = statements.RECENT_VOTES.all(member.pk, closed_stage(member))
    return [OwnVote(lease, json.loads(answers), revision) for lease, answers, revision in rows]


def closed_stage(member: Member) -> str:
    """The stage that the member cannot go back to, if any."""
    return "" if member.qualified is None else "qualification"


def voided_lease(actor: Actor, project: Project, uid: str) -> int | None:
    """The primary key of this lease, if the member answered it and that answer no longer stands."""
    newest = require_voter(actor, project).votes.filter(lease__uid=uid).order_by("revision").last()
    return newest.lease_id if newest and newest.state != Vote.State.LIVE else None
