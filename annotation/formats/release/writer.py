"""Writes a release into an empty folder, in one pass over its items."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path
from types import NoneType
from typing import IO, TYPE_CHECKING, Any, Self

from annotation.chunks import chunks, work_beside_reading
from annotation.formats.release import layout
from annotation.formats.release.alike import alike
from annotation.formats.release.checks import identical_across_splits, identical_across_tasks
from annotation.formats.release.counts import ManifestCounts
from annotation.formats.release.reader import Frozen, record_of
from annotation.formats.release.rows import (
    Columns,
    Row,
    gold_cells,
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
from annotation.protocol.guidelines import Guideline
from annotation.protocol.records import AT_A_TIME, ItemRecord, VoidedItem

if TYPE_CHECKING:
    from annotation.report.builder import ReportBuilder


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

    def write_records(self, protocol: Protocol, items: Sequence[ItemRecord], golds: list[Gold]) -> Iterator[ItemRecord]:
        """Write all but these items' gold rows. Returns the records that a reader of those rows will get."""
        index = [index_row(protocol, item, gold.status, self._format) for item, gold in zip(items, golds, strict=True)]
        votes = [list(vote_rows(protocol.task[item.task], item)) for item in items]
        rulings = [list(ruling_rows(item)) if item.rulings else [] for item in items]
        labels = [list(model_rows(item)) if item.models else [] for item in items]
        self.write(layout.ITEMS, layout.json_lines(index, with_floats=_may_hold_floats(items)))
        self.write(layout.VOTES, layout.json_lines(chain(*votes), with_floats=False))
        self.write(layout.RULINGS, layout.json_lines(chain(*rulings)))
        self.write(layout.MODELS, layout.json_lines(chain(*labels)))
        return map(partial(record_of, protocol), index, votes, rulings, labels)

    def write_voided(self, items: Iterable[VoidedItem]) -> None:
        if self._format > 1:
            self.write(layout.VOIDED, b"")
            for item in items:
                self.write(layout.VOIDED, layout.json_line(voided_row(item)))
            self._files[layout.VOIDED].flush()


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
    guidelines: Sequence[Guideline] | None = (),
) -> Frozen:
    """The rows, their counts and the report, with no hashes. `source` is the protocol.

    `grown` names, by task, the questions that gained labels after some answers. `keep` releases disputed items.
    `guidelines` are those that the manifest will hold. With None, there is no report.
    """
    protocol = load(source)
    (folder / layout.PROTOCOL).write_bytes(_for_publishing(protocol).encode())
    tally = ManifestCounts(protocol, layout.FORMAT, keep=keep)
    unknown = {
        task: name_unknown_columns(protocol.task[task], questions, columns[task])
        for task, questions in (grown or {}).items()
    }

    def write(many: list[ItemRecord]) -> None:
        outcomes: dict[int, tuple[Gold, Row | None]] = {}
        for places in alike(protocol, many):
            first = many[places[0]]
            gold, cells = choose_gold(protocol, first), None
            tally.add([many[place] for place in places], gold)
            if is_released(gold, keep=keep):
                cells = gold_cells(protocol.task[first.task], first, gold)
                cells |= unknown_cells(protocol, first, gold, unknown.get(first.task, {}))
            outcomes |= dict.fromkeys(places, (gold, cells))
        for places in chunks(range(len(many)), AT_A_TIME):
            chunk = [many[place] for place in places]
            as_written = files.write_records(protocol, chunk, [outcomes[place][0] for place in places])
            if figures:
                figures.add(as_written)
            rows: dict[tuple[str, str], list[Row]] = defaultdict(list)
            for item, place in zip(chunk, places, strict=True):
                if (cells := outcomes[place][1]) is not None:
                    rows[item.task, item.split or ""].append(gold_row(item, columns[item.task], cells))
            with_floats = _may_hold_floats(chunk)
            for part, its_rows in rows.items():
                files.write(layout.gold_path(*part), layout.json_lines(its_rows, with_floats=with_floats))

    with RowFiles(folder, layout.FORMAT) as files:
        files.write_voided(voided)
        figures = None if guidelines is None else _start_report(folder, guidelines)
        work_beside_reading(write, chunks(items))
    if figures:
        write_report(folder, figures.report())
    counts = tally.counts()
    shape = {"columns": {task: columns[task] for task in counts["splits"]}, "unknown_columns": unknown}
    return in_folder(folder, {"format": layout.FORMAT, **counts, **shape, "keeps_disputed": keep})


def _start_report(folder: Path, guidelines: Sequence[Guideline]) -> "ReportBuilder":
    """The figures come from what is written, so that whoever has the files can get the same."""
    # It loads numpy, which a web process must not.
    from annotation.report.builder import ReportBuilder

    written = in_folder(folder, {"format": layout.FORMAT})
    return ReportBuilder(written.protocol, written.voided(), format=layout.FORMAT, guidelines=guidelines)


def write_report(folder: Path, report: dict[str, Any]) -> None:
    (folder / layout.REPORT).write_bytes(layout.json_line(report))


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
    """The manifest with its hashes."""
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
