"""The pages of a paid crowd."""

from django.http import HttpResponse
from django.urls import path

from annotation.access import Action
from annotation.models import Member
from annotation.web.pages import Visit, project_page


def has_ending(member: Member, reason: str) -> bool:
    """Whether a member who gets no work for this reason belongs on the `ending` page."""
    return reason == "consent_required" or bool(member.platform_id)


@project_page("work", Action.VOTE)
def ending_page(visit: Visit) -> HttpResponse:
    return visit.render("project.html")


urlpatterns = [path("p/<slug:slug>/ending/", ending_page, name="ending")]
