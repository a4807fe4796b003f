"""What a release would hold if it were made now: which items, in which splits, with which columns."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from annotation.chunks import SIZE, chunks
from annotation.formats.release import Frozen
from annotation.formats.release.rows import FieldSurvey
from annotation.formats.release.writer import write_draft
from annotation.models import Item, Project, Round
from annotation.models.fields import from_json
from annotation.models.sql import Statement
from annotation.protocol import Protocol
from annotation.protocol.gold import Gold, choose_gold, is_released
from annotation.protocol.guidelines import Guideline
from annotation.protocol.item_placement import draw
from annotation.protocol.records import ItemRecord
from annotation.protocol.sampling import Drawn, Group, assign_splits
from annotation.protocol.stages import EXPERT
from annotation.protocol.values import as_text
from annotation.queries.records import all_records, item_ids, records
from annotation.queries.releases.history import grown_questions
from annotation.queries.voided import voided_items

EXAMPLES = 5
NEEDS_MORE = "without the labels that its split requires"
_ITEMS = Statement(
    "SELECT id, task_id, key, status, split, released, fields FROM annotation_item WHERE id IN LIST ORDER BY id"
)


@dataclass
class Plan:
    surveys: dict[str, FieldSurvey]
    keep: bool = False
    """Whether disputed items are released."""
    ids: Sequence[int] = ()
    """The `item_ids` that were surveyed."""
    drawn: dict[int, str] = field(default_factory=dict)
    """The split of each item that had none, by primary key."""
    bound: dict[str, str] = field(default_factory=dict)
    """The split of each group that this release is the first to hold. Its items that are left out then join it."""
    included: list[int] = field(default_factory=list)
    new: list[int] = field(default_factory=list)
    """The included items that no earlier release held."""
    unresolved: Counter[str] = field(default_factory=Counter)
    """By status."""
    examples: list[str] = field(default_factory=list)
    """The ids of a few unresolved items."""
    first_released: dict[int | None, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """The included items in each split, by the first release that held them, or None for this one."""
    pools: dict[str, Drawn] = field(default_factory=dict)
    """By split. Empty if nothing is drawn."""

    def include(self, pk: int, split: str, released: int | None = None) -> None:
        self.included.append(pk)
        if released is None:
            self.new.append(pk)
        self.first_released[released][split] += 1

    def rule(self, project: Project) -> dict[str, Any]:
        """How the items that no earlier release held get their splits. The release keeps this."""
        splits = project.protocol.splits
        drawn = sum(pk in self.drawn for pk in self.included)
        rule = splits.model_dump(mode="json") | {"sizes": splits.plan, "seed": project.protocol.seed}
        joined = 0 if splits.field else len(self.new) - drawn
        return rule | {"only": splits.only_split, "drawn": drawn, "joined": joined, "pools": self.pools}

    def draws(self, project: Project, number: int) -> list[dict[str, Any]]:
        """For the release `number`: each release that first held some of its items, with the rule of its draw."""
        rules = dict(project.releases.values_list("number", "draw")) | {number: self.rule(project)}
        held = {first or number: counts for first, counts in self.first_released.items() if counts}
        return [{"release": n, "items": dict(sorted(held[n].items())), "rule": rules[n]} for n in sorted(held)]

    def write(
        self, project: Project, folder: Path, progress: Callable[[float], None], guidelines: list[Guideline] | None
    ) -> Frozen:
        """Write the planned release into an empty folder, inside the `snapshot` of the plan. See `write_draft`."""

        def items() -> Iterator[ItemRecord]:
            for pk, item in all_records(project, progress, self.ids):
                if pk in self.drawn:
                    yield replace(item, split=self.drawn[pk])
                else:
                    yield self._in_its_groups_split(project.protocol, item) if item.group in self.bound else item

        columns = {name: survey.columns() for name, survey in self.surveys.items()}
        voided = (replace(item, split=self.bound.get(item.group or "", item.split)) for item in voided_items(project))
        source, grown = project.source, grown_questions(project)
        return write_draft(folder, source, items(), columns, voided, grown=grown, keep=self.keep, guidelines=guidelines)

    def _in_its_groups_split(self, protocol: Protocol, item: ItemRecord) -> ItemRecord:
        """An item that is left out, as the next release would list it, unless the split would alter its status."""
        joined = replace(item, split=self.bound[item.group or ""])
        return joined if choose_gold(protocol, joined).status == choose_gold(protocol, item).status else item

    def leave_out(self, key: str, status: str) -> None:
        self.unresolved[status] += 1
        if len(self.examples) < EXAMPLES:
            self.examples.append(key)


class Planner:
    """Works out a release's `Plan`. Call `survey` and then `draw_splits`, inside one `snapshot`."""

    def __init__(self, project: Project, *, keep: bool = False) -> None:
        self.project, self.protocol = project, project.protocol
        self.plan = Plan({name: FieldSurvey(task) for name, task in self.protocol.task.items()}, keep)
        self._placed: dict[str, Counter[str]] = defaultdict(Counter)
        self._groups: dict[int, Group] = {}
        self._members: dict[int, list[int]] = defaultdict(list)
        self._names: dict[int, str] = {}
        self._held = {status for status in Item.Status.values if is_released(Gold(status), keep=keep)}
        self._allowed: dict[frozenset[str], frozenset[str]] = {}

    def survey(self, progress: Callable[[float], None] | None = None) -> Plan:
        rounds = Round.objects.filter(task__project=self.project, stage=EXPERT, origin=Round.Origin.IMPORT)
        imported = set(rounds.values_list("item_id", flat=True)) if self.protocol.splits.expert_only else set()
        ids, names = item_ids(self.project), dict(self.project.tasks.values_list("id", "name"))
        self.plan.ids = ids
        for number, chunk in enumerate(chunks(ids)):
            rows = _ITEMS.all(chunk)
            unplaced = [pk for pk, _, _, status, split, *_ in rows if status in self._held and not split]
            found = records(self.project, unplaced) if unplaced else {}
            for pk, task_id, key, status, split, released, fields in rows:
                task = names[task_id]
                if split and (status in self._held or released):
                    self._placed[split][task] += 1
                if status not in self._held:
                    self.plan.leave_out(key, status)
                    continue
                self.plan.surveys[task].add(from_json(fields))
                if split:
                    self.plan.include(pk, split, released)
                else:
                    self._join_group(pk, found[pk], found[pk].sampled or pk in imported)
            if progress:
                progress(number * SIZE / len(ids))
        return self.plan

    def draw_splits(self) -> Plan:
        """Assign a split to each item that has none. Raises Conflict where a split cannot be filled."""
        if self._groups:
            self.plan.pools = assign_splits(self.protocol.splits, list(self._groups.values()), self._placed)
        for key, group in self._groups.items():
            split, ids = group.split or "", self._members[key]
            self.plan.drawn |= dict.fromkeys(ids, split)
            doubtful = {} if split in group.allowed else records(self.project, ids)
            for pk in ids:
                if pk in doubtful and not self._may_enter(doubtful[pk], split):
                    self.plan.leave_out(doubtful[pk].id, NEEDS_MORE)
                else:
                    self.plan.include(pk, split)
                    if key in self._names:
                        self.plan.bound[self._names[key]] = split
        return self.plan

    def _join_group(self, pk: int, item: ItemRecord, at_random: bool) -> None:
        """Items that experts saw because someone chose them must not make up a test set, which they would skew."""
        splits = self.protocol.splits
        special = bool(splits.allow_model)
        allowed = frozenset(
            name
            for name in splits.plan
            if (at_random or name not in splits.expert_only)
            and (not (special or name in splits.expert_only) or self._may_enter(item, name))
        )
        key = draw(self.protocol, "split", item.task, item.id, item.group)
        group = self._groups.setdefault(key, Group(key, self._stratum(item), allowed))
        allowed &= group.allowed
        group.allowed = self._allowed.setdefault(allowed, allowed)
        group.tasks = tuple(sorted((*group.tasks, self.protocol.task[item.task].name)))
        group.picked += item.hand_picked or item.picked_for_review
        self._members[key].append(pk)
        if item.group:
            self._names[key] = item.group

    def _may_enter(self, item: ItemRecord, split: str) -> bool:
        return choose_gold(self.protocol, replace(item, split=split)).status in self._held

    def _stratum(self, item: ItemRecord) -> str:
        name = self.protocol.splits.stratify_by
        if name is None:
            return ""
        if name in self.protocol.task[item.task].question:
            return as_text(choose_gold(self.protocol, item).answers.get(name))
        return as_text(item.fields.get(name))
