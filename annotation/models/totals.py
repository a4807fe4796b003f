"""Running totals, so that no page has to count a million rows."""

from django.db import models


class Total(models.Model):
    """One part of a total. Triggers (migration 0002) add a part on every write path, and the ticker adds them up.

    Voters would queue on a single row per total, and could deadlock on it with an import.

    | kind      | counts       | owner  | name       | batch                   | state                |
    |-----------|--------------|--------|------------|-------------------------|----------------------|
    | `item`    | real items   | task   |            |                         | its status           |
    | the stage | rounds       | task   |            |                         | its state            |
    | `member`  | votes        | member | the stage  | the protocol's version  | its state            |
    | `label`   | model labels | task   | the source | the run; 0 if imported  | `contested`, or none |
    """

    kind = models.CharField(max_length=6)
    owner = models.BigIntegerField()
    name = models.CharField(max_length=200)
    batch = models.BigIntegerField()
    state = models.CharField(max_length=10)
    number = models.BigIntegerField()
    votes = models.BigIntegerField(help_text="In these rounds")
    seats = models.BigIntegerField()
    fewest = models.BigIntegerField(help_text="Further votes that could close these rounds, if they are collecting")
    microseconds = models.BigIntegerField(help_text="Spent on these votes")

    class Meta:
        indexes = [models.Index(fields=["owner", "kind"], name="total_by_owner")]
