"""The real tools that open exports. They live in an environment of their own, and run offline:

python -m venv .venv-consumers && .venv-consumers/bin/pip install -r tests/consumers/requirements.txt
"""

import os
import subprocess
from pathlib import Path

import pytest

_USUAL = Path(__file__).parents[2] / ".venv-consumers/bin/python"


def consumers_python():
    """Skips the test where the tools are not installed."""
    python = Path(os.environ.get("CONSUMERS_PYTHON") or _USUAL)
    if not python.exists():
        pytest.skip("needs tests/consumers/requirements.txt in .venv-consumers, or that python in CONSUMERS_PYTHON")
    return python


def run_consumer(*arguments, cwd):
    """Runs that python, such as with `"-m", "lm_eval", ...`, and returns what it printed. Caches go under `cwd`."""
    caches = {
        name: str(Path(cwd) / ".cache") for name in ("HF_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "CROISSANT_CACHE")
    }
    offline = dict.fromkeys(("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE", "HF_HUB_DISABLE_TELEMETRY"), "1")
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment = inherited | caches | offline | {"INSPECT_DISPLAY": "none", "TQDM_DISABLE": "1"}
    command = [consumers_python(), *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, f"{done.stdout[-3000:]}\n{done.stderr[-6000:]}"
    return done.stdout
