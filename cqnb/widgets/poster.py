"""The still picture of a widget, for readers without a kernel."""

import re
import struct
import textwrap
from base64 import b64encode
from html import escape

import vl_convert

from cqnb.charts.style import INK

_MARGIN, _TEXT_WIDTH, _LONGEST_SIDE = 16, 600, 1100
_ROOT = re.compile(r"<svg[^>]*>")
# vl-convert greys the edges of what is partly transparent, so everything is put on white.
_PAPER = '<rect x="-100%" y="-100%" width="300%" height="300%" fill="white"/>'


class Poster:
    """Text and pictures, stacked from the top."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._width: float = _TEXT_WIDTH
        self._bottom: float = _MARGIN

    def text(self, text: str, *, size: int = 13, color: str = INK, fixed: bool = False) -> None:
        """Add wrapped prose or, with ``fixed``, lines whose columns must stay aligned."""
        lines = text.splitlines() if fixed else textwrap.wrap(text, int(1.8 * _TEXT_WIDTH / size))
        for line in lines:
            self._bottom += 1.45 * size
            if fixed:
                self._width = max(self._width, 0.61 * size * len(line))
            printable = "".join(sign if sign.isprintable() else " " for sign in line)
            self._parts.append(
                f'<text x="{_MARGIN}" y="{self._bottom - 0.4 * size}" font-size="{size}" '
                f'font-family="{"monospace" if fixed else "sans-serif"}" fill="{color}" '
                f'xml:space="preserve">{escape(printable)}</text>'
            )
        self._bottom += 4

    def picture(self, png: bytes) -> None:
        """Add a PNG picture."""
        size = struct.unpack(">II", png[16:24])
        width, height = (round(side * min(1, _LONGEST_SIDE / max(size))) for side in size)
        self._parts.append(
            f'<image x="{_MARGIN}" y="{self._bottom + 6:.0f}" width="{width}" height="{height}" '
            f'href="data:image/png;base64,{b64encode(png).decode()}"/>'
        )
        self._width = max(self._width, width)
        self._bottom += height + 12

    def drawing(self, svg: str) -> None:
        """Add an SVG picture."""
        self.picture(vl_convert.svg_to_png(_ROOT.sub(rf"\g<0>{_PAPER}", svg, count=1)))

    def png(self) -> bytes:
        """The finished picture, in a thin frame."""
        width, height = round(self._width) + 2 * _MARGIN, round(self._bottom) + _MARGIN // 2
        return vl_convert.svg_to_png(
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">{_PAPER}'
            f'<rect x=".5" y=".5" width="{width - 1}" height="{height - 1}" rx="10" fill="white" '
            f'stroke="#d9dce1"/>{"".join(self._parts)}</svg>'
        )
