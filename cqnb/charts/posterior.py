"""Charts of what a model or a fit believes."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cqnb.charts.rendering import offline
from cqnb.charts.style import BLUE, GREY, INK, ORANGE, WIDTH
from cqnb.checks import Seed
from cqnb.errors import CqnbError, listing
from cqnb.model.fit import Fit
from cqnb.model.model import Model
from cqnb.query.questions import Queries, distinct_labels, with_condition

AxisEnds = tuple[float, float] | None

_NAMES = {"parameters": "Parameters", "priors": "Prior", "posteriors": "Posterior"}
_COLORS = {"Parameters": ORANGE, "Prior": GREY, "Posterior": BLUE}
_SHAPES = {"Parameters": "diamond", "Prior": "square", "Posterior": "circle"}
_DASHES = {"Prior": [4, 3], "Posterior": [1, 0]}
_POINTS = 100
_MAX_TYPES = 16


def density(values: NDArray[np.float64]) -> pd.DataFrame:
    """A smooth ``density`` over a grid of ``value``s that spans the draws and no more."""
    from arviz_stats.base import array_stats  # slow to load, and most charts do without it

    values = values[np.isfinite(values)]
    low, lower, upper, high = np.quantile(values, [0.0005, 0.05, 0.95, 0.9995], method="nearest")
    reach = max(2 * (upper - lower), 2)  # a ratio's long tail would squeeze the rest to a line
    low, high = max(low, lower - reach), min(high, upper + reach)
    if high - low < 1e-9:  # a certainty, drawn as a spike
        return pd.DataFrame({"value": low + np.array([-1e-3, 0, 1e-3]), "density": [0, 1.0, 0]})
    values = values[(low <= values) & (values <= high)]
    # Silverman's rule has no width when the quartiles coincide.
    rule = "silverman" if np.ptp(np.quantile(values, [0.25, 0.75])) > 1e-12 else "scott"
    grid, heights, _ = array_stats.kde(values, bw=rule, grid_len=_POINTS)
    return pd.DataFrame({"value": np.r_[low, grid, high], "density": np.r_[0, heights, 0].round(4)})


def prior_posterior(
    beliefs: Model | Fit,
    queries: Queries,
    given: str | None = None,
    *,
    domain: AxisEnds = None,
    seed: Seed = 0,
) -> alt.FacetChart:
    """The density of each query before and after the data. A model shows its prior alone.

    ``domain`` fixes the ends of the axis, which keeps it still under a slider.
    """
    asked = [queries] if isinstance(queries, str) else queries
    curves = []
    for using in _sources(beliefs):
        draws = beliefs.query_draws(asked, given, using=using, seed=seed)
        for place, label in enumerate(draws["label"].values.tolist()):
            title = with_condition(label, given)
            curve = density(draws.values[..., place].ravel())
            curves.append(curve.assign(label=title, belief=_NAMES[using]))
    data = pd.concat(curves).round(6)
    base = alt.Chart(data, height=170 if data["label"].nunique() == 1 else 110).encode(
        _x("value", "Value of the query", domain),
        alt.Y("density:Q", title="Density", stack=None).axis(labels=False, ticks=False, grid=False),
    )
    base = base.encode(_by_belief(alt.Color, data, _COLORS).legend(symbolOpacity=1))
    area = base.mark_area(opacity=0.25)
    line = base.mark_line().encode(_by_belief(alt.StrokeDash, data, _DASHES).legend(None))
    chart = (area + line).facet(row=panels(data["label"])).resolve_scale(y="independent")
    return offline(chart)


def query_table(table: pd.DataFrame, *, domain: AxisEnds = None) -> alt.LayerChart | alt.FacetChart:
    """The means and intervals of a table from ``query`` or ``query_models``."""
    needed = ["label", "query", "given", "using", "case_level", "mean", "cred_low", "cred_high"]
    if missing := [name for name in needed if name not in getattr(table, "columns", [])]:
        raise CqnbError(f"Pass the table that query() returns. This lacks {listing(missing)}.")
    data = table.assign(belief=table["using"].map(_NAMES), row=_row_titles(table))
    data = data.round(5)
    exact = data["cred_low"].isna().all() and data["using"].nunique() == 1
    chart = (
        _values(data, domain) if exact else _intervals(data, "Mean and credible interval", domain)
    )
    return offline(chart.facet(row=panels(data["model"])) if "model" in table else chart)


def type_shares(beliefs: Model | Fit, node: str, *, seed: Seed = 0) -> alt.LayerChart:
    """The share of each of a node's types, before and after the data. Of many, the largest."""
    tables = [beliefs.type_shares(node, using=using, seed=seed) for using in _sources(beliefs)]
    shown = tables[-1].index.isin(tables[-1]["mean"].nlargest(_MAX_TYPES).index)
    data = pd.concat(table[shown] for table in tables).round(5)
    data = data.assign(belief=data["using"].map(_NAMES), row=data.index + ": " + data["meaning"])
    title = f"Types of {node}" if shown.all() else f"The {_MAX_TYPES} most common types of {node}"
    chart = _intervals(data.reset_index(drop=True), "Share of cases, with 95% interval")
    return offline(chart.properties(title=title))


