"""The home folder: the embedded database, the file broker, stored files and the secret key."""

import os
import secrets
import tempfile
from pathlib import Path

from platformdirs import user_data_path


def default_home(name: str = "goldsmith") -> Path:
    return user_data_path(name, appauthor=False)


def prepare_home() -> Path:
    home = Path(os.environ.get("GOLDSMITH_HOME") or default_home()).expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    (home / "queue").mkdir(exist_ok=True)
    return home


def secret_key(home: Path) -> str:
    """Made on first use. Linking a finished file lets several processes start at once and agree."""
    path = home / "secret-key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=home) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            try:
                os.link(draft.name, path)
            except FileExistsError:
                return path.read_text()
    return path.read_text()
