"""Gives items the rounds that the protocol asks for: the crowd's, the experts' sample and the review sample."""

from collections.abc import Collection

from django.db.models import Exists, F, Max, Min, OuterRef, Q, QuerySet, Subquery

from annotation.chunks import SIZE, chunks
from annotation.errors import Conflict
from annotation.models import Item, Project, Round, TaskRow, Vote
from annotation.protocol import Protocol
from annotation.protocol.item_placement import draw
from annotation.protocol.sampling import lowest
from annotation.protocol.stages import CROWD, EXPERT, REVIEW, Selection
from annotation.queries.projects.lookup import real_items, task_rows
from annotation.services.bulk import Updates, insert_rows
from annotation.services.changes.steps import item_step, locked_step
from annotation.services.items.seat_counts import remove_seats
from annotation.services.items.settle import settle
from annotation.services.projects.pilot import place_horizons
from annotation.services.work.seats import bar_reviewers, cancel, reset_marks
from annotation.text import quote

_AUDITED = (Vote.State.LIVE, Vote.State.REDONE, Vote.State.EXCLUDED)
"""A vote on an ended round stays marked as excluded after its member is reinstated, and the audit then counts it."""


def select(project: Project, tasks: Collection[str], *, switched: Collection[str] = ()) -> None:
    """Call after items, their splits or the protocol changed. The caller holds the project.

    `switched` names the tasks in which an edit has just turned early stop on or off.
    """
    protocol = project.protocol
    touched = _bind_groups(project) if protocol.splits.group_by else set()
    for name, row in task_rows(project).items():
        if name not in tasks:
            continue
        task = protocol.task[name]
        items = row.items.filter(kind=Item.Kind.REAL)
        touched |= _draw_samples(protocol, row, items)
        kept = items.exclude(status=Item.Status.WITHDRAWN)
        for_experts = kept.filter(Q(sampled=True) | Q(split__in=protocol.splits.expert_only))
        touched |= _drop_unvoted(row, CROWD, task.crowd.votes, kept)
        touched |= _drop_unvoted(row, EXPERT, task.expert.votes, for_experts)
        for stage in (CROWD, EXPERT):
            touched |= _shrink_unvoted(protocol, row, stage)
        for stage in (CROWD, EXPERT, REVIEW):
            touched |= remove_seats(row, stage, task.seats(stage))
        if name in switched:
            # Judged by the smaller of the old and the new N, so that more votes can be taken back without a trace.
            touched |= _switch_early_stop(row, task.crowd.early_stop)
        for stage in (CROWD, EXPERT, REVIEW):
            touched |= _add_seats(row, stage, task.seats(stage))
        if task.crowd.votes:
            touched |= open_rounds(protocol, row, CROWD, kept)
        touched |= open_rounds(protocol, row, EXPERT, for_experts)
    settle(project, sorted(touched))
    place_horizons(project)
    reset_marks(project.tasks.filter(name__in=tasks))


def open_rounds(
    protocol: Protocol, row: TaskRow, stage: str, items: QuerySet[Item], origin: str = Round.Origin.PROTOCOL
) -> set[int]:
    """Give each of these items a round, unless it has one. Returns those that must be settled."""
    task = protocol.task[row.name]
    seats = task.seats(stage)
    early_stop = stage == CROWD and task.crowd.early_stop
    offered = seats // 2 + 1 if early_stop else seats
    present = Round.objects.filter(item=OuterRef("pk"), stage=stage).exclude(state=Round.State.CANCELLED)
    # For a task's first items, PostgreSQL would read the rounds of every project to find that none is theirs.
    lacking = items.filter(~Exists(present)) if row.rounds.filter(stage=stage).exists() else items
    same = {"stage": stage, "origin": str(origin), "seats": seats, "offered": offered, "early_stop": early_stop}
    columns, values = ("item_id", "task_id", "position", *same), tuple(same.values())
    found = sorted(lacking.values_list("id", "task_id", "position", "status"))
    for chunk in chunks(found, 5 * SIZE):
        with item_step(ids := [item[0] for item in chunk]):
            insert_rows(Round, columns, (item[:3] + values for item in chunk), typed=True)
            if stage == EXPERT:
                bar_reviewers(ids)
    # A new item is stored as collecting, so a plain import settles nothing.
    collecting = Item.Status.COLLECTING.value
    return {pk for pk, _, _, status in found if stage != CROWD or status != collecting}


def _bind_groups(project: Project) -> set[int]:
    """An item joins the split of its group, once that has one."""
    grouped = real_items(project).exclude(group="")
    if project.protocol.splits.field:
        kept = grouped.filter(~Q(status=Item.Status.WITHDRAWN) | Q(released__isnull=False))
        cut = kept.values_list("group").annotate(a=Min("split"), b=Max("split")).exclude(a=F("b")).order_by("group")
        for group, one, other in cut[:1]:
            raise Conflict(f"The group {quote(group)} would be in two splits, {quote(one)} and {quote(other)}.")
        return set()
    fixed = grouped.filter(group=OuterRef("group"), released__isnull=False).values("split")[:1]
    moving = grouped.filter(released=None).annotate(bound=Subquery(fixed)).filter(bound__isnull=False)
    updates, ids = Updates(Item), set()
    for pk, split in moving.exclude(split=F("bound")).values_list("id", "bound"):
        updates.add(pk, split=split)
        ids.add(pk)
    updates.write()
    return ids


