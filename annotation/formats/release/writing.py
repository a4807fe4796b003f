"""Writes a release into an empty folder, in one pass over its items."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from annotation.formats.release import layout
from annotation.formats.release.reading import Frozen
from annotation.formats.release.rows import Columns, gold_row, index_row, model_rows, ruling_rows, vote_rows
from annotation.protocol import load
from annotation.protocol.gold import DECIDED, choose_gold
from annotation.protocol.records import ItemRecord
from annotation.report import build_report


class Tally:
    """The counts of a manifest that can be recomputed from the files."""

    def __init__(self) -> None:
        self.splits: dict[str, Counter[str]] = defaultdict(Counter)
        self._omitted: Counter[str] = Counter()
        self._votes: Counter[str] = Counter()
        self._simulated = 0

    def add(self, item: ItemRecord, status: str) -> None:
        if status == DECIDED:
            self.splits[item.task][item.split or ""] += 1
        else:
            self._omitted[status] += 1
        for stage, round_ in item.rounds.items():
            self._votes[stage] += len(round_.votes)
            self._simulated += sum(vote.simulated for vote in round_.votes)

    def counts(self) -> dict[str, Any]:
        return {
            "items": sum(splits.total() for splits in self.splits.values()),
            "splits": {task: dict(sorted(splits.items())) for task, splits in self.splits.items()},
            "omitted": self._omitted.total(),
            "omitted_by_status": dict(sorted(self._omitted.items())),
            "votes": dict(sorted(self._votes.items())),
            "simulated_votes": self._simulated,
        }


def write_release(
    folder: Path, source: str, items: Iterable[ItemRecord], columns: Mapping[str, Columns], about: Mapping[str, Any]
) -> dict[str, Any]:
    """Returns the manifest. `source` is the protocol, and `about` holds the manifest's keys that no file gives."""
    (folder / layout.PROTOCOL).write_bytes(source.encode())
    manifest = {"format": layout.FORMAT, **about, **_write_rows(folder, source, items, columns).counts()}
    manifest["columns"] = {task: columns[task] for task in manifest["splits"]}
    # The figures come from the files, so that whoever has those can get the same.
    frozen = Frozen(manifest, lambda path: (folder / path).open("rb"))
    (folder / layout.REPORT).write_bytes(layout.json_line(build_report(frozen.protocol, frozen.records())))
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    manifest["files"] = {path.relative_to(folder).as_posix(): _sha256(path) for path in paths}
    manifest["hash"] = layout.release_hash(manifest)
    return manifest


def _write_rows(folder: Path, source: str, items: Iterable[ItemRecord], columns: Mapping[str, Columns]) -> Tally:
    protocol, tally = load(source), Tally()
    files: dict[str, IO[bytes]] = {}
    with ExitStack() as stack:

        def write(path: str, rows: Iterable[Any]) -> None:
            if path not in files:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                files[path] = stack.enter_context((folder / path).open("wb"))
            files[path].writelines(map(layout.json_line, rows))

        for item in items:
            task, gold = protocol.task[item.task], choose_gold(protocol, item)
            tally.add(item, gold.status)
            write(layout.ITEMS, [index_row(protocol, item, gold.status)])
            write(layout.VOTES, vote_rows(task, item))
            write(layout.RULINGS, ruling_rows(item))
            write(layout.MODELS, model_rows(item))
            if gold.status == DECIDED:
                write(layout.gold_path(item.task, item.split or ""), [gold_row(task, item, gold, columns[item.task])])
    return tally


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
