"""Rounds, their seats, and the answers given in them.

"Exactly N" rests on three things in the database: a live vote's seat is unique in its round, a member has one live vote
on an item, and a trigger (migration 0002) keeps every live vote's seat within its round's N.
"""

from django.db import models
from django.db.models import Case, F, Q, When
from django.utils import timezone

from annotation.models.accounts import Member, User
from annotation.models.fields import JSONText, random_id
from annotation.models.items import Item
from annotation.models.projects import TaskRow


class Round(models.Model):
    class State(models.TextChoices):
        COLLECTING = "collecting"
        DECIDED = "decided"
        DISPUTED = "disputed"
        CANCELLED = "cancelled"

    class Origin(models.TextChoices):
        PROTOCOL = "protocol"
        HAND = "hand"
        IMPORT = "import"

    item = models.ForeignKey(Item, models.PROTECT, related_name="rounds", db_index=False)
    task = models.ForeignKey(TaskRow, models.PROTECT, related_name="rounds", db_index=False)
    stage = models.CharField(max_length=6)
    state = models.CharField(max_length=10, choices=State, db_default=State.COLLECTING)
    origin = models.CharField(max_length=8, choices=Origin, db_default=Origin.PROTOCOL)
    position = models.BigIntegerField()
    seats = models.PositiveSmallIntegerField(help_text="N")
    offered = models.PositiveSmallIntegerField(help_text="Seats on offer so far; below N only under early stop")
    taken = models.PositiveSmallIntegerField(db_default=0, help_text="Seats handed out; a freed one is reused in place")
    cast = models.PositiveSmallIntegerField(db_default=0, help_text="Live votes")
    as_is = models.BooleanField(db_default=False, help_text="N is the number of imported votes")
    early_stop = models.BooleanField(db_default=False, help_text="Whether early stop applies to this round")
    suggestion = JSONText(null=True)
    suggested_by = models.CharField(
        max_length=200, blank=True, db_default="", help_text="Whose label a review showed: `crowd`, or a model's name"
    )
    old_fields = JSONText(null=True, help_text="The fields that its voters saw, if the item was corrected afterwards")

    class Meta:
        constraints = [
            # Nulls never clash, so cancelled rounds are free. Unlike a partial index, this finds all of an item's.
            models.UniqueConstraint(
                "item", Case(When(~Q(state="cancelled"), then="stage")), name="one_round_per_stage"
            ),
            models.CheckConstraint(
                condition=Q(taken__lte=F("seats"), offered__lte=F("seats"), cast__lte=F("seats")), name="within_seats"
            ),
        ]
        indexes = [
            models.Index(fields=["task", "stage", "position"], condition=Q(taken__lt=F("offered")), name="round_open"),
            models.Index(fields=["task", "stage", "state", "taken", "offered"], name="round_by_state"),
        ]


class Lease(models.Model):
    """A member's hold on a seat, and afterwards the record that bars them from the item."""

    class State(models.TextChoices):
        OPEN = "open"
        VOTED = "voted"
        SKIPPED = "skipped"
        SHOWN = "shown", "shown the item's votes"
        LOST = "lost", "taken over or cancelled"
        VACANT = "vacant", "a seat that nobody holds"

    uid = models.CharField(max_length=20, unique=True, default=random_id)
    item = models.ForeignKey(Item, models.PROTECT, related_name="leases", db_index=False)
    task = models.ForeignKey(TaskRow, models.PROTECT, related_name="+", db_index=False)
    round = models.ForeignKey(Round, models.PROTECT, null=True, related_name="leases", db_index=False)
    member = models.ForeignKey(Member, models.PROTECT, null=True, related_name="leases", db_index=False)
    stage = models.CharField(max_length=13, help_text="The round's, else `qualification` or `check`")
    state = models.CharField(max_length=7, choices=State, default=State.OPEN)
    seat = models.PositiveSmallIntegerField(null=True, help_text="Null once a vote or another lease has the seat")
    free_at = models.DateTimeField(null=True, help_text="From when the seat may be taken over")
    protocol_version = models.PositiveIntegerField(default=1)
    started_at = models.DateTimeField(default=timezone.now)
    reason = models.TextField(blank=True, help_text="Why it was skipped")
    swapped = models.BooleanField(null=True, help_text="Whether a preference's candidates traded places")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["round", "seat"], name="one_lease_per_seat"),
            models.UniqueConstraint(fields=["item", "member"], condition=~Q(state="lost"), name="an_item_once"),
            models.UniqueConstraint(fields=["member"], condition=Q(state="open"), name="one_open_lease"),
        ]
        indexes = [
            models.Index(fields=["task", "stage", "free_at"], condition=Q(free_at__isnull=False), name="lease_free"),
            models.Index(fields=["task", "item"], condition=Q(state="skipped"), name="lease_skipped"),
        ]


class Vote(models.Model):
    """One member's answers. Without a round, they answer a qualification or check item."""

    class State(models.TextChoices):
        LIVE = "live"
        SUPERSEDED = "superseded"
        EXCLUDED = "excluded", "voided by an exclusion"
        REDONE = "redone", "voided to be redone"
        RETRIED = "retried", "from a failed try at the qualification"
        RESTARTED = "restarted", "voided by a restart of its task"

    item = models.ForeignKey(Item, models.PROTECT, related_name="votes", db_index=False)
    round = models.ForeignKey(Round, models.PROTECT, null=True, related_name="votes", db_index=False)
    member = models.ForeignKey(Member, models.PROTECT, related_name="votes", db_index=False)
    lease = models.ForeignKey(Lease, models.PROTECT, null=True, related_name="votes", db_index=False)
    stage = models.CharField(max_length=13)
    seat = models.PositiveSmallIntegerField(null=True)
    answers = JSONText()
    revision = models.PositiveIntegerField(db_default=0)
    state = models.CharField(max_length=10, choices=State, db_default=State.LIVE)
    void_reason = models.TextField(blank=True, db_default="")
    correct = models.BooleanField(null=True, help_text="For a qualification or check item")
    protocol_version = models.PositiveIntegerField()
    seconds = models.FloatField(null=True)
    swapped = models.BooleanField(null=True, help_text="Whether a preference's candidates traded places")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["round", "seat"], condition=Q(state="live"), name="one_vote_per_seat"),
            # Nulls never clash, so this binds only live votes. Unlike a partial index, it also finds all of an item's.
            models.UniqueConstraint("item", Case(When(state="live", then="member")), name="one_vote_per_member"),
            models.UniqueConstraint(
                fields=["lease", "revision"], condition=Q(lease__isnull=False), name="one_vote_per_revision"
            ),
            models.CheckConstraint(
                condition=Q(round=None, seat=None) | Q(round__isnull=False, seat__isnull=False, seat__gte=1),
                name="a_vote_has_a_seat",
            ),
        ]
        indexes = [
            models.Index(fields=["member", "stage", "id"], name="vote_by_member"),
            models.Index(fields=["member", "lease"], condition=Q(lease__isnull=False), name="vote_latest"),
        ]


class Ruling(models.Model):
    item = models.ForeignKey(Item, models.PROTECT, related_name="rulings")
    user = models.ForeignKey(User, models.PROTECT, null=True)
    adjudicator = models.CharField(max_length=10, help_text="A member's pseudonym, or `admin`")
    answers = JSONText()
    note = models.TextField(blank=True)
    after_experts = models.BooleanField(default=False)
    crowd = JSONText(null=True, help_text="The crowd's decision at the time, if its round had closed")
    void = models.BooleanField(default=False, help_text="The item was sent to be redone")
    created_at = models.DateTimeField(default=timezone.now)
