"""The tags and filters that every template has."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from django import template
from django.template.loader import render_to_string
from django.utils import dateformat
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import get_language

from annotation.protocol import Task
from annotation.protocol.blocks import BLOCKS, Block
from annotation.protocol.values import Answers, as_text, pick
from annotation.web.questions import control

register = template.Library()
register.filter("as_typed", as_text)


@register.filter
def markdown(text: str | None, slug: str = "") -> SafeString:
    # The parser is slow to load, and a server is ready sooner without it.
    from annotation.web.markdown import render_markdown

    return render_markdown(text, slug)


@register.filter
def wording(text: str | Mapping[str, str] | None) -> str:
    """A protocol's text in the active language."""
    return pick(text, get_language() or "en")


@register.filter
def day(at: datetime) -> SafeString:
    return _time(at, "j M Y")


@register.filter
def moment(at: datetime) -> SafeString:
    return _time(at, "j M Y, H:i e")


def _time(at: datetime, shown: str) -> SafeString:
    texts = (dateformat.format(at, form) for form in ("c", "j M Y, H:i:s e", shown))
    return format_html('<time datetime="{}" title="{}">{}</time>', *texts)


@register.simple_tag
def show_blocks(task: Task, content: Mapping[str, Any]) -> SafeString:
    """`content` comes from `task.visible`. static/blocks/blocks.js brings the result to life."""
    kinds = [block.type for block in task.show]
    blocks = (
        (
            " paired" if (block.field in task.pair.candidates if task.pair else _is_paired(kinds, index)) else "",
            block.type,
            format_html(' data-marked="{}"', block.field) if block.field in task.marked_fields else "",
            _render_block(task, block, content[block.field]),
        )
        for index, block in enumerate(task.show)
    )
    sections = format_html_join("", '<section class="block{}" data-block="{}"{}>{}</section>', blocks)
    viewer = render_to_string("blocks/_viewer.html") if 'class="picture"' in sections else ""
    return format_html('<div class="blocks">{}{}</div>', sections, viewer)


def _render_block(task: Task, block: Block, value: Any) -> SafeString:
    html = render_to_string(f"blocks/{block.type}.html", {"block": block, "value": value})
    # A browser would turn CRLF into one character, and so shift every later span.
    return SafeString(html.replace("\r", "&#13;")) if block.field in task.marked_fields else html


def _is_paired(kinds: Sequence[str], index: int) -> bool:
    """Neighbours of one kind are usually there to be compared, so they share a row."""
    neighbours = [*kinds[max(0, index - 1) : index], *kinds[index + 1 : index + 2]]
    return BLOCKS[kinds[index]].shares_a_row and kinds[index] in neighbours


@register.simple_tag
def ask_questions(
    questions: Sequence[Mapping[str, Any]], answers: Answers | None = None, suggestion: Answers | None = None
) -> SafeString:
    """`questions` come from `Question.describe`. static/questions/questions.js reads the answers."""
    controls = (
        (render_to_string(f"questions/{question['type']}.html", control(question, answers or {}, suggestion or {})),)
        for question in questions
    )
    return format_html('<div class="questions">{}</div>', format_html_join("", "{}", controls))


@register.filter
def part(entry: Mapping[str, Any] | str, key: str) -> str:
    """One key of a list's entry, as typed. A step may be bare text."""
    if isinstance(entry, str):
        return entry if key == "text" else ""
    return as_text(entry.get(key))


@register.filter
def attribute_pairs(attributes: Any) -> list[tuple[str, str]]:
    """A product's attributes, which may be a mapping, a list or one text, as names and values."""
    pairs = attributes.items() if isinstance(attributes, dict) else [("", attributes)]
    texts = [(name, ", ".join(map(as_text, v)) if isinstance(v, list) else as_text(v)) for name, v in pairs]
    return [(name, text) for name, text in texts if name or text]


@register.filter
def with_speakers(turns: Sequence[Mapping[str, Any]]) -> list[tuple[int, Mapping[str, Any]]]:
    """Each turn with its speaker's number, in order of first appearance."""
    speakers: dict[str, int] = {}
    return [(speakers.setdefault(part(turn, "role"), len(speakers)), turn) for turn in turns]


@register.filter
def timeline_rows(actions: Sequence[Mapping[str, Any]]) -> SafeString:
    """A template loop is several times slower, which shows at thousands of actions."""
    rows = ((part(action, "time"), part(action, "kind"), part(action, "text")) for action in actions)
    return format_html_join("", "<li><i>{}</i><b>{}</b>{}", rows)
