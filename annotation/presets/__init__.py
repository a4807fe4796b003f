"""Protocols to start from. Each folder here is one: `protocol.yaml`, sample items as `TASK.jsonl`, and their images."""

from pathlib import Path

from annotation.errors import BadInput

PROTOCOL = "protocol.yaml"
_ROOT = Path(__file__).parent


def names() -> list[str]:
    return sorted(path.parent.name for path in _ROOT.glob(f"*/{PROTOCOL}"))


def folder(name: str) -> Path:
    if name not in names():
        raise BadInput(f'There is no preset "{name}" ({", ".join(names())}).')
    return _ROOT / name


def source(name: str) -> str:
    """The preset's protocol, as written."""
    return (folder(name) / PROTOCOL).read_text(encoding="utf-8")


def samples(name: str) -> dict[str, Path]:
    """Each task's file of sample items. Its rows name their task, and their images by relative path."""
    return {path.stem: path for path in sorted(folder(name).glob("*.jsonl"))}
