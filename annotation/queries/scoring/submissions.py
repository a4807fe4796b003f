"""Submissions and leaderboards. A submitter gets overall figures from here, and nothing else."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import IO, Any

from django.db.models import QuerySet
from django.utils import timezone

from annotation.access import Action, Actor, require
from annotation.chunks import chunks
from annotation.errors import BadInput, NotFound
from annotation.models import Item, Job, Project, Release, Round, Ruling, Submission
from annotation.protocol.stages import EXPERT
from annotation.protocol.values import Fields
from annotation.queries.files import open_stored
from annotation.queries.jobs.parameters import ExportParameters
from annotation.queries.releases.exports import exports_of
from annotation.queries.releases.lookup import files_of, open_release
from annotation.scoring.export_labels import Spelling, spellings_of
from annotation.scoring.predictions import Prediction, from_lines
from annotation.scoring.results_table import ResultsTable, results_table
from annotation.scoring.schema import Comparison, Judge, Mistake, Results, Suspect, Table, is_breakdown
from annotation.text import listing, quote

PREDICTIONS, MISTAKES = "predictions.jsonl", "mistakes.jsonl"
DAY = timedelta(days=1)


def sees_gold(actor: Actor, project: Project) -> bool:
    """Whether the actor may see gold answers, which a submitter may not. Raises for anyone who may not submit."""
    return Action.READ_RELEASES in require(actor, Action.SUBMIT, project).rights


def splits_of(release: Release) -> list[str]:
    """Those that have items, with `test` first. Of a retracted release, those that were scored."""
    if release.retraction:
        names = dict.fromkeys(release.leaderboards.order_by("id").values_list("split", flat=True))
    else:
        names = dict.fromkeys(name for splits in release.manifest["splits"].values() for name in splits)
    return sorted(names, key=lambda name: name != "test")


def find_split(release: Release, name: str | None) -> str:
    """The release's split with this name, or with no name the first."""
    names = splits_of(release)
    if name and name not in names:
        raise BadInput(f"Release {release.number} has no split {quote(name)} ({listing(names)}).")
    return name or next(iter(names), "test")


def submissions_of(actor: Actor, release: Release) -> QuerySet[Submission]:
    found = release.submissions.defer("results").order_by("id")
    return found if sees_gold(actor, release.project) else found.filter(user=actor.user)


def left_behind(actor: Actor, release: Release, split: str) -> list[Submission]:
    """The models on the latest earlier leaderboard of this split that were never scored on this release."""
    require(actor, Action.MANAGE, release.project)
    releases = release.project.releases.filter(number__lt=release.number, retraction="")
    earlier = Submission.objects.filter(release__in=releases, split=split, listed=True).defer("overall", "results")
    latest = earlier.order_by("release__number").values_list("release", flat=True).last()
    scored = set(release.submissions.filter(split=split).values_list("user", "model"))
    return [one for one in earlier.filter(release=latest).order_by("id") if (one.user_id, one.model) not in scored]


def find_submission(actor: Actor, release: Release, uid: str) -> Submission:
    submission = submissions_of(actor, release).filter(uid=uid).first()
    if submission is None:
        raise NotFound("There is no such submission.")
    return submission


def find_in_any_release(actor: Actor, project: Project, uid: str) -> Submission:
    require(actor, Action.MANAGE, project)
    submission = Submission.objects.filter(release__project=project, uid=uid).defer("results").first()
    if submission is None:
        raise BadInput(f"No release of this project has a submission {quote(uid)}.")
    return submission


def sender_of(submission: Submission) -> str:
    """Who submitted it: their name in the project, else their pseudonym there, else their user name."""
    if submission.user is None:
        return "command line"
    member = submission.release.project.members.filter(user=submission.user).first()
    return member.name or member.uid if member else submission.user.username


def results_for(actor: Actor, submission: Submission) -> Results:
    results: Results = submission.results if sees_gold(actor, submission.release.project) else submission.overall
    return results


def submissions_today(actor: Actor, project: Project) -> QuerySet[Job]:
    """The actor's scoring jobs of the last day. A file that was refused gave no score, so it does not count."""
    jobs = project.jobs.filter(kind="score", user=actor.user, created_at__gt=timezone.now() - DAY)
    return jobs.exclude(state=Job.State.FAILED).order_by("id")


def tables_of(actor: Actor, release: Release, split: str) -> list[Table]:
    """Empty until there is a submission."""
    return [table for table in _all_tables(actor, release, split) if not is_breakdown(table)]


def listed_names(actor: Actor, release: Release, split: str) -> dict[str, str]:
    """By submission id, each model's name on the leaderboard, where models that share a name are numbered."""
    rows = (row for table in tables_of(actor, release, split) for row in table["rows"])
    return {row["submission"]: row["raters"].removeprefix("model:") for row in rows if row["submission"]}


def results_table_of(actor: Actor, release: Release, split: str, by: str | None = None) -> ResultsTable | None:
    """None until there is a submission."""
    tables = _all_tables(actor, release, split)
    if not tables:
        return None
    settings = dict(release.submissions.filter(split=split, listed=True).values_list("uid", "setting"))
    # A submitter's tables do not name other people's submissions, so the stored ones are read.
    rows = release.leaderboards.filter(split=split).values_list("tables", flat=True).get()[0]["rows"]
    return results_table(tables, {row["raters"]: settings.get(row["submission"], "") for row in rows}, by)


