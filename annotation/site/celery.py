"""The Celery app. Its settings are those of Django that start with `CELERY_`."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotation.site.settings")

app = Celery("goldsmith", include=["annotation.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
