"""Plan, start and stop the runs in which models answer a release's items for the leaderboard."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from django.db import transaction

from annotation.access import Action, Actor, require
from annotation.errors import BadInput, Conflict
from annotation.llm.asking import calls_per_item
from annotation.llm.settings import Address, CallSettings, check_installed
from annotation.llm.shots import source_of_examples
from annotation.models import Evaluation, Job, Judging, Release
from annotation.queries.llm.evaluations import answered_by_task, find_evaluation, replies_to_reuse
from annotation.queries.releases.lookup import files_of
from annotation.queries.scoring.submissions import find_split
from annotation.scoring.results_table import ZERO_SHOT
from annotation.services.audit_log import record
from annotation.services.jobs.queue import start_job
from annotation.services.jobs.runner import UNFINISHED
from annotation.services.llm.judge_runs import JudgeOptions, check_judge_options
from annotation.services.llm.parameters import EvaluateParameters, EvaluationJudge
from annotation.services.locks import lock_project
from annotation.services.texts import check_language, one_line
from annotation.text import counted, quote

MOST_SHOTS, MOST_MODELS = 100, 50


@dataclass(frozen=True)
class EvaluateOptions:
    shots: int = 0
    reasoning: bool = False
    images: bool = True
    split: str = "test"
    task: str = ""
    language: str = "en"
    limit: int | None = None
    """For a trial: at most this many items of each task."""

    @property
    def setting(self) -> str:
        """What the results table groups by."""
        words = {f"{self.shots}-shot": self.shots, "with reasoning": self.reasoning, "no images": not self.images}
        return ", ".join(word for word, applies in words.items() if applies) or ZERO_SHOT


@dataclass(frozen=True)
class EvaluationPlan:
    """What was asked for, checked, with the calls that it will take if every reply is usable."""

    release: Release
    address: Address
    options: EvaluateOptions
    judge: EvaluationJudge | None
    tasks: list[str]
    models: dict[str, CallSettings]
    """By the name of the entry."""
    calls: int
    kept: int
    """The answers that earlier runs have paid for."""
    judge_calls: int
    """An upper bound, since an answer that the judge has graded is not sent again."""

    def in_words(self) -> str:
        words = f"{counted(self.calls, 'call')} to {counted(len(self.models), 'model')}"
        words += f", and at most {self.judge_calls:,} to the judge." if self.judge else "."
        return words + (f" Kept from earlier runs: {counted(self.kept, 'answer')}." if self.kept else "")


def plan_evaluation(
    actor: Actor,
    release: Release,
    address: Address,
    models: Sequence[CallSettings],
    options: EvaluateOptions,
    judge: EvaluationJudge | None = None,
) -> EvaluationPlan:
    """Check the request and count its calls. It makes none, and stores nothing."""
    require(actor, Action.MANAGE, release.project)
    check_installed()
    frozen = files_of(release)
    _check(models, options)
    options = replace(options, split=find_split(release, options.split or "test"))
    tasks = [frozen.protocol.task[name] for name, _ in frozen.parts(options.task, options.split)]
    if not (tasks := [task for task in tasks if task.scored]):
        raise BadInput(f"There is nothing to ask: no item of {quote(options.split)} has a question that is scored.")
    if options.split not in frozen.manifest["sources"]:
        raise BadInput(f"There is nothing to score: every item of {quote(options.split)} is disputed, and has no gold.")
    for task in tasks if options.shots else ():
        source_of_examples(frozen, task.name, options.split, options.shots)
    sizes = {task.name: frozen.manifest["splits"][task.name][options.split] for task in tasks}
    open_answers = sum(sizes[task.name] for task in tasks for question in task.scored if question.is_open)
    if judge and not open_answers:
        raise BadInput("These tasks have no open answer for a judge to grade. Leave out the judge and its rubric.")
    named = {_entry_name(calling, options): calling for calling in models}
    calls = kept = 0
    for name, calling in named.items():
        reused = replies_to_reuse(release, name, asdict(calling) | asdict(options), tasks)
        answered = Counter(answered_by_task(release, options.split, name))
        answered.update(reused.values_list("task", flat=True))
        for task in tasks:
            left = sizes[task.name] - answered.get(task.name, 0)
            calls += min(left, options.limit or left) * calls_per_item(task)
            kept += answered.get(task.name, 0)
    judge_calls = open_answers * len(named) if judge else 0
    return EvaluationPlan(release, address, options, judge, list(sizes), named, calls, kept, judge_calls)


def read_judge(address: Address, model: str, rubric: str, top_grade: int) -> EvaluationJudge | None:
    """The judge of an evaluation, or None if neither a model nor a rubric is given."""
    if not model and not rubric:
        return None
    if not model:
        raise BadInput("A rubric needs a judge. Name the model that is to grade the open answers.")
    check_judge_options(JudgeOptions(rubric, top_grade))
    return EvaluationJudge(address, one_line(model, "judge's name"), rubric, top_grade)


def start_evaluation(actor: Actor, plan: EvaluationPlan) -> Job:
    """Queue one job for all the models. One that was evaluated in this way before goes on where it left off."""
    release, options = plan.release, plan.options
    require(actor, Action.MANAGE, release.project)
    with transaction.atomic():
        lock_project(release.project)
        earlier = {row.name: row for row in release.evaluations.filter(split=options.split, name__in=plan.models)}
        if busy := [name for name, row in earlier.items() if row.job.state in UNFINISHED]:
            raise Conflict(f"{quote(busy[0])} is already being evaluated.")
        parameters = EvaluateParameters(address=plan.address, tasks=plan.tasks, judge=plan.judge, calls=plan.calls)
        job = start_job(actor, release.project, parameters)
        for name, calling in plan.models.items():
            row = earlier.get(name) or Evaluation(release=release, split=options.split, name=name, settings={})
            row.settings |= asdict(calling) | asdict(options) | {"setting": options.setting, "url": plan.address.url}
            row.job, row.stopped = job, False
            row.save()
            record(actor, release.project, "evaluation_started", model=name, release=release.number)
    return job


def stop_evaluation(actor: Actor, release: Release, uid: str) -> Evaluation:
    """Start no further call to this model or its judge. The other models of its job go on."""
    evaluation = find_evaluation(actor, release, uid)
    going = {"stopped": False, "job__state__in": UNFINISHED}
    with transaction.atomic():
        if Evaluation.objects.filter(pk=evaluation.pk, **going).update(stopped=True):
            Judging.objects.filter(rubric__submission=evaluation.submission, **going).update(stopped=True)
            record(actor, release.project, "evaluation_stopped", model=evaluation.name)
    return find_evaluation(actor, release, uid)


def _check(models: Sequence[CallSettings], options: EvaluateOptions) -> None:
    if not 1 <= len(models) <= MOST_MODELS:
        raise BadInput(f"Name from 1 to {MOST_MODELS} models.")
    for calling in models:
        calling.check()
    if not 0 <= options.shots <= MOST_SHOTS:
        raise BadInput(f'"shots" must be from 0 to {MOST_SHOTS}.')
    if options.limit is not None and options.limit < 1:
        raise BadInput('"limit" is a number of items, at least 1.')
    check_language(options.language)


def _entry_name(calling: CallSettings, options: EvaluateOptions) -> str:
    """The model's name with every setting that changes its replies, so that one entry never mixes two."""
    unusual = {
        f"temperature {float(calling.temperature)}": calling.temperature != CallSettings.temperature,
        f"seed {calling.seed}": calling.seed != CallSettings.seed,
        options.language: options.language != EvaluateOptions.language,
    }
    words = [options.setting, *(word for word, applies in unusual.items() if applies)]
    return one_line(f"{calling.model} ({', '.join(words)})", "model's name with its setting")
