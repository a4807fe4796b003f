"""What every process of one installation must agree on, wherever it runs."""

from django.db import models


class Installation(models.Model):
    """Has one row."""

    secret_key = models.CharField(max_length=100, help_text="Signs sessions, and places hidden checks")
