"""Submissions of predictions, and the leaderboard."""

from dataclasses import fields
from typing import Any

from django.http import StreamingHttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.access import Action, require
from annotation.formats.readers.rows import ReadOptions
from annotation.formats.release.layout import json_line
from annotation.models import Submission
from annotation.queries.scoring.submissions import (
    comparisons_of,
    find_in_any_release,
    find_split,
    find_submission,
    mistakes_of,
    results_for,
    results_table_of,
    sees_gold,
    submissions_of,
    suspects_of,
    tables_of,
)
from annotation.responses import JSON_LINES, json_lines
from annotation.services.scoring.submissions import carry_over, start_scoring, unlist
from api.base import PAGING, R, ReplySerializer, RequestSerializer, page_of, text
from api.imports import FileBody
from api.jobs import JobShape, accepted
from api.releases import ReleaseResource


class SubmissionBody(FileBody):
    model = text()
    split = text(required=False, help_text="`test` by default")
    task = text(required=False, help_text="For rows that name no task, where tasks share ids")
    judge = text(required=False, help_text="Who gave the file's judge scores")
    export = text(
        required=False, help_text="Whose labels the file uses, if in doubt: `release`, `huggingface` or an export's id"
    )


class CarryBody(RequestSerializer):
    submission = text(help_text="The id of a submission to another release of the project")


class SubmissionShape(ReplySerializer):
    id = serializers.CharField()
    url = serializers.URLField()
    model = serializers.CharField()
    split = serializers.CharField()
    listed = serializers.BooleanField(help_text="False once it is replaced or taken off the leaderboard")
    created_at = serializers.DateTimeField()
    setting = serializers.CharField(allow_blank=True, help_text="Such as 5-shot or fine-tuned. Blank for an upload")
    run = serializers.JSONField(allow_null=True, help_text="The record of its evaluation or training")
    judges = serializers.JSONField(help_text="By task, then question: `name`, and `agreement` with the experts or null")
    figures = serializers.ListField(child=serializers.JSONField(), help_text="In a list, only the overall ones")
    confusion = serializers.ListField(child=serializers.JSONField(), help_text="Empty in a list")
    gaps = serializers.ListField(child=serializers.JSONField(), help_text="Missing and unreadable predictions")
    notes = serializers.ListField(child=serializers.CharField())


class LeaderboardShape(ReplySerializer):
    split = serializers.CharField()
    tables = serializers.ListField(child=serializers.JSONField())
    results = serializers.JSONField(
        allow_null=True, help_text="The results table, with columns `by` task, tag or slice"
    )
    comparisons = serializers.ListField(child=serializers.JSONField(), required=False)
    suspects = serializers.ListField(child=serializers.JSONField(), required=False)


class SubmissionResource(ReleaseResource):
    def submission(self, slug: str, number: int, id: str) -> Submission:
        return find_submission(self.actor, self.release(slug, number), id)

    def show(self, submission: Submission) -> dict[str, Any]:
        release = submission.release
        return {
            "id": submission.uid,
            "url": self.link("api:submission", release.project.slug, release.number, submission.uid),
            **{
                key: getattr(submission, key)
                for key in ("model", "split", "listed", "created_at", "judges", "setting", "run")
            },
            **submission.overall,
        }


class Submissions(SubmissionResource):
    parser_classes = (MultiPartParser,)

    @extend_schema(operation_id="submissions_list", parameters=PAGING, responses=page_of(SubmissionShape))
    def get(self, request: Request, slug: str, number: int) -> Response:
        """The submissions, oldest first. A submitter gets only their own."""
        return self.page(submissions_of(self.actor, self.release(slug, number)), self.show)

    @extend_schema(request=SubmissionBody, responses={202: JobShape})
    def post(self, request: Request, slug: str, number: int) -> Response:
        """Score a predictions file, or a harness's logs. A submitter over the daily limit gets 429."""
        release = self.release(slug, number)
        require(self.actor, Action.SUBMIT, release.project)
        body = self.read(SubmissionBody)
        reading = ReadOptions(
            **{option.name: body.pop(option.name) for option in fields(ReadOptions) if option.name in body}
        )
        return accepted(request, start_scoring(self.actor, release, **body, reading=reading))


class SubmissionView(SubmissionResource):
    @extend_schema(responses=SubmissionShape)
    def get(self, request: Request, slug: str, number: int, id: str) -> Response:
        """Every figure, or for a submitter the overall ones."""
        submission = self.submission(slug, number, id)
        return Response(self.show(submission) | results_for(self.actor, submission))


class Mistakes(SubmissionResource):
    @extend_schema(responses={(200, JSON_LINES): OpenApiTypes.STR})
    def get(self, request: Request, slug: str, number: int, id: str) -> StreamingHttpResponse:
        """The answers that were wrong, missing or unreadable, as JSON Lines."""
        return json_lines(map(json_line, mistakes_of(self.actor, self.submission(slug, number, id))))


class Unlist(SubmissionResource):
    @extend_schema(request=None, responses={202: JobShape})
    def post(self, request: Request, slug: str, number: int, id: str) -> Response:
        """Take the submission off the leaderboard."""
        return accepted(request, unlist(self.actor, self.submission(slug, number, id)))


class Carry(ReleaseResource):
    @extend_schema(request=CarryBody, responses={202: JobShape})
    def post(self, request: Request, slug: str, number: int) -> Response:
        """Score another release's submission on this one, for the items whose content is unchanged."""
        release = self.release(slug, number)
        require(self.actor, Action.MANAGE, release.project)
        submission = find_in_any_release(self.actor, release.project, self.read(CarryBody)["submission"])
        return accepted(request, carry_over(self.actor, submission, release))


class LeaderboardView(ReleaseResource):
    @extend_schema(parameters=[OpenApiParameter("split", str), OpenApiParameter("by", str)], responses=LeaderboardShape)
    def get(self, request: Request, slug: str, number: int) -> Response:
        """Ranked tables, the tests between models, and suspected label errors. A submitter gets only the tables."""
        release = self.release(slug, number)
        split = find_split(release, request.GET.get("split"))
        board: dict[str, Any] = {"split": split, "tables": tables_of(self.actor, release, split)}
        board["results"] = results_table_of(self.actor, release, split, request.GET.get("by"))
        if sees_gold(self.actor, release.project):
            board["comparisons"] = comparisons_of(self.actor, release, split)
            board["suspects"] = [] if release.retraction else suspects_of(self.actor, release, split)[0]
        return Response(board)


urlpatterns = [
    path(f"{R}submissions/", Submissions.as_view(), name="submissions"),
    path(f"{R}submissions/<slug:id>/", SubmissionView.as_view(), name="submission"),
    path(f"{R}submissions/<slug:id>/errors/", Mistakes.as_view(), name="submission-errors"),
    path(f"{R}submissions/<slug:id>/unlist/", Unlist.as_view(), name="submission-unlist"),
    path(f"{R}carry/", Carry.as_view(), name="carry"),
    path(f"{R}leaderboard/", LeaderboardView.as_view(), name="leaderboard"),
]
