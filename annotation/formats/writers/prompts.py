"""An item and a question as text for a model. It holds what annotators saw, and nothing else."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from annotation.formats.release import Frozen
from annotation.formats.release.rows import Row
from annotation.protocol.questions import Grid, MultiChoice, Option, OptionsQuestion, Question
from annotation.protocol.values import Fields, as_text, pick


@dataclass(frozen=True)
class Scene:
    instructions: str
    content: str
    """Refers to each image by its number."""
    images: list[str]
    fields: Fields


def scene_of(frozen: Frozen, row: Row) -> Scene:
    task, fields, images = frozen.protocol.task[row["task"]], frozen.shown(row), list[str]()

    def mention(path: str) -> str:
        images.append(path)
        return f"[Image {len(images)}]"

    shown = task.visible(fields, mention)
    blocks = [
        f"{pick(block.label) or block.field}:\n{text}"
        for block in task.show
        if (text := "\n".join(_BLOCKS[block.type](shown[block.field])))
    ]
    instructions = paragraphs(pick(frozen.protocol.instructions).strip(), pick(task.instructions).strip())
    return Scene(instructions, paragraphs(*blocks), images, fields)


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def wording(question: Question) -> str:
    return "\n".join(filter(None, [pick(question.prompt) or question.id, pick(question.help)]))


def meanings(question: OptionsQuestion, fields: Fields) -> dict[str, str]:
    """Each label that gold can have, with what annotators read for it. A class joins the words of its options."""
    words: dict[str, list[str]] = {}
    for option in question.options_for(fields):
        words.setdefault(option.counted, []).append(described(option))
    return {label: " / ".join(texts) for label, texts in words.items()}


def described(option: Option) -> str:
    label, help_ = pick(option.label) or option.id, pick(option.help)
    return f"{label} ({help_})" if help_ else label


def listed(heading: str, entries: Iterable[tuple[str, str]]) -> str:
    return "\n".join([f"{heading}:", *(f"- {name}" + (f": {text}" if text != name else "") for name, text in entries)])


def asking(question: Question, fields: Fields, name: Callable[[str], str] = str, row: Option | None = None) -> str:
    """The question, its labels under `name`, and the form of the answer. With `row`, only that row of a grid."""
    if not isinstance(question, OptionsQuestion):
        return paragraphs(wording(question), "Reply with the answer alone.")
    labels = listed("Labels", ((name(label), text) for label, text in meanings(question, fields).items()))
    rows, form = described(row) if row else "", "Reply with one label alone."
    if isinstance(question, Grid) and not row:
        rows = listed("Rows", ((each.id, described(each)) for each in question.rows))
        form = 'Reply with JSON alone, giving one label for every row: {"ROW": "LABEL", ...}'
    elif isinstance(question, MultiChoice):
        main = '"the main one of those"' if question.primary else "null"
        form = f'Reply with JSON alone: {{"labels": ["every label that applies"], "primary": {main}}}'
    return paragraphs(wording(question), rows, labels, form)


def _joined(entry: Mapping[str, Any], *keys: str) -> str:
    return " ".join(filter(None, [*(as_text(entry.get(key)) for key in keys), *entry.get("images", ())]))


def _products(products: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    for number, product in enumerate(products, 1):
        yield f"Product {number}: {_joined(product, 'title')}"
        attributes = product.get("attributes")
        for name, value in attributes.items() if isinstance(attributes, dict) else [("", attributes)]:
            text = ", ".join(map(as_text, value)) if isinstance(value, list) else as_text(value)
            if name or text:
                yield f"  {name}: {text}" if name else f"  {text}"


def _steps(steps: Iterable[Any]) -> Iterator[str]:
    for number, step in enumerate(steps, 1):
        step = {"text": step} if isinstance(step, str) else step
        yield f"{number}. {_joined(step, 'text')}"
        yield from (f"   {line}" for line in _products(step.get("products", ())))


_BLOCKS: dict[str, Callable[[Any], Iterable[str]]] = {
    "text": lambda text: [as_text(text)],
    "markdown": lambda text: [as_text(text)],
    "images": list,
    "steps": _steps,
    "products": _products,
    "dialogue": lambda turns: (f"{as_text(turn.get('role'))}: {_joined(turn, 'text')}" for turn in turns),
    "timeline": lambda actions: (_joined(action, "time", "kind", "text") for action in actions),
}
