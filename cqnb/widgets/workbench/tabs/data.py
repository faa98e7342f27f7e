"""The data: every column of a table and, for types, the cases as a table of counts."""

from itertools import product
from math import prod
from typing import Any

import numpy as np

from cqnb.errors import counted, listing
from cqnb.tables import MISSING, Column
from cqnb.widgets.workbench.state import State, succeeds
from cqnb.widgets.workbench.tabs.model import node_to_show

_MOST_WITH_EMPTY_ROWS = 32  # patterns
_MOST_ROWS = 100
_MOST_TRUE_SHARES = 16
_DESIGN_USES = {"weights": "weights", "cluster": "clusters"}


def describe(state: State, node: str | None) -> dict[str, Any]:
    is_table = state.start.data.labels or state.by_regression
    view = {
        "source": _source(state),
        "resettable": bool(state.provenance),
        "columns": _columns(state) if is_table and not state.setting("counts") else [],
        "roles": state.roles,
        "nodes": [],
        "levels": [],
        "rows": [],
        "footnote": "",
        "truth": None,
    }
    if state.dag.observed and state.has_types and succeeds(lambda: state.cases):
        return view | _counts(state) | {"truth": _true_shares(state, node)}
    return view


def _source(state: State) -> str:
    if not (size := state.dataset.size):
        return "No cases yet. Type in some counts, or simulate."
    cases, counts = counted(size, "case"), state.setting("counts")
    if counts and "world" in counts:
        return f"{cases}, simulated."
    if state.provenance:
        return f"{cases}, as edited here."
    return f"{cases} and {counted(state.dataset.frame.shape[1], 'column')} from your data."


def _columns(state: State) -> list[dict[str, Any]]:
    dag, blanked = state.dag, state.setting("blanked") or {}
    nodes = state.columns if succeeds(lambda: state.columns) else {}
    uses = {column: _use(state, node) for node, column in nodes.items() if node in dag}
    uses |= {column: _DESIGN_USES[part] for part, column in state.design.items()}
    columns = []
    for name in state.dataset.frame.columns:
        facts, is_empty = state.facts(name), name not in state.dataset.columns
        problem = "" if facts.error is None else f"{str(facts.error).partition('. ')[0]}."
        columns.append(
            {
                "name": name,
                "kind": None if is_empty else facts.kind,
                "about": "no values" if is_empty else facts.column and _values(facts.column),
                "blanks": facts.blanks,
                "use": uses.get(name, ""),
                "problem": problem.replace(f"Column {name!r}", "It", 1),
                "strays": listing(map(repr, facts.strays)),
                "blanked": listing(map(repr, blanked.get(name, ()))),
                "empty": is_empty,
            }
        )
    return columns


def _use(state: State, node: str) -> str:
    if state.roles and node in state.roles:
        return "exposure" if node == state.roles[0] else "outcome"
    if state.roles and all(node in state.dag.parents(end) for end in state.roles):
        return "confounder"
    return "latent" if node in state.dag.latent else "drawn"


def _values(column: Column) -> str:
    if column.kind == "number":
        ends = np.nanmin(column.values), np.nanmax(column.values)
        return " to ".join(f"{end:,.0f}" if abs(end) >= 1000 else f"{end:.4g}" for end in ends)
    return listing(column.levels, 4)


def _counts(state: State) -> dict[str, Any]:
    cases = state.cases
    counts = dict(zip(map(tuple, cases.values.tolist()), cases.counts.tolist(), strict=True))
    unseen = cases.unobserved if cases.size else []
    options = [
        [MISSING] if node in unseen else list(range(len(domain.levels)))
        for node, domain in cases.domains.items()
    ]
    if prod(map(len, options)) <= _MOST_WITH_EMPTY_ROWS:
        counts = dict.fromkeys(product(*options), 0) | counts
    commonest = sorted(counts, key=counts.__getitem__, reverse=True)[:_MOST_ROWS]
    rows = [
        {"values": [None if value == MISSING else value for value in row], "count": counts[row]}
        for row in sorted(commonest, key=lambda row: (row.count(MISSING), row))
    ]
    notes = ["Type over a count to change it. A ? is a value that was not observed."]
    if cases.size and (blank := state.dataset.size - cases.size):
        notes.append(f"Left out, with no value for any node drawn: {counted(blank, 'case')}.")
    if len(counts) > len(rows):
        notes.append(f"These are the {len(rows)} commonest of {len(counts):,} patterns.")
    notes += [
        f"{node} uses the column {name}." for node, name in state.columns.items() if node != name
    ]
    if hidden := [name for name in state.start.data.columns if name not in state.dataset.columns]:
        notes.append(f"These counts leave out {listing(hidden)}. Discard them to get those back.")
    levels = [list(map(str, domain.levels)) for domain in cases.domains.values()]
    return {"nodes": cases.nodes, "levels": levels, "rows": rows, "footnote": " ".join(notes)}


def _true_shares(state: State, chosen: str | None) -> dict[str, Any]:
    """The parameter values of one node, which a simulation can take as true."""
    node, model = node_to_show(state, chosen), state.model
    assert node is not None
    types = []
    if len(model.nodal_types[node]) <= _MOST_TRUE_SHARES:
        shares = model.type_shares(node, using="parameters")["mean"].to_dict()
        types = [
            {"label": label, "words": words, "share": round(float(shares[label]), 4)}
            for label, words in model.describe_types(node)["meaning"].items()
            if label in shares
        ]
    return {"nodes": state.dag.observed, "node": node, "types": types}
