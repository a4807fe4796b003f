"""The page that follows a job to its end."""

from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect, JsonResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.utils.http import url_has_allowed_host_and_scheme, urlencode

from annotation.errors import NotFound
from annotation.models import Job
from annotation.queries.jobs import find_job
from annotation.web.pages import Visit, project_page


def follow(job: Job, then: str) -> HttpResponseRedirect:
    """Show the job's progress. When it is done, go to the path `then`, with `job=ID` added to its query."""
    return HttpResponseRedirect(f"{reverse('job', args=[job.project.slug, job.uid])}?{urlencode({'then': then})}")


def _then(request: HttpRequest, job: Job) -> str:
    then = request.GET.get("then", "")
    return then if then.startswith("/") and url_has_allowed_host_and_scheme(then, None) else reverse("home")


@project_page("")
def job_page(visit: Visit, uid: str) -> HttpResponseBase:
    job = find_job(visit.actor, uid)
    if job.project != visit.project:
        raise NotFound("There is no such job.")
    if "poll" in visit.request.GET:
        return JsonResponse({"state": job.state, "progress": job.progress})
    then = _then(visit.request, job)
    if job.state == Job.State.DONE:
        return redirect(f"{then}{'&' if '?' in then else '?'}job={job.uid}")
    return visit.render("job.html", job=job, then=then)


urlpatterns = [path("p/<slug:slug>/jobs/<slug:uid>/", job_page, name="job")]
