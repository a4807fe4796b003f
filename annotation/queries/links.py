"""Absolute URLs, for replies, pages and commands."""

from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

DEFAULT_ORIGIN = "http://127.0.0.1:8000"
ADDRESS_FILE = "address"
"""In the home folder: where `serve` last listened, so that a command prints links that work."""


def origin(request: HttpRequest | None) -> str:
    if settings.PUBLIC_URL:
        public = urlsplit(settings.PUBLIC_URL)
        return f"{public.scheme}://{public.netloc}"
    if request is not None:
        return f"{request.scheme}://{request.get_host()}"
    address = settings.HOME / ADDRESS_FILE
    return address.read_text() if address.exists() else DEFAULT_ORIGIN


def link(request: HttpRequest | None, route: str, *args: Any) -> str:
    return origin(request) + reverse(route, args=args)


def is_local(url: str) -> bool:
    """Whether it opens only on the server's own machine."""
    return urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")
