"""The list of releases with the next one's checks, and one release with its downloads and exports."""

from dataclasses import asdict
from typing import Any

from django import forms
from django.contrib import messages
from django.http import FileResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import path, reverse
from django.views.decorators.http import require_GET, require_POST

from annotation.access import Action
from annotation.formats.card import missing_from, sections_of
from annotation.formats.card.agreement import headline_figures, is_main
from annotation.formats.card.paper import latex_table, methods
from annotation.formats.export import ExportOptions
from annotation.formats.release import Frozen
from annotation.formats.release.checks import balance
from annotation.formats.writers import WRITERS
from annotation.models import Job, Release
from annotation.protocol import Protocol
from annotation.queries.dashboard.progress import progress
from annotation.queries.jobs.parameters import ExportParameters
from annotation.queries.links import link
from annotation.queries.releases.exports import exports_of, file_name, find_export, is_for_submitters, open_export
from annotation.queries.releases.lookup import find_release, gold_lines, open_release, open_votes, releases_of
from annotation.responses import json_lines, json_lines_file
from annotation.services.releases.exports import start_export
from annotation.services.releases.retract import retract
from annotation.services.releases.start_release import start_rehearsal, start_release
from annotation.text import quote
from annotation.web.forms import TextField, TextListField, cleaned
from annotation.web.jobs.page import follow, followed
from annotation.web.pages import Visit, explaining, project_page


class RenamesField(TextField):
    """Lines of the form `old = new`, cleaned to a mapping."""

    def clean(self, value: Any) -> dict[str, str]:
        pairs = [line.partition("=") for line in super().clean(value).splitlines() if line.strip()]
        if bad := [name for name, sign, _ in pairs if not sign]:
            raise forms.ValidationError(
                f"{quote(bad[0])} has no new name. Write one rename a line, such as: label = answer"
            )
        return {old.strip(): new.strip() for old, _, new in pairs}


class ExportForm(forms.Form):
    format = TextField(strip=False)
    withhold = TextListField()
    columns = RenamesField(strip=False)
    labels = RenamesField(strip=False)


@require_GET
@project_page("releases")
def releases_page(visit: Visit) -> HttpResponseBase:
    releases = list(releases_of(visit.actor, visit.project).reverse())
    context: dict[str, Any] = {}
    if Action.MANAGE in visit.standing.rights:
        job = followed(visit)
        if job and job.kind == "release":
            return redirect("release", visit.project.slug, job.result["release"])
        counts = progress(visit.actor, visit.project)
        context = {"counts": counts, "waiting": sum(counts[key] for key in ("unlabelled", "collecting", "disputed"))}
        if job and job.kind == "rehearsal" and job.result["protocol_version"] == visit.project.version:
            context |= _checks(visit.project.protocol, job)
    return visit.render("releases/list.html", releases=releases, **context)


@require_POST
@project_page("releases", Action.MANAGE)
def check(visit: Visit) -> HttpResponseBase:
    keep = visit.request.POST.get("unresolved") == "keep"
    return follow(
        start_rehearsal(visit.actor, visit.project, keep=keep), reverse("releases", args=[visit.project.slug])
    )


@require_POST
@project_page("releases", Action.MANAGE)
def freeze(visit: Visit) -> HttpResponseBase:
    back = reverse("releases", args=[visit.project.slug])
    with explaining(visit.request):
        return follow(start_release(visit.actor, visit.project, visit.request.POST.get("unresolved", "refuse")), back)
    return redirect(back)


@require_GET
@project_page("releases")
def release_page(visit: Visit, number: int) -> HttpResponseBase:
    return _show(visit, find_release(visit.actor, visit.project, number))


@require_POST
@project_page("releases", Action.READ_RELEASES)
def export(visit: Visit, number: int) -> HttpResponseBase:
    release = find_release(visit.actor, visit.project, number)
    with explaining(visit.request):
        job = start_export(visit.actor, release, ExportOptions(**cleaned(ExportForm(visit.request.POST))))
        return follow(job, reverse("release", args=[visit.project.slug, number]))
    return _show(visit, release, status=400)


@require_GET
@project_page("releases")
def download_export(visit: Visit, number: int, uid: str) -> HttpResponseBase:
    release = find_release(visit.actor, visit.project, number)
    job = find_export(visit.actor, release, uid)
    return FileResponse(open_export(release, job), as_attachment=True, filename=file_name(release, job))


