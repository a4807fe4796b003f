"""Releases, their gold and their votes."""

from typing import Any

from django.http import StreamingHttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.access import Action, require
from annotation.formats.release import Frozen
from annotation.models import Release
from annotation.queries.releases.lookup import find_release, gold_lines, open_release, open_votes, releases_of
from annotation.responses import JSON_LINES, json_lines, json_lines_file
from annotation.services.releases.retract import retract
from annotation.services.releases.start_release import UNRESOLVED, start_release
from api.base import PAGING, P, R, ReplySerializer, RequestSerializer, Resource, page_of, text
from api.jobs import JobShape, accepted

_LINES = {(200, JSON_LINES): OpenApiTypes.STR}


class ReleaseBody(RequestSerializer):
    unresolved = serializers.ChoiceField(UNRESOLVED, required=False)


class RetractionBody(RequestSerializer):
    reason = text()


class ReleaseShape(ReplySerializer):
    number = serializers.IntegerField()
    url = serializers.URLField()
    hash = serializers.CharField()
    created_at = serializers.DateTimeField()
    items = serializers.IntegerField()
    retraction = serializers.CharField(allow_null=True, help_text="Why it was retracted")


class ReleaseResource(Resource):
    def release(self, slug: str, number: int) -> Release:
        return find_release(self.actor, self.project(slug), number)

    def files(self, slug: str, number: int) -> Frozen:
        return open_release(self.actor, self.release(slug, number))

    def summary(self, release: Release) -> dict[str, Any]:
        return {key: release.manifest[key] for key in ("number", "hash", "created_at", "items")} | {
            "url": self.link("api:release", release.project.slug, release.number),
            "retraction": release.retraction or None,
        }


class Releases(ReleaseResource):
    @extend_schema(operation_id="releases_list", parameters=PAGING, responses=page_of(ReleaseShape))
    def get(self, request: Request, slug: str) -> Response:
        """The releases, oldest first."""
        return self.page(releases_of(self.actor, self.project(slug)), self.summary)

    @extend_schema(request=ReleaseBody, responses={202: JobShape})
    def post(self, request: Request, slug: str) -> Response:
        """Freeze gold, votes and figures. With `omit`, every item that is not decided is left out and counted.

        `keep` does the same, but releases the disputed items, with null for the gold that they lack.
        """
        return accepted(request, start_release(self.actor, self.project(slug), **self.read(ReleaseBody)))


class Manifest(ReleaseResource):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, slug: str, number: int) -> Response:
        """The manifest, with the figures as they were frozen. Of a retracted release, only number, hash and reason."""
        release = self.release(slug, number)
        require(self.actor, Action.READ_RELEASES, release.project)
        if release.retraction:
            return Response(self.summary(release))
        figures = open_release(self.actor, release).report["figures"]
        return Response(release.manifest | self.summary(release) | {"figures": figures})


class Retraction(ReleaseResource):
    @extend_schema(request=RetractionBody, responses=ReleaseShape)
    def post(self, request: Request, slug: str, number: int) -> Response:
        """Delete the release's files and exports for good. Its number, hash and the reason stay."""
        release = self.release(slug, number)
        require(self.actor, Action.MANAGE, release.project)
        retract(self.actor, release, **self.read(RetractionBody))
        return Response(self.summary(release))


class GoldView(ReleaseResource):
    @extend_schema(parameters=[OpenApiParameter("split", str), OpenApiParameter("task", str)], responses=_LINES)
    def get(self, request: Request, slug: str, number: int) -> StreamingHttpResponse:
        """Gold rows as JSON Lines: all of them, with no filter."""
        images = self.link("api:project", slug)
        lines = gold_lines(self.files(slug, number), request.GET.get("task"), request.GET.get("split"), images.__add__)
        return json_lines(lines)


class Votes(ReleaseResource):
    @extend_schema(responses=_LINES)
    def get(self, request: Request, slug: str, number: int) -> StreamingHttpResponse:
        """The live votes as JSON Lines, also those on items that the release left out."""
        return json_lines_file(open_votes(self.files(slug, number)))


urlpatterns = [
    path(f"{P}releases/", Releases.as_view(), name="releases"),
    path(R, Manifest.as_view(), name="release"),
    path(f"{R}retract/", Retraction.as_view(), name="retract"),
    path(f"{R}gold/", GoldView.as_view(), name="gold"),
    path(f"{R}votes/", Votes.as_view(), name="votes"),
]
