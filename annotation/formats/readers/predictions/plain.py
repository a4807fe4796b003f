"""A table of predictions, of any kind that an import takes."""

from collections.abc import Iterator

from annotation.formats.readers.files import DataFile
from annotation.formats.readers.items import read_items
from annotation.formats.readers.kinds import read_table
from annotation.formats.readers.names import advise
from annotation.formats.readers.predictions.rows import PredictionRow
from annotation.formats.readers.rows import BadRow
from annotation.formats.readers.tables import Request


def read(file: DataFile, request: Request) -> Iterator[PredictionRow | BadRow]:
    for row in read_items(read_table(file, request), request):
        if isinstance(row, BadRow):
            yield row
        elif row.id is None:
            yield BadRow(row.place, f'there is no column "id" or "item". {advise("id")}')
        else:
            yield PredictionRow(row.place, row.id, row.task, row.fields)
