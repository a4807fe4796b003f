"""The page that runs models on a release, and shows how far they are."""

from dataclasses import replace
from typing import Any

from django import forms
from django.http import HttpResponseBase
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from annotation.access import Action
from annotation.models import Release
from annotation.queries.llm.evaluations import evaluations_of, find_evaluation
from annotation.queries.llm.judges import open_questions
from annotation.queries.releases.lookup import files_of, find_release
from annotation.queries.scoring.submissions import splits_of
from annotation.services.jobs.runner import UNFINISHED
from annotation.services.llm.endpoints import find_address
from annotation.services.llm.evaluations import (
    MOST_SHOTS,
    EvaluateOptions,
    EvaluationPlan,
    plan_evaluation,
    read_judge,
    start_evaluation,
    stop_evaluation,
)
from annotation.services.llm.judge_runs import HIGHEST_TOP_GRADE, JudgeOptions
from annotation.training.options import TRAIN, text_fields
from annotation.web.downloads import csv_download
from annotation.web.llm.call_form import CallForm, repeating
from annotation.web.pages import Visit, explaining, project_page


class EvaluationForm(CallForm):
    model = forms.CharField(
        label="Models", widget=forms.Textarea({"rows": 2}), help_text="One per line, as the server knows them."
    )
    split = forms.ChoiceField()
    task = forms.ChoiceField(required=False)
    shots = forms.IntegerField(label="Solved examples", initial=0, min_value=0, max_value=MOST_SHOTS, required=False)
    reasoning = forms.BooleanField(required=False, label="Ask for reasons before the answer")
    images = forms.BooleanField(required=False, initial=True, label="Send the images")
    judge = forms.CharField(required=False, help_text="The model that grades open answers.")
    judge_endpoint = forms.ChoiceField(required=False, label="The judge's endpoint")
    rubric = forms.CharField(required=False, widget=forms.Textarea({"rows": 3}), help_text="What each grade means.")
    top_grade = forms.IntegerField(
        initial=JudgeOptions.top_grade, min_value=1, max_value=HIGHEST_TOP_GRADE, required=False
    )

    def __init__(self, visit: Visit, release: Release, *args: Any, **options: Any) -> None:
        super().__init__(visit, *args, **options)
        self.release = release
        self.offer("split", [(name, name) for name in splits_of(release)])
        self.offer("task", [("", "Every task"), *((name, name) for name in release.manifest["splits"])])
        self.offer("judge_endpoint", [("", "The same"), *((one.name, one.name) for one in self.endpoints)])

    def plan(self) -> EvaluationPlan:
        actor, (address, calling, given) = self.visit.actor, self.read()
        elsewhere = given.pop("judge_endpoint")
        judge = read_judge(
            find_address(actor, self.visit.project, elsewhere) if elsewhere else address,
            given.pop("judge"),
            given.pop("rubric"),
            given.pop("top_grade", JudgeOptions.top_grade),
        )
        models = [replace(calling, model=name.strip()) for name in calling.model.splitlines() if name.strip()]
        del given["limit"]
        return plan_evaluation(actor, self.release, address, models, EvaluateOptions(**given), judge)


@project_page("releases", Action.MANAGE)
def evaluations_page(visit: Visit, number: int) -> HttpResponseBase:
    request, release = visit.request, find_release(visit.actor, visit.project, number)
    protocol, plan = files_of(release).protocol, None
    like = find_evaluation(visit.actor, release, request.GET["like"]) if request.GET.get("like") else None
    initial = repeating(visit, like.settings) if like else {"split": request.GET.get("split")}
    form = EvaluationForm(visit, release, request.POST or None, initial=initial)
    if form.is_valid():
        with explaining(form):
            plan = form.plan()
            # The button carries the count that was shown. If the form has changed it, the new count is shown first.
            if request.POST.get("start") == f"{plan.calls}+{plan.judge_calls}":
                start_evaluation(visit.actor, plan)
                return redirect("evaluations", visit.project.slug, number)
    evaluations, splits = list(evaluations_of(visit.actor, release)), splits_of(release)
    return visit.render(
        "llm/evaluations.html",
        status=400 if form.errors else 200,
        release=release,
        form=form,
        plan=None if form.errors else plan,
        has_open=bool(open_questions(protocol)),
        has_images=any(task.holds_images for task in protocol.task.values()),
        evaluations=evaluations,
        has_failures=any(one.failed for one in evaluations),  # type: ignore[attr-defined]
        trained_for=[split for split in splits if split != TRAIN] if TRAIN in splits else [],
        text_fields=list(dict.fromkeys(field for task in protocol.task.values() for field in text_fields(task))),
        going=next((one.job for one in reversed(evaluations) if one.job.state in UNFINISHED), None),
        errors=list(dict.fromkeys(one.job.error for one in evaluations if one.job.error)),
    )


@require_POST
@project_page("releases", Action.MANAGE)
def stop(visit: Visit, number: int, uid: str) -> HttpResponseBase:
    stop_evaluation(visit.actor, find_release(visit.actor, visit.project, number), uid)
    return redirect("evaluations", visit.project.slug, number)


@require_safe
@project_page("releases", Action.MANAGE)
def download_replies(visit: Visit, number: int, uid: str) -> HttpResponseBase:
    evaluation = find_evaluation(visit.actor, find_release(visit.actor, visit.project, number), uid)
    keys = ["reply", "rationale", "model", "prompt_tokens", "completion_tokens", "examples", "prompt"]
    rows = (
        [row.task, row.key, row.answers, row.problem, *map(row.details.get, keys)]
        for row in evaluation.replies.order_by("id").iterator()
    )
    return csv_download(f"replies-{evaluation.name}", ["task", "item", "answers", "problem", *keys], rows)


_E = "p/<slug:slug>/releases/<int:number>/evaluations/"

urlpatterns = [
    path(_E, evaluations_page, name="evaluations"),
    path(f"{_E}<slug:uid>/stop/", stop, name="evaluation-stop"),
    path(f"{_E}<slug:uid>/replies.csv", download_replies, name="evaluation-replies"),
]
