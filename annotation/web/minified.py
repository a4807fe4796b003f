"""Serve static scripts and styles without their comments and indentation, for the annotation page's 100 KB.

A stylesheet is served with the files that it imports, since that page may also make only eight requests.
"""

import re
from collections.abc import Callable
from pathlib import Path

from django.contrib.staticfiles import finders
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.urls import path
from django.views.decorators.cache import cache_control
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import conditional_page, require_safe
from rcssmin import cssmin
from rjsmin import jsmin

_NAME = re.compile(r"([\w-]{1,50}/)?[\w-]{1,50}\.(js|css)")
_IMPORT = re.compile(r'^@import "([^"]+)";', re.MULTILINE)


def like_a_static_file(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    return require_safe(cache_control(public=True, max_age=60)(gzip_page(conditional_page(view))))


def script_response(source: str) -> HttpResponse:
    return HttpResponse(jsmin(source), content_type="text/javascript; charset=utf-8")


@like_a_static_file
def minified(request: HttpRequest, asset: str) -> HttpResponse:
    """The address is as deep as the one under /static/, so a script's relative imports are minified too."""
    found = _NAME.fullmatch(asset) and finders.find(asset)
    if not found:
        raise Http404
    file = Path(found)
    source = file.read_text(encoding="utf-8")
    if asset.endswith(".js"):
        return script_response(source)
    source = _IMPORT.sub(lambda match: (file.parent / match[1]).read_text(encoding="utf-8"), source)
    return HttpResponse(cssmin(source), content_type="text/css; charset=utf-8")


urlpatterns = [path("min/<path:asset>", minified, name="minified")]