def label_spellings(actor: Actor, release: Release) -> list[Spelling]:
    """How the labels are spelled in the exports that the actor may download, and so in their predictions."""
    options = ((job.uid, ExportParameters.of(job).options) for job in exports_of(actor, release).reverse())
    return spellings_of((uid, one.format, one.labels) for uid, one in options)


def _all_tables(actor: Actor, release: Release, split: str) -> list[Table]:
    is_trusted = sees_gold(actor, release.project)
    tables: list[Table] = release.leaderboards.filter(split=split).values_list("tables", flat=True).first() or []
    _name_judges(release, split, tables)
    if is_trusted:
        return tables
    own = set(submissions_of(actor, release).values_list("uid", flat=True))
    for table in tables:
        # It comes from the number of items on which two models differ.
        table["smallest_detectable"] = None
        for row in table["rows"]:
            row["submission"] = row["submission"] if row["submission"] in own else None
        for judge in table["judges"]:
            judge["submission"] = judge["submission"] if judge["submission"] in own else None
    return [table for table in tables if table["slice"] is None]


def _name_judges(release: Release, split: str, tables: list[Table]) -> None:
    judges = dict(release.submissions.filter(split=split, listed=True).values_list("uid", "judges"))
    for table in tables:
        for row in table["rows"]:
            if judge := judges.get(row["submission"] or "", {}).get(table["task"], {}).get(table["question"]):
                model = row["raters"].removeprefix("model:")
                table["judges"].append(
                    Judge(submission=row["submission"], model=model, name=judge["name"], agreement=judge["agreement"])
                )


def comparisons_of(actor: Actor, release: Release, split: str) -> list[Comparison]:
    require(actor, Action.READ_RELEASES, release.project)
    return release.leaderboards.filter(split=split).values_list("comparisons", flat=True).first() or []


def suspects_of(actor: Actor, release: Release, split: str) -> tuple[list[Suspect], int]:
    """The likeliest label errors, and how many there are in all."""
    open_release(actor, release)
    return release.leaderboards.filter(split=split).values_list("suspects", "suspect_count").first() or ([], 0)


def _open(submission: Submission, name: str) -> IO[bytes]:
    what, advice = f"A file of the submission {quote(submission.model)}", "Submit its predictions again."
    return open_stored(submission.release.project, f"{submission.folder}/{name}", what=what, advice=advice)


def mistakes_of(actor: Actor, submission: Submission) -> Iterator[Mistake]:
    """Raises before the first one."""
    open_release(actor, submission.release)
    file = _open(submission, MISTAKES)

    def read() -> Iterator[Mistake]:
        with file:
            yield from map(json.loads, file)

    return read()


def predictions_of(submission: Submission) -> dict[tuple[str, str], Prediction]:
    """By task and item id. For jobs, whose rights were checked when they were asked for."""
    files_of(submission.release)
    with _open(submission, PREDICTIONS) as file:
        return from_lines(file)


@dataclass(frozen=True)
class OpenAnswer:
    task: str
    question: str
    id: str
    fields: Fields
    gold: str
    answer: str
    judge_score: float | None


def open_answers(submission: Submission) -> Iterator[OpenAnswer]:
    """The answers that have gold to be judged by. A missing one scores 0 unjudged. For jobs, as `predictions_of`."""
    frozen, predictions = files_of(submission.release), predictions_of(submission)
    for name, _ in frozen.parts(split=submission.split):
        questions = [question.id for question in frozen.protocol.task[name].scored if question.is_open]
        for row in frozen.gold(name, submission.split) if questions else ():
            one = predictions.get((name, row["id"])) or Prediction()
            for question in questions:
                if question in one.answers and row[question] is not None:
                    given, score = one.answers[question], one.judged.get(question)
                    yield OpenAnswer(name, question, row["id"], frozen.fields(row), row[question], given, score)


def items_named(actor: Actor, project: Project, rows: Sequence[Mapping[str, Any]]) -> dict[tuple[str, str], Item]:
    """Today's items for a page of mistakes or suspects, by task and id."""
    require(actor, Action.READ_RELEASES, project)
    found: dict[tuple[str, str], Item] = {}
    for task in project.tasks.filter(name__in={row["task"] for row in rows}):
        for keys in chunks(row["id"] for row in rows if row["task"] == task.name):
            found |= {(task.name, item.key): item for item in task.items.filter(kind=Item.Kind.REAL, key__in=keys)}
    return found


def not_for_experts(items: Sequence[Item]) -> dict[int, str]:
    """By primary key, why sending an item to the experts could not change its gold."""
    reasons = {}
    for chunk in chunks(items):
        rounds = Round.objects.filter(item__in=chunk, stage=EXPERT).exclude(state=Round.State.CANCELLED)
        for pk, state in rounds.values_list("item_id", "state"):
            reasons[pk] = "with the experts" if state == Round.State.COLLECTING else "labelled by the experts"
        rulings = Ruling.objects.filter(item__in=chunk, void=False)
        reasons |= dict.fromkeys(rulings.values_list("item_id", flat=True), "settled by a ruling")
    return reasons | {item.pk: "withdrawn" for item in items if item.status == Item.Status.WITHDRAWN}
