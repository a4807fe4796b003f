"""Responses that a browser saves as a file."""

from collections.abc import Iterable, Sequence

from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from annotation.formats.spreadsheets import csv_chunks


def csv_download(name: str, header: Sequence[str], rows: Iterable[Iterable[object]]) -> StreamingHttpResponse:
    """`rows` is read after the view has returned, so check access before handing over a generator."""
    return StreamingHttpResponse(
        csv_chunks(header, rows), content_type="text/csv; charset=utf-8", headers=_saved_as(name, "csv")
    )


def svg_download(name: str, svg: str) -> HttpResponse:
    return HttpResponse(svg, content_type="image/svg+xml; charset=utf-8", headers=_saved_as(name, "svg"))


def _saved_as(name: str, extension: str) -> dict[str, str]:
    stem = slugify(name.removesuffix(f".{extension}"), allow_unicode=True)[:120] or "download"
    return {"Content-Disposition": content_disposition_header(True, f"{stem}.{extension}") or "attachment"}
