"""A query's draws as a smooth curve, and the small chart that overlays several."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from math import ceil, floor, log10
from typing import Any, Self

import altair as alt
import numpy as np
from numpy.typing import ArrayLike

from cqnb.arrays import Floats
from cqnb.charts.posterior import density
from cqnb.charts.rendering import specification
from cqnb.charts.style import BLUE, GREEN, GREY, ORANGE, PINK

_LINES = {
    "prior": (GREY, [4, 3]),
    "before": (PINK, [2, 2]),
    "posterior": (BLUE, [1, 0]),
    "pymc": (ORANGE, [7, 3]),
    "truth": (GREEN, [1, 0]),
}


@dataclass(frozen=True, eq=False)
class AnswerCurve:
    """A summary of draws. Where they are all the same, ``sd`` is 0 and the curve is a spike."""

    mean: float
    sd: float
    low: float
    high: float
    grid: Floats
    density: Floats

    @classmethod
    def of(cls, draws: ArrayLike) -> Self:
        values = np.ravel(draws)
        values = values[np.isfinite(values)]
        mean, sd = float(values.mean()), float(values.std())
        if sd < 1e-9:
            return cls(mean, 0, mean, mean, np.full(2, mean), np.array([0.0, 1.0]))
        low, high = np.quantile(values, [0.025, 0.975])
        return cls(mean, sd, low, high, *density(values).to_numpy().T)

    def text(self, value: float) -> str:
        """A number with as many decimals as this curve's spread makes worth reading."""
        digits = min(6, max(2, -floor(log10(self.sd)))) if self.sd else 2
        return f"{value:z.{digits}f}".replace("-", "−")


def chart(curves: Mapping[str, AnswerCurve]) -> dict[str, Any]:
    """Curves by source, on one scale. Only the data differ from one chart to the next."""
    peak = max((curve.density.max() for curve in curves.values() if curve.sd), default=1)
    rows = []
    for source, curve in curves.items():
        heights = (curve.density / (peak if curve.sd else 1)).round(3)
        rows += [
            {"source": source, "step": step, "x": float(f"{x:.6g}"), "y": y}
            for step, (x, y) in enumerate(zip(curve.grid.tolist(), heights.tolist(), strict=True))
        ]
    # Whole numbers at the ends keep the axis still from one edit to the next.
    low = floor(min(curve.grid[0] for curve in curves.values()) + 1e-9)
    high = max(low + 1, ceil(max(curve.grid[-1] for curve in curves.values()) - 1e-9))
    return {**_design(), "datasets": {"curves": rows, "ends": [{"x": low}, {"x": high}]}}


@cache
def _design() -> dict[str, Any]:
    def styled(part: int) -> alt.Scale:
        return alt.Scale(domain=list(_LINES), range=[style[part] for style in _LINES.values()])

    x = alt.X("x:Q", title=None, scale=alt.Scale(zero=False), axis=alt.Axis(tickCount=5))
    y = alt.Y("y:Q", axis=None, stack=None, scale=alt.Scale(domain=[0, 1.04], nice=False))
    color = alt.Color("source:N", scale=styled(0), legend=None)
    dash = alt.StrokeDash("source:N", scale=styled(1), legend=None)
    curves = alt.Chart(alt.NamedData("curves"))
    filled = curves.transform_filter(alt.FieldOneOfPredicate("source", ["prior", "posterior"]))
    layers = alt.layer(
        alt.Chart(alt.NamedData("ends")).mark_point(opacity=0, aria=False).encode(x),
        filled.mark_area(opacity=0.16, aria=False).encode(x, y, color),
        curves.mark_line(strokeWidth=1.8, aria=False).encode(x, y, color, dash, order="step:Q"),
    )
    about = "The prior and posterior density of the query"
    return specification(layers.properties(width="container", height=92, description=about))
