"""The two tabs about sampling: ArviZ's diagnostics, and a second opinion from PyMC."""

from base64 import b64encode
from typing import Any

import altair as alt

from cqnb.charts import diagnostics as charts
from cqnb.charts.rendering import specification
from cqnb.errors import listing
from cqnb.model.fit import ConvergenceError, Fit
from cqnb.types.sampling.verdict import MAX_RHAT, MIN_ESS
from cqnb.widgets.live import explained
from cqnb.widgets.workbench.findings import Findings
from cqnb.widgets.workbench.questions import by_label
from cqnb.widgets.workbench.state import State
from cqnb.widgets.workbench.tabs.queries import card


def describe_checks(findings: Findings) -> dict[str, Any]:
    error = findings.fit.error
    fit = error.fit if isinstance(error, ConvergenceError) else findings.fit.value
    if fit is None or not fit.convergence.ess:
        text = "The checks appear once the model has been fitted to some data."
        return {"verdicts": [{"kind": "plain", "title": "No fit.", "text": text}], "figures": []}
    asked = by_label(findings.state.answerable())
    moving = {name: text for name, text in asked.items() if fit.query_draws(text).std() > 1e-12}
    verdicts, figures = [_convergence(fit)], []
    if fit.converged:
        seed = findings.state.start.seed
        verdicts.append(_prediction(fit, seed))
        caption = "Each count should fall in the band that the fitted model predicts."
        figures.append(
            _figure("Predictive check", caption, charts.predictive_check(fit, seed=seed))
        )
    for name, text in list(moving.items())[:1]:
        trace = f"{name}, draw by draw. The chains should overlap in one even band."
        ranks = "Each chain's ranks among all draws. All should be about level."
        figures.append(_figure("Trace", trace, charts.trace(fit, text)))
        figures.append(_figure("Ranks", ranks, charts.ranks(fit, text)))
    return {"verdicts": verdicts, "table": _diagnostics(fit, moving), "figures": figures}


def _convergence(fit: Fit) -> dict[str, str]:
    rule = f"R-hat is at most {MAX_RHAT} and the effective sample size at least {MIN_ESS}"
    if fit.converged:
        return {
            "kind": "good",
            "title": "The chains agree.",
            "text": f"{rule} for every parameter.",
        }
    text = f"Do not trust these draws until {rule}."
    return {"kind": "warning", "title": "The chains disagree.", "text": text}


def _prediction(fit: Fit, seed: int) -> dict[str, str]:
    check = fit.predictive_check(seed=seed)
    if odd := check["event"][check["surprising"]].tolist():
        text = f"It cannot account for {listing(odd)}. An arrow or a confound may be missing."
        return {"kind": "warning", "title": "The model misses the data.", "text": text}
    text = "No count is surprising. That does not prove the graph right."
    return {"kind": "good", "title": "The model fits the data.", "text": text}


def _diagnostics(fit: Fit, queries: dict[str, str]) -> dict[str, Any]:
    rows = [
        [name, f"{row.r_hat:.3f}", f"{row.ess_bulk:,.0f}", f"{row.ess_tail:,.0f}"]
        for name, row in (fit.diagnostics(queries).iterrows() if queries else ())
    ]
    rows.append(
        ["Worst parameter", f"{fit.convergence.rhat:.3f}", f"{fit.convergence.ess:,.0f}", ""]
    )
    return {"columns": ["", "R-hat", "Bulk ESS", "Tail ESS"], "rows": rows}


def _figure(title: str, caption: str, chart: alt.TopLevelMixin) -> dict[str, Any]:
    spec = {name: part for name, part in specification(chart).items() if name != "title"}
    spec["config"]["legend"]["orient"] = "bottom"
    fitted = {} if "facet" in spec else {"width": "container"}
    return {"title": title, "caption": caption, "chart": spec | fitted}


def describe_pymc(findings: Findings) -> dict[str, Any]:
    pymc, drawing = findings.pymc, findings.structure
    view = {"structure": drawing.value, "drawing": not drawing.done, "cards": [], "ready": False}
    if findings.fit.done and not (findings.state.has_model and findings.state.has_cases):
        return view | {"message": "A refit needs a model and some data."}
    if pymc is None:
        offer = "Check the fast sampler against PyMC's NUTS. That takes up to a minute or so."
        return view | {
            "ready": True,
            "message": explained(drawing.error) if drawing.error else offer,
        }
    if not pymc.done:
        return view | {"message": "PyMC is compiling and sampling. Editing the model cancels it."}
    if pymc.error:
        return view | {"message": explained(pymc.error)}
    rhat, divergences = pymc.value.convergence.rhat, pymc.value.divergences
    return view | {
        "message": f"PyMC converged: R-hat {rhat:.3f}, {divergences} divergences.",
        "cards": [card(findings, question) for question in findings.state.questions],
    }


def structure(state: State) -> str | None:
    """PyMC's own diagram of the model, as the address of a picture."""
    if not state.has_model:
        return None
    import pygraphviz
    import pymc

    diagram = pymc.model_to_graphviz(state.model.to_pymc(state.cases))
    graph = pygraphviz.AGraph(string=diagram.source.replace("\n~\n", " ~ "), rankdir="LR")
    for attributes in (graph.graph_attr, graph.node_attr):
        attributes.update(fontname="Helvetica", fontsize=12)
    return f"data:image/svg+xml;base64,{b64encode(graph.draw(format='svg', prog='dot')).decode()}"
