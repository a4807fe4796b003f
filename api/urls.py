"""Each resource lists its own routes."""

from django.urls import include, path

_RESOURCES = (
    "crowd",
    "docs",
    "exports",
    "imports",
    "items",
    "jobs",
    "judging",
    "labelling",
    "leases",
    "members",
    "projects",
    "releases",
    "reports",
    "submissions",
    "tokens",
)

app_name = "api"
urlpatterns = [path("", include(f"api.{name}")) for name in _RESOURCES]
