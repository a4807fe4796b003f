"""The replies that are files, which pages and REST both give."""

from collections.abc import Iterable
from typing import IO

from django.http import FileResponse, HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header

JSON_LINES, CSV = "application/x-ndjson", "text/csv"
_IMAGE_TYPES = {"png": "image/png", "webp": "image/webp"}


def saved_as(name: str) -> dict[str, str]:
    """The headers that make a browser save a reply under this name."""
    return {"Content-Disposition": content_disposition_header(True, name) or "attachment"}


def text_file(name: str, text: str | bytes, content_type: str = "text/plain") -> HttpResponse:
    return HttpResponse(text, content_type=f"{content_type}; charset=utf-8", headers=saved_as(name))


def json_lines(lines: Iterable[bytes], name: str = "") -> StreamingHttpResponse:
    """`lines` is read after the view has returned, so check access before handing over a generator."""
    return StreamingHttpResponse(
        lines, content_type=f"{JSON_LINES}; charset=utf-8", headers=saved_as(name) if name else {}
    )


def json_lines_file(file: IO[bytes], name: str = "") -> FileResponse:
    """Unlike a stream, it has a known length, and the server sends it without making a copy first."""
    return FileResponse(file, content_type=f"{JSON_LINES}; charset=utf-8", as_attachment=bool(name), filename=name)


def image_response(file: IO[bytes], path: str) -> HttpResponse:
    """Names no file, since a stored name would identify the item."""
    with file:
        response = HttpResponse(file.read(), content_type=_IMAGE_TYPES.get(path.rpartition(".")[2], "image/jpeg"))
    response["Cache-Control"] = "private, max-age=3600"
    return response
