"""Product pictures, drawn here so that they are ours to give away. The presets' images were made with this too."""

import io
from collections.abc import Callable

from PIL import Image, ImageColor, ImageDraw

COLOURS = {
    "red": "#d1495b",
    "orange": "#ed8b3a",
    "yellow": "#edc14a",
    "green": "#4f9d69",
    "teal": "#2a9d9f",
    "blue": "#3d76c2",
    "navy": "#2d4373",
    "purple": "#8663b5",
    "grey": "#8b929c",
}
BACKDROPS = ("#f6f1e7", "#e9f0f5", "#eef3e9")
_SIDE, _FINE = 400, 8
"""Shapes are laid out on a square of 100, and drawn `_FINE` times as large for smooth edges."""
_WHITE, _DARK, _STEEL = "#fffdf8", "#39404d", "#c3c9d1"


class _Pen:
    def __init__(self, image: Image.Image, colour: str) -> None:
        self._draw, self.main = ImageDraw.Draw(image), colour
        self.shade, self.light = _mix(colour, "#000000", 0.22), _mix(colour, "#ffffff", 0.35)

    def box(self, *corners: float, fill: str, round_: float = 2) -> None:
        self._draw.rounded_rectangle(_scaled(corners), round_ * _FINE, fill)

    def oval(self, *corners: float, fill: str) -> None:
        self._draw.ellipse(_scaled(corners), fill)

    def shape(self, *points: float, fill: str) -> None:
        self._draw.polygon(_scaled(points), fill)

    def line(self, *points: float, fill: str, width: float = 2) -> None:
        self._draw.line(_scaled(points), fill, round(width * _FINE), "curve")

    def arc(self, *corners: float, turn: tuple[int, int], fill: str, width: float = 4) -> None:
        self._draw.arc(_scaled(corners), *turn, fill, round(width * _FINE))


def _scaled(numbers: tuple[float, ...]) -> list[float]:
    return [number * _FINE for number in numbers]


def _mix(colour: str, other: str, share: float) -> str:
    pairs = zip(ImageColor.getrgb(colour), ImageColor.getrgb(other), strict=True)
    return "#" + "".join(f"{round(a + (b - a) * share):02x}" for a, b in pairs)


def _mug(pen: _Pen) -> tuple[float, float]:
    pen.arc(54, 42, 82, 72, turn=(0, 360), fill=pen.shade, width=5)
    pen.box(24, 34, 66, 82, fill=pen.main, round_=8)
    pen.box(24, 33, 66, 45, fill=pen.main, round_=0)
    pen.oval(24, 28, 66, 38, fill=pen.light)
    pen.oval(27, 30.5, 63, 36.5, fill="#5b3d2b")
    pen.box(28, 44, 31, 72, fill=pen.light)
    return 46, 58


def _bottle(pen: _Pen) -> tuple[float, float]:
    pen.arc(43, 8, 57, 24, turn=(180, 360), fill=_DARK, width=2)
    pen.box(43, 22, 57, 32, fill=_STEEL, round_=0)
    pen.box(41, 15, 59, 24, fill=_DARK)
    pen.box(34, 28, 66, 82, fill=pen.main, round_=9)
    pen.box(34, 73, 66, 82, fill=pen.shade, round_=3)
    pen.box(38, 37, 40.5, 67, fill=pen.light)
    return 52, 52


def _backpack(pen: _Pen) -> tuple[float, float]:
    pen.arc(41, 13, 59, 33, turn=(180, 360), fill=_DARK, width=2.5)
    pen.box(21, 54, 79, 78, fill=pen.shade, round_=5)
    pen.box(27, 21, 73, 74, fill=pen.main, round_=18)
    pen.box(27, 50, 73, 82, fill=pen.main, round_=6)
    pen.box(34, 56, 66, 77, fill=pen.shade, round_=4)
    pen.line(37, 62, 63, 62, fill=_WHITE, width=1)
    pen.box(57, 62, 59, 68, fill=_WHITE, round_=1)
    return 50, 40


def _shirt(pen: _Pen) -> tuple[float, float]:
    pen.shape(32, 24, 13, 39, 22, 52, 34, 44, fill=pen.shade)
    pen.shape(68, 24, 87, 39, 78, 52, 66, 44, fill=pen.shade)
    pen.shape(32, 24, 41, 20, 59, 20, 68, 24, 69, 82, 31, 82, fill=pen.main)
    pen.arc(41, 11, 59, 29, turn=(0, 180), fill=pen.shade, width=9)
    pen.arc(40, 10, 60, 30, turn=(0, 180), fill=pen.light, width=2)
    return 50, 46


