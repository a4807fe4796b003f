"""The Celery app. Its settings are those of Django that start with `CELERY_`."""

import os

from celery import Celery, signals

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotation.site.settings")

app = Celery("goldsmith", include=["annotation.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()


@signals.setup_logging.connect
def keep_our_logging(**_: object) -> None:
    """With a receiver here, Celery adds no handlers of its own, which would bypass the formatter."""
