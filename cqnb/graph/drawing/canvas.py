"""Nodes, edges and words as SVG. Every style has a shape as well as a colour."""

import textwrap
from html import escape
from typing import NamedTuple

from cqnb.graph.drawing.geometry import Bezier, Box
from cqnb.graph.drawing.layout import FONT_SIZE, LINE_HEIGHT, label_lines, text_width
from cqnb.graph.names import printable

INK, _GREY, _BLUE, _GREEN, _RED = "#30343a", "#8c939c", "#0072b2", "#009e73", "#d55e00"
_MAX_SIDE = 2400  # pixels; a larger drawing is scaled down
_MARGIN = 14


class LineStyle(NamedTuple):
    color: str
    width: float
    meaning: str = ""


PLAIN = LineStyle(INK, 1.5)
BLOCKED = LineStyle(_BLUE, 4.5, "blocked path")  # hollow
CAUSAL = LineStyle(_GREEN, 3.5, "open causal path")  # solid
BIASING = LineStyle(_RED, 3.5, "open non-causal path")  # with a diamond
CUT = LineStyle("#c3c8ce", 1.5, "cut by the intervention")  # with a cross


class NodeStyle(NamedTuple):
    fill: str = "white"
    outline: str = INK
    label: str = INK


ORDINARY, GIVEN, FORCED = NodeStyle(), NodeStyle("#e3e6ea"), NodeStyle(INK, label="white")
EXPOSURE, OUTCOME = (
    NodeStyle("#dbebf4", _BLUE),
    NodeStyle(_BLUE, _BLUE, "white"),
)  # as in the editor


