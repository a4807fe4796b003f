"""Stores staged votes and model labels. The caller holds the project."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from django.db import connection
from django.utils import timezone

from annotation.models import Item, Lease, Member, ModelLabel, Project, Role, Round, TaskRow, Vote
from annotation.protocol.stages import CROWD, EXPERT
from annotation.protocol.values import quote
from annotation.queries.chunks import chunks
from annotation.services.bulk import Updates, insert_rows
from annotation.services.imports.problems import Problems
from annotation.services.imports.spool import StagedVote
from annotation.services.seats import evict
from annotation.services.selection import open_rounds
from annotation.services.settling import settle

Staged = Mapping[str, list[StagedVote]]
_COLUMNS = ("item_id", "round_id", "member_id", "seat", "answers", "stage", "protocol_version", "created_at")


class VoteStore:
    def __init__(self, project: Project, kind: str, as_is: bool, workers: Iterable[str], problems: Problems) -> None:
        self.project, self.as_is, self.problems = project, as_is, problems
        self.stage, role = (CROWD, Role.WORKER) if kind == "votes" else (EXPERT, Role.EXPERT)
        imported = project.members.filter(user=None, role=role)
        known = set(imported.values_list("name", flat=True))
        for names in chunks(name for name in workers if name not in known):
            Member.objects.bulk_create(Member(project=project, role=role, name=name) for name in names)
        self.members = {member.name: member for member in imported.only("name", "status", "project_id")}
        self._stamp = project.version, connection.ops.adapt_datetimefield_value(timezone.now())

    def store(self, row: TaskRow, staged: Staged) -> Counter[str]:
        items, counts = _hold(row, staged)
        ids = [item.pk for item in items]
        origin = Round.Origin.IMPORT if self.stage == EXPERT else Round.Origin.PROTOCOL
        open_rounds(self.project.protocol, row, self.stage, Item.objects.filter(pk__in=ids), origin)
        standing = Round.objects.filter(item_id__in=ids, stage=self.stage).exclude(state=Round.State.CANCELLED)
        rounds = {round_.item_id: round_ for round_ in standing.select_for_update(no_key=True)}
        earlier: dict[int, list[Vote]] = defaultdict(list)
        for stored in Vote.objects.filter(item_id__in=ids, stage=self.stage).exclude(state=Vote.State.SUPERSEDED):
            earlier[stored.item_id].append(stored)
        updates, rows = Updates(Round), []
        for item in items:
            round_, votes = rounds[item.pk], staged[item.key]
            new = [vote for vote in votes if self._is_new(vote, earlier[item.pk])]
            counts.update(added=len(new), unchanged=len(votes) - len(new))
            for vote, seat in zip(new, self._seats(round_, new, votes, updates), strict=False):
                rows.append(
                    (item.pk, round_.pk, self.members[vote.worker].pk, seat, vote.answers, self.stage, *self._stamp)
                )
        updates.write()
        insert_rows(Vote, _COLUMNS, rows)
        settle(self.project, ids)
        return counts

    def _is_new(self, vote: StagedVote, earlier: list[Vote]) -> bool:
        member = self.members[vote.worker]
        own = next((other for other in earlier if other.member_id == member.pk), None)
        who = quote(vote.worker) if vote.worker else "the experts' decision"
        if own and own.answers != json.loads(vote.answers):
            self.problems.add(vote.place, f"{who} already has another answer for the item {quote(vote.key)}")
        elif not own and member.status == Member.Status.EXCLUDED:
            self.problems.add(vote.place, f"{who} has been excluded from this project")
        return own is None

    def _seats(self, round_: Round, new: list[StagedVote], votes: list[StagedVote], updates: Updates) -> list[int]:
        """Make room for the new votes, and return their seats. With a problem there are none."""
        if not new:
            return []
        place, item = new[-1].place, f"the item {quote(new[0].key)}"
        final = any(not vote.worker for vote in votes)
        if final and len(votes) > 1:
            self.problems.add(place, f"{item} has both a final decision, with no worker, and single experts' votes")
        elif (self.as_is or final or round_.as_is) and round_.cast:
            self.problems.add(place, f"{item} already has other votes, and a round imported as it is takes no more")
        elif self.as_is or final:
            if round_.taken:
                evict(round_.leases.all())
            count = len(new)
            updates.add(round_.pk, seats=count, offered=count, taken=count, as_is=True, origin=Round.Origin.IMPORT)
            return list(range(1, count + 1))
        elif round_.cast + len(new) > round_.seats:
            total, advice = round_.cast + len(new), 'Raise "votes" in the protocol, or import the file with "as_is"'
            self.problems.add(place, f"{item} would have {total} votes, and has {round_.seats} seats. {advice}")
        else:
            seats = _free_seats(round_, len(new))
            taken = max(round_.taken, *seats)
            origin = Round.Origin.IMPORT if round_.origin == Round.Origin.PROTOCOL else round_.origin
            updates.add(round_.pk, taken=taken, offered=max(round_.offered, taken), origin=origin)
            return seats
        return []


def _free_seats(round_: Round, count: int) -> list[int]:
    """Seats that were given up, then new ones, and only then those that somebody is holding."""
    leases = list(round_.leases.filter(seat__isnull=False).order_by("free_at")) if round_.taken else []
    now = timezone.now()
    lapsed = [lease.seat for lease in leases if lease.free_at and lease.free_at <= now]
    held = [lease.seat for lease in leases if lease.seat not in lapsed]
    seats = [seat for seat in (*lapsed, *range(round_.taken + 1, round_.seats + 1), *held) if seat][:count]
    if leases:
        evict(Lease.objects.filter(round=round_, seat__in=seats))
    return seats


def store_labels(project: Project, row: TaskRow, source: str, staged: Staged) -> Counter[str]:
    """A model's newer label replaces its older one."""
    items, counts = _hold(row, staged)
    present = ModelLabel.objects.filter(item__in=items, source=source)
    old = dict(present.values_list("item_id", "answers"))
    new = {item.pk: json.loads(staged[item.key][0].answers) for item in items}
    changed = [pk for pk, answers in new.items() if old.get(pk) != answers]
    counts.update("added" if pk not in old else "updated" for pk in changed)
    counts["unchanged"] += len(new) - len(changed)
    present.filter(item_id__in=changed).delete()
    ModelLabel.objects.bulk_create(ModelLabel(item_id=pk, source=source, answers=new[pk]) for pk in changed)
    settle(project, changed)
    return counts


def _hold(row: TaskRow, staged: Staged) -> tuple[list[Item], Counter[str]]:
    """The items that can take answers, and the number of answers for items that have been withdrawn."""
    held = row.items.select_for_update(no_key=True).filter(kind=Item.Kind.REAL, key__in=list(staged))
    items = list(held.only("key", "status", "task_id").order_by("id"))
    gone = sum(len(staged[item.key]) for item in items if item.status == Item.Status.WITHDRAWN)
    return [item for item in items if item.status != Item.Status.WITHDRAWN], Counter(withdrawn=gone)
