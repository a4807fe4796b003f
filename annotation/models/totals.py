"""Running totals, so that no page has to count a million rows."""

from django.db import models


class Total(models.Model):
    """One part of a total. Triggers (migration 0002) add a part on every write path, and the ticker adds them up.

    Voters would queue on a single row per total, and could deadlock on it with an import.
    """

    kind = models.CharField(max_length=6, help_text="`item`, `member`, or the stage of rounds")
    owner = models.BigIntegerField(help_text="The task, or for `member` the member")
    state = models.CharField(max_length=10)
    number = models.BigIntegerField(help_text="Real items, rounds, or a member's votes in rounds")
    votes = models.BigIntegerField(help_text="In these rounds")
    seats = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["owner", "kind"], name="total_by_owner")]
