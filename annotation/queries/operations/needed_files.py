"""The stored files that the database names."""

from collections.abc import Iterator
from typing import NamedTuple

from annotation.chunks import SIZE
from annotation.models import Item, Job, Project, Submission
from annotation.queries.files import IMAGE_PATH, image_hash
from annotation.queries.jobs.parameters import ExportParameters
from annotation.queries.releases.exports import export_path
from annotation.queries.scoring.submissions import MISTAKES, PREDICTIONS
from annotation.text import quote


class Needed(NamedTuple):
    path: str
    sha256: str
    """Empty where none was recorded."""
    what: str


def needed_files(project: Project) -> Iterator[Needed]:
    """An image comes once for each item that shows it."""
    releases = {release.number: release for release in project.releases.filter(retraction="")}
    for number, release in releases.items():
        for path, sha256 in release.manifest["files"].items():
            yield Needed(f"{release.folder}/{path}", sha256, f"a file of release {number}")
    for job in project.jobs.filter(kind="export", state=Job.State.DONE):
        asked = ExportParameters.of(job)
        if asked.release in releases:
            path = export_path(releases[asked.release], asked.file)
            yield Needed(path, job.result["sha256"], f"the {asked.options.format} export of release {asked.release}")
    for submission in Submission.objects.filter(release__in=releases.values(), listed=True).only("folder", "model"):
        for name in (PREDICTIONS, MISTAKES):
            yield Needed(f"{submission.folder}/{name}", "", f"a file of the submission {quote(submission.model)}")
    for name, task in project.protocol.task.items():
        if task.holds_images:
            items = Item.objects.filter(task__project=project, task__name=name).exclude(status=Item.Status.WITHDRAWN)
            for key, fields in items.values_list("key", "fields").iterator(SIZE):
                for path in filter(IMAGE_PATH.fullmatch, task.images(fields)):
                    yield Needed(path, image_hash(path), f"an image of the item {quote(key)}")
