"""Joining by an invitation, and coming back."""

from django.contrib import auth
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_GET

from annotation.access import RIGHTS, Action, standing
from annotation.errors import NotFound
from annotation.models import Member, Secret
from annotation.queries.identity import actor_of as owner_of
from annotation.queries.identity import find_secret
from annotation.queries.links import link
from annotation.queries.members import find_invitation
from annotation.services.invitations import join
from annotation.web.pages import explaining
from annotation.web.sessions import actor_of, sign_in


def first_page(member: Member) -> HttpResponse:
    rights = RIGHTS[member.role]
    route = "work" if Action.VOTE in rights else "dashboard" if Action.READ_FIGURES in rights else "releases"
    return redirect(route, member.project.slug)


def join_page(request: HttpRequest, code: str) -> HttpResponse:
    invitation = find_invitation(code)
    if request.method == "POST":
        if "anew" in request.POST:
            auth.logout(request)
        with explaining(request):
            joined = join(code, request.POST.get("name", ""), actor_of(request))
            sign_in(request, joined.actor)
            if joined.return_code:
                request.session["return_url"] = link(request, "return", joined.return_code)
            return first_page(joined.member)
    return render(request, "joining/join.html", {"invitation": invitation, "protocol": invitation.project.protocol})


@require_GET
def return_link(request: HttpRequest, code: str) -> HttpResponse:
    secret = find_secret(Secret.Kind.RETURN, code)
    member = standing(owner_of(secret), secret.project).member if secret and secret.project else None
    if secret is None or member is None:
        raise NotFound("This return link is not valid, or no longer is. Ask the project's manager for a new one.")
    sign_in(request, owner_of(secret))
    return first_page(member)


urlpatterns = [
    path("join/<slug:code>/", join_page, name="join"),
    path("return/<slug:code>/", return_link, name="return"),
]
