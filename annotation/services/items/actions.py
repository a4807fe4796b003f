"""What a manager does to chosen items: sending them to a stage, withdrawing them, and having them redone."""

from collections import Counter
from collections.abc import Mapping, Sequence

from django.db import transaction

from annotation.access import Action, Actor, require
from annotation.chunks import chunks
from annotation.errors import BadInput, Conflict
from annotation.models import Item, Lease, Member, Project, Role, Round, Ruling, Vote
from annotation.protocol.gold import DISPUTED, decide_round, suggest
from annotation.protocol.stages import CROWD, EXPERT, REVIEW, STAGES
from annotation.protocol.values import Fields, check_texts
from annotation.queries.items.sent import unvoted_reviews, unvoted_sends
from annotation.queries.projects.lookup import find_items
from annotation.queries.records import records
from annotation.services.audit_log import record
from annotation.services.changes.waiting import after_any_change
from annotation.services.items.rounds import open_rounds, select
from annotation.services.items.second_answers import bar_earlier_voters, let_voters_return
from annotation.services.items.settle import settle
from annotation.services.locks import lock_for_items, lock_items
from annotation.services.texts import typed
from annotation.services.work.seats import cancel, reset_marks, review_leases
from annotation.text import listing, quote


@after_any_change
def send(actor: Actor, project: Project, task: str | None, keys: Sequence[str], stage: str) -> int:
    """Give items a round in this stage, unless they have one. They do not join the random sample."""
    require(actor, Action.MANAGE, project)
    if stage not in STAGES:
        raise BadInput(f"{quote(stage)} is not a stage ({listing(STAGES)}).")
    with transaction.atomic():
        items = _hold(project, task, keys)
        row = items[0].task
        if not project.protocol.task[row.name].seats(stage):
            raise Conflict("This task has no crowd: its crowd.votes is 0.")
        for chunk in chunks(items):
            rows = Item.objects.filter(pk__in=[item.pk for item in chunk])
            _check_not_withdrawn(chunk)
            if stage == REVIEW:
                _check_reviewable(project, chunk)
                rows.update(review=Item.Review.HAND)
            else:
                if stage == EXPERT:
                    _check_experts_left(project, chunk)
                open_rounds(project.protocol, row, stage, rows, Round.Origin.HAND)
                # Now that it was asked for by hand, the round stays even if the item drops out of the sample.
                Round.objects.filter(item__in=chunk, stage=stage, origin=Round.Origin.PROTOCOL).update(
                    origin=Round.Origin.HAND
                )
        _finish(actor, project, items, "items_sent", stage=stage)
    return len(items)


@after_any_change
def take_back(actor: Actor, project: Project, task: str | None, keys: Sequence[str]) -> int:
    """Undo `send` to the experts or to review, where nobody has voted there. Returns on how many items it did."""
    require(actor, Action.MANAGE, project)
    with transaction.atomic():
        items = _hold(project, task, keys)
        taken: set[int] = set()
        for chunk in chunks(item.pk for item in items):
            rows = Item.objects.filter(pk__in=chunk)
            rounds = unvoted_sends().filter(item_id__in=chunk)
            reviews = rows.filter(unvoted_reviews())
            taken.update(rounds.values_list("item_id", flat=True), reviews.values_list("id", flat=True))
            # `select` then cancels these rounds, unless the protocol itself asks for them.
            rounds.update(origin=Round.Origin.PROTOCOL)
            reviews.update(review=Item.Review.NONE)
        if taken:
            select(project, [items[0].task.name])
            _finish(actor, project, [item for item in items if item.pk in taken], "items_taken_back")
    return len(taken)


@after_any_change
def withdraw(actor: Actor, project: Project, task: str | None, keys: Sequence[str], reason: str = "") -> int:
    """Take items out of every queue, figure and later release. Their votes are kept, and still count for pay."""
    require(actor, Action.MANAGE, project)
    reason = typed(reason, "reason")
    with transaction.atomic():
        items = _hold(project, task, keys)
        for chunk in chunks(item.pk for item in items):
            cancel(Round.objects.filter(item_id__in=chunk).values_list("id", flat=True))
            not_withdrawn = Item.objects.filter(pk__in=chunk).exclude(status=Item.Status.WITHDRAWN)
            not_withdrawn.update(
                status=Item.Status.WITHDRAWN, withdrawal=reason, support=None, conflict=False, recheck=False
            )
        _finish(actor, project, items, "items_withdrawn", reason=reason)
    return len(items)


