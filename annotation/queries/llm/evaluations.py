"""The record of a release's evaluations."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from annotation.access import Action, Actor, require
from annotation.errors import NotFound
from annotation.models import Evaluation, EvaluationReply, Release
from annotation.protocol import Task

_SHAPE_A_REPLY = ("model", "temperature", "seed", "language", "shots", "reasoning")


def evaluations_of(actor: Actor, release: Release) -> QuerySet[Evaluation]:
    """Each has the counts `answered` and `failed`."""
    require(actor, Action.MANAGE, release.project)
    found = release.evaluations.select_related("job", "submission").defer("submission__results", "submission__overall")
    return found.annotate(
        answered=Count("replies", filter=Q(replies__problem="")),
        failed=Count("replies", filter=Q(replies__problem__gt="")),
    ).order_by("-id")


def find_evaluation(actor: Actor, release: Release, uid: str) -> Evaluation:
    evaluation = evaluations_of(actor, release).filter(uid=uid).first()
    if evaluation is None:
        raise NotFound("There is no such evaluation.")
    return evaluation


def answered_by_task(release: Release, split: str, name: str) -> dict[str, int]:
    """How many items of each task have a usable reply from the evaluation with this name."""
    found = release.evaluations.filter(split=split, name=name, replies__problem="")
    return dict(found.values_list("replies__task").annotate(n=Count("replies")))


def replies_to_reuse(
    release: Release, name: str, settings: Mapping[str, Any], tasks: Iterable[Task]
) -> QuerySet[EvaluationReply]:
    """The usable replies that this evaluation lacks, and that the same one with or without images has paid for.

    They are those of the tasks that show no image, whose prompts are the same in both.
    """
    rows = release.evaluations.filter(split=settings["split"])
    alike = [
        row for row in rows.exclude(name=name) if all(row.settings[key] == settings[key] for key in _SHAPE_A_REPLY)
    ]
    plain = [task.name for task in tasks if not task.holds_images]
    usable = EvaluationReply.objects.filter(problem="")
    own = usable.filter(evaluation__in=rows.filter(name=name), task=OuterRef("task"), key=OuterRef("key"))
    return usable.filter(~Exists(own), evaluation__in=alike, task__in=plain)
