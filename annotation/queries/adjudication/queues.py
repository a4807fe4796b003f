"""The queues of items that need an adjudicator, worst first. They name items and show no vote."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.access import Action, Actor, standing
from annotation.chunks import chunks
from annotation.errors import BadInput
from annotation.models import Item, Project, Report, Ruling
from annotation.queries.dashboard.progress import task_progress
from annotation.queries.items.visibility import visible_items
from annotation.queries.projects.lookup import task_rows
from annotation.report.schema import Doubt
from annotation.text import listing, quote

DISPUTES, CONFLICTS, RECHECK, DOUBTS = QUEUES = ("disputes", "conflicts", "recheck", "doubts")
COUNTED = 10_000
"""A longer queue is given as this long."""

_CONDITIONS = {DISPUTES: Q(status=Item.Status.DISPUTED), CONFLICTS: Q(conflict=True), RECHECK: Q(recheck=True)}

Position = tuple[int, int]
"""An item's rank in its queue, then its primary key."""
START: Position = (-1, 0)


@dataclass(frozen=True)
class Entry:
    position: Position
    task: str
    key: str


class Queues:
    """One adjudicator's queues, in one task or in all that they may open."""

    def __init__(self, actor: Actor, project: Project, task: str | None = None) -> None:
        self._actor, self._project = actor, project
        self._items = visible_items(actor, project, task=task).exclude(status=Item.Status.WITHDRAWN)
        self._tasks = {name: row for name, row in task_rows(project).items() if not task or name == task}

    def count(self, queue: str) -> int:
        if queue == DISPUTES and Action.MANAGE in standing(self._actor, self._project).rights:
            # Nothing is hidden from a manager, so the running totals will do.
            tasks = task_progress(self._actor, self._project)
            return min(COUNTED, sum(tasks[name].statuses[Item.Status.DISPUTED] for name in self._tasks))
        return len(self._doubted) if queue == DOUBTS else self._of(queue).values("id")[:COUNTED].count()

    def first(self, queue: str, after: Position = START) -> Entry | None:
        if queue == DOUBTS:
            return next((entry for entry in self._doubted if entry.position > after), None)
        rank, pk = after
        if queue == RECHECK:
            rows = self._of(queue).filter(id__gt=pk).order_by("id")
        else:
            rows = self._of(queue).filter(Q(support__gt=rank) | Q(id__gt=pk), support__gte=rank)
            rows = rows.order_by("support", "id")
        # The indexes are in order within a task, so take each task's first.
        firsts = [
            Entry((0 if queue == RECHECK else support or 0, found), name, key)
            for name, row in self._tasks.items()
            for support, found, key in rows.filter(task=row).values_list("support", "id", "key")[:1]
        ]
        return min(firsts, key=lambda entry: entry.position, default=None)

    def _of(self, queue: str) -> QuerySet[Item]:
        if queue not in _CONDITIONS:
            raise BadInput(f"{quote(queue)} is not a queue ({listing(QUEUES)}).")
        return self._items.filter(_CONDITIONS[queue])

    @cached_property
    def _doubted(self) -> list[Entry]:
        """The report may lag, so what has been ruled on or reopened since is left out here."""
        ruled = Ruling.objects.filter(item=OuterRef("pk"), void=False)
        decided = self._items.filter(~Exists(ruled), status=Item.Status.DECIDED)
        doubts, entries = _doubts_of(self._project), []
        for name in self._tasks.keys() & doubts.keys():
            for keys in chunks(doubts[name]):
                for key, pk in decided.filter(task=self._tasks[name], key__in=keys).values_list("key", "id"):
                    confidence = max(doubt["confidence"] for doubt in doubts[name][key].values())
                    entries.append(Entry((round(1e6 * (1 - confidence)), pk), name, key))
        return sorted(entries, key=lambda entry: entry.position)


def doubts_about(project: Project, item: Item) -> dict[str, Doubt]:
    """By question. They give the majority away, so they belong only beside a case that has been shown."""
    return _doubts_of(project).get(item.task.name, {}).get(item.key, {})


def _doubts_of(project: Project) -> dict[str, dict[str, dict[str, Doubt]]]:
    version = Report.objects.filter(project=project).values_list("id", "computed_at").first()
    return _read_doubts(*version) if version else {}


@lru_cache(maxsize=8)
def _read_doubts(report: int, computed_at: datetime) -> dict[str, dict[str, dict[str, Doubt]]]:
    """By task, item and question. A report is too large to parse for every case."""
    doubts: dict[str, dict[str, dict[str, Doubt]]] = defaultdict(lambda: defaultdict(dict))
    for detail in Report.objects.get(pk=report).body.get("questions", ()):
        for doubt in detail["doubts"] if detail["required"] else ():
            doubts[detail["task"]][doubt["item"]][detail["question"]] = doubt
    return doubts
