"""The job in which models answer a release's items, are scored, and have their open answers judged.

It reads a release and writes submissions. It changes no item, label or report.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import F

from annotation.chunks import chunks
from annotation.errors import Refusal
from annotation.llm.asking import Manner, ask_about
from annotation.llm.both_orders import flip_rate, is_asked_twice
from annotation.llm.client import Client, Outcome
from annotation.llm.prompts import instructions
from annotation.llm.settings import CallSettings
from annotation.llm.shots import Shots
from annotation.models import Evaluation, EvaluationReply, Job, Judging, Submission
from annotation.protocol import Task
from annotation.protocol.sampling import seeded
from annotation.protocol.values import Fields
from annotation.queries.llm.evaluations import answered_by_task, replies_to_reuse
from annotation.queries.llm.judges import open_questions
from annotation.queries.releases.lookup import files_of
from annotation.services.jobs.queue import Run
from annotation.services.jobs.runner import UNFINISHED, run_to_end
from annotation.services.llm.judge_runs import JudgeOptions, start_judging
from annotation.services.llm.parameters import EvaluateParameters, EvaluationJudge
from annotation.services.llm.runner import ADAPTED, LISTED_FAILURES, ModelJob, details_of
from annotation.services.scoring.own_runs import asker_of, submit_run
from annotation.services.scoring.submissions import unlist
from annotation.text import quote

_ON_RECORD = ("model", "shots", "reasoning", "images", "language", "temperature", "seed", "max_tokens", ADAPTED)


@dataclass(frozen=True)
class ItemToAnswer:
    task: Task
    id: str
    fields: Fields


def run_evaluations(run: Run) -> None:
    """One model's trouble does not keep the others from their turn. The job fails afterwards."""
    rows, results, troubles = list(run.job.evaluations.order_by("id")), [], list[Refusal]()
    for number, row in enumerate(rows):
        try:
            results.append(_Evaluator(run, row).work((number / len(rows), (number + 0.95) / len(rows))))
        except Refusal as refusal:
            troubles.append(Refusal(f"{row.name}: {refusal.detail}", refusal.errors))
    if troubles:
        done = [f"{result['name']} is on the leaderboard." for result in results if result["submission"]]
        details = [*(trouble.detail for trouble in troubles), *done]
        raise Refusal("\n".join(details), [error for trouble in troubles for error in trouble.errors])
    run.finish({"calls": EvaluateParameters.of(run.job).calls, "evaluations": results})