def _draw_samples(protocol: Protocol, row: TaskRow, items: QuerySet[Item]) -> set[int]:
    task, updates = protocol.task[row.name], Updates(Item)
    kept = items.exclude(status=Item.Status.WITHDRAWN)
    # An item that was withdrawn after the experts voted on it stays in the audit, so it keeps its place in the draw.
    audited = Exists(Vote.objects.filter(item=OuterRef("pk"), stage=EXPERT, state__in=_AUDITED))
    drawn_once = Q(sampled=True) | Q(sampled_late=True)
    pool = items.filter(~Q(status=Item.Status.WITHDRAWN) | Q(audited, drawn_once))
    for_experts = _sample(protocol, row, EXPERT, task.expert, pool)
    for_review = _sample(protocol, row, REVIEW, task.review, kept)
    changed = for_experts ^ set(items.filter(sampled=True).values_list("id", flat=True))
    checked = set(items.filter(audited, drawn_once).values_list("id", flat=True)) if changed else set()
    for pk in changed:
        # Outside the sample, `sampled_late` says that the item left it after an expert's vote, which the audit reports.
        updates.add(pk, sampled=pk in for_experts, sampled_late=bool(checked) if pk in for_experts else pk in checked)
    present = dict(items.exclude(review=Item.Review.NONE).values_list("id", "review"))
    for pk in for_review ^ present.keys():
        if present.get(pk) != Item.Review.HAND:
            updates.add(pk, review=Item.Review.SAMPLE if pk in for_review else Item.Review.NONE)
            changed.add(pk)
    updates.write()
    return changed


def _sample(protocol: Protocol, row: TaskRow, stage: str, selection: Selection, items: QuerySet[Item]) -> set[int]:
    if not selection.selects:
        return set()
    columns = ("id", "key", "group", *(["fields"] if selection.where else []))
    draws = {
        pk: draw(protocol, stage, row.name, key, group)
        for pk, key, group, *fields in items.values_list(*columns).iterator(SIZE)
        if not fields or selection.matches(fields[0])
    }
    if not isinstance(selection.sample, int):
        return set(draws)
    last = lowest(draws.values(), selection.sample)
    return {pk for pk, value in draws.items() if value <= last}


def _drop_unvoted(row: TaskRow, stage: str, seats: int, wanted: QuerySet[Item]) -> set[int]:
    """Cancel rounds without a vote that have dropped out of the selection, or have more seats than it now gives."""
    unvoted = row.rounds.filter(stage=stage, state=Round.State.COLLECTING, origin=Round.Origin.PROTOCOL, cast=0)
    surplus = Q(seats__gt=seats) | (Q() if stage == CROWD else ~Exists(wanted.filter(pk=OuterRef("item_id"))))
    ids = set(unvoted.filter(surplus).values_list("item_id", flat=True))
    for chunk in chunks(sorted(ids)):
        with locked_step(chunk):
            cancel(unvoted.filter(item_id__in=chunk).values_list("id", flat=True))
    return ids


def _shrink_unvoted(protocol: Protocol, row: TaskRow, stage: str) -> set[int]:
    """A round that was asked for by hand or by a file starts again if it has no vote, and more seats than it should."""
    seats = protocol.task[row.name].seats(stage)
    large = row.rounds.filter(stage=stage, state=Round.State.COLLECTING, cast=0, seats__gt=seats)
    origins = dict(large.values_list("item_id", "origin"))
    for chunk in chunks(sorted(origins)):
        with locked_step(chunk):
            cancel(large.filter(item_id__in=chunk).values_list("id", flat=True))
            for origin in {origins[pk] for pk in chunk} if seats else ():
                again = Item.objects.filter(pk__in=[pk for pk in chunk if origins[pk] == origin])
                open_rounds(protocol, row, stage, again, origin)
    return set(origins)


def _switch_early_stop(row: TaskRow, early_stop: bool) -> set[int]:
    """The setting reaches only the rounds in which it has made no difference yet, so that it moves no figure."""
    half = F("seats") / 2
    later_seat = Vote.objects.filter(round=OuterRef("pk"), state=Vote.State.LIVE, seat__gt=OuterRef("seats") / 2 + 1)
    other = row.rounds.filter(stage=CROWD, state=Round.State.COLLECTING, as_is=False, early_stop=not early_stop)
    young = other.filter(~Exists(later_seat), cast__lte=half)
    ids = set(young.values_list("item_id", flat=True))
    for chunk in chunks(sorted(ids)):
        with locked_step(chunk):
            young.filter(item_id__in=chunk).update(early_stop=early_stop)
    return ids


def _add_seats(row: TaskRow, stage: str, seats: int) -> set[int]:
    short = row.rounds.filter(stage=stage, as_is=False, seats__lt=seats).exclude(state=Round.State.CANCELLED)
    ids = set(short.values_list("item_id", flat=True))
    for chunk in chunks(sorted(ids)):
        with locked_step(chunk):
            short.filter(item_id__in=chunk).update(seats=seats)
    return ids
