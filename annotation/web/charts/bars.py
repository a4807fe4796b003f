"""Counts as bars."""

from collections.abc import Mapping, Sequence

from annotation.web.charts.canvas import SERIES, WIDTH, Axis, Canvas, room_for, text_width


def bar_chart(labels: Sequence[str], series: Mapping[str, tuple[Sequence[int], int]]) -> Canvas:
    """Each series has its counts and their total, and is drawn as shares, so series of any size can be compared."""
    several = len(series) > 1
    thickness, top = (14, 26) if several else (18, 0)
    step, room = thickness * len(series) + 9, room_for(labels)
    canvas = Canvas(WIDTH, top + step * len(labels))
    largest = max(count / (total or 1) for counts, total in series.values() for count in counts)
    axis, legend = Axis(0, largest, room + 10, WIDTH - 110), 0.0
    for row, label in enumerate(labels):
        canvas.text(0, top + step * row + (step - 9) / 2, label, room=room)
    for number, (name, (counts, total)) in enumerate(series.items()):
        if several:
            canvas.box(legend, 3, 10, 10, SERIES[number])
            canvas.text(legend + 15, 8, name, ink="soft")
            legend += text_width(name) + 24
        for row, count in enumerate(counts):
            y, share = top + step * row + thickness * number, count / (total or 1)
            canvas.box(axis.start, y, max(1, axis(share) - axis.start), thickness - 2, SERIES[number], tip=name)
            canvas.text(axis(share) + 6, y + thickness / 2 - 1, f"{count:,} ({share:.0%})", ink="soft")
    return canvas
