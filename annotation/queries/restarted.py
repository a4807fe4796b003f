"""Read the rounds that a restart voided. Only the figures of their own version use them."""

from collections import defaultdict
from collections.abc import Iterator

from annotation.chunks import chunks
from annotation.models import Item, Member, Project, Round, Vote
from annotation.protocol.records import RESTARTED, RoundRecord, VoidedItem, VoidedRound, VoteRecord
from annotation.protocol.stages import CROWD, EXPERT
from annotation.queries.projects.history import protocols_of


def restarted_items(project: Project) -> Iterator[VoidedItem]:
    """Read it inside a `snapshot`."""
    if not project.events.filter(kind="task_restarted").exists():
        return
    votes = Vote.objects.filter(member__project=project, state=Vote.State.RESTARTED, stage__in=(CROWD, EXPERT))
    votes = votes.exclude(member__status=Member.Status.EXCLUDED).exclude(item__status=Item.Status.WITHDRAWN)
    for chunk in chunks(sorted(set(votes.values_list("item_id", flat=True)))):
        # A seat has several votes where an exclusion had reopened it. The last one counts.
        seated: dict[int, dict[int, Vote]] = defaultdict(dict)
        for vote in votes.filter(item_id__in=chunk).select_related("member").order_by("id"):
            seated[vote.round_id or 0][vote.seat or 0] = vote
        rounds: dict[int, list[Round]] = defaultdict(list)
        for row in Round.objects.filter(item_id__in=chunk).order_by("id"):
            rounds[row.item_id] += [row] if row.pk in seated else []
        for item in Item.objects.filter(pk__in=chunk).select_related("task").order_by("id"):
            ended = [_round(project, item, row, seated[row.pk]) for row in rounds[item.pk]]
            yield VoidedItem(item.task.name, item.key, ended, split=item.split or None, group=item.group or None)


def _round(project: Project, item: Item, row: Round, seated: dict[int, Vote]) -> VoidedRound:
    votes = [
        VoteRecord(vote.member.uid, vote.answers, seat, vote.protocol_version, vote.member.simulated)
        for seat, vote in sorted(seated.items())
    ]
    task, seen = protocols_of(project)[votes[0].protocol_version].task[item.task.name], row.old_fields or item.fields
    round_ = RoundRecord(max(row.seats, *seated), votes, row.early_stop and not row.as_is)
    return VoidedRound(row.stage, round_, RESTARTED, closed=False, fields=task.without_content(seen))