@after_any_change
def redo(
    actor: Actor,
    project: Project,
    task: str | None,
    keys: Sequence[str],
    reason: str,
    corrections: Mapping[str, Fields] | None = None,
    *,
    same_members: bool = False,
) -> int:
    """Void the items' votes and rulings, and open new rounds for other members, or with `same_members` for anyone.

    `corrections` gives, by item id, the fields that change. A corrected item also loses its model labels.
    """
    require(actor, Action.MANAGE, project)
    if not typed(reason, "reason").strip():
        raise BadInput("Give the reason why these items must be redone.")
    if strangers := set(corrections or ()) - set(keys):
        raise BadInput(f"There is a correction for {quote(min(strangers))}, which is not among the items to redo.")
    with transaction.atomic():
        items = _hold(project, task, keys)
        _check_not_withdrawn(items)
        for item in items:
            if corrections and corrections.get(item.key):
                _correct(project, item, corrections[item.key])
        for chunk in chunks(item.pk for item in items):
            rounds = Round.objects.filter(item_id__in=chunk).exclude(state=Round.State.CANCELLED)
            origins = dict(rounds.filter(stage=EXPERT).values_list("item_id", "origin"))
            cancel(rounds.values_list("id", flat=True))
            # An excluded member's votes go too, or reinstating them would bring back answers to the old content.
            votes = Vote.objects.filter(item_id__in=chunk, state__in=(Vote.State.LIVE, Vote.State.EXCLUDED))
            votes.update(state=Vote.State.REDONE, void_reason=reason)
            Ruling.objects.filter(item_id__in=chunk).update(void=True)
            if same_members:
                let_voters_return(chunk)
            else:
                bar_earlier_voters(chunk)
            # The sample's own rounds come back with `select`, and can still drop out of it.
            for origin in (Round.Origin.HAND, Round.Origin.IMPORT):
                again = Item.objects.filter(pk__in=[pk for pk, was in origins.items() if was == origin])
                open_rounds(project.protocol, items[0].task, EXPERT, again, origin)
        select(project, [items[0].task.name])
        details = {"corrected": sorted(corrections or ())} | ({"same_members": True} if same_members else {})
        _finish(actor, project, items, "items_redone", reason=reason, **details)
    return len(items)


def _hold(project: Project, task: str | None, keys: Sequence[str]) -> list[Item]:
    if not keys:
        raise BadInput("Name at least one item.")
    lock_for_items(project)
    items = find_items(project, task, keys)
    lock_items(item.pk for item in items)
    return items


def _finish(actor: Actor, project: Project, items: list[Item], kind: str, **details: object) -> None:
    row = items[0].task
    settle(project, [item.pk for item in items])
    reset_marks(project.tasks.filter(pk=row.pk))
    record(actor, project, kind, moves_figures=True, task=row.name, items=[item.key for item in items], **details)


def _check_not_withdrawn(items: list[Item]) -> None:
    if gone := [quote(item.key) for item in items if item.status == Item.Status.WITHDRAWN]:
        raise Conflict(f"Already withdrawn: {listing(gone)}.")


def _check_reviewable(project: Project, items: list[Item]) -> None:
    for item in records(project, [item.pk for item in items]).values():
        task = project.protocol.task[item.task]
        if EXPERT in item.rounds:
            raise Conflict(f"The item {quote(item.id)} has an expert round, which ranks above a review.")
        crowd = item.rounds.get(CROWD) if task.review.of == CROWD else None
        if crowd and REVIEW not in item.rounds and decide_round(task, crowd, item.fields).state == DISPUTED:
            raise Conflict(
                f"The item {quote(item.id)} is disputed, so there is no label to review. "
                "Make a ruling, or send it to the experts."
            )
        if crowd is None and suggest(task, item) is None:
            raise Conflict(f"The item {quote(item.id)} has no label from {quote(task.review.of)} to review.")


def _check_experts_left(project: Project, items: list[Item]) -> None:
    task = project.protocol.task[items[0].task.name]
    active = project.members.filter(role=Role.EXPERT, status=Member.Status.ACTIVE, removed=False, user__isnull=False)
    experts = [member for member in active if not member.tasks or task.name in member.tasks]
    bars = Lease.objects.filter(item__in=items, member__in=experts).exclude(state=Lease.State.LOST)
    reviews = review_leases([item.pk for item in items]).filter(member__in=experts)
    barred = Counter(pk for pk, _ in {*bars.values_list("item", "member"), *reviews.values_list("item", "member")})
    sent = Round.objects.filter(item__in=items, stage=EXPERT).exclude(state=Round.State.CANCELLED)
    for pk in sent.values_list("item_id", flat=True):
        del barred[pk]
    if short := [quote(i.key) for i in items if barred[i.pk] and len(experts) - barred[i.pk] < task.expert.votes]:
        raise Conflict(
            f"Too few experts could still vote blind on {listing(short)}: {task.expert.votes} must, and the others "
            "have seen the votes. Invite another expert, or make a ruling."
        )


def _correct(project: Project, item: Item, changes: Fields) -> None:
    task, splits = project.protocol.task[item.task.name], project.protocol.splits
    try:
        fields = task.clean_fields({**item.fields, **changes})
        if unknown := changes.keys() - item.fields.keys():
            raise BadInput(f"there is no field {quote(min(unknown))} ({listing(item.fields)})")
        if any(name and fields.get(name) != item.fields.get(name) for name in (splits.field, splits.group_by)):
            raise BadInput("its split and its group cannot change")
        if not all(path in task.images(item.fields) for path in task.images(fields)):
            raise BadInput("a correction cannot bring new images; withdraw the item and import it under a new id")
        check_texts(dict(changes), "a field")
    except BadInput as error:
        raise BadInput(f"In the correction of {quote(item.key)}, {error.detail}.") from None
    if fields != item.fields:
        item.rounds.filter(old_fields__isnull=True).update(old_fields=item.fields)
    Item.objects.filter(pk=item.pk).update(fields=fields)
    item.model_labels.all().delete()
