"""Whose secret this is."""

import hashlib

from django.utils import timezone

from annotation.access import Actor
from annotation.models import Secret


def digest(secret: str) -> str:
    """Secrets are long and random, so a fast hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def find_secret(kind: str, text: str) -> Secret | None:
    secret = Secret.objects.select_related("user").filter(kind=kind, digest=digest(text)).first()
    expired = secret is not None and secret.expires_at is not None and secret.expires_at <= timezone.now()
    return None if expired else secret


def actor_of(secret: Secret) -> Actor:
    return Actor(secret.user, None if secret.project_id is None else frozenset({secret.project_id}))
