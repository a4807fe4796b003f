"""Reads a model's predictions: a plain table, or the logs of an evaluation harness."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from annotation.formats.readers.bundles import open_bundle
from annotation.formats.readers.predictions import plain
from annotation.formats.readers.predictions.rows import PREDICTION, PredictionRow
from annotation.formats.readers.rows import BadRow
from annotation.formats.readers.tables import Request

__all__ = ["PREDICTION", "PredictionRow", "read_predictions"]


def read_predictions(path: Path, name: str, request: Request) -> Iterator[PredictionRow | BadRow]:
    """`path` is a file, or a zip or folder of them. `request.known` names the columns that matter."""
    with ExitStack() as cleanup:
        for file in open_bundle(path, name, path.is_dir(), cleanup).files:
            yield from plain.read(file, request)
