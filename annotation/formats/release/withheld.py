"""A copy of a release without the answers of some splits. Every export that withholds is made from such a copy."""

import hmac
import shutil
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import IO, Any

from annotation.chunks import chunks
from annotation.formats.release import layout
from annotation.formats.release.checks import given_away
from annotation.formats.release.reader import Frozen
from annotation.formats.release.writer import RowFiles, create, in_folder, seal, write_report
from annotation.protocol.gold import DISPUTED, choose_gold
from annotation.protocol.records import AT_A_TIME, RESTARTED
from annotation.protocol.stages import EXPERT

OF_OPEN_SPLITS = ("labels", "model_labels", "sources", "disputed", "unknown_labels")
"""The manifest's counts by split that would say something about the answers."""

# A key that a later version adds to the manifest stays out until someone has thought about it.
_HARMLESS = (
    *("format", "slug", "number", "created_at", "protocol_version", "study", "items", "splits", "omitted"),
    *("omitted_by_status", "votes", "simulated_votes", "members", "rounds", "identical_across_splits"),
    *("identical_across_tasks", "votes_per_item", "early_stop", "suggestions", "unknown_columns", "keeps_disputed"),
)


def opaque_id(key: bytes, task: str, id: str) -> str:
    """What a withheld item is called. It starts with a letter, so that no tool reads it as a number."""
    return "x" + hmac.digest(key, f"{task}\0{id}".encode(), "sha256").hex()[:20]


def withhold(frozen: Frozen, splits: Collection[str], key: bytes, folder: Path) -> Frozen:
    """Writes the copy into an empty folder. Its figures and hashes are its own, computed from what it holds."""
    protocol, whole = frozen.protocol, frozen.manifest
    open_parts = [part for part in frozen.parts() if part[1] not in splits]
    open_splits = {split for _, split in open_parts}
    with frozen.open(layout.PROTOCOL) as source:
        (folder / layout.PROTOCOL).write_bytes(source.read())
    with RowFiles(folder, frozen.format) as files:
        voided = list(frozen.voided())
        is_open = {(item.task, item.id): item.split in open_splits for item in voided}
        # An omitted item with no split yet may be bound for a withheld one.
        kept = (item for item in frozen.records() if item.split in open_splits)
        for chunk in chunks(kept, AT_A_TIME) if open_parts else ():
            files.write_records(protocol, chunk, [choose_gold(protocol, item) for item in chunk])
            is_open |= {(item.task, item.id): True for item in chunk if (item.task, item.id) in is_open}
        files.write_voided(item for item in voided if is_open[item.task, item.id])
    for task, split in frozen.parts():
        with create(folder, path := layout.gold_path(task, split)) as target:
            if split in splits:
                target.writelines(_blind_lines(frozen, task, split, key))
            else:
                with frozen.open(path) as source:
                    shutil.copyfileobj(source, target)
    manifest: dict[str, Any] = {name: whole[name] for name in _HARMLESS if name in whole}
    for name in (name for name in OF_OPEN_SPLITS if name in whole):
        manifest[name] = {split: counts for split, counts in whole[name].items() if split in open_splits}
    if exclusion := whole["study"].get("exclusion"):
        manifest["study"] = whole["study"] | {"exclusion": exclusion | {"kappa": []}}
    manifest["given_away"] = given_away(frozen, splits)
    manifest["audit_withheld"] = _audits_cut(frozen) if open_parts else []
    manifest["columns"] = {
        task: {
            field: column
            for field, column in columns.items()
            if field in protocol.task[task].cleaners or open_splits & whole["splits"][task].keys()
        }
        for task, columns in whole["columns"].items()
    }
    manifest |= {"withheld": sorted(splits), "release_hash": whole["hash"]}
    write_report(folder, in_folder(folder, manifest).figures_again())
    manifest = seal(folder, manifest)

    def open_file(path: str) -> IO[bytes]:
        return frozen.open(path) if path.startswith("images/") else (folder / path).open("rb")

    return Frozen(manifest, open_file)


def _audits_cut(frozen: Frozen) -> list[str]:
    """The tasks whose audit would look better than it is, since items with no split are left out of the copy."""
    withdrawn = {item.task for item in frozen.voided() if item.withdrawn and item.split is None}
    unfinished = {detail["task"] for detail in frozen.report["questions"] if detail["audit"].get("unfinished")}
    return sorted(withdrawn | unfinished | _with_audited_items_omitted(frozen))


def _with_audited_items_omitted(frozen: Frozen) -> set[str]:
    """The audit keeps an item that is being redone, and one that the experts dispute on another question."""
    redone = {
        (item.task, item.id)
        for item in frozen.voided()
        if any(ended.stage == EXPERT and ended.closed and ended.why != RESTARTED for ended in item.rounds)
    }
    tasks = set()
    for row in (row for row in frozen.rows(layout.ITEMS) if row["split"] is None):
        is_disputed = row["status"] == DISPUTED and EXPERT in row["rounds"]
        if (row["task"], row["id"]) in redone or (is_disputed and len(frozen.protocol.task[row["task"]].with_gold) > 1):
            tasks.add(row["task"])
    return tasks


def _blind_lines(frozen: Frozen, task: str, split: str, key: bytes) -> Iterator[bytes]:
    """In the order of the opaque ids, since a file is often sorted by its label. SQLite sorts them on disk."""
    columns = frozen.columns(task)

    def blind() -> Iterator[tuple[str, bytes]]:
        for row in frozen.gold(task, split):
            name = opaque_id(key, task, row["id"])
            shown = {
                columns[field]["name"]: row[columns[field]["name"]] if columns[field]["type"] == "text" else value
                for field, value in frozen.shown(row).items()
            }
            yield name, layout.json_line({"id": name, "task": task, "split": split} | shown)

    with closing(sqlite3.connect("")) as spool:
        spool.execute("CREATE TABLE rows (id TEXT, line BLOB)")
        spool.executemany("INSERT INTO rows VALUES (?, ?)", blind())
        yield from (line for (line,) in spool.execute("SELECT line FROM rows ORDER BY id"))
