"""A project's people and invitations."""

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from annotation.access import Action, Actor, require
from annotation.errors import NotFound
from annotation.models import Invitation, Member, Project, Vote
from annotation.queries.identity import digest


def members_of(actor: Actor, project: Project) -> QuerySet[Member]:
    """With `live_votes`, which leaves out qualification and check items."""
    require(actor, Action.MANAGE, project)
    live = Q(votes__state=Vote.State.LIVE, votes__round__isnull=False)
    return project.members.annotate(live_votes=Count("votes", filter=live)).order_by("id")


def find_member(actor: Actor, project: Project, uid: str) -> Member:
    require(actor, Action.MANAGE, project)
    member = project.members.filter(uid=uid).first()
    if member is None:
        raise NotFound(f'This project has no member "{uid}".')
    return member


def invitations_of(actor: Actor, project: Project) -> QuerySet[Invitation]:
    require(actor, Action.MANAGE, project)
    return project.invitations.order_by("id")


def find_invitation(code: str) -> Invitation:
    """An invitation that is neither revoked nor expired. It may be used up."""
    invitation = Invitation.objects.select_related("project").filter(digest=digest(code), revoked=False).first()
    if invitation is None or (invitation.expires_at and invitation.expires_at <= timezone.now()):
        raise NotFound("This invitation link is not valid, or no longer is. Ask the project's manager for a new one.")
    return invitation
