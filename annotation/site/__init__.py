"""Settings, root URLs, WSGI and the Celery app."""

from annotation.site.celery import app as celery_app

__all__ = ["celery_app"]
