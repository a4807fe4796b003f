"""Each module lists its own routes."""

from django.urls import include, path

_MODULES = (
    "accounts",
    "adjudication",
    "crowd",
    "dashboard",
    "files",
    "imports",
    "items",
    "jobs",
    "joining",
    "labelling",
    "members",
    "projects",
    "releases",
    "scoring",
    "work",
)

urlpatterns = [path("", include(f"annotation.web.{name}")) for name in _MODULES]
