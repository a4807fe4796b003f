"""The job in which a model grades a submission's open answers."""

from django.db import transaction
from django.db.models import F

from annotation.chunks import chunks
from annotation.errors import BadInput, Refusal
from annotation.llm.client import Client, Outcome
from annotation.llm.judge_prompts import clean_grade, judge_prompt
from annotation.models import Item, Judgement, Judging, Rubric, SampledAnswer
from annotation.protocol.sampling import seeded
from annotation.queries.projects.lookup import real_items
from annotation.queries.releases.lookup import files_of
from annotation.queries.scoring.submissions import OpenAnswer, open_answers
from annotation.services.jobs.queue import Run
from annotation.services.jobs.runner import run_to_end
from annotation.services.llm.judge_agreement import check_judge
from annotation.services.llm.label_runs import identity
from annotation.services.llm.parameters import JudgeParameters
from annotation.services.llm.runner import LISTED_FAILURES, ModelJob, details_of
from annotation.services.locks import lock_project
from annotation.services.scoring.judge_scores import set_judge_scores
from annotation.text import quote


def run_judging(run: Run) -> None:
    _Judge(run).work()


class _Judge(ModelJob[OpenAnswer]):
    def __init__(self, run: Run) -> None:
        parameters = JudgeParameters.of(run.job)
        record = Judging.objects.filter(uid=parameters.judging)
        super().__init__(run, parameters.address, record)
        self.row = record.get()
        self.rubric = self.row.rubric
        self.protocol = files_of(self.rubric.submission.release).protocol
        about = self.rubric.task, self.rubric.question
        answers = (one for one in open_answers(self.rubric.submission) if (one.task, one.question) == about)
        self.answers = sorted(answers, key=self._position)

    def work(self) -> None:
        if not self.answers:
            raise BadInput(
                f"The submission has no answer to {quote(self.rubric.question)} in {quote(self.rubric.task)}."
            )
        Judging.objects.filter(pk=self.row.pk).update(answers=len(self.answers))
        self._reuse_grades()
        graded, failures = self._grades(), dict(self.row.judgements.values_list("key", "failures"))
        waiting = sorted((one for one in self.answers if one.id not in graded), key=lambda one: failures.get(one.id, 0))
        waiting = waiting[: self.settings["limit"]]
        self.call_model(waiting, len(waiting), progress=(0, 0.95))
        grades = self._grades()
        if self.every_call_failed():
            raise Refusal("No answer got a usable grade.", self.failures())
        # A mean over some of the answers would not be the model's score.
        if len(grades) == len(self.answers):
            self._publish(grades)
        self.row.refresh_from_db()
        self.run.finish(
            {
                "judging": self.row.uid,
                "graded": len(grades),
                "remaining": len(self.answers) - len(grades),
                "failed": self.row.judgements.filter(grade=None).count(),
                "failures": self.failures(),
                "score": sum(grades.values()) / len(grades) / self.rubric.top_grade if grades else None,
                "prompt_tokens": self.row.prompt_tokens,
                "completion_tokens": self.row.completion_tokens,
            }
        )

    def _reuse_grades(self) -> None:
        """Copy this judge's grades for the answers that are the same in an earlier submission of the same name."""
        rubric, submission = self.rubric, self.rubric.submission
        earlier = Judging.objects.exclude(pk=self.row.pk).filter(
            rubric__submission__release=submission.release_id,
            rubric__submission__model=submission.model,
            rubric__task=rubric.task,
            rubric__question=rubric.question,
            instructions=self.row.instructions,
        )
        alike = [judging for judging in earlier if identity(judging.settings) == identity(self.settings)]
        answers = {one.id: one.answer for one in self.answers}
        copies = (
            Judgement(judging=self.row, key=old.key, grade=old.grade, details=old.details)
            for old in Judgement.objects.filter(judging__in=alike, grade__isnull=False)
            if answers.get(old.key) == old.details["answer"]
        )
        Judgement.objects.bulk_create(copies, ignore_conflicts=True, batch_size=500)

    def _position(self, one: OpenAnswer) -> int:
        """Return the answer's place in a seeded order. It differs by submission, so an expert's queue mixes models."""
        submission = self.rubric.submission
        return seeded(self.protocol.seed, "grading", submission.model, one.task, one.question, one.id)

    def _grades(self) -> dict[str, int]:
        return {key: grade for key, grade in self.row.judgements.values_list("key", "grade") if grade is not None}

    def failures(self) -> list[str]:
        rows = self.row.judgements.filter(grade=None).order_by("id").values_list("key", "problem")
        return [f"{quote(key)}: {problem}" for key, problem in rows[:LISTED_FAILURES]]

    def ask(self, client: Client, one: OpenAnswer) -> Outcome:
        task, top = self.protocol.task[one.task], self.rubric.top_grade
        about = task, one.question, one.fields, self.settings["language"]
        prompt = judge_prompt(self.row.instructions, *about, gold=one.gold, answer=one.answer, top_grade=top)
        return client.ask(prompt, lambda given: clean_grade(given.get("grade"), top))

    def store(self, batch: list[tuple[OpenAnswer, Outcome]]) -> None:
        for one, outcome in batch:
            details = details_of(outcome) | {"answer": one.answer, "gold": one.gold, "reply": outcome.reply}
            values = {"grade": outcome.value, "problem": outcome.problem, "details": details}
            failed = 1 if outcome.problem else 0
            self.row.judgements.update_or_create(
                key=one.id,
                defaults=values | {"failures": F("failures") + failed},
                create_defaults=values | {"failures": failed},
            )

    def _publish(self, grades: dict[str, int]) -> None:
        rubric, project = self.rubric, self.run.project
        rivals = Rubric.objects.filter(submission=rubric.submission, task=rubric.task, question=rubric.question)
        scores = {key: grade / rubric.top_grade for key, grade in grades.items()}
        with transaction.atomic():
            lock_project(project)
            # Until the new scores are in place, no judge's agreement may be stored with them.
            Judging.objects.filter(rubric__in=rivals).update(in_use=False)
            scoring = set_judge_scores(
                self.run.actor, rubric.submission, rubric.task, rubric.question, scores, judge=self.settings["model"]
            )
        run_to_end(scoring)
        with transaction.atomic():
            lock_project(project)
            rivals.update(in_use=False)
            rivals.filter(pk=rubric.pk).update(in_use=True)
            Judging.objects.filter(pk=self.row.pk).update(in_use=True)
            self._draw_sample()
        check_judge(self.row.pk)

    def _draw_sample(self) -> None:
        task = self.protocol.task[self.rubric.task]
        items = real_items(self.run.project).filter(task__name=task.name).exclude(status=Item.Status.WITHDRAWN)
        for drawn in chunks(self.answers[: self.settings["sample"]]):
            ids = dict(items.filter(key__in=[one.id for one in drawn]).values_list("key", "id"))
            rows = (
                SampledAnswer(
                    rubric=self.rubric,
                    item_id=ids[one.id],
                    position=self._position(one),
                    fields=task.visible(one.fields, str),
                    gold=one.gold,
                    answer=one.answer,
                )
                for one in drawn
                if one.id in ids
            )
            SampledAnswer.objects.bulk_create(rows, ignore_conflicts=True)
