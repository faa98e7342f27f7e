"""The cases as a table of counts."""

from itertools import product
from typing import Any

from cqnb.errors import CqnbError, counted, listing
from cqnb.tables import MISSING
from cqnb.widgets.workbench.state import State

_MOST_NODES_WITH_EMPTY_ROWS = 5
_MOST_ROWS = 100


def describe(state: State) -> dict[str, Any]:
    view = {"nodes": [], "rows": [], "source": "", "resettable": state.counts is not None}
    try:
        cases = state.cases
    except CqnbError:  # the fit fails in the same way, and its error is shown
        return view
    counts = dict(zip(map(tuple, cases.values.tolist()), cases.counts.tolist(), strict=True))
    unseen = cases.unobserved if cases.size else []
    if 0 < len(cases.nodes) - len(unseen) <= _MOST_NODES_WITH_EMPTY_ROWS:
        options = [(MISSING,) if node in unseen else (0, 1) for node in cases.nodes]
        counts = dict.fromkeys(product(*options), 0) | counts
    commonest = sorted(counts, key=counts.__getitem__, reverse=True)[:_MOST_ROWS]
    rows = [
        {"values": [None if value == MISSING else value for value in row], "count": counts[row]}
        for row in sorted(commonest, key=lambda row: (row.count(MISSING), row))
    ]
    notes = (
        ["Type over a count to change it. A ? is a value that was not observed."] if rows else []
    )
    if cases.size and (blank := state.dataset.cases.size - cases.size):
        notes.append(f"Left out, with no value for any node drawn: {counted(blank, 'case')}.")
    if len(counts) > len(rows):
        notes.append(f"These are the {len(rows)} commonest of {len(counts):,} patterns.")
    notes += [
        f"{node} uses the column {name}." for node, name in state.columns.items() if node != name
    ]
    if state.spare_columns:
        notes.append(f"Not drawn: {listing(state.spare_columns)}. Add them below the graph.")
    if hidden := [name for name in state.start.data.columns if name not in state.dataset.columns]:
        notes.append(f"These counts leave out {listing(hidden)}. Discard them to get those back.")
    if state.dataset.unreadable:
        notes.append(f"Not 0/1, so not offered: {listing(state.dataset.unreadable)}.")
    described = {"source": _source(state), "footnote": " ".join(notes)}
    return view | described | {"nodes": cases.nodes, "rows": rows}


def _source(state: State) -> str:
    size = state.cases.size or state.dataset.cases.size
    if not size:
        return "No cases yet. Type in some counts, or simulate."
    cases = counted(size, "case")
    if not state.cases.size:
        return f"{cases}, but no node has a column yet."
    if state.counts is None:
        return f"{cases} from your data."
    return f"{cases}, {'simulated' if state.counts.get('world') else 'as edited here'}."