@require_GET
@project_page("releases", Action.READ_RELEASES)
def download_rows(visit: Visit, number: int, what: str) -> HttpResponseBase:
    slug, asked = visit.project.slug, visit.request.GET
    frozen = open_release(visit.actor, find_release(visit.actor, visit.project, number))
    if what != "gold":
        return json_lines_file(open_votes(frozen), f"{slug}-{number}-{what}.jsonl")
    lines = gold_lines(frozen, asked.get("task"), asked.get("split"), link(visit.request, "api:project", slug).__add__)
    what = "-".join(filter(None, [what, asked.get("task"), asked.get("split")]))
    return json_lines(lines, f"{slug}-{number}-{what}.jsonl")


@require_POST
@project_page("releases", Action.MANAGE)
def retract_release(visit: Visit, number: int) -> HttpResponseBase:
    with explaining(visit.request):
        retract(visit.actor, find_release(visit.actor, visit.project, number), visit.request.POST.get("reason", ""))
        messages.success(visit.request, f"Release {number} is retracted, and its files are gone.")
    return redirect("release", visit.project.slug, number)


def _show(visit: Visit, release: Release, status: int = 200) -> HttpResponseBase:
    context: dict[str, Any] = {}
    if not release.retraction:
        made = exported.result["sha256"] if (exported := followed(visit, "export")) else ""
        context["exports"] = [_export_row(release, job, made) for job in exports_of(visit.actor, release)]
        if Action.READ_RELEASES in visit.standing.rights:
            context |= _details(open_release(visit.actor, release))
            context |= {"form": visit.request.POST, "withheld": visit.request.POST.getlist("withhold")}
    return visit.render("releases/release.html", status=status, release=release, **context)


def _export_row(release: Release, job: Job, made: str) -> dict[str, Any]:
    options = asdict(ExportParameters.of(job).options)
    return {
        **options,
        **job.result,
        "job": job,
        "title": WRITERS[options["format"]].title,
        "for_submitters": is_for_submitters(release, job),
        "new": job.result["sha256"] == made,
    }


def _details(frozen: Frozen) -> dict[str, Any]:
    shown = ("fleiss_kappa", "raw_agreement", "error_rate", "accuracy")
    return {
        "manifest": frozen.manifest,
        "votes": sum(frozen.manifest["votes"].values()),
        "figures": [f for f in headline_figures(frozen) if f["measure"] in shown and is_main(frozen, f)],
        "several_tasks": bool(frozen.protocol.tasks),
        "writers": WRITERS,
        "methods": methods(frozen),
        "latex": latex_table(frozen),
        "missing": missing_from(sections_of(frozen)),
        **_contents(frozen.protocol, frozen.manifest),
    }


def _checks(protocol: Protocol, job: Job) -> dict[str, Any]:
    draft = job.result["draft"]
    found = {"checked": job.result, "checked_at": job.finished_at, "left_out": sum(job.result["unresolved"].values())}
    return found | ({"draft": draft} | _contents(protocol, draft) if draft else {})


def _contents(protocol: Protocol, manifest: Any) -> dict[str, Any]:
    splits = sorted({split for sizes in manifest["splits"].values() for split in sizes})
    sizes = [(task, [(s, n.get(s, 0)) for s in splits], sum(n.values())) for task, n in manifest["splits"].items()]
    balances = [
        {
            "of": found,
            "rows": [
                (label, [(count, count / total) for count, total in zip(counts, found.sizes.values(), strict=True)])
                for label, counts in found.labels.items()
            ],
        }
        for found in balance(protocol, manifest)
    ]
    return {"splits": splits, "sizes": sizes, "balances": balances}


_R = "p/<slug:slug>/releases/<int:number>/"

urlpatterns = [
    path("p/<slug:slug>/releases/", releases_page, name="releases"),
    path("p/<slug:slug>/releases/check/", check, name="release-check"),
    path("p/<slug:slug>/releases/freeze/", freeze, name="release-freeze"),
    path(_R, release_page, name="release"),
    path(f"{_R}gold/", download_rows, {"what": "gold"}, name="release-gold"),
    path(f"{_R}votes/", download_rows, {"what": "votes"}, name="release-votes"),
    path(f"{_R}exports/", export, name="release-export"),
    path(f"{_R}exports/<slug:uid>/", download_export, name="release-download"),
    path(f"{_R}retract/", retract_release, name="release-retract"),
]