def _lamp(pen: _Pen) -> tuple[float, float]:
    pen.oval(43, 43, 57, 57, fill="#ffe08a")
    pen.box(48.5, 55, 51.5, 79, fill=_DARK, round_=0)
    pen.box(35, 77, 65, 82, fill=_DARK)
    pen.shape(37, 17, 63, 17, 75, 50, 25, 50, fill=pen.main)
    pen.box(24, 48, 76, 51.5, fill=pen.shade, round_=1.5)
    pen.line(61, 52, 61, 63, fill=_DARK, width=0.7)
    return 50, 33


def _kettle(pen: _Pen) -> tuple[float, float]:
    pen.arc(32, 17, 72, 65, turn=(180, 360), fill=_DARK)
    pen.shape(32, 56, 17, 43, 12, 45, 28, 73, fill=pen.shade)
    pen.box(26, 38, 78, 80, fill=pen.main, round_=18)
    pen.box(26, 60, 78, 80, fill=pen.main, round_=4)
    pen.box(25, 77, 79, 82, fill=_STEEL)
    pen.box(41, 35, 63, 39.5, fill=_STEEL)
    pen.oval(48.5, 29, 55.5, 36, fill=_DARK)
    return 52, 58


def _headphones(pen: _Pen) -> tuple[float, float]:
    pen.arc(23, 18, 77, 84, turn=(175, 365), fill=pen.main, width=5.5)
    for pad, cup in ((30, 17), (60, 66)):
        pen.box(pad, 51, pad + 10, 82, fill=_DARK, round_=4)
        pen.box(cup, 53, cup + 17, 80, fill=pen.main, round_=7)
    return 74.5, 66.5


def _tent(pen: _Pen) -> tuple[float, float]:
    pen.shape(38, 28, 68, 28, 92, 81, 62, 81, fill=pen.shade)
    pen.shape(38, 28, 66, 81, 9, 81, fill=pen.main)
    pen.shape(38, 46, 50, 81, 26, 81, fill=_DARK)
    pen.shape(38, 46, 56, 74, 50, 81, fill=pen.light)
    pen.line(38, 29, 38, 18, fill=_DARK, width=1)
    pen.shape(38, 18, 47, 21, 38, 24, fill=pen.light)
    return 66, 54


def _planter(pen: _Pen) -> tuple[float, float]:
    for x, y in ((50, 14), (33, 27), (67, 25)):
        pen.line(50, 54, x, y + 12, fill="#35734b", width=1.5)
        pen.oval(x - 8, y, x + 8, y + 19, fill="#5aa874")
    pen.shape(33, 56, 67, 56, 62, 82, 38, 82, fill=pen.main)
    pen.box(30, 51, 70, 58, fill=pen.shade)
    return 50, 70


PRODUCTS: dict[str, Callable[[_Pen], tuple[float, float]]] = {
    "mug": _mug,
    "bottle": _bottle,
    "backpack": _backpack,
    "shirt": _shirt,
    "lamp": _lamp,
    "kettle": _kettle,
    "headphones": _headphones,
    "tent": _tent,
    "planter": _planter,
}
"""Each draws itself, and returns where a badge would go."""


def photo(product: str, colour: str, *, badge: bool = False, backdrop: int = 0) -> bytes:
    """A PNG of one of `PRODUCTS` in one of `COLOURS`."""
    ground = BACKDROPS[backdrop]
    image = Image.new("RGB", (100 * _FINE, 100 * _FINE), ground)
    pen = _Pen(image, COLOURS[colour])
    pen.oval(16, 78, 84, 87, fill=_mix(ground, "#000000", 0.09))
    x, y = PRODUCTS[product](pen)
    if badge:
        pen.oval(x - 6, y - 6, x + 6, y + 6, fill=_WHITE)
        pen.shape(x - 4, y + 2.5, x - 1, y - 3.5, x + 1, y, x + 2, y - 1.5, x + 4, y + 2.5, fill=pen.shade)
    file = io.BytesIO()
    image.reduce(image.width // _SIDE).quantize(48).save(file, "PNG")
    return file.getvalue()
