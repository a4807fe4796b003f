"""Store checked votes and model labels. Each chunk is stored in an `item_step`."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import count

from django.db import connection
from django.utils import timezone

from annotation.chunks import chunks
from annotation.models import Item, Lease, Member, ModelLabel, Project, Role, Round, TaskRow, Vote
from annotation.models.fields import to_json
from annotation.models.sql import Statement
from annotation.protocol.anonymous import PSEUDONYM_PREFIX, is_anonymous, is_nameless
from annotation.protocol.stages import CROWD, EXPERT
from annotation.services.bulk import Updates, insert_rows
from annotation.services.changes.steps import include, item_step
from annotation.services.imports.alike import Held, Outcomes, Untouched, untouched
from annotation.services.imports.anonymous import credited
from annotation.services.imports.problems import Problems
from annotation.services.imports.spool import StagedVote
from annotation.services.items.rounds import open_rounds
from annotation.services.items.settle import settle
from annotation.services.work.seats import evict
from annotation.text import quote

Staged = Mapping[str, list[StagedVote]]
MANY_ITEMS = 50
"""With fewer, looking for items that are alike costs more than it saves."""
DECISIONS = "Final decisions"
_HAS_OTHERS = "already has other votes, and a round imported as it is takes no more"
_COLUMNS = ("item_id", "round_id", "member_id", "seat", "answers", "stage", "protocol_version", "created_at")
_LOCK_BY_KEY = Statement(
    """SELECT id, key, split, review, status = 'withdrawn' FROM annotation_item
    WHERE task_id = %s AND kind = 'real' AND key IN TEXTS [[FOR NO KEY UPDATE]]"""
)


class VoteStore:
    def __init__(
        self, project: Project, kind: str, as_is: bool, duplicates: str, workers: Iterable[str], problems: Problems
    ) -> None:
        self.project, self.as_is, self.duplicates, self.problems = project, as_is, duplicates, problems
        self.stage, role = (CROWD, Role.WORKER) if kind == "votes" else (EXPERT, Role.EXPERT)
        imported = project.members.filter(user=None, role=role)
        known = dict(imported.values_list("name", "status"))
        names = {worker: worker or _name_for_decisions(known) for worker in workers}
        for chunk in chunks(name for name in dict.fromkeys(names.values()) if name not in known):
            with item_step():
                Member.objects.bulk_create(_new_member(project, role, name) for name in chunk)
        members = {member.name: member for member in imported.only("name", "status", "project_id")}
        self.members = {worker: members[name] for worker, name in names.items()}
        self._role = role
        self._placeholders = {member.pk: member for name, member in members.items() if is_nameless(name)}
        self.members |= {member.name: member for member in self._placeholders.values()}
        self._outcomes = Outcomes()
        # Their votes are refused, or are final decisions.
        self._special = {
            name for name, member in self.members.items() if not name or member.status == Member.Status.EXCLUDED
        }
        self._stamp = project.version, connection.ops.adapt_datetimefield_value(timezone.now())

    def store(self, row: TaskRow, staged: Staged) -> Counter[str]:
        held, counts = _hold(row, staged)
        keys, alike = {pk: key for pk, (key, _, _) in held.items()}, self._alike(row, held, staged)
        firsts = list({item.pattern: item for item in alike if item not in self._outcomes}.values())
        if firsts:
            counts += self._store_each(row, {item.item_id: keys.pop(item.item_id) for item in firsts}, staged)
            self._outcomes.learn(firsts, staged)
        copies = [item for item in alike if item.item_id in keys and item in self._outcomes]
        self._outcomes.copy_to(copies)
        members, stage, (version, now) = self.members, self.stage, self._stamp
        rows = [
            (item_id, round_id, members[vote.worker].id, seat, vote.answers, stage, version, now)
            for key, item_id, round_id, _, _ in copies
            for seat, vote in enumerate(staged[key], 1)
        ]
        insert_rows(Vote, _COLUMNS, rows, typed=True)
        for item in copies:
            del keys[item.item_id]
        return counts + Counter(added=len(rows)) + self._store_each(row, keys, staged)

    def _alike(self, row: TaskRow, held: dict[int, Held], staged: Staged) -> list[Untouched]:
        if self.stage != CROWD or len(held) < MANY_ITEMS:
            return []
        found = untouched(row, held, staged)
        if not self._special:
            return found
        return [item for item in found if self._special.isdisjoint(vote.worker for vote in staged[item.key])]

    def _store_each(self, row: TaskRow, keys: dict[int, str], staged: Staged) -> Counter[str]:
        counts: Counter[str] = Counter()
        if not keys:
            return counts
        ids = list(keys)
        earlier: dict[int, list[Vote]] = defaultdict(list)
        for stored in Vote.objects.filter(item_id__in=ids, stage=self.stage).exclude(state=Vote.State.SUPERSEDED):
            earlier[stored.item_id].append(stored)
        given = {pk: votes for pk, key in keys.items() if (votes := self._credited(staged[key], earlier[pk]))}
        new = {pk: [vote for vote in votes if self._is_new(vote, earlier[pk])] for pk, votes in given.items()}
        rounds = self._hold_rounds(row, ids, opening=[pk for pk, added in new.items() if added])
        updates, rows = Updates(Round), []
        for pk, votes in given.items():
            added = new[pk]
            counts.update(added=len(added), unchanged=len(votes) - len(added))
            if added:
                round_ = rounds[pk]
                for vote, seat in zip(added, self._seats(round_, added, votes, updates), strict=False):
                    member = self.members[vote.worker]
                    rows.append((pk, round_.pk, member.pk, seat, vote.answers, self.stage, *self._stamp))
            elif self.as_is and pk in rounds and self._close(rounds[pk], votes, earlier[pk], updates):
                counts["closed"] += 1
        updates.write()
        insert_rows(Vote, _COLUMNS, rows, typed=True)
        settle(self.project, ids)
        return counts

    def _credited(self, votes: list[StagedVote], earlier: list[Vote]) -> list[StagedVote]:
        votes = credited(votes, earlier, self._placeholders, self.duplicates, self.problems)
        for name in (vote.worker for vote in votes if vote.worker not in self.members):
            self.members[name] = _new_member(self.project, self._role, name)
            self.members[name].save()
        return votes

    def _hold_rounds(self, row: TaskRow, ids: list[int], opening: list[int]) -> dict[int, Round]:
        origin = Round.Origin.IMPORT if self.stage == EXPERT else Round.Origin.PROTOCOL
        open_rounds(self.project.protocol, row, self.stage, Item.objects.filter(pk__in=opening), origin)
        standing = Round.objects.filter(item_id__in=ids, stage=self.stage).exclude(state=Round.State.CANCELLED)
        rounds = {round_.item_id: round_ for round_ in standing.select_for_update(no_key=True)}
        # Taking a seat over holds only its old lease. Wait for that to end, or the new lease would go unseen.
        leases = Lease.objects.filter(round__in=[r.pk for r in rounds.values() if r.taken], seat__isnull=False)
        list(leases.select_for_update(no_key=True).values_list("id"))
        return rounds

    def _is_new(self, vote: StagedVote, earlier: list[Vote]) -> bool:
        member = self.members[vote.worker]
        earlier = [v for v in earlier if v.state != Vote.State.RESTARTED]
        # A person answers an item once, but the experts can decide a redone item afresh.
        own = next(
            (v for v in earlier if v.member_id == member.pk and (vote.worker or v.state != Vote.State.REDONE)), None
        )
        if own and own.answers != json.loads(vote.answers):
            item, advice = f"the item {quote(vote.key)}", "Make a ruling, or exclude the member that holds the old file"
            self.problems.add(
                vote.place,
                f"{quote(vote.worker)} already has another answer for {item}"
                if vote.worker
                else f"{item} already has another final decision. {advice}",
            )
        elif not own and member.status == Member.Status.EXCLUDED:
            self.problems.add(vote.place, f"{quote(vote.worker)} has been excluded from this project")
        return own is None

    def _close(self, round_: Round, votes: list[StagedVote], earlier: list[Vote], updates: Updates) -> bool:
        """Close, with the votes that it has, a round that an earlier import filled. Return whether it closed."""
        live = [vote for vote in earlier if vote.state == Vote.State.LIVE and vote.round_id == round_.pk]
        if {vote.member_id for vote in live} - {self.members[vote.worker].pk for vote in votes}:
            self.problems.add(votes[-1].place, f"the item {quote(votes[0].key)} {_HAS_OTHERS}")
            return False
        if round_.as_is or not live:
            return False
        for seat, vote in enumerate(sorted(live, key=lambda vote: vote.seat or 0), 1):
            if vote.seat != seat:
                Vote.objects.filter(pk=vote.pk).update(seat=seat)
        _resize(round_, len(live), updates)
        return round_.state == Round.State.COLLECTING

    def _seats(self, round_: Round, new: list[StagedVote], votes: list[StagedVote], updates: Updates) -> list[int]:
        """Make room for the new votes, and return their seats. With a problem there are none."""
        place, item = new[-1].place, f"the item {quote(new[0].key)}"
        final = any(not vote.worker for vote in votes)
        if final and len(votes) > 1:
            self.problems.add(place, f"{item} has both a final decision, with no worker, and single experts' votes")
        elif (self.as_is or final or round_.as_is) and round_.cast:
            self.problems.add(place, f"{item} {_HAS_OTHERS}")
        elif self.as_is or final:
            _resize(round_, len(new), updates)
            return list(range(1, len(new) + 1))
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


def _new_member(project: Project, role: Role, name: str) -> Member:
    member = Member(project=project, role=role, name=name)
    if is_anonymous(name):
        member.uid = PSEUDONYM_PREFIX + member.uid[len(PSEUDONYM_PREFIX) :]
    return member


def _name_for_decisions(statuses: Mapping[str, str]) -> str:
    """Name the member who is credited with rows that have no worker. If that one is excluded, a new one is used."""
    names = (DECISIONS if number == 1 else f"{DECISIONS} {number}" for number in count(1))
    return next(name for name in names if statuses.get(name) != Member.Status.EXCLUDED)


def _resize(round_: Round, votes: int, updates: Updates) -> None:
    if round_.taken:
        evict(round_.leases.all())
    origin = Round.Origin.HAND if round_.origin == Round.Origin.HAND else Round.Origin.IMPORT
    updates.add(round_.pk, seats=votes, offered=votes, taken=votes, as_is=True, origin=origin)


def _free_seats(round_: Round, needed: int) -> list[int]:
    """List the seats to use, in order: those given up, then new ones, and last those that someone has leased."""
    leases = list(round_.leases.filter(seat__isnull=False).order_by("free_at")) if round_.taken else []
    now = timezone.now()
    lapsed = [lease.seat for lease in leases if lease.free_at and lease.free_at <= now]
    held = [lease.seat for lease in leases if lease.seat not in lapsed]
    seats = [seat for seat in (*lapsed, *range(round_.taken + 1, round_.seats + 1), *held) if seat][:needed]
    if leases:
        evict(Lease.objects.filter(round=round_, seat__in=seats))
    return seats


def store_labels(project: Project, row: TaskRow, source: str, staged: Staged) -> Counter[str]:
    """A model's newer label replaces its older one."""
    held, counts = _hold(row, staged)
    present = ModelLabel.objects.filter(item__in=held, source=source)
    old = dict(present.values_list("item_id", "answers"))
    new = {pk: json.loads(staged[key][0].answers) for pk, (key, _, _) in held.items()}
    changed = [pk for pk, answers in new.items() if old.get(pk) != answers]
    counts.update("added" if pk not in old else "updated" for pk in changed)
    counts["unchanged"] += len(new) - len(changed)
    present.filter(item_id__in=changed).delete()
    ModelLabel.objects.bulk_create(ModelLabel(item_id=pk, source=source, answers=new[pk]) for pk in changed)
    settle(project, changed)
    return counts


def _hold(row: TaskRow, staged: Staged) -> tuple[dict[int, Held], Counter[str]]:
    """The items that can take answers, by id, and the number of answers for those that were withdrawn."""
    found = sorted(_LOCK_BY_KEY.all(row.pk, to_json(list(staged))))
    held = {pk: (key, split, review) for pk, key, split, review, is_withdrawn in found if not is_withdrawn}
    include(held)
    return held, Counter(withdrawn=sum(len(staged[key]) for _, key, _, _, is_withdrawn in found if is_withdrawn))
