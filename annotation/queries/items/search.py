"""Search a project's items, and read their history, for a manager."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass

from django.db.models import Count, Exists, F, Func, OuterRef, Q, QuerySet, Subquery, Sum, TextField, Value
from django.db.models.functions import Cast, Coalesce, Replace

from annotation.access import Action, Actor, require
from annotation.chunks import chunks
from annotation.errors import BadInput
from annotation.models import Flag, Item, Lease, Project, Round, Ruling, Vote
from annotation.models.fields import to_json
from annotation.protocol.stages import STAGES
from annotation.protocol.values import whole_number
from annotation.queries.dashboard.progress import task_progress
from annotation.queries.dashboard.staffing import stage_voters
from annotation.queries.items.sent import unvoted_reviews, unvoted_sends
from annotation.queries.items.visibility import visible_items
from annotation.queries.projects.history import guidelines_of
from annotation.queries.projects.lookup import task_ids
from annotation.text import listing, quote

MOST_COUNTED = 10_000


@dataclass(frozen=True)
class Search:
    q: str = ""
    task: str = ""
    status: str = ""
    split: str = ""
    only: str = ""
    worker: str = ""
    """A member's pseudonym."""
    partner: str = ""
    """Another member who voted on the item too."""
    version: str = ""
    """The item had a vote under this version of the protocol, or under one that looks the same to annotators."""


def _skips(project: Project) -> QuerySet[Lease]:
    return Lease.objects.filter(task__in=task_ids(project), state=Lease.State.SKIPPED)


def _flagged(project: Project) -> Q:
    """Withdrawing an item answers its flags."""
    flags = Flag.objects.filter(cleared=False, member__project=project)
    return Q(pk__in=flags.values("item_id")) & ~Q(status=Item.Status.WITHDRAWN)


def _avoided(project: Project) -> Q:
    """By the skips in rounds that are still collecting."""
    begun = Round.objects.filter(
        task__in=task_ids(project), stage__in=STAGES, state=Round.State.COLLECTING, taken__gt=0
    )
    rounds = Round.objects.filter(item=OuterRef("item_id")).exclude(state=Round.State.CANCELLED)
    votes = Coalesce(Subquery(rounds.values("item").annotate(total=Sum("cast")).values("total")), 0)
    counted = (
        Lease.objects.filter(round__in=begun, state=Lease.State.SKIPPED).values("item_id").annotate(skips=Count("*"))
    )
    often = counted.filter(skips__gte=2).alias(cast=votes).filter(skips__gt=F("cast"))
    return Q(pk__in=often.values("item_id"), status=Item.Status.COLLECTING)


def _starved(project: Project) -> Q:
    """Alternatives make the database test every item, so while there are few the items are named."""
    found, ids = Q(pk__in=[]), set[int]()
    for part in (part for voters in stage_voters(project) for part in voters.starved()):
        if some := list(part.values_list("item_id", flat=True)[: MOST_COUNTED + 1]):
            found |= Q(pk__in=part.values("item_id"))
            ids.update(some)
    return found if len(ids) > MOST_COUNTED else Q(pk__in=ids)


def _sent(project: Project) -> Q:
    return Q(pk__in=unvoted_sends().filter(task__in=task_ids(project)).values("item_id")) | unvoted_reviews()


def _voted_under(project: Project, version: str) -> Q:
    number, found = whole_number(version), Q(pk__in=[])
    votes = Vote.objects.filter(item=OuterRef("pk")).exclude(state__in=(Vote.State.SUPERSEDED, Vote.State.EXCLUDED))
    for guideline in guidelines_of(project):
        if number in guideline.versions:
            found |= Q(Exists(votes.filter(protocol_version__in=guideline.versions)), task__name=guideline.task)
    return found


ONLY: dict[str, tuple[str, Callable[[Project], Q]]] = {
    "flagged": ("Flagged", _flagged),
    "skipped": ("Skipped by anyone", lambda project: Q(pk__in=_skips(project).values("item_id"))),
    "avoided": ("Skipped more than answered", _avoided),
    "starved": ("Too few members left", _starved),
    "sampled": ("In the experts' sample", lambda _: Q(sampled=True)),
    "conflict": ("Crowd and experts differ", lambda _: Q(conflict=True)),
    "recheck": ("Changed since its ruling", lambda _: Q(recheck=True)),
    "ruled": ("With a ruling", lambda _: Q(Exists(Ruling.objects.filter(item=OuterRef("pk"), void=False)))),
    "sent": ("Sent by hand, with no vote yet", _sent),
}


