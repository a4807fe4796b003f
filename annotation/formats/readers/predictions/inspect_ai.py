"""Inspect's logs: an `.eval`, which is a zip with a member for each sample, or one JSON document."""

import json
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

from annotation.errors import BadInput
from annotation.formats import limits
from annotation.formats.readers.bundles import open_zip
from annotation.formats.readers.files import UNPACKING_ERRORS, DataFile, unreadable
from annotation.formats.readers.predictions.rows import Picked, PredictionRow, logged_row, storable
from annotation.formats.readers.rows import BadRow
from annotation.formats.readers.tables import Request, RowFault
from annotation.protocol.values import as_text

DOCUMENT_BYTES = 256 * limits.MB
"""A JSON log, or one sample of an `.eval`, is parsed whole."""

_ZSTANDARD = 93
_HEADERS = {"header.json", "_journal/start.json"}
_LOCAL_HEADER = struct.Struct("<26xHH")
_LETTERS = re.compile(r"[A-Z](\s*,\s*[A-Z])*")
_ANSWER_LINE = re.compile(r"^\s*ANSWER\s*:\s*([A-Z](?:\s*,\s*[A-Z])*)\W*$", re.MULTILINE | re.IGNORECASE)


def recognises(file: DataFile) -> bool:
    start = file.start(2**16)
    if start.startswith(b"PK"):
        try:
            with open_zip(file.on_disk(), file.name) as archive:
                return not _HEADERS.isdisjoint(archive.namelist())
        except UNPACKING_ERRORS as error:
            raise unreadable(file.name, error) from error
    has_keys = re.search(rb'"status"\s*:\s*"', start) and re.search(rb'"eval"\s*:\s*\{', start)
    # A table in JSON Lines may have columns of those names.
    return bool(has_keys) and start.lstrip().startswith(b"{") and not re.match(rb"\s*\{.*\}\s*\n\s*\{", start)


def read(file: DataFile, request: Request) -> Iterator[PredictionRow | BadRow]:
    """With several epochs an id repeats. Only the first epoch is read."""
    samples = _archived_samples(file) if file.start(2) == b"PK" else _listed_samples(file)
    for number, sample in enumerate(samples, 1):
        place = f"{file.name} sample {number}"
        try:
            if sample.get("epoch", 1) == 1:
                yield _row(place, sample)
            else:
                request.note("The log has several epochs, of which the first was scored.")
        except RowFault as fault:
            yield BadRow(place, str(fault))
        except (ValueError, LookupError, TypeError, AttributeError):
            yield BadRow(place, "it is not a sample as Inspect logs them.")


def _row(place: str, sample: Mapping[str, Any]) -> PredictionRow:
    origin = {**(sample.get("metadata") or {}), "id": sample.get("id")}
    scores, reply = sample.get("scores") or {}, _reply(sample)
    # A score's `value` is a grade, in which C stands for "correct". Only `answer` says what the model chose.
    answers = [storable(as_text(score.get("answer"))) for score in (scores.get("choice"), *scores.values()) if score]
    if not sample.get("choices") and "choice" not in scores:
        return logged_row(place, origin, next(filter(None, answers), reply))
    letters = answers[0].strip() if answers else "".join(_ANSWER_LINE.findall(reply)[-1:]).upper()
    positions = [ord(one.strip()) - ord("A") for one in letters.split(",")] if _LETTERS.fullmatch(letters) else []
    # An export offers each label's wording, and keeps the labels themselves in the metadata.
    choices = (origin.get("choices") if "question" in origin else None) or sample.get("choices") or []
    picked = Picked(positions, [storable(as_text(choice)) for choice in choices], reply or letters)
    return logged_row(place, origin, picked if picked.reply else None)


def _reply(sample: Mapping[str, Any]) -> str:
    output = sample.get("output") or {}
    content = output.get("completion") or next((one["message"]["content"] for one in output.get("choices") or ()), "")
    if isinstance(content, list):
        content = "\n".join(part["text"] for part in content if part.get("type") == "text")
    attachments = sample.get("attachments") or {}
    return storable(attachments.get(content.removeprefix("attachment://"), content))


def _listed_samples(file: DataFile) -> list[Any]:
    log = _parse(file.start(DOCUMENT_BYTES + 1), file.name)
    samples = log.get("samples") if isinstance(log, dict) else None
    if not isinstance(samples, list):
        raise BadInput(f"{file.name} is a log of Inspect without its samples. Run it again without --no-log-samples.")
    return samples


def _archived_samples(file: DataFile) -> Iterator[Any]:
    path = file.on_disk()
    try:
        with open_zip(path, file.name) as archive, path.open("rb") as stream:
            # A sample that was tried again is stored again, under the same name.
            entries = {entry.filename: entry for entry in archive.infolist()}
            for name, entry in entries.items():
                if not re.fullmatch(r"samples/.*\.json", name, re.DOTALL):
                    continue
                if max(entry.file_size, entry.compress_size) > DOCUMENT_BYTES:
                    raise _too_large(f"A sample of {file.name}")
                if entry.compress_type == _ZSTANDARD:
                    stream.seek(entry.header_offset)
                    stream.seek(sum(_LOCAL_HEADER.unpack(stream.read(_LOCAL_HEADER.size))), 1)
                    data = _unpack(stream.read(entry.compress_size), entry)
                elif entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    with archive.open(entry) as member:
                        data = member.read(entry.file_size)
                else:
                    raise zipfile.BadZipFile("a sample has an unknown compression")
                yield _parse(data, f"A sample of {file.name}")
    except (*UNPACKING_ERRORS, struct.error) as error:
        raise unreadable(file.name, error) from error


def _unpack(packed: bytes, entry: zipfile.ZipInfo) -> bytes:
    """zipfile reads Zstandard only from Python 3.14, and then with no bound on memory."""
    import pyarrow as pa

    data: bytes = pa.CompressedInputStream(pa.BufferReader(packed), "zstd").read(entry.file_size)
    if zlib.crc32(data) != entry.CRC:
        raise zipfile.BadZipFile("a sample's checksum is wrong")
    return data


def _parse(data: bytes, name: str) -> Any:
    if len(data) > DOCUMENT_BYTES:
        raise _too_large(name)
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        raise BadInput(f"{name} is not valid JSON. The log may be cut short.") from None


def _too_large(name: str) -> BadInput:
    return BadInput(
        f"{name} is over the limit of {limits.in_words(DOCUMENT_BYTES)}. "
        "Have Inspect write an .eval log, with --no-log-images."
    )
