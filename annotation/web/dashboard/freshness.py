"""Say how fresh the figures are, and ask for new ones. static/dashboard/dashboard.js then reloads them."""

from dataclasses import dataclass
from datetime import timedelta

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.timesince import timesince
from django.views.decorators.http import require_POST

from annotation.access import Action
from annotation.queries.dashboard.freshness import Freshness, freshness_of
from annotation.services.dashboard.refresh import refresh_for_reader
from annotation.services.jobs.queue import request_report
from annotation.web.client_ip import local_path
from annotation.web.pages import Visit, project_page


@dataclass(frozen=True)
class ReportStatus:
    state: Freshness
    age: str

    @property
    def version(self) -> str:
        """A text that changes whenever the page needs reloading."""
        state = self.state
        at = state.computed_at.timestamp() if state.computed_at else 0
        return f"{at} {state.stale} {state.stuck} {bool(state.error)} {self.age}".replace("\u00a0", " ")


def report_status(visit: Visit) -> ReportStatus:
    state = freshness_of(visit.actor, visit.project)
    if state.stale:
        refresh_for_reader(visit.project)
    if state.computed_at is None:
        return ReportStatus(state, "")
    is_new = timezone.now() - state.computed_at < timedelta(minutes=1)
    return ReportStatus(state, "just now" if is_new else f"{timesince(state.computed_at, depth=1)} ago")


@require_POST
@project_page("agreement", Action.READ_FIGURES)
def refresh(visit: Visit) -> HttpResponse:
    request_report(visit.actor, visit.project)
    return redirect(local_path(visit.request.POST.get("back", "")) or reverse("agreement", args=[visit.project.slug]))
