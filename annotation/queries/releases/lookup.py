"""Finding releases and reading their files."""

import hashlib
from collections.abc import Callable, Iterator
from typing import IO, Any

from django.core.files.storage import default_storage
from django.db.models import QuerySet

from annotation.access import Action, Actor, require, standing
from annotation.chunks import chunks
from annotation.errors import Conflict, Damaged, NotFound
from annotation.formats.release import Frozen, layout
from annotation.formats.release.checks import changes
from annotation.models import Project, Release
from annotation.queries.files import IMAGE_PATH, open_stored, stored_name


def releases_of(actor: Actor, project: Project) -> QuerySet[Release]:
    """A submitter may know that a release exists. Its manifest and files need `open_release`."""
    if Action.SUBMIT not in standing(actor, project).rights:
        require(actor, Action.READ_RELEASES, project)
    return project.releases.order_by("number")


def find_release(actor: Actor, project: Project, number: int | None = None) -> Release:
    """The release with this number, or with no number the newest that has not been retracted."""
    releases = releases_of(actor, project)
    release = (releases.filter(retraction="") if number is None else releases.filter(number=number)).last()
    if release is None:
        raise NotFound("This project has no release yet." if number is None else f"There is no release {number}.")
    return release


def open_release(actor: Actor, release: Release) -> Frozen:
    require(actor, Action.READ_RELEASES, release.project)
    return files_of(release)


def files_of(release: Release, *, checked: bool = True) -> Frozen:
    """Open a release's files with no access check. Jobs use this, as access was checked when they were queued.

    Opening a file that is missing, or differs from its hash, raises Damaged. `verify` does its own checking.
    """
    if release.retraction:
        raise Conflict(f"Release {release.number} has been retracted: {release.retraction}")
    whole: set[str] = set()

    def open_file(path: str) -> IO[bytes]:
        is_image = IMAGE_PATH.fullmatch(path)
        stored = path if is_image else f"{release.folder}/{path}"
        if not checked or path in whole:
            return default_storage.open(stored_name(release.project, stored))
        what = f"{'An image' if is_image else f'The file {path}'} of release {release.number}"
        file = open_stored(release.project, stored, release.manifest["files"].get(path, ""), what=what)
        whole.add(path)
        return file

    return Frozen(release.manifest, open_file)


def withholding_key(release: Release) -> bytes:
    """The secret behind the release's opaque ids. Its folder's name is random, never shown, and in every backup."""
    return hashlib.sha256(f"withholding {release.folder}".encode()).digest()


def changes_since_newest(project: Project, draft: Frozen) -> dict[str, Any] | None:
    newest = project.releases.filter(retraction="").order_by("number").last()
    try:
        return changes(files_of(newest), draft) if newest else None
    except Damaged:
        # It is being retracted, or has lost a file. Neither may stand in the way of the next release.
        return None


def gold_lines(frozen: Frozen, task: str | None, split: str | None, image_url: Callable[[str], str]) -> Iterator[bytes]:
    """Gold as JSON Lines, with a URL for each image. Raises BadInput or Damaged before the first line."""

    def lines(name: str, part: str) -> Iterator[bytes]:
        if not frozen.protocol.task[name].holds_images:
            return _blocks(frozen, layout.gold_path(name, part))
        rows = (layout.json_line(frozen.with_images(row, image_url)) for row in frozen.gold(name, part))
        return map(b"".join, chunks(rows, 100))

    parts = frozen.parts(task, split)
    for part in parts:
        frozen.protocol.find_task(part[0])
        frozen.open(layout.gold_path(*part)).close()
    return (line for part in parts for line in lines(*part))


def open_votes(frozen: Frozen) -> IO[bytes]:
    """The votes as JSON Lines. Raises Damaged."""
    return frozen.open(layout.VOTES)


def _blocks(frozen: Frozen, path: str) -> Iterator[bytes]:
    with frozen.open(path) as file:
        while block := file.read(2**18):
            yield block
