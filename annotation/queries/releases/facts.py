"""How a study was run, as far as its items and votes do not show it. A release freezes this for its dataset card."""

from dataclasses import asdict
from statistics import median
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q

from annotation.access import COMMAND
from annotation.models import Consent, Item, Member, Project, Role, Round, Vote
from annotation.protocol.values import pick
from annotation.queries.paid_crowd.exclusion import before_exclusions
from annotation.queries.paid_crowd.pay import pay_sheet
from annotation.queries.projects.history import guidelines_of, protocols_of
from annotation.queries.projects.lookup import real_items
from annotation.queries.records import all_records
from annotation.queries.releases.history import history, may_have_votes


def study_facts(project: Project) -> dict[str, Any]:
    """JSON that names no person. It may load the statistics libraries, so call it from a job."""
    imports = project.imports.filter(kind__in=("items", "votes", "expert", "model")).order_by("id")
    kept = ("added", "pool", "stratify_by", "source", "tasks")
    return {
        **history(project),
        "excluded_members": project.members.filter(status=Member.Status.EXCLUDED).count(),
        "imported_votes": _imported_votes(project),
        "imports": [{"kind": row.kind} | {key: row.summary.get(key) for key in kept} for row in imports],
        "exclusion": _exclusion(project),
        "workers": _workers(project),
        "consent": _consent(project),
        "pay": _pay(project),
    } | _guidelines(project)


def _guidelines(project: Project) -> dict[str, Any]:
    """What figures by version are recomputed from. Empty if no task was ever reworded."""
    found = guidelines_of(project)
    return {"guidelines": [asdict(each) for each in found]} if len(found) > len(project.protocol.task) else {}


def _exclusion(project: Project) -> dict[str, Any] | None:
    from annotation.report.kappas import compare_kappas

    excluded = Vote.objects.filter(member__project=project, state=Vote.State.EXCLUDED)
    if not may_have_votes(project, Vote.State.EXCLUDED) or not (votes := excluded.count()):
        return None
    after = (item for _, item in all_records(project))
    return {"votes": votes, "kappa": compare_kappas(project.protocol, before_exclusions(project), after)}


def _workers(project: Project) -> dict[str, int]:
    """Those who answered anything here. Imported names are not among them."""
    workers = project.members.filter(role=Role.WORKER, user__isnull=False, answered__gt=0)
    return workers.aggregate(
        started=Count("*"),
        from_platform=Count("id", filter=~Q(platform_id="") | ~Q(ending="")),
        simulated=Count("id", filter=Q(simulated=True)),
        passed=Count("id", filter=Q(qualified=True)),
        failed=Count("id", filter=Q(qualified=False)),
        suspended=Count("id", filter=Q(status=Member.Status.SUSPENDED)),
    )


def _consent(project: Project) -> dict[str, Any] | None:
    voters = project.members.filter(answered__gt=0, user__isnull=False)
    given = Consent.objects.filter(member__in=voters)
    versions = sorted(set(given.values_list("protocol_version", flat=True)))
    text = protocols_of(project)[versions[-1]].consent if versions else project.protocol.consent
    if not text:
        return None
    return {
        "text": pick(text),
        "versions": versions,
        "agreed": given.values("member").distinct().count(),
        "voters": voters.count(),
    }


def _pay(project: Project) -> dict[str, Any] | None:
    if project.protocol.pay is None:
        return None
    sheet = pay_sheet(COMMAND, project)
    paces = [line.seconds / line.worksheets for line in sheet.lines if line.worksheets]
    return sheet.pay.model_dump(mode="json", exclude=set() if sheet.pay.screen_out else {"screen_out"}) | {
        "workers": len(paces),
        "due": str(sheet.due),
        "median_hourly": None if sheet.median_hourly is None else str(sheet.median_hourly),
        "below_minimum": sheet.below_minimum,
        "median_seconds": round(median(paces), 1) if paces else None,
    }


def _imported_votes(project: Project) -> dict[str, int]:
    """By stage: the votes in a release that came from a file, and are not known to be simulated."""
    withdrawn = real_items(project).filter(pk=OuterRef("item"), status=Item.Status.WITHDRAWN)
    cancelled = Round.objects.filter(pk=OuterRef("round"), task__project=project, state=Round.State.CANCELLED)
    votes = Vote.objects.filter(
        member__project=project, member__user=None, member__simulated=False, state=Vote.State.LIVE, round__isnull=False
    ).filter(~Exists(withdrawn), ~Exists(cancelled))
    return dict(votes.values_list("stage").annotate(Count("id")).order_by("stage"))