class _Evaluator(ModelJob[ItemToAnswer]):
    def __init__(self, run: Run, row: Evaluation) -> None:
        self.parameters, self.row, self.frozen = EvaluateParameters.of(run.job), row, files_of(row.release)
        super().__init__(run, self.parameters.address, Evaluation.objects.filter(pk=row.pk))
        self.actor, self.protocol = asker_of(run), self.frozen.protocol
        self.sizes = {task: self.frozen.manifest["splits"][task][split] for task, split in self._parts()}
        count, seed = self.settings["shots"], self.settings["seed"]
        self.shots = {task: Shots(self.frozen, task, row.split, count, seed) for task in self.parameters.tasks if count}

    def work(self, progress: tuple[float, float]) -> dict[str, Any]:
        self._reuse_replies()
        turns = self._plan()
        self.call_model(self._items(turns), sum(map(len, turns)), progress=progress)
        submission = None if self.is_stopped() else self._submit()
        judged = self._judge(submission, self.parameters.judge) if submission and self.parameters.judge else []
        if self.every_call_failed():
            raise Refusal(f"No item got a usable answer; {self.asked:,} failed.", self.failures())
        self.row.refresh_from_db()
        replies = self.row.replies.filter(task__in=self.parameters.tasks)
        return {
            "id": self.row.uid,
            "name": self.row.name,
            "submission": submission.uid if submission else None,
            "answered": replies.filter(problem="").count(),
            "failed": replies.exclude(problem="").count(),
            "failures": self.failures(),
            "remaining": sum(self.sizes[task] for task in self.parameters.tasks) - replies.count(),
            "stopped": self.row.stopped,
            "prompt_tokens": self.row.prompt_tokens,
            "completion_tokens": self.row.completion_tokens,
            "judgings": judged,
            **self._flips(),
        }

    def _reuse_replies(self) -> None:
        tasks = [self.protocol.task[name] for name in self.parameters.tasks]
        found = replies_to_reuse(self.row.release, self.row.name, self.settings, tasks)
        other = Evaluation.objects.filter(pk__in=found.values("evaluation")).first()
        if other and ADAPTED in other.settings:
            self.settings.setdefault(ADAPTED, other.settings[ADAPTED])
            Evaluation.objects.filter(pk=self.row.pk).update(settings=self.settings)
        for ids in chunks(list(found.values_list("pk", flat=True))):
            with transaction.atomic():
                for old in EvaluationReply.objects.filter(pk__in=ids):
                    values = {"answers": old.answers, "problem": "", "details": old.details}
                    self.row.replies.update_or_create(task=old.task, key=old.key, defaults=values)

    def _flips(self) -> dict[str, float]:
        twice = [name for name, task in self.protocol.task.items() if is_asked_twice(task)]
        return flip_rate(self.row.replies.filter(task__in=twice).values_list("details", flat=True).iterator())

    def _parts(self) -> list[tuple[str, str]]:
        return self.frozen.parts(split=self.row.split)

    def _plan(self) -> list[set[tuple[str, str]]]:
        """The items to ask about, in turns: those never tried, then those that failed once, and so on."""
        turns: dict[int, set[tuple[str, str]]] = {}
        for task in self.parameters.tasks:
            replies = self.row.replies.filter(task=task)
            answered = set(replies.filter(problem="").values_list("key", flat=True))
            failures = dict(replies.exclude(problem="").values_list("key", "failures"))
            ids = [row["id"] for row in self.frozen.gold(task, self.row.split) if row["id"] not in answered]
            ids.sort(key=lambda name: (failures.get(name, 0), seeded(self.protocol.seed, "trial", name)))
            for name in ids[: self.settings["limit"]]:
                turns.setdefault(failures.get(name, 0), set()).add((task, name))
        return [turns[failures] for failures in sorted(turns)]

    def _items(self, turns: list[set[tuple[str, str]]]) -> Iterator[ItemToAnswer]:
        for turn in turns:
            for task in self.parameters.tasks:
                for row in self.frozen.gold(task, self.row.split):
                    if (task, row["id"]) in turn:
                        yield ItemToAnswer(self.protocol.task[task], row["id"], self.frozen.shown(row))

    def _system(self, task: str) -> str:
        return instructions(self.protocol, self.protocol.task[task], self.settings["language"])

    def ask(self, client: Client, one: ItemToAnswer) -> Outcome:
        settings, name = self.settings, one.task.name
        examples = tuple((shot.fields, shot.gold) for shot in self.shots[name].before(one.id)) if self.shots else ()
        manner = Manner(self._system(name), settings["language"], settings["reasoning"], settings["images"], examples)
        return ask_about(client, one.task, one.fields, manner)

    def store(self, batch: list[tuple[ItemToAnswer, Outcome]]) -> None:
        if not Evaluation.objects.select_for_update().filter(pk=self.row.pk).values_list("pk"):
            raise Refusal("The release was retracted.")
        for one, outcome in batch:
            shots = self.shots[one.task.name].before(one.id) if self.shots else []
            details = details_of(outcome) | {"reply": outcome.reply, "examples": [shot.id for shot in shots]}
            values = {"answers": outcome.value, "problem": outcome.problem, "details": details}
            failed = 1 if outcome.problem else 0
            self.row.replies.update_or_create(
                task=one.task.name,
                key=one.id,
                defaults=values | {"failures": F("failures") + failed},
                create_defaults=values | {"failures": failed},
            )

    def failures(self) -> list[str]:
        rows = self.row.replies.filter(task__in=self.parameters.tasks).exclude(problem="").order_by("id")
        several = len(self.protocol.task) > 1
        found = rows.values_list("task", "key", "problem")[:LISTED_FAILURES]
        return [f"{f'{task} ' if several else ''}{quote(key)}: {why}" for task, key, why in found]

    def _submit(self) -> Submission | None:
        """Score the tasks in which every item has been tried, unless the entry already holds these answers."""
        self.row.refresh_from_db()
        release, earlier = self.row.release, self.row.submission
        tried = Counter(self.row.replies.values_list("task", flat=True))
        answered = answered_by_task(release, self.row.split, self.row.name)
        answered = {task: answered[task] for task, n in self.sizes.items() if task in answered and tried[task] == n}
        standing = earlier.run["answered"] if earlier and earlier.listed else {}
        if answered == standing:
            return earlier if standing else None
        # Scoring keeps the other tasks of the same sender's entry, and with them their judge's grades.
        kept = standing if earlier and earlier.user == self.run.job.user else {}
        replies = self.row.replies.filter(task__in=[task for task in answered if answered[task] != kept.get(task)])
        usable = replies.filter(problem="").values_list("answers", flat=True)
        if usable.exists() and not any(usable.iterator()):
            raise Refusal(
                "Its preference changed with the order of the candidates on every item. Ties are off, so it has no "
                "answer to score."
            )
        rows = (
            {"task": task, "id": key, "prediction": answers}
            for task, key, answers in replies.order_by("task", "key").values_list("task", "key", "answers")
        )
        about = self.row.name, self.row.split, self.settings["setting"], self._record_of(answered)
        submission = submit_run(self.actor, release, rows, *about)
        Evaluation.objects.filter(pk=self.row.pk).update(submission=submission)
        if earlier and release.submissions.filter(pk=earlier.pk, listed=True).exists():
            run_to_end(unlist(self.actor, earlier))
        return submission

    def _record_of(self, answered: dict[str, int]) -> dict[str, Any]:
        usable = self.row.replies.filter(problem="").order_by("key")
        first = {task: usable.filter(task=task)[0].details for task in answered}
        return {
            "kind": "evaluation",
            "evaluation": self.row.uid,
            **{key: self.settings[key] for key in _ON_RECORD if key in self.settings},
            "served_as": sorted({details["model"] for details in usable.values_list("details", flat=True).iterator()}),
            "release_hash": self.row.release.hash,
            "answered": answered,
            **self._flips(),
            "failed": sum(self.sizes[task] - count for task, count in answered.items()),
            "prompt_tokens": self.row.prompt_tokens,
            "completion_tokens": self.row.completion_tokens,
            "examples": {task: details["examples"] for task, details in first.items() if details["examples"]},
            "prompt": {task: f"{self._system(task)}\n\n{details['prompt']}" for task, details in first.items()},
        }

    def _judge(self, submission: Submission, judge: EvaluationJudge) -> list[dict[str, Any]]:
        pace = {key: self.settings[key] for key in ("max_tokens", "parallel", "timeout", "retries")}
        # An earlier attempt at this job may have left a judging behind.
        left = Judging.objects.filter(rubric__submission=submission, job__state__in=UNFINISHED)
        for job in Job.objects.filter(pk__in=left.values("job")):
            run_to_end(job)
        results = []
        for task, question in open_questions(self.protocol):
            if task in self.parameters.tasks and task in submission.run["answered"] and not self.is_stopped():
                how = JudgeOptions(judge.rubric, judge.top_grade, task, question, self.settings["language"])
                judging = start_judging(self.actor, submission, judge.address, CallSettings(judge.model, **pace), how)
                results.append({"task": task, "question": question} | run_to_end(judging.job).result)
        return results
