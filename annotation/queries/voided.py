"""The rounds that were ended by a redo or a withdrawal, as the records that the audit reads."""

from collections import defaultdict
from collections.abc import Iterator

from django.db.models import Exists, OuterRef, Q

from annotation.chunks import chunks
from annotation.errors import BadInput
from annotation.models import Item, Member, Project, Round, TaskRow, Vote
from annotation.protocol import Task
from annotation.protocol.gold import COLLECTING, decide_round
from annotation.protocol.records import REDONE, WITHDRAWN, RoundRecord, VoidedItem, VoidedRound, VoteRecord
from annotation.protocol.stages import CROWD, EXPERT
from annotation.protocol.values import Fields
from annotation.queries.projects.lookup import task_rows
from annotation.queries.records import Unoffered
from annotation.queries.restarted import restarted_items

_ONCE_COUNTED = (Vote.State.LIVE, Vote.State.REDONE, Vote.State.EXCLUDED)


def voided_items(project: Project) -> Iterator[VoidedItem]:
    """The redone items, and the withdrawn ones that an audit had reached. Read it inside a `snapshot`."""
    for name, row in task_rows(project).items():
        for chunk in chunks(_ids(row)):
            yield from _items(project, project.protocol.task[name], chunk)
    yield from restarted_items(project)


def _ids(row: TaskRow) -> list[int]:
    ended = row.rounds.filter(stage__in=(CROWD, EXPERT), state=Round.State.CANCELLED, cast__gt=0)
    withdrawn = Q(item__status=Item.Status.WITHDRAWN)
    audited = ended.filter(withdrawn, stage=EXPERT)
    if audited.exists() and not _experts_have_every_item(row):
        audited = audited.filter(Q(item__sampled=True) | Q(item__sampled_late=True))
    return sorted(
        {pk for rounds in (ended.exclude(withdrawn), audited) for pk in rounds.values_list("item", flat=True)}
    )


def _experts_have_every_item(row: TaskRow) -> bool:
    kept = row.items.filter(kind=Item.Kind.REAL).exclude(status=Item.Status.WITHDRAWN)
    return not kept.exclude(Exists(Round.objects.filter(item=OuterRef("pk"), stage=EXPERT, cast__gt=0))).exists()


def _items(project: Project, task: Task, ids: list[int]) -> Iterator[VoidedItem]:
    votes: dict[int, list[Vote]] = defaultdict(list)
    ended = Vote.objects.filter(item_id__in=ids, stage__in=(CROWD, EXPERT), round__state=Round.State.CANCELLED)
    for vote in ended.filter(state__in=_ONCE_COUNTED).select_related("member").order_by("id"):
        votes[vote.round_id or 0].append(vote)
    rounds: dict[int, list[Round]] = defaultdict(list)
    for round_ in Round.objects.filter(item_id__in=ids, state=Round.State.CANCELLED, cast__gt=0).order_by("id"):
        if round_.pk in votes:
            rounds[round_.item_id].append(round_)
    for item in Item.objects.filter(pk__in=list(rounds)).order_by("id"):
        contents = [item.fields]
        for round_ in reversed(rounds[item.pk]):
            if round_.old_fields not in (None, *contents):
                contents.append(round_.old_fields)
        found = (_round(project, task, round_, votes[round_.pk], contents) for round_ in rounds[item.pk])
        if usable := [round_ for round_ in found if round_]:
            withdrawn, left = item.status == Item.Status.WITHDRAWN, item.sampled_late and not item.sampled
            yield VoidedItem(
                task.name, item.key, usable, withdrawn, item.split or None, item.group or None, item.sampled, left
            )


def _round(project: Project, task: Task, row: Round, votes: list[Vote], contents: list[Fields]) -> VoidedRound | None:
    """`contents` are the item's fields, newest first. None if the answers cannot be read any more."""
    seen, unoffered = row.old_fields or contents[0], Unoffered(project)
    fields = task.without_content(seen)
    # A seat has several votes where an exclusion had reopened it.
    seated = {vote.seat: vote for vote in votes if vote.seat and vote.seat <= row.seats}
    records = {
        seat: VoteRecord(
            vote.member.uid,
            vote.answers,
            seat,
            vote.protocol_version,
            vote.member.simulated,
            unoffered=unoffered.of(task.name, vote.protocol_version),
        )
        for seat, vote in sorted(seated.items())
    }
    early_stop = row.early_stop and not row.as_is
    try:
        for record in records.values():
            task.clean_answers(record.answers, fields)
    except (BadInput, KeyError):
        return None
    decision = decide_round(task, RoundRecord(row.seats, list(records.values()), early_stop), fields)
    kept = [record for seat, record in records.items() if seated[seat].member.status != Member.Status.EXCLUDED]
    return VoidedRound(
        stage=row.stage,
        round=RoundRecord(len(kept) if row.as_is else row.seats, kept, early_stop),
        why=REDONE if any(vote.state == Vote.State.REDONE for vote in votes) else WITHDRAWN,
        closed=decision.state != COLLECTING and row.cast >= len(records),
        fields=fields,
        corrections=contents.index(seen),
    )
