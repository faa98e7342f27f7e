"""Curves that run from one node's edge to another's and bend round the nodes between.

Points are complex numbers, so that multiplying by ``1j`` turns a direction by a right angle.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

_GAP, _CLEARANCE = 2, 9  # pixels from the nodes that an edge joins, and from those it passes
_SAMPLES = 24


class Box(NamedTuple):
    """A node's outline: a rectangle with corners rounded to ``radius``."""

    center: complex
    width: float
    height: float
    radius: float

    def distance(self, point: complex) -> float:
        """How far a point lies outside the outline; negative inside."""
        offset = point - self.center
        x = max(0, abs(offset.real) - self.width / 2 + self.radius)
        y = max(0, abs(offset.imag) - self.height / 2 + self.radius)
        return abs(complex(x, y)) - self.radius


class Bezier(NamedTuple):
    """A quadratic Bézier curve."""

    start: complex
    control: complex
    end: complex

    def at(self, t: float) -> complex:
        """The point a share ``t`` of the way along."""
        return self._blend(t, t)

    def heading(self, t: float) -> complex:
        """The direction of travel at ``t``, with length one."""
        tangent = (1 - t) * (self.control - self.start) + t * (self.end - self.control)
        return tangent / abs(tangent) if tangent else 1

    def between(self, first: Box, last: Box) -> "Bezier":
        """The part of the curve outside the boxes at its two ends."""
        return self._part(self._leaves(first, 0, 1), self._leaves(last, 1, 0))

    def shortened(self, at_start: float, at_end: float) -> "Bezier":
        """The curve less about so many pixels at each end."""
        speeds = (max(2 * abs(self.control - end), 1e-9) for end in (self.start, self.end))
        a, b = (
            min(0.5, cut / speed) for cut, speed in zip((at_start, at_end), speeds, strict=True)
        )
        return self._part(a, 1 - b)

    def _part(self, a: float, b: float) -> "Bezier":
        return Bezier(self.at(a), self._blend(a, b), self.at(b))

    def _blend(self, a: float, b: float) -> complex:
        mixed = a + b - 2 * a * b
        return (1 - a) * (1 - b) * self.start + mixed * self.control + a * b * self.end

    def _leaves(self, box: Box, inside: float, outside: float) -> float:
        for _ in range(12):
            middle = (inside + outside) / 2
            if box.distance(self.at(middle)) < _GAP:
                inside = middle
            else:
                outside = middle
        return outside


def route(start: complex, end: complex, bends: Iterable[float], others: Sequence[Box]) -> Bezier:
    """The curve with the first of the sideways ``bends`` that passes the fewest other nodes."""
    chord = end - start
    sideways = -1j * chord / abs(chord) if chord else 1
    tried = []
    for bend in bends:
        curve = Bezier(start, start + chord / 2 + 2 * bend * sideways, end)
        points = [curve.at(step / _SAMPLES) for step in range(1, _SAMPLES)]
        hits = sum(
            any(box.distance(point) < _CLEARANCE for point in points)
            for box in others
            if abs(((box.center - start) / sideways).real) < abs(bend) + box.width + box.height
        )
        if not hits:
            return curve
        tried.append((hits, curve))
    return min(tried, key=lambda attempt: attempt[0])[1]
