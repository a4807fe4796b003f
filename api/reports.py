"""The agreement report."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.queries.dashboard.reports import latest_report
from annotation.services.dashboard.refresh import refresh_for_reader
from annotation.services.jobs.queue import request_report
from api.base import P, ReplySerializer, Resource
from api.jobs import JobShape, accepted


class ReportShape(ReplySerializer):
    computed_at = serializers.DateTimeField(allow_null=True)
    stale = serializers.BooleanField(help_text="Whether anything has happened since that could move a figure")
    figures = serializers.ListField(child=serializers.DictField())
    workers = serializers.ListField(child=serializers.DictField())
    pairs = serializers.ListField(child=serializers.DictField())
    questions = serializers.ListField(child=serializers.DictField())
    notes = serializers.ListField(child=serializers.DictField())


class Agreement(Resource):
    @extend_schema(responses=ReportShape)
    def get(self, request: Request, slug: str) -> Response:
        """The latest report. Jobs keep it fresh as votes arrive."""
        project = self.project(slug)
        report = latest_report(self.actor, project)
        if report.stale:
            refresh_for_reader(project)
        return Response({"computed_at": report.computed_at, "stale": report.stale, **report.body})

    @extend_schema(request=None, responses={202: JobShape})
    def post(self, request: Request, slug: str) -> Response:
        """Refresh the report now."""
        return accepted(request, request_report(self.actor, self.project(slug)))


urlpatterns = [path(f"{P}agreement/", Agreement.as_view(), name="agreement")]
