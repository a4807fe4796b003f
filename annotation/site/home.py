"""The home folder: the embedded database, the file broker and stored files."""

import os
from pathlib import Path

from platformdirs import user_data_path


def default_home(name: str = "goldsmith") -> Path:
    return user_data_path(name, appauthor=False)


def prepare_home() -> Path:
    home = Path(os.environ.get("GOLDSMITH_HOME") or default_home()).expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    (home / "queue").mkdir(exist_ok=True)
    return home
