"""Annotating: worksheets, votes and skips."""

from dataclasses import asdict
from typing import Any

from django.http import HttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.models import Lease, Project
from annotation.queries.files import open_stored
from annotation.queries.work.worksheet import lease_image, worksheet
from annotation.responses import image_response
from annotation.services.work.flags import flag
from annotation.services.work.leases import NoWork, renew, skip, take_next
from annotation.services.work.votes import submit
from api.base import P, ReplySerializer, RequestSerializer, Resource, optional_text
from api.members import ReasonBody


class WorksheetShape(ReplySerializer):
    lease = serializers.CharField(allow_null=True)
    reason = serializers.CharField(required=False, help_text="Why there is no lease. Stop on one that you do not know")
    task = serializers.CharField(required=False)
    content = serializers.DictField(required=False)
    questions = serializers.ListField(child=serializers.DictField(), required=False)
    suggestion = serializers.DictField(required=False, help_text="Only in a review round")


class VoteBody(RequestSerializer):
    answers = serializers.JSONField()
    revision = serializers.IntegerField(required=False, min_value=0, max_value=2**31 - 1)
    next = serializers.BooleanField(required=False)


class ReceiptShape(ReplySerializer):
    next = WorksheetShape(allow_null=True)
    qualification = serializers.DictField(required=False, help_text="After the last qualification item")


class FlagBody(RequestSerializer):
    note = optional_text()


class WorkResource(Resource):
    def next_worksheet(self, project: Project, found: Lease | NoWork | None = None) -> dict[str, Any]:
        found = found or take_next(self.actor, project)
        if isinstance(found, NoWork):
            return {"lease": None, "reason": found.reason}
        own = self.actor.user.language if self.actor.user else ""
        language = own or self.request.META.get("HTTP_ACCEPT_LANGUAGE", "en")
        sheet = worksheet(found, language, lambda lease, number: self.link("api:lease-image", lease, number))
        shown = {"lease": sheet.lease, "task": sheet.task.name, "content": sheet.content, "questions": sheet.questions}
        return shown if sheet.suggestion is None else shown | {"suggestion": sheet.suggestion}


class Next(WorkResource):
    @extend_schema(request=None, responses=WorksheetShape)
    def post(self, request: Request, slug: str) -> Response:
        """A worksheet. Asking again returns the lease already held."""
        return Response(self.next_worksheet(self.project(slug)))


class VoteView(WorkResource):
    @extend_schema(request=VoteBody, responses=ReceiptShape)
    def put(self, request: Request, lease: str) -> Response:
        """Store a vote. A repeat changes nothing, and a higher `revision` supersedes it. 409 if the seat is gone."""
        body = self.read(VoteBody)
        with_next = body.get("next", False)
        receipt = submit(self.actor, lease, body["answers"], body.get("revision", 0), with_next=with_next)
        reply = {"next": self.next_worksheet(receipt.project, receipt.next) if with_next else None}
        if receipt.qualification:
            result = asdict(receipt.qualification)
            reply["qualification"] = {key: value for key, value in result.items() if key != "tries_left" or value}
        return Response(reply)


class Skip(Resource):
    @extend_schema(request=ReasonBody, responses={200: None})
    def post(self, request: Request, lease: str) -> Response:
        """Free the seat. The member never gets this item again."""
        skip(self.actor, lease, **self.read(ReasonBody))
        return Response({})


class Renew(Resource):
    @extend_schema(request=ReasonBody, responses={200: None})
    def post(self, request: Request, lease: str) -> Response:
        """Keep the seat for another `lease_seconds`."""
        renew(self.actor, lease)
        return Response({})


class FlagView(Resource):
    @extend_schema(request=FlagBody, responses={200: None})
    def post(self, request: Request, lease: str) -> Response:
        """Tell the manager that something is wrong with the item."""
        flag(self.actor, lease, **self.read(FlagBody))
        return Response({})


class LeaseImage(Resource):
    @extend_schema(responses={(200, "image/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, lease: str, number: int) -> HttpResponse:
        """An image on a worksheet that the member holds or has answered."""
        project, stored = lease_image(self.actor, lease, number)
        return image_response(open_stored(project, stored), stored)


_LEASE = "leases/<slug:lease>/"
urlpatterns = [
    path(f"{P}next/", Next.as_view(), name="next"),
    path(f"{_LEASE}vote/", VoteView.as_view(), name="vote"),
    path(f"{_LEASE}skip/", Skip.as_view(), name="skip"),
    path(f"{_LEASE}renew/", Renew.as_view(), name="renew"),
    path(f"{_LEASE}flag/", FlagView.as_view(), name="flag"),
    path(f"{_LEASE}images/<int:number>/", LeaseImage.as_view(), name="lease-image"),
]
