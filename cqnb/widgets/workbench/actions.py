"""The edits that the panel makes. Each returns its arguments for ``DagEditor.update``."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from cqnb.checks import generator, one_of, whole
from cqnb.errors import CqnbError
from cqnb.model.model import Model
from cqnb.query.domains import write_level
from cqnb.tables import KINDS, MAX_CASES, MISSING, Level
from cqnb.widgets.editor.edits import assign
from cqnb.widgets.editor.placing import arranged, placed
from cqnb.widgets.workbench import assumptions
from cqnb.widgets.workbench.dataset import store_counts, unused_name
from cqnb.widgets.workbench.questions import Entry
from cqnb.widgets.workbench.state import DESIGN, State

Changes: TypeAlias = dict[str, Any]

MAX_QUERIES = 20
MAX_SIMULATED = 1_000_000
METHODS = ("auto", "types", "regression")


def add_query(state: State, entry: Entry) -> Changes:
    whole("The number of queries", len(state.entries) + 1, limit=MAX_QUERIES)
    return _setting(state, queries=[*state.entries, entry])


def edit_query(state: State, index: int, text: str, was: str | None = None) -> Changes:
    """The label goes, as it may no longer describe the query. So does a query left blank.

    Nothing happens unless the query still reads as it ``was`` on the page.
    """
    if was is not None and [q.text for q in state.questions[index : index + 1]] != [was]:
        return {}
    entries = state.entries.copy()
    place = [place for place, entry in enumerate(entries) if state.can_ask(entry)][index]
    entries[place : place + 1] = [{"label": "", "text": text}] if text.strip() else []
    return _setting(state, queries=entries)


def set_method(state: State, method: str) -> Changes:
    return _setting(state, method=one_of("method", method, METHODS))


def compare(state: State, node: str, values: Sequence[Level]) -> Changes:
    """Choose the two values of the exposure."""
    if len(set(map(write_level, values))) != 2:
        raise CqnbError(f"Choose two different values of {node}.")
    return _setting(state, values={**(state.setting("values") or {}), node: values})


def count_outcome(state: State, node: str, level: Level) -> Changes:
    """Choose the label of the outcome that counts."""
    return _setting(state, outcomes={**(state.setting("outcomes") or {}), node: level})


def look_closer(state: State, view: str, value: object) -> Changes:
    return _setting(state, **{one_of("view", view, ["curve", "split", "gamma"]): value})


def set_kind(state: State, column: str, kind: str) -> Changes:
    if error := state.dataset.facts(column, one_of("kind", kind, KINDS)).error:  # type: ignore[arg-type]
        raise CqnbError(f"{column} cannot be {kind}. {str(error).partition('. ')[0]}.")
    return _setting(state, kinds={**(state.setting("kinds") or {}), column: kind})


def blank_strays(state: State, column: str, blank: bool = True) -> Changes:
    """Treat the values that keep a column from being read as blanks, or stop doing so."""
    blanked = dict(state.setting("blanked") or {})
    earlier = blanked.pop(column, [])
    if blank:
        blanked[column] = [*earlier, *state.facts(column).strays]
    return _setting(state, blanked=blanked)


def set_design(state: State, part: str, column: str | None) -> Changes:
    """Choose the column of ``weights`` or of ``cluster``."""
    return _setting(state, **{one_of("part", part, DESIGN): column})


def draw_columns(state: State, columns: Sequence[str], role: str = "node") -> Changes:
    """Draw columns as plain nodes, as the exposure or the outcome, or as confounders of those."""
    one_of("role", role, ["node", "exposure", "outcome", "confounder"])
    dag, node_of = state.dag, {column: node for node, column in state.columns.items()}
    if taken := [column for column in columns if column not in node_of and column in dag]:
        raise CqnbError(f"The node {taken[0]} stands for another column. Rename it first.")
    nodes = [node_of.get(column, column) for column in columns]
    dag = dag.replace(nodes=list(dict.fromkeys([*dag.nodes, *nodes])))
    if role == "node":
        return {"dag": placed(dag, state.dag) if state.dag.nodes else arranged(dag)}
    if role == "confounder":
        if state.roles is None:
            raise CqnbError("Choose an exposure and an outcome first.")
        nodes = [node for node in nodes if node not in state.roles]
        arrows = [(node, end) for node in nodes for end in state.roles]
        marked = assign(state.document.replace(dag=dag), "adjusted", {*dag.adjusted, *nodes}).dag
        return {"dag": arranged(marked.replace(edges=[*dag.edges, *arrows]))}
    dag = assign(state.document.replace(dag=dag), role, nodes).dag
    if dag.exposure and dag.outcome:
        x, y = dag.exposure[0], dag.outcome[0]
        if y not in dag.descendants(x) and x not in dag.descendants(y):
            dag = dag.replace(edges=[*dag.edges, (x, y)])
    return {"dag": placed(dag, state.dag) if len(dag.nodes) > 2 else arranged(dag)}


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


def set_true_share(state: State, node: str, label: str, share: float) -> Changes:
    return _assuming(state, assumptions.with_true_share(state.unsigned_model, node, label, share))


def remove_assumption(state: State, index: int, was: str | None = None) -> Changes:
    """Nothing happens unless the assumption still reads as it ``was`` on the page."""
    stored = state.setting("model") or {"steps": []}
    if was is not None and [*map(assumptions.in_words, stored["steps"][index:][:1])] != [was]:
        return {}
    steps = [step for place, step in enumerate(state.unsigned_model.steps) if place != index]
    return _assuming(state, assumptions.with_steps(state.unsigned_model, steps))


def set_count(
    state: State, nodes: Sequence[str], values: Sequence[int | None], count: int | None = None
) -> Changes:
    """Set the number of cases at these places among the nodes' values. With no count, add one."""
    cases = state.cases
    if tuple(nodes) != cases.nodes:
        raise CqnbError("The graph changed before that count arrived. Enter it again.")
    row = [MISSING if value is None else value for value in values]
    present = int(cases.counts[(cases.values == row).all(axis=1)].sum())
    count = present + 1 if count is None else whole("A count", count)
    whole("The number of cases", cases.size - present + count, limit=MAX_CASES)
    columns = _columns_for(state)
    pattern = {
        columns[node]: None if place is None else cases.domains[node].levels[place]
        for node, place in zip(nodes, values, strict=True)
    }
    edits = state.setting("edits") or []
    if all(other.keys() == pattern.keys() for other, _ in edits):  # then their order is idle
        edits = [edit for edit in edits if edit[0] != pattern]
    return _setting(state, edits=[*edits, [pattern, count]], links=_links(state, columns))


