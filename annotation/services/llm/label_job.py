"""The job in which a model labels items."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery

from annotation.chunks import chunks
from annotation.errors import BadInput, Refusal
from annotation.llm.asking import Manner, ask_about
from annotation.llm.both_orders import flip_rate, is_asked_twice
from annotation.llm.client import Client, Outcome
from annotation.models import Item, ModelFailure, ModelLabel, ModelRun, Round
from annotation.protocol import Task, load
from annotation.protocol.stages import EXPERT
from annotation.protocol.values import Answers, Fields
from annotation.services.jobs.queue import Run
from annotation.services.llm.label_runs import check_same_labeller, identity
from annotation.services.llm.labels import put_labels
from annotation.services.llm.panels import refresh_panels
from annotation.services.llm.parameters import LabelParameters
from annotation.services.llm.runner import LISTED_FAILURES, ModelJob, details_of
from annotation.services.locks import lock_for_items
from annotation.services.work.seats import reset_marks
from annotation.text import quote

_READ_AHEAD = 50


@dataclass(frozen=True)
class ItemToLabel:
    pk: int
    task: Task
    fields: Fields


def run_labelling(run: Run) -> None:
    labeller = _Labeller(run)
    try:
        labeller.label()
    except Refusal:
        labeller.follow_up()
        raise
    labeller.follow_up()
    run.finish(labeller.result())


class _Labeller(ModelJob[ItemToLabel]):
    def __init__(self, run: Run) -> None:
        record = ModelRun.objects.filter(job=run.job)
        super().__init__(run, LabelParameters.of(run.job).address, record)
        self.row = record.get()
        # The whole run asks in one wording, even if the protocol is edited meanwhile.
        self.protocol = load(self.project.versions.get(number=self.row.protocol_version).source)
        self.kept = self._runs_to_keep()

    def label(self) -> None:
        if not self.settings["replace"]:
            # Another run may have gone first since this one was asked for.
            check_same_labeller(self.project, self.row.source, self.settings, list(self.row.instructions))
        ids = [pk for name in self.row.instructions for pk in self._plan(name)]
        self.call_model(self._items(ids), len(ids))

    def follow_up(self) -> None:
        """Bring panels and queues up to date with the new labels."""
        self.row.refresh_from_db()
        if self.row.labelled:
            refresh_panels(self.project, self.row.source)
            reset_marks(self.project.tasks.filter(name__in=self.row.instructions))

    def failures(self) -> list[str]:
        rows = self.row.failures.order_by("id").values_list("item__task__name", "item__key", "problem")
        several = len(self.protocol.task) > 1
        return [f"{f'{task} ' if several else ''}{quote(key)}: {why}" for task, key, why in rows[:LISTED_FAILURES]]

    def result(self) -> dict[str, Any]:
        row = self.row
        if row.failed and not row.labelled and not row.stopped:
            raise Refusal(f"No item got a usable answer; {row.failed:,} failed.", self.failures())
        twice = [name for name, task in self.protocol.task.items() if is_asked_twice(task)]
        labels = ModelLabel.objects.filter(run=row, item__task__name__in=twice)
        return {
            "name": row.source,
            "labelled": row.labelled,
            "kept": self._earlier_labels(),
            "failed": row.failed,
            "failures": self.failures(),
            "remaining": sum(self._unlabelled(name).count() for name in row.instructions),
            "stopped": row.stopped,
            "prompt_tokens": row.prompt_tokens,
            "completion_tokens": row.completion_tokens,
            **flip_rate(labels.values_list("details", flat=True).iterator()),
        }

    def _runs_to_keep(self) -> Q:
        """Select the labels that are done. With `replace`, only those made with the same settings and protocol are."""
        if not self.settings["replace"]:
            return Q()
        way = identity(self.settings), self.settings["rationale"], self.row.protocol_version
        runs = self.project.model_runs.filter(source=self.row.source)
        return Q(
            run__in=[
                r.pk for r in runs if (identity(r.settings), r.settings.get("rationale"), r.protocol_version) == way
            ]
        )

    def _live_items(self) -> QuerySet[Item]:
        tasks = self.project.tasks.filter(name__in=self.row.instructions)
        return Item.objects.filter(task__in=tasks, kind=Item.Kind.REAL).exclude(status=Item.Status.WITHDRAWN)

    def _earlier_labels(self) -> int:
        labels = ModelLabel.objects.filter(self.kept, item__in=self._live_items(), source=self.row.source)
        return labels.exclude(run=self.row).count()

    def _unlabelled(self, task: str) -> QuerySet[Item]:
        finished = ModelLabel.objects.filter(self.kept, item=OuterRef("pk"), source=self.row.source)
        return self._live_items().filter(~Exists(finished), task__name=task)

    def _plan(self, task: str) -> list[int]:
        """List the items to ask about: the experts' first, so that a trial can be scored, and failed ones last."""
        failures = ModelFailure.objects.filter(item=OuterRef("pk"))
        times = failures.filter(run__source=self.row.source).values("item").annotate(n=Count("id")).values("n")
        experts = Round.objects.filter(item=OuterRef("pk"), stage=EXPERT).exclude(state=Round.State.CANCELLED)
        ids = (
            self._unlabelled(task)
            .filter(~Exists(failures.filter(run=self.row)))
            .order_by(Subquery(times).asc(nulls_first=True), Exists(experts).desc(), "position")
            .values_list("id", flat=True)
        )
        if self.settings["limit"] is None:
            return list(ids)
        tried = ModelLabel.objects.filter(run=self.row), self.row.failures.all()
        spent = sum(rows.filter(item__task__name=task).count() for rows in tried)
        return list(ids[: max(0, self.settings["limit"] - spent)])

    def _items(self, ids: list[int]) -> Iterator[ItemToLabel]:
        for chunk in chunks(ids, _READ_AHEAD):
            rows = Item.objects.filter(pk__in=chunk).exclude(status=Item.Status.WITHDRAWN)
            found = {pk: (task, stored) for pk, task, stored in rows.values_list("id", "task__name", "fields")}
            yield from (ItemToLabel(pk, self.protocol.task[found[pk][0]], found[pk][1]) for pk in chunk if pk in found)

    def ask(self, client: Client, one: ItemToLabel) -> Outcome:
        task, settings = one.task, self.settings
        if missing := task.cleaners.keys() - one.fields.keys():
            return Outcome("", problem=f"the item has no field {quote(min(missing))}, which this run still shows")
        manner = Manner(self.row.instructions[task.name], settings["language"], settings["rationale"])
        return ask_about(client, task, one.fields, manner)

    def store(self, batch: list[tuple[ItemToLabel, Outcome]]) -> None:
        lock_for_items(self.project)
        held = Item.objects.select_for_update(no_key=True).in_bulk([one.pk for one, _ in batch])
        labels, failures = [], []
        for one, outcome in batch:
            item = held.get(one.pk)
            if item is None or item.status == Item.Status.WITHDRAWN:
                continue
            if problem := outcome.problem or self._why_outdated(one, item, outcome.value):
                failures.append(ModelFailure(run=self.row, item=item, problem=problem, reply=outcome.reply))
            else:
                labels.append(ModelLabel(item=item, answers=outcome.value, details=details_of(outcome)))
        put_labels(self.project, self.row, labels)
        ModelFailure.objects.bulk_create(failures)
        ModelRun.objects.filter(pk=self.row.pk).update(failed=F("failed") + len(failures))

    def _why_outdated(self, one: ItemToLabel, item: Item, answers: Answers) -> str:
        """Say why an answer no longer fits, if the item or the protocol changed while the model was asked."""
        if item.fields != one.fields:
            return "the item was changed while the model answered"
        try:
            task = self.project.protocol.task[one.task.name]
            # A preference that flipped may have no answer.
            if is_asked_twice(task):
                task.clean_answers(answers, item.fields, whole=False)
            else:
                task.clean_label(answers, item.fields)
        except BadInput as error:
            return f"the protocol was edited while the model answered: {error.detail}"
        return ""
