"""The edits that the panel makes. Each returns its arguments for ``DagEditor.update``."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from cqnb.checks import generator, whole
from cqnb.errors import CqnbError
from cqnb.model.model import Model
from cqnb.query.domains import BINARY
from cqnb.tables import MAX_CASES, MISSING
from cqnb.types.data.cases import Cases
from cqnb.widgets.workbench import assumptions
from cqnb.widgets.workbench.dataset import Dataset
from cqnb.widgets.workbench.questions import Entry
from cqnb.widgets.workbench.state import State

Changes: TypeAlias = dict[str, Any]

MAX_QUERIES = 20
MAX_SIMULATED = 1_000_000


def add_query(state: State, entry: Entry) -> Changes:
    whole("The number of queries", len(state.entries) + 1, limit=MAX_QUERIES)
    return _setting(state, queries=[*state.entries, entry])


def edit_query(state: State, index: int, text: str) -> Changes:
    """The label goes, as it may no longer describe the query. So does a query left blank."""
    entries = state.entries.copy()
    entries[index : index + 1] = [{"label": "", "text": text}] if text.strip() else []
    return _setting(state, queries=entries)


def mark_arrow(state: State, parent: str, child: str, sign: str) -> Changes:
    signs = {**state.document.signs, (parent, child): sign}
    return {"signs": {arrow: mark for arrow, mark in signs.items() if mark}}


def allow_type(state: State, node: str, label: str, allowed: bool) -> Changes:
    name = f"{node}.{label}"
    if not allowed:
        return _assuming(state, state.unsigned_model.set_restrictions(names=name))
    model = assumptions.allowing(state.unsigned_model, name)
    if label not in assumptions.signed(model, state.document.signs).nodal_types[node]:
        raise CqnbError(
            f"Type {label} is ruled out by the sign of an arrow into {node}, or by a restriction "
            "listed below. Remove that first."
        )
    return _assuming(state, model)


def set_prior(state: State, node: str, label: str, alpha: float) -> Changes:
    model = state.unsigned_model.set_priors({f"{node}.{label}": alpha})
    return _assuming(state, assumptions.without_idle_priors(model))


def set_distribution(state: State, node: str, distribution: str) -> Changes:
    model = state.unsigned_model.set_priors(distribution=distribution, node=node)
    return _assuming(state, assumptions.without_idle_priors(model))


def remove_assumption(state: State, index: int) -> Changes:
    steps = [step for place, step in enumerate(state.unsigned_model.steps) if place != index]
    return _assuming(state, assumptions.with_steps(state.unsigned_model, steps))


def set_count(
    state: State, nodes: Sequence[str], values: Sequence[int | None], count: int | None = None
) -> Changes:
    """Set the number of cases with these values or, with no ``count``, add one."""
    cases = state.cases
    if tuple(nodes) != cases.nodes:
        raise CqnbError("The graph changed before that count arrived. Enter it again.")
    row = np.array([MISSING if value is None else value for value in values], dtype=np.int8)
    if count is not None:
        cases = cases.where((cases.values != row).any(axis=1))
    added = 1 if count is None else whole("A count", count)
    whole("The number of cases", cases.size + added, limit=MAX_CASES)
    return _counting(state, cases + Cases(cases.domains, row[None], np.array([added])))


def simulate(state: State, cases: int, truth: str) -> Changes:
    """Replace the data with cases from the model, at its parameters or at a draw from its prior."""
    n = whole("The number of cases", cases, minimum=1, limit=MAX_SIMULATED)
    last = ((state.counts or {}).get("world") or {}).get("round", 0)
    rng = generator(state.start.seed + last + 1)  # each click draws afresh, and repeatably
    world = {
        "graph": state.dag.statement,
        "model": assumptions.store(state.model),
        "seed": int(rng.integers(2**31)) if truth == "prior" else None,
        "round": last + 1,
    }
    data = assumptions.simulated_world(world).make_data(n, seed=rng)
    return _counting(state, state.model.read(data), world=world)


def reset_data(state: State) -> Changes:
    return _setting(state, counts=None)


def _setting(state: State, **settings: object) -> Changes:
    return {"settings": {**state.document.settings, **settings}}


def _assuming(state: State, model: Model) -> Changes:
    assumptions.signed(model, state.document.signs)  # refuses to leave a node without types
    return _setting(state, model=assumptions.store(model))


def _counting(state: State, cases: Cases, **extras: object) -> Changes:
    columns = tuple(state.columns.get(node, node) for node in cases.nodes)
    if len(set(columns)) < len(columns):  # a new node has the name that a renamed one left behind
        return _setting(state, counts=Dataset(cases).store() | extras, links={})
    by_column = Cases(dict.fromkeys(columns, BINARY), cases.values, cases.counts)
    return _setting(state, counts=Dataset(by_column).store() | extras)


_ALL: list[Callable[..., Changes]] = [
    *(add_query, edit_query),
    *(mark_arrow, allow_type, set_prior, set_distribution, remove_assumption),
    *(set_count, simulate, reset_data),
]
ACTIONS = {action.__name__: action for action in _ALL}