def panels(values: pd.Series) -> alt.Row:
    """One panel for each value, in the order of the data, titled above."""
    header = alt.Header(
        labelOrient="top", labelAnchor="start", labelAngle=0, labelLimit=WIDTH * 1.3
    )
    return alt.Row(f"{values.name}:N", title=None, sort=values.unique().tolist(), header=header)


def _sources(beliefs: Model | Fit) -> list[str]:
    if not isinstance(beliefs, Model | Fit):
        raise CqnbError(f"Pass a model or a fit first, not {type(beliefs).__name__}.")
    return ["priors", "posteriors"] if isinstance(beliefs, Fit) else ["priors"]


def _row_titles(table: pd.DataFrame) -> pd.Series:
    """Each label, with its condition and level unless the label already tells rows apart."""
    rows = list(zip(table["label"], table["given"], strict=True))
    titles = [
        with_condition(*row) if row[0] == query else distinct
        for row, query, distinct in zip(rows, table["query"], distinct_labels(rows), strict=True)
    ]
    return pd.Series(titles, table.index) + np.where(table["case_level"], " (one case)", "")


def _by_belief(channel: Any, data: pd.DataFrame, looks: dict[str, Any]) -> Any:
    shown = [name for name in looks if name in set(data["belief"])]
    scale = alt.Scale(domain=shown, range=[looks[name] for name in shown])
    return channel("belief:N", title=None, scale=scale)


def _x(field: str, title: str, domain: AxisEnds) -> alt.X:
    x = alt.X(f"{field}:Q", title=title).axis(tickCount=6)
    return x.scale(domain=list(domain)) if domain else x


def _rows() -> alt.Y:
    return alt.Y("row:N", title=None, sort=None).axis(ticks=False, domain=False, labelPadding=8)


def _values(data: pd.DataFrame, domain: AxisEnds) -> alt.LayerChart:
    """Bars from 0, each with its number beside it."""
    data = data.assign(right=data["mean"].clip(lower=0))
    base = alt.Chart(data, width=WIDTH - 80, height=26 * data["row"].nunique()).encode(_rows())
    bars = base.mark_bar(color=BLUE, size=12).encode(_x("mean", "Value", domain))
    numbers = base.mark_text(align="left", dx=5, color=INK)
    return bars + numbers.encode(alt.X("right:Q"), alt.Text("mean:Q", format=".3~f"))


def _intervals(data: pd.DataFrame, title: str, domain: AxisEnds = None) -> alt.LayerChart:
    height = data["row"].nunique() * (16 + 10 * data["belief"].nunique())
    base = alt.Chart(data, width=WIDTH - 80, height=height).encode(
        _rows(),
        alt.YOffset("belief:N", sort=list(_COLORS)),
        _by_belief(alt.Color, data, _COLORS),
    )
    bars = base.mark_rule(strokeWidth=2).encode(_x("cred_low", title, domain), x2="cred_high:Q")
    points = base.mark_point(filled=True, size=70, opacity=1, stroke=INK, strokeWidth=0.3).encode(
        _by_belief(alt.Shape, data, _SHAPES),
        x="mean:Q",
        tooltip=["row:N", "belief:N", "mean:Q", "cred_low:Q", "cred_high:Q"],
    )
    return bars + points