class Canvas:
    """SVG elements, and the rectangle that holds them."""

    def __init__(self) -> None:
        self.elements: list[str] = []
        self.points: list[complex] = []
        self.edge_ends: list[complex] = []

    def edge(
        self, curve: Bezier, first: Box, last: Box, style: LineStyle, *, both_ways: bool
    ) -> None:
        head = 7.5 + 1.5 * style.width
        tips = curve.between(first, last)
        line = tips.shortened(head - 1 if both_ways else 0, head - 1)
        self.line(line, style, dashed=both_ways)
        self.edge_ends += [tips.start, tips.end]
        ends = [(tips.end, line.end), (tips.start, line.start)]
        for tip, base in ends if both_ways else ends[:1]:
            back = (base - tip) / (abs(base - tip) or 1) * head
            self.polygon([tip, tip + back * (1 + 0.42j), tip + back * (1 - 0.42j)], style.color)

    def line(self, curve: Bezier, style: LineStyle, *, dashed: bool = False) -> None:
        course = f"M{_xy(curve.start)}Q{_xy(curve.control)} {_xy(curve.end)}"
        self.stroke(course, style.color, style.width, dashed=dashed)
        middle, heading = curve.at(0.5), curve.heading(0.5)
        if style is BLOCKED:
            self.stroke(course, "white", 2)
        elif style is BIASING:
            self.polygon([middle + 7 * heading * 1j**turn for turn in range(4)], style.color)
        elif style is CUT:
            arms = [5 * heading * (1 + 1j), 5 * heading * (1 - 1j)]
            self.stroke("".join(f"M{_xy(middle - a)}L{_xy(middle + a)}" for a in arms), _RED, 2)
        self.points += [curve.at(step / 6) for step in range(7)]

    def sign(self, at: complex, sign: str) -> None:
        self.elements.append(
            f'<circle cx="{at.real:.1f}" cy="{at.imag:.1f}" r="9" fill="white" stroke="{INK}"/>'
        )
        self.text(at + 5j, sign.replace("-", "−"))

    def stroke(self, course: str, color: str, width: float, *, dashed: bool = False) -> None:
        dashes = ' stroke-dasharray="6 4"' if dashed else ""
        self.elements.append(
            f'<path d="{course}" fill="none" stroke="{color}" stroke-width="{width}"{dashes}/>'
        )

    def polygon(self, corners: list[complex], color: str) -> None:
        self.elements.append(f'<path d="M{"L".join(map(_xy, corners))}Z" fill="{color}"/>')

    def node(self, box: Box, label: str, style: NodeStyle, note: str, *, latent: bool) -> None:
        half = complex(box.width, box.height) / 2
        corner = box.center - half
        outline = f'stroke="{_GREY if latent else style.outline}"'
        if latent:
            outline += ' stroke-dasharray="4 3"'
        self.elements.append(
            f'<rect x="{corner.real:.1f}" y="{corner.imag:.1f}" width="{box.width:.1f}" '
            f'height="{box.height:.1f}" rx="{box.radius}" fill="{style.fill}" stroke-width="1.5" '
            f"{outline}><title>{escape(printable(label))}</title></rect>"
        )
        self.points += [corner, box.center + half]
        lines = label_lines(label)
        for row, line in enumerate(lines):
            drop = 5 + LINE_HEIGHT * (row - (len(lines) - 1) / 2)
            self.text(box.center + 1j * drop, line, style.label)
        if note:
            # The note goes on whichever side fewer edges leave from.
            sides = [box.center + side * 1j * (half.imag + 10) for side in (1, -1)]
            at = min(sides, key=lambda side: sum(abs(side - end) < 24 for end in self.edge_ends))
            halo = 'stroke="white" stroke-width="3" paint-order="stroke"'
            self.text(at + 3.5j, note, "#5c636b", size=11, extra=halo)

    def text(
        self,
        at: complex,
        words: str,
        color: str = INK,
        *,
        size: int = FONT_SIZE,
        anchor: str = "middle",
        extra: str = "",
    ) -> None:
        self.elements.append(
            f'<text x="{at.real:.1f}" y="{at.imag:.1f}" font-size="{size}" fill="{color}" '
            f'text-anchor="{anchor}" {extra}>{escape(words, quote=False)}</text>'
        )
        width = text_width(words) * size / FONT_SIZE
        left = at - width / 2 if anchor == "middle" else at
        self.points += [left - 0.8j * size, left + width]

    def legend(self, styles: list[LineStyle]) -> None:
        low, high = self.bounds()
        at = complex(low.real, high.imag + 24)
        for style in styles:
            width = 56 + text_width(style.meaning) * 0.8
            if at.real > low.real and at.real + width > max(high.real, low.real + 420):
                at = complex(low.real, at.imag + 20)
            self.line(Bezier(at, at + 15, at + 30), style)
            self.text(at + 36 + 4j, style.meaning, size=12, anchor="start")
            at += width

    def title(self, title: str) -> None:
        low, high = self.bounds()
        lines = textwrap.wrap(printable(title), max(55, int((high - low).real / 8)))
        for row, line in enumerate(reversed(lines)):
            at = low - 1j * (16 + row * LINE_HEIGHT)
            self.text(at, line, size=14, anchor="start")

    def bounds(self) -> tuple[complex, complex]:
        xs, ys = zip(*((point.real, point.imag) for point in self.points or [0j]), strict=True)
        return complex(min(xs), min(ys)), complex(max(xs), max(ys))

    def finish(self, description: str) -> str:
        low, high = self.bounds()
        corner, size = low - _MARGIN * (1 + 1j), high - low + 2 * _MARGIN * (1 + 1j)
        shown = size * min(1, _MAX_SIDE / max(size.real, size.imag))
        frame = (
            f'x="{corner.real:.0f}" y="{corner.imag:.0f}" '
            f'width="{size.real:.0f}" height="{size.imag:.0f}"'
        )
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{max(1, shown.real):.0f}" '
            f'height="{max(1, shown.imag):.0f}" viewBox="{corner.real:.0f} {corner.imag:.0f} '
            f'{size.real:.0f} {size.imag:.0f}" font-family="sans-serif" role="img" '
            f'aria-label="{escape(printable(description))}">'
            f'<rect {frame} rx="6" fill="white"/>{"".join(self.elements)}</svg>'
        )


def _xy(point: complex) -> str:
    return f"{point.real:.1f},{point.imag:.1f}"
