"""The overview and the agreement pages."""

from django.http import HttpResponse
from django.urls import path

from annotation.access import Action
from annotation.queries.progress import progress
from annotation.web.pages import Visit, project_page


@project_page("dashboard", Action.READ_FIGURES)
def overview(visit: Visit) -> HttpResponse:
    return visit.render("dashboard/overview.html", progress=progress(visit.actor, visit.project))


urlpatterns = [path("p/<slug:slug>/", overview, name="dashboard")]
