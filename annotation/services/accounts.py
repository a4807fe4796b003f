"""Accounts, tokens and sign-in links. There is no sign-up and no default password."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from annotation.access import Actor, require_admin
from annotation.errors import BadInput, Forbidden, NotFound
from annotation.models import Project, Secret, User
from annotation.protocol.values import quote
from annotation.queries.identity import actor_of, digest, find_secret
from annotation.services.texts import NAME, typed

SIGN_IN_LIFE = timedelta(days=7)


def new_code() -> str:
    """Hexadecimal, so that it survives a double click, a chat program and a command line."""
    return secrets.token_hex(20)


def issue(user: User, kind: Secret.Kind, project: Project | None = None) -> str:
    """A new secret. This is the only time that it can be read."""
    text = new_code()
    expires_at = timezone.now() + SIGN_IN_LIFE if kind == Secret.Kind.SIGN_IN else None
    Secret.objects.create(user=user, kind=kind, digest=digest(text), project=project, expires_at=expires_at)
    return text


def add_user(actor: Actor, username: str, *, admin: bool = False) -> str:
    """Make the account if there is none, and return the code of a one-time sign-in link, which ends any earlier one."""
    require_admin(actor)
    username = typed(username, "name", NAME).strip()
    if not username:
        raise BadInput("The name must not be empty.")
    with transaction.atomic():
        user, _ = User.objects.get_or_create(username=username, defaults={"name": username, "password": "!"})
        if admin:
            User.objects.filter(pk=user.pk).update(is_admin=True)
        user.secrets.filter(kind=Secret.Kind.SIGN_IN).delete()
        return issue(user, Secret.Kind.SIGN_IN)


def first_sign_in(actor: Actor) -> str | None:
    """A sign-in code for an admin, for as long as no admin has ever signed in."""
    admins = User.objects.filter(is_admin=True).order_by("id")
    if admins.filter(last_login__isnull=False).exists():
        return None
    first = admins.first()
    if first is None:
        return add_user(actor, "admin", admin=True)
    return issue(first, Secret.Kind.SIGN_IN)


def new_token(actor: Actor, username: str) -> str:
    """An API token with all of a person's rights, for themselves or made by an admin."""
    if not actor.is_admin and (actor.user is None or actor.user.username != username or actor.scope is not None):
        raise Forbidden("Only an admin may make a token for someone else.")
    user = User.objects.filter(username=username).first()
    if user is None:
        raise NotFound(f"There is no user {quote(username)}. Add them with: goldsmith user add NAME")
    return issue(user, Secret.Kind.TOKEN)


def use_sign_in_link(code: str) -> Actor:
    secret = find_secret(Secret.Kind.SIGN_IN, code)
    # Of two requests at once, only one deletes the row.
    if secret is None or not Secret.objects.filter(pk=secret.pk).delete()[0]:
        raise NotFound("This sign-in link has been used or has expired. Get a new one with: goldsmith user add NAME")
    return actor_of(secret)


def set_language(actor: Actor, language: str) -> None:
    if language not in ("en", "zh-hans"):
        raise BadInput(f"{quote(language)} is not a language (en, zh-hans).")
    if actor.user:
        actor.user.language = language
        actor.user.save(update_fields=["language"])
