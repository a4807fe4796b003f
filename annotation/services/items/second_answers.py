"""Decide whether those who voted on a redone item may answer it again. A lease that is not lost bars its member."""

from collections.abc import Iterable

from django.db.models import Exists, OuterRef

from annotation.chunks import chunks
from annotation.models import Lease, Vote
from annotation.protocol.stages import CROWD, EXPERT


def let_voters_return(item_ids: Iterable[int]) -> None:
    """Lift the bar from blind voters. It stays for those who skipped the item, or saw its votes or a suggestion."""
    for chunk in chunks(item_ids):
        voted = Lease.objects.filter(item_id__in=chunk, state=Lease.State.VOTED, stage__in=(CROWD, EXPERT))
        voted.update(state=Lease.State.LOST)


def bar_earlier_voters(item_ids: Iterable[int]) -> None:
    """Bar again anyone who was let back by an earlier redo, and has not answered since."""
    for chunk in chunks(item_ids):
        bars = Lease.objects.filter(item=OuterRef("item_id"), member=OuterRef("member_id"))
        votes = Vote.objects.filter(item_id__in=chunk, lease__state=Lease.State.LOST)
        free = votes.filter(~Exists(bars.exclude(state=Lease.State.LOST)))
        once = {(item, member): pk for item, member, pk in free.values_list("item_id", "member_id", "lease_id")}
        Lease.objects.filter(pk__in=once.values()).update(state=Lease.State.VOTED)
