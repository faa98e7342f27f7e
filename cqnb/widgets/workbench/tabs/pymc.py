"""The model as PyMC sees it, and a second opinion from its sampler."""

import threading
from base64 import b64encode
from typing import Any

from cqnb.widgets.workbench.findings import Findings
from cqnb.widgets.workbench.state import State
from cqnb.widgets.workbench.tabs.queries import card
from cqnb.widgets.workbench.wording import in_panel_words

# PyTensor sets and restores its global configuration as it works. Two threads that do so at once
# can each restore the other's setting, and leave the whole kernel without its compiler.
ONE_AT_A_TIME = threading.Lock()


def describe(findings: Findings) -> dict[str, Any]:
    pymc, drawing = findings.pymc, findings.structure
    view = {"structure": drawing.value, "drawing": not drawing.done, "cards": [], "ready": False}
    if findings.fit.done and not findings.fit.value:
        return view | {"message": "A refit needs a model and some data."}
    if pymc is None:
        offer = "Check the fast sampler against PyMC's NUTS. That takes up to a minute or so."
        return view | {
            "ready": True,
            "message": in_panel_words(drawing.error) if drawing.error else offer,
        }
    if not pymc.done:
        return view | {"message": "PyMC is compiling and sampling. Editing the model cancels it."}
    if pymc.error:
        return view | {"message": in_panel_words(pymc.error)}
    fit, message = pymc.value, "PyMC has sampled the regressions that these queries need."
    if fit.method == "types":
        rhat, divergences = fit.convergence.rhat, fit.divergences
        message = f"PyMC converged: R-hat {rhat:.3f}, {divergences} divergences."
    return view | {
        "message": message,
        "cards": [card(findings, question) for question in findings.state.questions],
    }


def structure(state: State) -> str | None:
    """PyMC's own diagram of the model, as the address of a picture."""
    if not state.has_model:
        return None
    import pygraphviz

    with ONE_AT_A_TIME:
        from cqnb.pymc_tools import pm

        if state.by_regression:
            design = {name: state.rows[1][name] for name in state.design}
            model = state.model.to_pymc(state.table, method="regression", **design)
        else:
            model = state.model.to_pymc(state.cases, method="types")
        diagram = pm.model_to_graphviz(model)
    graph = pygraphviz.AGraph(string=diagram.source.replace("\n~\n", " ~ "), rankdir="LR")
    for attributes in (graph.graph_attr, graph.node_attr):
        attributes.update(fontname="Helvetica", fontsize=12)
    return f"data:image/svg+xml;base64,{b64encode(graph.draw(format='svg', prog='dot')).decode()}"
