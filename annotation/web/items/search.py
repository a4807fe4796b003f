"""The list of items."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from itertools import islice

from django.db.models import QuerySet
from django.http import HttpResponseBase, QueryDict
from django.views.decorators.http import require_safe

from annotation.access import Action
from annotation.chunks import chunks
from annotation.errors import BadInput
from annotation.models import Item
from annotation.protocol.gold import choose_gold
from annotation.protocol.stages import STAGES
from annotation.queries.items.by_answers import AnswerSearch, matching_ids
from annotation.queries.items.search import (
    MOST_COUNTED,
    ONLY,
    Search,
    count_from_totals,
    count_items,
    flags_and_skips,
    search_items,
)
from annotation.queries.records import records
from annotation.web.downloads import csv_download
from annotation.web.items.excerpts import answers_text, excerpt, tally_text
from annotation.web.items.filter_choices import filter_choices
from annotation.web.pages import Visit, project_page

PAGE = 50
_HEADER = ("id", "task", "status", "split", "sampled", "gold", "votes", "simulated", "flags", "skips", "excerpt")


@dataclass(frozen=True)
class ItemRow:
    item: Item
    excerpt: str
    gold: str
    votes: list[tuple[str, int, int]]
    """Each round's stage, live votes and seats."""
    flags: int
    skips: int
    simulated: bool
    tally: str


def read_search(query: QueryDict) -> tuple[Search, AnswerSearch]:
    search, by_answers = ({f.name: query.get(f.name, "") for f in fields(kind)} for kind in (Search, AnswerSearch))
    return Search(**search), AnswerSearch(**by_answers)


def read_id(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 18):
        raise BadInput("This link or form is damaged. Open the list of items again.")
    return int(text)


@require_safe
@project_page("items", Action.MANAGE)
def items_page(visit: Visit) -> HttpResponseBase:
    asked, protocol = visit.request.GET, visit.project.protocol
    search, by_answers = read_search(asked)
    found = search_items(visit.actor, visit.project, search)
    if "download" in asked:
        return csv_download(f"{visit.project.slug}-items", _HEADER, _every_row(visit, found, by_answers))
    after, before = asked.get("after"), asked.get("before")
    rest = found.filter(pk__lt=read_id(before)) if before else found.filter(pk__gt=read_id(after or "0"))
    ids = list(islice(matching_ids(visit.project, rest, by_answers, back=bool(before)), PAGE + 1))
    has_more, ids = len(ids) > PAGE, sorted(ids[:PAGE])
    lines = list(_lines(visit, ids, search.q.strip(), by_answers.question))
    count, is_capped = _count(visit, found, search, by_answers) if has_more or after or before else (len(ids), False)
    splits = [*protocol.splits.sizes, *protocol.splits.expert_only, *(line.item.split for line in lines), search.split]
    return visit.render(
        "items/list.html",
        search=search,
        is_filtered=(search, by_answers) != (Search(), AnswerSearch()),
        by_answers=by_answers,
        choices=filter_choices(visit, search, by_answers),
        lines=lines,
        count=count,
        is_capped=is_capped,
        can_take_all=not is_capped and count <= MOST_COUNTED,
        earlier=ids[0] if ids and (has_more if before else after) else None,
        later=ids[-1] if ids and (before or has_more) else None,
        tasks=list(protocol.task),
        statuses=Item.Status.values,
        splits=list(dict.fromkeys(filter(None, splits))),
        has_field_splits=bool(protocol.splits.field),
        filters=[(name, title) for name, (title, _) in ONLY.items()],
    )


def _count(visit: Visit, found: QuerySet[Item], search: Search, by_answers: AnswerSearch) -> tuple[int, bool]:
    """Return how many items match, and whether there are more than that."""
    if by_answers != AnswerSearch():
        count = sum(1 for _ in islice(matching_ids(visit.project, found, by_answers), MOST_COUNTED + 1))
    elif (exact := count_from_totals(visit.actor, visit.project, search)) is not None:
        return exact, False
    else:
        count = count_items(found)
    return min(count, MOST_COUNTED), count > MOST_COUNTED


def _lines(visit: Visit, ids: list[int], near: str = "", question: str = "") -> Iterator[ItemRow]:
    project, protocol = visit.project, visit.project.protocol
    found, marks = records(project, ids), flags_and_skips(project, ids)
    for item in Item.objects.filter(pk__in=ids).select_related("task").defer("fields").order_by("id"):
        record, task = found[item.pk], protocol.task[item.task.name]
        gold = {} if item.status == Item.Status.WITHDRAWN else choose_gold(protocol, record).answers
        votes = [(s, len(record.rounds[s].votes), record.rounds[s].seats) for s in STAGES[::-1] if s in record.rounds]
        text = excerpt(task, record.fields, near)
        simulated = any(vote.simulated for round_ in record.rounds.values() for vote in round_.votes)
        marked = marks.flags[item.pk], marks.skips[item.pk]
        tally = tally_text(task.question.get(question, task.questions[0]), record)
        yield ItemRow(item, text, answers_text(task, gold), votes, *marked, simulated, tally)


def _every_row(visit: Visit, found: QuerySet[Item], by_answers: AnswerSearch) -> Iterator[Iterable[object]]:
    for ids in chunks(matching_ids(visit.project, found, by_answers)):
        for line in _lines(visit, ids):
            item, votes = line.item, "; ".join(f"{stage} {cast} of {seats}" for stage, cast, seats in line.votes)
            identity = (item.key, item.task.name, item.status, item.split, item.sampled)
            yield (*identity, line.gold, votes, line.simulated, line.flags, line.skips, line.excerpt)
