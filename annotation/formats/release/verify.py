"""Recomputes a release from its own files."""

import hashlib
import math
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from annotation.errors import Refusal
from annotation.formats.release import layout
from annotation.formats.release.counts import ManifestCounts
from annotation.formats.release.reader import Frozen
from annotation.formats.release.rows import gold_cells, unknown_cells
from annotation.formats.release.withheld import OF_OPEN_SPLITS
from annotation.protocol.gold import choose_gold, is_released
from annotation.protocol.records import ItemRecord
from annotation.report.names import measure_name
from annotation.text import quote, with_interval

MOST_LISTED = 50


def verify_release(frozen: Frozen) -> list[str]:
    """What is wrong. Gold and figures are recomputed, so a label shows even if the hashes were changed too."""
    if frozen.manifest.get("format") not in layout.FORMATS:
        return [f"Its format is {quote(frozen.manifest.get('format'))}, which this version cannot read. Upgrade."]
    problems: list[str] = []
    checks = {"hashes": _hashes, "images": _images, "gold": _gold, "rows": _withheld, "figures": _figures}
    for name, check in checks.items():
        try:
            problems.extend(islice(check(frozen), MOST_LISTED))
        except FileNotFoundError:
            problems.append(f"The {name} could not be checked, since a file is missing.")
        except (Refusal, ValueError, LookupError, TypeError, AttributeError) as error:
            problems.append(f"The {name} could not be checked, since a file is malformed: {error}")
    return problems


def changed(frozen: Frozen, path: str, sha256: str) -> Iterator[str]:
    try:
        with frozen.open(path) as file:
            digest = hashlib.sha256()
            while block := file.read(2**20):
                digest.update(block)
    except FileNotFoundError:
        yield f"{path} is missing."
    else:
        if digest.hexdigest() != sha256:
            yield f"{path} has been changed: it does not match its hash."


def _hashes(frozen: Frozen) -> Iterator[str]:
    if layout.release_hash(frozen.manifest) != frozen.manifest["hash"]:
        yield f"{layout.MANIFEST} has been changed: it does not match the release's hash."
    for path, sha256 in frozen.manifest["files"].items():
        yield from changed(frozen, path, sha256)


def _images(frozen: Frozen) -> Iterator[str]:
    paths = {path for row in frozen.gold() for path in frozen.protocol.task[row["task"]].images(frozen.fields(row))}
    for path in sorted(paths):
        yield from changed(frozen, path, path.removeprefix("images/").partition(".")[0])


def _gold(frozen: Frozen) -> Iterator[str]:
    protocol, tally = frozen.protocol, ManifestCounts(frozen.protocol, frozen.format, keep=frozen.keeps_disputed)
    files = {part: frozen.gold(*part) for part in frozen.parts() if part[1] not in frozen.withheld}
    split_of: dict[str, str | None] = {}
    for item in frozen.records():
        gold, name = choose_gold(protocol, item), f"The item {quote(item.id)} of {quote(item.task)}"
        tally.add([item], gold)
        yield from (f"{name} {problem}." for problem in seat_problems(item))
        if not is_released(gold, keep=frozen.keeps_disputed):
            continue
        if item.group and split_of.setdefault(item.group, item.split) != item.split:
            yield f"The group {quote(item.group)} is in two splits."
        row = next(files.get((item.task, item.split or ""), iter(())), None)
        if row is None or (row["id"], row["task"], row["split"]) != (item.id, item.task, item.split):
            yield f"{name} is missing from the split {quote(item.split)}, or out of place in it."
            return
        unknown = unknown_cells(protocol, item, gold, frozen.unknown_columns(item.task))
        for key, value in (gold_cells(protocol.task[item.task], item, gold) | unknown).items():
            if row.get(key) != value:
                yield f"{name} has {quote(row.get(key))} as {quote(key)}, but its votes give {quote(value)}."
    for part, rows in files.items():
        if extra := next(rows, None):
            yield f"{layout.gold_path(*part)} has the item {quote(extra['id'])}, which its votes do not decide."
    for key, value in tally.counts().items():
        # The other counts of an export that withholds are those of the whole release.
        is_of_open_splits = key in OF_OPEN_SPLITS and (frozen.format > 1 or key != "sources")
        if (not frozen.withheld or is_of_open_splits) and frozen.manifest[key] != value:
            stated = quote(frozen.manifest[key])
            yield f"{layout.MANIFEST} has {stated} as {quote(key)}, but the files give {quote(value)}."


def _withheld(frozen: Frozen) -> Iterator[str]:
    """Calling a split withheld must not let rows with answers escape being recomputed."""
    for task, split in frozen.parts() if frozen.withheld else ():
        count, questions = 0, {question.id for question in frozen.protocol.task[task].with_gold}
        for row in frozen.gold(task, split):
            count += 1
            if split in frozen.withheld and questions & row.keys():
                yield f"{layout.gold_path(task, split)} is said to be withheld, but it holds answers."
                return
        if count != (stated := frozen.manifest["splits"][task][split]):
            yield f"{layout.gold_path(task, split)} has {count:,} rows, but {layout.MANIFEST} says {stated}."


def seat_problems(item: ItemRecord) -> Iterator[str]:
    """How an item breaks "exactly N"."""
    for stage, round_ in item.rounds.items():
        seats = [vote.seat for vote in round_.votes]
        if len(set(seats)) < len(seats) or not all(1 <= seat <= round_.seats for seat in seats):
            yield f"has {stage} votes beyond its {round_.seats} seats"
    workers = [vote.worker for round_ in item.rounds.values() for vote in round_.votes]
    if len(set(workers)) < len(workers):
        yield "has two votes from one member"


def _figures(frozen: Frozen) -> Iterator[str]:
    """A later version may add figures, so only those that the release states are compared."""
    again = {_identity(figure): figure for figure in frozen.figures_again()["figures"]}
    for figure in frozen.report["figures"]:
        other = again.get(_identity(figure), {})
        for key in ("value", "low", "high", "n"):
            if not _close(figure[key], other.get(key)):
                name = f"{figure['measure']} of {quote(figure['raters'])} on {quote(figure['question'])}"
                yield f"{layout.REPORT} has {figure[key]} as the {key} of {name}, but the votes give {other.get(key)}."
                break


def outdated_figures(frozen: Frozen, newer: Mapping[str, Any]) -> list[str]:
    """Where the figures of a release in an older format differ from the `newer` report's, slices aside."""
    again, lines = {_identity(figure): figure for figure in newer["figures"]}, []
    for figure in frozen.report["figures"]:
        other = again.get(_identity(figure))
        if other and not figure["slice"] and not all(_close(figure[k], other[k]) for k in ("value", "low", "high")):
            name = f"{measure_name(figure['measure'], figure['variant'])} ({figure['measure']}) of {figure['raters']}"
            label = f", label {quote(figure['label'])}" if figure["label"] else ""
            lines.append(
                f"{name} on {figure['task']}/{figure['question']}{label}: {_stated(figure)} would be {_stated(other)}."
            )
    return lines


def _stated(figure: Mapping[str, Any]) -> str:
    if figure["value"] is None:
        return f"undefined ({figure['reason']})"
    return with_interval(figure["value"], figure["low"], figure["high"])


def _identity(figure: dict[str, Any]) -> str:
    keys = ("task", "question", "measure", "variant", "raters", "against", "label", "slice", "split")
    return repr([figure[key] for key in keys])


def _close(one: float | None, other: float | None) -> bool:
    return one is other if one is None or other is None else math.isclose(one, other, abs_tol=1e-7)
