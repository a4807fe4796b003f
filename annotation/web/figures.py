"""How every page prints and draws a figure: anything with `value`, `low`, `high`, `n` and `reason`.

{% figure f %}                  the value, its interval drawn and printed, and n; or why it is undefined
{% figure f bar=False n=False %}
{% figure f percent=True %}     the default for a `measure` that is a share; kappas get three decimals
{% interval_bar f %}            the drawing alone; `start` and `end` set another axis
{{ f|figure_text }}             0.157 (0.140 to 0.174)
{{ f.measure|measure_name }}, {{ f.raters|raters_name }}, {{ value|decimal }}, {{ value|percent }}
"""

from collections.abc import Mapping
from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from annotation.report.names import measure_name, raters_name
from annotation.text import interval

register = template.Library()
register.filter(measure_name)
register.filter(raters_name)

SHARES = frozenset(
    {"accuracy", "raw_agreement", "error_rate", "acceptance_rate", "winning_rate", "win_rate", "position_bias"}
    | {"label_share"}
)
MINUS = "\N{MINUS SIGN}"
_CHANCE_CORRECTED = frozenset({"fleiss_kappa", "cohen_kappa", "krippendorff_alpha", "gwet_ac1"})
_KAPPA_START = -0.25
_AXES = {"position_effect": (-2, 2)}
_WIDTH, _INSET = 120, 4


@register.filter
def decimal(value: float | None, places: int = 3) -> str:
    return "" if value is None else f"{value:z.{places}f}".replace("-", MINUS)


@register.filter("percent")
def as_percent(value: float | None, places: int = 1) -> str:
    return "" if value is None else f"{value:z.{places}%}".replace("-", MINUS)


@register.filter
def figure_text(figure: Any, percent: bool | None = None) -> str:
    found = _as_mapping(figure)
    if found.get("value") is None:
        return found.get("reason") or "Not computed yet"
    value, span = _printed(found, percent)
    return f"{value} ({span})" if span else value


def value_text(figure: Mapping[str, Any]) -> str:
    """The value alone, as `figure` prints it."""
    return _printed(figure, None)[0]


@register.simple_tag
def figure(figure: Any, *, percent: bool | None = None, bar: bool = True, n: bool = True) -> SafeString:
    found = _as_mapping(figure)
    if found.get("value") is None:
        return format_html('<span class="figure"><small>{}</small></span>', figure_text(found))
    value, span = _printed(found, percent)
    details = ", ".join(filter(None, [span, f"n\u00a0=\u00a0{found['n']:,}" if n else ""]))
    drawn = interval_bar(found) if bar else ""
    # It holds only numbers, so there is nothing to escape.
    return SafeString(f'<span class="figure"><b>{value}</b> {drawn}<small>{details}</small></span>')


@register.simple_tag
def interval_bar(figure: Any, start: float | None = None, end: float = 1) -> str:
    """Figures of one measure share an axis, so a column of them can be compared at a glance. A tick marks zero."""
    found = _as_mapping(figure)
    if (value := found.get("value")) is None:
        return ""
    start, end = found.get("axis") or _AXES.get(found.get("measure", ""), (start, end))
    origin = start if start is not None else _KAPPA_START if found.get("measure") in _CHANCE_CORRECTED else 0

    def x(at: float | None) -> str:
        share = ((value if at is None else at) - origin) / ((end - origin) or 1)
        return f"{_INSET + min(1, max(0, share)) * (_WIDTH - 2 * _INSET):.1f}"

    zero = f"M{x(0)} 2v10" if origin <= 0 <= end else ""
    # It holds only numbers, so there is nothing to escape.
    return SafeString(
        f'<svg class="interval" width="{_WIDTH}" height="14" viewBox="0 0 {_WIDTH} 14" aria-hidden="true">'
        f'<path d="M{x(origin)} 7H{x(end)}m0-3v6{zero}"/><path d="M{x(found.get("low"))} 7H{x(found.get("high"))}"/>'
        f'<circle cx="{x(value)}" cy="7" r="2.5"/></svg>'
    )


def _as_mapping(figure: Any) -> Mapping[str, Any]:
    if not figure or isinstance(figure, Mapping):
        return figure or {}
    return {key: getattr(figure, key, None) for key in ("measure", "value", "low", "high", "n", "reason")}


def _printed(figure: Mapping[str, Any], percent: bool | None) -> tuple[str, str]:
    show = as_percent if (figure.get("measure") in SHARES if percent is None else percent) else decimal
    span = "" if figure.get("low") is None else interval(figure["low"], figure["high"], show)
    return show(figure["value"]), span
