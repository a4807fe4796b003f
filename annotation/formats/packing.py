"""Makes one zip of files that came together, such as a spreadsheet and its photos."""

import shutil
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from annotation.errors import BadInput
from annotation.formats.readers.bundles import entry_name, open_zip
from annotation.formats.readers.files import UNPACKING_ERRORS, unreadable


def pack(files: Sequence[tuple[str, IO[bytes]]], target: Path) -> None:
    """One of the files may itself be a zip. The others are added to a copy of it, so nothing is unpacked."""
    zips = [(name, stream) for name, stream in files if name.lower().endswith(".zip")]
    if len(zips) > 1:
        raise BadInput("Send one zip at a time. It may come with other files, such as the spreadsheet.")
    for name, stream in zips:
        with target.open("wb") as copy:
            shutil.copyfileobj(stream, copy)
        try:
            open_zip(target, name).close()
        except (*UNPACKING_ERRORS, UnicodeDecodeError) as error:
            raise unreadable(name, error) from error
    with zipfile.ZipFile(target, "a" if zips else "w") as archive:
        for entry in archive.infolist():
            # zipfile would store its own reading of these names as UTF-8, which is wrong for GBK and for macOS.
            entry.filename = entry_name(entry) + "/" * entry.is_dir()
        taken = set(archive.namelist())
        for name, stream in files:
            if name in taken:
                raise BadInput(f'Two of the files are called "{name}". Rename one, or leave it out.')
            if (name, stream) not in zips:
                taken.add(name)
                with archive.open(name, "w", force_zip64=True) as member:
                    shutil.copyfileobj(stream, member)