def simulate(state: State, cases: int | None, truth: str) -> Changes:
    """Replace the data with cases from the model, at its parameters or at a draw from its prior."""
    if cases is None:
        raise CqnbError("Type the number of cases to simulate.")
    n = whole("The number of cases", cases, minimum=1, limit=MAX_SIMULATED)
    last = ((state.setting("counts") or {}).get("world") or {}).get("round", 0)
    rng = generator(state.start.seed + last + 1)  # each click draws afresh, and repeatably
    world = {
        "graph": state.dag.statement,
        "model": assumptions.store(state.model),
        "seed": int(rng.integers(2**31)) if truth == "prior" else None,
        "round": last + 1,
    }
    data = assumptions.simulated_world(world).make_data(n, seed=rng)
    columns = _columns_for(state)
    counts = store_counts(state.model.read(data), list(columns.values())) | {"world": world}
    return _setting(state, counts=counts, edits=None, links=_links(state, columns))


def reset_data(state: State) -> Changes:
    return _setting(state, counts=None, edits=None)


def _setting(state: State, **settings: object) -> Changes:
    return {"settings": {**state.document.settings, **settings}}


def _assuming(state: State, model: Model) -> Changes:
    assumptions.signed(model, state.document.signs)  # refuses to leave a node without types
    return _setting(state, model=assumptions.store(model))


def _columns_for(state: State) -> dict[str, str]:
    """Each node's column, which is a new one if it has none."""
    columns: dict[str, str] = {}
    for node in state.model.nodes:
        taken = [*state.dataset.columns, *columns.values()]
        columns[node] = state.columns.get(node) or unused_name(node, taken)
    return columns


def _links(state: State, columns: dict[str, str]) -> dict[str, str]:
    return {node: name for node, name in (state.columns | columns).items() if node != name}


_ALL: list[Callable[..., Changes]] = [
    *(add_query, edit_query, set_method, compare, count_outcome, look_closer),
    *(set_kind, blank_strays, set_design, draw_columns),
    *(mark_arrow, allow_type, set_prior, set_distribution, set_true_share, remove_assumption),
    *(set_count, simulate, reset_data),
]
ACTIONS = {action.__name__: action for action in _ALL}
