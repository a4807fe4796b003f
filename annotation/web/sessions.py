"""Who a browser is."""

from django.contrib import auth
from django.http import HttpRequest

from annotation.access import Actor
from annotation.models import User


def actor_of(request: HttpRequest) -> Actor | None:
    if not isinstance(request.user, User):
        return None
    scope = request.session.get("scope")
    return Actor(request.user, None if scope is None else frozenset(scope))


def sign_in(request: HttpRequest, actor: Actor) -> None:
    """A person who proves who they are for one more project keeps the projects that this browser had opened."""
    before, scope = actor_of(request), actor.scope
    if before and before.user == actor.user and scope is not None:
        scope = None if before.scope is None else before.scope | scope
    auth.login(request, actor.user, "django.contrib.auth.backends.ModelBackend")
    request.session["scope"] = None if scope is None else sorted(scope)
