"""Store checked items. This is part of the import's change."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator

from annotation.chunks import chunks
from annotation.models import Item, Lease, Project, Round, TaskRow, Vote
from annotation.protocol.item_placement import position_of
from annotation.services.bulk import insert_rows, refresh_statistics
from annotation.services.changes.steps import include, item_step, save_content
from annotation.services.imports.problems import Problems
from annotation.services.imports.spool import StagedItem
from annotation.services.items.settle import settle
from annotation.services.locks import lock_items
from annotation.services.work.seats import cancel, evict
from annotation.text import quote

KINDS = {"qualification": Item.Kind.QUALIFICATION, "checks": Item.Kind.CHECK}
_COLUMNS = ("task_id", "kind", "status", "position", "key", "fields", "group", "split", "key_answers", "explanation")
_CHARACTERS_IN_A_STEP, _CHARACTERS_BESIDE_THE_FIELDS = 4_000_000, 300


def store_items(
    project: Project, row: TaskRow, kind: str, staged: Iterable[StagedItem], problems: Problems
) -> Iterator[Counter[str]]:
    """Yields how many of each part were `added`, `updated` and `unchanged`. `selection.select` gives them rounds."""
    kind = KINDS.get(kind, Item.Kind.REAL).value
    if not row.items.filter(kind=kind).exists():
        # Nothing needs looking up, and PostgreSQL stores the rows of a long COPY while the later ones are being sent.
        for part in _steps(staged):
            with item_step():
                _add(project, row, kind, part)
            yield Counter(added=len(part))
        return
    for number, part in enumerate(chunks(staged)):
        # Planned for a small task, each look-up would read all that the import has added so far.
        if number.bit_count() == 1:
            refresh_statistics(Item)
        with item_step():
            counts = _merge(project, row, kind, part, problems)
        yield counts


def _steps(staged: Iterable[StagedItem]) -> Iterator[list[StagedItem]]:
    """Many short items or a few long ones, so that each step is a like amount of work."""
    part, size = [], 0
    for item in staged:
        part.append(item)
        size += len(item.fields) + _CHARACTERS_BESIDE_THE_FIELDS
        if size >= _CHARACTERS_IN_A_STEP:
            yield part
            part, size = [], 0
    if part:
        yield part


def _add(project: Project, row: TaskRow, kind: str, staged: Iterable[StagedItem]) -> None:
    protocol, is_real = project.protocol, kind == Item.Kind.REAL
    collects = is_real and protocol.task[row.name].crowd.votes
    same = row.pk, kind, (Item.Status.COLLECTING if collects else Item.Status.UNLABELLED).value
    # Positions are worked out here and not with the checks, since PostgreSQL meanwhile stores the earlier rows.
    rows = ((*same, position_of(protocol, row.name, i.key) if is_real else 0, i.key, *i[3:]) for i in staged)
    insert_rows(Item, _COLUMNS, rows, typed=True)


def _merge(project: Project, row: TaskRow, kind: str, staged: list[StagedItem], problems: Problems) -> Counter[str]:
    known = {item.key: item for item in row.items.filter(kind=kind, key__in=[item.key for item in staged])}
    _add(project, row, kind, (item for item in staged if item.key not in known))
    counts = Counter(added=len(staged) - len(known))
    differing = {known[new.key].pk: new for new in staged if new.key in known and _differs(known[new.key], new)}
    counts["unchanged"] = len(known) - len(differing)
    lock_items(differing)
    unused = []
    for new in differing.values():
        if _is_in_use(known[new.key]):
            advice = "It has been answered, so it was not replaced: have it redone, or use a new id"
            problems.add(new.place, f"the item {quote(new.key)} already exists with other content. {advice}")
        else:
            unused.append(known[new.key].pk)
    include(unused)
    save_content(unused)
    for pk in unused:
        _replace(project, known[differing[pk].key], differing[pk])
    counts["updated"] = len(unused)
    return counts


def _differs(item: Item, new: StagedItem) -> bool:
    content = json.loads(new.fields), json.loads(new.key_answers or "null"), new.explanation
    return content != (item.fields, item.key_answers, item.explanation)


def _is_in_use(item: Item) -> bool:
    votes = item.votes.filter(state__in=(Vote.State.LIVE, Vote.State.EXCLUDED))
    return (
        bool(item.released) or votes.exists() or item.rulings.filter(void=False).exists() or item.model_labels.exists()
    )


def _replace(project: Project, item: Item, new: StagedItem) -> None:
    """Replace items' content and end their leases, so that no answer to the old content is stored on the new."""
    Item.objects.filter(pk=item.pk).update(
        fields=json.loads(new.fields),
        group=new.group,
        split=new.split,
        key_answers=json.loads(new.key_answers or "null"),
        explanation=new.explanation,
    )
    if item.kind != Item.Kind.REAL:
        evict(item.leases.filter(state=Lease.State.OPEN))
        return
    rounds = list(item.rounds.exclude(state=Round.State.CANCELLED))
    cancel(old.pk for old in rounds)
    for old in rounds:
        kept = {name: getattr(old, name) for name in ("task_id", "stage", "origin", "position", "seats", "suggestion")}
        Round.objects.create(item=item, offered=0, **kept)
    settle(project, [item.pk])