def search_items(actor: Actor, project: Project, search: Search) -> QuerySet[Item]:
    require(actor, Action.MANAGE, project)
    items = visible_items(actor, project, task=search.task, status=search.status)
    if search.split:
        items = items.filter(split=search.split)
    if search.only:
        if search.only not in ONLY:
            raise BadInput(f"{quote(search.only)} is not a filter ({listing(ONLY)}).")
        items = items.filter(ONLY[search.only][1](project))
    for uid in filter(None, (search.worker, search.partner)):
        own = Vote.objects.filter(member__in=project.members.filter(uid=uid), state=Vote.State.LIVE)
        items = items.filter(pk__in=own.values("item_id"))
    if search.version:
        items = items.filter(_voted_under(project, search.version))
    if words := search.q.strip():
        content: Func = Cast("fields", TextField())
        # Fields are stored as JSON, where a search for "name" would find the field's name in every item.
        for field in {block.field for task in project.protocol.task.values() for block in task.show}:
            if words.lower() in field.lower():
                content = Replace(content, Value(f"{to_json(field)}:"), output_field=TextField())
        items = items.alias(content=content).filter(
            Q(key__icontains=words) | Q(content__icontains=to_json(words)[1:-1])
        )
    return items


def count_items(items: QuerySet[Item]) -> int:
    """Count the rows, stopping at one more than `MOST_COUNTED`."""
    return items.values("id")[: MOST_COUNTED + 1].count()


def count_from_totals(actor: Actor, project: Project, search: Search) -> int | None:
    """The exact number of items found. None if the search asks for more than a task and a status."""
    if search != Search(task=search.task, status=search.status):
        return None
    tasks = task_progress(actor, project)
    chosen = [tasks[project.protocol.find_task(search.task).name]] if search.task else tasks.values()
    return sum(n for task in chosen for status, n in task.statuses.items() if search.status in ("", status))


@dataclass(frozen=True)
class FlagsAndSkips:
    """How many open flags and how many skips each item has."""

    flags: Counter[int]
    skips: Counter[int]


def flags_and_skips(project: Project, ids: Collection[int]) -> FlagsAndSkips:
    flags, skips = Flag.objects.filter(cleared=False), _skips(project)
    return FlagsAndSkips(
        *(Counter(rows.filter(item_id__in=ids).values_list("item_id", flat=True)) for rows in (flags, skips))
    )


@dataclass(frozen=True)
class History:
    votes: list[Vote]
    """Voided ones too, but none that its member went on to change."""
    rulings: list[Ruling]
    flags: list[Flag]
    skips: list[Lease]
    reuses: list[Item]
    """The example, qualification item or check that was made from it, while that is in use."""


def reuses_of(item: Item) -> QuerySet[Item]:
    kinds = (
        (Item.Kind.EXAMPLE, Item.Kind.QUALIFICATION, Item.Kind.CHECK) if item.status == Item.Status.WITHDRAWN else ()
    )
    return Item.objects.filter(task=item.task_id, kind__in=kinds, key=item.key).exclude(status=Item.Status.WITHDRAWN)


def history_of(actor: Actor, item: Item) -> History:
    project = item.task.project
    require(actor, Action.MANAGE, project)
    votes = item.votes.exclude(state=Vote.State.SUPERSEDED).select_related("member")
    return History(
        list(votes.order_by("-round_id", "seat", "id")),
        list(item.rulings.select_related("user").order_by("-id")),
        list(item.flags.select_related("member").prefetch_related("replies").order_by("id")),
        list(_skips(project).filter(item=item).select_related("member").order_by("id")),
        list(reuses_of(item)),
    )


@dataclass(frozen=True)
class ActionImpact:
    """What an action on some items would touch. Items that are already withdrawn are only counted."""

    keys: dict[str, list[str]]
    """By task."""
    withdrawn: int
    released: int
    votes: int
    rulings: int
    flags: int
    rounds: Counter[tuple[str, str]]
    """By task and stage."""
    sent: int
    """Those that were sent by hand, and can be taken back."""


def action_impact(actor: Actor, project: Project, ids: Collection[int]) -> ActionImpact:
    items = search_items(actor, project, Search())
    keys: dict[str, list[str]] = {}
    counts: Counter[str] = Counter()
    rounds: Counter[tuple[str, str]] = Counter()
    for chunk in chunks(sorted(set(ids))):
        not_withdrawn = []
        rows = items.filter(pk__in=chunk).order_by("id").values_list("id", "task__name", "key", "status", "released")
        for pk, task, key, status, released in rows:
            if status == Item.Status.WITHDRAWN:
                counts["withdrawn"] += 1
                continue
            not_withdrawn.append(pk)
            keys.setdefault(task, []).append(key)
            counts["released"] += released is not None
        open_rounds = Round.objects.filter(item_id__in=not_withdrawn).exclude(state=Round.State.CANCELLED)
        for task, stage, cast in open_rounds.values_list("task__name", "stage", "cast"):
            rounds[task, stage] += 1
            counts["votes"] += cast
        counts["rulings"] += Ruling.objects.filter(item_id__in=not_withdrawn, void=False).count()
        counts["flags"] += Flag.objects.filter(item_id__in=not_withdrawn, cleared=False).count()
        counts["sent"] += Item.objects.filter(_sent(project), pk__in=not_withdrawn).count()
    numbers = {name: counts[name] for name in ("withdrawn", "released", "votes", "rulings", "flags", "sent")}
    return ActionImpact(keys=keys, rounds=rounds, **numbers)
