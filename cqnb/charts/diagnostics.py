"""Charts of whether a fit can be trusted: its chains, and its account of the data."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from cqnb.charts.posterior import panels
from cqnb.charts.rendering import offline
from cqnb.charts.style import GREY, INK, RED, SKY, WIDTH
from cqnb.checks import Seed
from cqnb.errors import CqnbError
from cqnb.model.fit import Fit

_TRACED = 125  # points drawn for each chain
_RANK_BINS = 10
_MAX_EVENTS = 32


def trace(fit: Fit, query: str) -> alt.Chart:
    """A query's value along each chain. Chains that agree make one even band."""
    draws = _checked(fit).query_draws(query)
    thinned = draws.isel(draw=slice(None, None, max(1, draws.sizes["draw"] // _TRACED)))
    data = thinned.to_dataframe("value").round(4).reset_index()
    chart = alt.Chart(data, title=str(draws.name), height=150).mark_line(
        strokeWidth=0.8, opacity=0.7
    )
    return offline(
        chart.encode(
            alt.X("draw:Q", title="Draw").axis(grid=False),
            alt.Y("value:Q", title="Value").scale(zero=False),
            alt.Color("chain:N", title="Chain"),
        )
    )


def ranks(fit: Fit, query: str) -> alt.FacetChart:
    """Where each chain's draws of a query rank among all draws. Chains that agree look flat."""
    draws = _checked(fit).query_draws(query)
    data = draws.to_dataframe("value").reset_index()
    data["tenth"] = np.ceil(data["value"].rank(pct=True) * _RANK_BINS)
    counts = data.groupby(["chain", "tenth"]).size().rename("draws").reset_index()
    base = alt.Chart(counts.assign(even=draws.sizes["draw"] / _RANK_BINS), width=95, height=55)
    bars = base.mark_bar(color=SKY).encode(
        alt.X("tenth:O", title="Rank").axis(labels=False, ticks=False),
        alt.Y("draws:Q", title="Draws").axis(tickCount=2, grid=False),
    )
    level = base.mark_rule(color=INK, strokeDash=[3, 3]).encode(y="mean(even):Q")
    header = alt.Header(labelExpr="'Chain ' + datum.value")
    chain = alt.Facet("chain:O", title=None, header=header)
    return offline((bars + level).facet(chain, columns=4, title=str(draws.name)))


def predictive_check(
    fit: Fit, nodes: Sequence[str] | None = None, *, seed: Seed = 0
) -> alt.LayerChart | alt.FacetChart:
    """Each event's count against the range that the fit predicts. Of many, the least expected."""
    table = _checked(fit).predictive_check(nodes, seed=seed)
    data: pd.DataFrame = table.nsmallest(_MAX_EVENTS, "p_value").sort_index().round(3)
    verdicts = ["Observed", "Observed, unexplained"]
    data["verdict"] = np.array(verdicts)[data["surprising"].astype(int)]
    data["strategy"] = "Cases with " + data["strategy"] + " observed"
    base = alt.Chart(data, width=WIDTH - 80, height=alt.Step(18)).encode(
        alt.Y("event:N", title=None, sort=None).axis(ticks=False, domain=False, labelPadding=8)
    )
    band = base.mark_rule(color=GREY, opacity=0.45, strokeWidth=9).encode(
        alt.X("cred_low:Q", title="Cases (the band holds 95% of predictions)"), x2="cred_high:Q"
    )
    points = base.mark_point(filled=True, size=55, opacity=1).encode(
        alt.X("observed:Q"),
        alt.Color("verdict:N", title=None).scale(domain=verdicts, range=[INK, RED]),
        alt.Shape("verdict:N", title=None).scale(domain=verdicts, range=["circle", "triangle"]),
        tooltip=["event:N", "observed:Q", "expected:Q", "p_value:Q"],
    )
    chart = band + points
    if data["strategy"].nunique() > 1:
        faceted = chart.facet(row=panels(data["strategy"]))
        return offline(faceted.resolve_scale(x="independent", y="independent"))
    return offline(chart)


def _checked(fit: object) -> Fit:
    if not isinstance(fit, Fit):
        raise CqnbError(f"Pass the fit that model.update returns, not {type(fit).__name__}.")
    return fit
