"""Writes a release into an empty folder, in one pass over its items."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from types import NoneType
from typing import IO, Any, Self

from annotation.chunks import chunks, work_beside_reading
from annotation.formats.release import layout
from annotation.formats.release.checks import identical_across_splits, identical_across_tasks
from annotation.formats.release.counts import ManifestCounts
from annotation.formats.release.reader import Frozen
from annotation.formats.release.rows import (
    Columns,
    Row,
    gold_row,
    index_row,
    model_rows,
    name_unknown_columns,
    ruling_rows,
    unknown_cells,
    voided_row,
    vote_rows,
)
from annotation.protocol import Protocol, as_yaml, load
from annotation.protocol.gold import Gold, choose_gold, is_released
from annotation.protocol.records import AT_A_TIME, ItemRecord, VoidedItem


class RowFiles(ExitStack):
    """The JSON Lines files of one folder, while they are being written."""

    def __init__(self, folder: Path, format: int) -> None:
        super().__init__()
        self._folder, self._format = folder, format
        self._files: dict[str, IO[bytes]] = {}

    def __enter__(self) -> Self:
        for path in (layout.ITEMS, layout.VOTES, layout.RULINGS, layout.MODELS):
            self.write(path, b"")
        return self

    def write(self, path: str, lines: bytes) -> None:
        if path not in self._files:
            self._files[path] = self.enter_context(create(self._folder, path))
        self._files[path].write(lines)

    def write_records(self, protocol: Protocol, items: Sequence[ItemRecord]) -> list[Gold]:
        """Write all but these items' gold rows, and return their gold."""
        golds = [choose_gold(protocol, item) for item in items]
        index = [index_row(protocol, item, gold.status, self._format) for item, gold in zip(items, golds, strict=True)]
        votes = [row for item in items for row in vote_rows(protocol.task[item.task], item)]
        rulings = [row for item in items if item.rulings for row in ruling_rows(item)]
        labels = [row for item in items if item.models for row in model_rows(item)]
        self.write(layout.ITEMS, layout.json_lines(index, with_floats=_may_hold_floats(items)))
        self.write(layout.VOTES, layout.json_lines(votes, with_floats=False))
        self.write(layout.RULINGS, layout.json_lines(rulings))
        self.write(layout.MODELS, layout.json_lines(labels))
        return golds

    def write_voided(self, items: Iterable[VoidedItem]) -> None:
        if self._format > 1:
            self.write(layout.VOIDED, b"")
            for item in items:
                self.write(layout.VOIDED, layout.json_line(voided_row(item)))


def finish_release(folder: Path, draft: Frozen, about: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the manifest of the draft in the folder. `about` holds the manifest's keys that no file gives."""
    identical = {
        "identical_across_splits": identical_across_splits(draft)["items"],
        "identical_across_tasks": identical_across_tasks(draft)["items"],
    }
    return seal(folder, {"format": layout.FORMAT, **about, **draft.manifest, **identical})


def write_draft(
    folder: Path,
    source: str,
    items: Iterable[ItemRecord],
    columns: Mapping[str, Columns],
    voided: Iterable[VoidedItem] = (),
    *,
    grown: Mapping[str, Sequence[str]] | None = None,
    keep: bool = False,
) -> Frozen:
    """The rows and their counts, with neither figures nor hashes. `source` is the protocol.

    `grown` names, by task, the questions that gained labels after some answers. `keep` releases disputed items.
    """
    protocol = load(source)
    (folder / layout.PROTOCOL).write_bytes(_for_publishing(protocol).encode())
    tally = ManifestCounts(protocol, layout.FORMAT, keep=keep)
    unknown = {
        task: name_unknown_columns(protocol.task[task], questions, columns[task])
        for task, questions in (grown or {}).items()
    }

    def write(many: list[ItemRecord]) -> None:
        for chunk in chunks(many, AT_A_TIME):
            rows: dict[tuple[str, str], list[Row]] = defaultdict(list)
            golds = list(zip(chunk, files.write_records(protocol, chunk), strict=True))
            for item, gold in golds:
                tally.add(item, gold)
            for item, gold in golds:
                if is_released(gold, keep=keep):
                    row = gold_row(protocol.task[item.task], item, gold, columns[item.task])
                    if item.task in unknown:
                        row |= unknown_cells(protocol, item, gold, unknown[item.task])
                    rows[item.task, item.split or ""].append(row)
            with_floats = _may_hold_floats(chunk)
            for part, its_rows in rows.items():
                files.write(layout.gold_path(*part), layout.json_lines(its_rows, with_floats=with_floats))

    with RowFiles(folder, layout.FORMAT) as files:
        files.write_voided(voided)
        work_beside_reading(write, chunks(items))
    counts = tally.counts()
    shape = {"columns": {task: columns[task] for task in counts["splits"]}, "unknown_columns": unknown}
    return in_folder(folder, {"format": layout.FORMAT, **counts, **shape, "keeps_disputed": keep})


def _may_hold_floats(items: Iterable[ItemRecord]) -> bool:
    """Answers and tallies never do."""
    return not {type(value) for item in items for value in item.fields.values()} <= {str, int, bool, NoneType}


def _for_publishing(protocol: Protocol) -> str:
    """A platform's completion codes are worth money, and the author's comments could hold those or anything else."""
    data = protocol.as_data()
    if platform := protocol.platform:
        data["platform"] = {"name": platform.name, "id_param": platform.id_param, "completed": {"code": "REMOVED"}}
    return as_yaml(json.dumps(data, ensure_ascii=False))


def seal(folder: Path, manifest: dict[str, Any]) -> dict[str, Any]:
    """Adds the report to the folder, and returns the manifest with its hashes."""
    # The figures come from the files, so that whoever has those can get the same.
    (folder / layout.REPORT).write_bytes(layout.json_line(in_folder(folder, manifest).figures_again()))
    manifest = manifest | {"files": {path: sha256_of(folder / path) for path in paths_in(folder)}}
    return manifest | {"hash": layout.release_hash(manifest)}


def in_folder(folder: Path, manifest: Mapping[str, Any]) -> Frozen:
    return Frozen(manifest, lambda path: (folder / path).open("rb"))


def create(folder: Path, path: str) -> IO[bytes]:
    (folder / path).parent.mkdir(parents=True, exist_ok=True)
    return (folder / path).open("wb")


def paths_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
