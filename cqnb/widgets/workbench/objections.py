"""What the data have against a fitted model, and which assumption is to blame."""

from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from cqnb.errors import CqnbError, LimitError, listing
from cqnb.graph import DAG
from cqnb.model.fit import Fit
from cqnb.query.named import ate
from cqnb.types.data.cases import Cases
from cqnb.types.data.events import read_events
from cqnb.widgets.workbench import assumptions
from cqnb.widgets.workbench.findings import Findings
from cqnb.widgets.workbench.state import State
from cqnb.widgets.workbench.wording import SIGNS, event_words, in_panel_words, verdict
from cqnb.widgets.workbench.worker import Task

ALPHA = 0.01  # for the tests of all the graph's independencies together
_LEVEL = 0.05  # for all the counts of a predictive check together
_MISSING_ARROW = "An arrow or a confound may be missing."
_REJECTED = "The data reject this model."


class Prediction(NamedTuple):
    """A predictive check, and the nodes of its worst part if it had to be made in parts."""

    table: pd.DataFrame
    nodes: list[str] | None = None

    @property
    def surprises(self) -> pd.DataFrame:
        return self.table[self.table["surprising"]].sort_values("p_value")


def objections(findings: Findings) -> list[dict[str, str]]:
    """A warning for each way in which the data reject the model, once they have been sought."""
    state, fit = findings.state, findings.fit.value
    if fit is None:
        return []

    def find(task: Task) -> list[dict[str, str]]:
        if fit.method == "types":
            found = _against_types(state, prediction(findings), task)
        else:
            found = _against_signs(state, fit) + _against_regressions(prediction(findings))
        task.check()
        dependence = against_graph(state)
        is_explained = dependence and found and found[0]["text"].startswith(_MISSING_ARROW)
        return dependence if is_explained else found + dependence

    task = findings.later("objections", find)
    if task.error:
        return [verdict("plain", "The fit could not be checked.", in_panel_words(task.error))]
    return task.value or []


def prediction(findings: Findings) -> Prediction | None:
    """The predictive check of the fit, or None if it has nothing to check."""
    seed = findings.state.start.seed
    return findings.remember("prediction", lambda: _predict(findings.fit.value, seed))


def independencies(state: State, dag: DAG) -> pd.DataFrame | None:
    """The tests of a graph's claims about the nodes that have data, if they can be made."""
    if state.design or len(state.measured) < 2:  # the tests take cases to be independent
        return None
    frame, options = state.rows
    hidden = [node for node in dag.nodes if node not in state.measured]
    graph = assumptions.bare(dag).replace(latent=hidden)
    return graph.test_independencies(frame, alpha=ALPHA, one_per_pair=True, **options)


def spelt_events(state: State, events: list[str]) -> list[str]:
    """The events of a predictive check, in plain words."""
    if state.by_regression:
        return events
    values = read_events(state.domains, events)
    words = event_words(Cases(state.domains, values, np.ones(len(events), dtype=np.int64)))
    return [words[event] for event in events]


def claim_words(x: str, y: str, given: str) -> str:
    """An independence, as in 'X and Y, given M'."""
    return f"{x} and {y}, given {given}" if given else f"{x} and {y}"


def _predict(fit: Fit, seed: int) -> Prediction | None:
    try:
        return Prediction(fit.predictive_check(seed=seed))
    except LimitError:  # too many patterns, so each node is checked with its parents
        parts = []
        for node in fit.model.nodes:
            family = [*fit.model.parents(node), node]
            with suppress(CqnbError):  # a family that no case shows
                parts.append(Prediction(fit.predictive_check(family, seed=seed), family))
    except CqnbError:  # no node has a regression
        return None
    if not parts:
        return None
    table = pd.concat([part.table for part in parts], ignore_index=True)
    worst = min(parts, key=lambda part: part.table["p_value"].min())
    return Prediction(table.assign(surprising=table["p_value"] < _LEVEL / len(table)), worst.nodes)


def _against_types(state: State, check: Prediction | None, task: Task) -> list[dict[str, str]]:
    if check is None or check.surprises.empty:
        return []

    def fits_with(**parts: object) -> bool:
        other = State(state.document.replace(**parts), state.start)
        with suppress(CqnbError):
            fit = other.fit(progress=lambda _: task.check())
            return bool(fit and (p := _predict(fit, state.start.seed)) and p.surprises.empty)
        return False

    signs, stored = state.document.signs, state.setting("model")
    # An assumption is to blame if the model fits without it.
    blamed = [a for a in signs if fits_with(signs={b: signs[b] for b in signs if b != a})]
    if blamed or (len(signs) > 1 and fits_with(signs={})):
        cause = _blaming_signs(state, blamed or list(signs))
    elif stored and fits_with(
        signs={}, settings={**state.document.settings, "model": stored | {"steps": []}}
    ):
        cause = "It fits without the restrictions and priors that are listed under Types."
    else:
        cause = _MISSING_ARROW
    worst = check.surprises.iloc[0]
    (event,) = spelt_events(state, [worst["event"]])
    gap = f"It expects {worst['expected']:,.0f} cases with {event}, not {worst['observed']:,}."
    return [verdict("warning", _REJECTED, f"{cause} {gap}")]


def _blaming_signs(state: State, arrows: list[tuple[str, str]]) -> str:
    signs = (f"“{SIGNS[state.document.signs[a, b]]}” on {a} → {b}" for a, b in arrows)
    return f"They contradict the {'sign' if len(arrows) == 1 else 'signs'} {listing(signs)}."


def _against_signs(state: State, fit: Fit) -> list[dict[str, str]]:
    """Regression does not force a sign, so one is contradicted where the fit has the other."""
    wrong = []
    for (parent, child), sign in state.document.signs.items():
        # With another path from the parent, its total effect may have either sign.
        is_only_path = {*state.dag.descendants(parent)}.isdisjoint(state.dag.parents(child))
        if is_only_path and {parent, child} <= state.measured.keys():
            with suppress(CqnbError):
                effect = ate(parent, child, values=state.two_values(parent))
                row = fit.query(effect, level=1 - ALPHA).iloc[0]
                is_opposite = row["cred_high"] < 0 if sign == "+" else row["cred_low"] > 0
                if row["identified"] and is_opposite:
                    wrong.append((parent, child))
    return [verdict("warning", _REJECTED, _blaming_signs(state, wrong))] if wrong else []


def _against_regressions(check: Prediction | None) -> list[dict[str, str]]:
    if check is None or check.surprises.empty:
        return []
    nodes = listing(check.surprises["node"].unique())
    text = f"Data simulated from the fit of {nodes} differ from yours. Checks shows where."
    return [verdict("warning", "A regression misses the data.", text)]


def against_graph(state: State) -> list[dict[str, str]]:
    """A warning if the data reject an independence that the fit relies on."""
    dag = state.dag
    if state.by_regression:  # which leaves nodes without parents as they are, related or not
        roots = [node for node in state.measured if not dag.parents(node)]
        dag = dag.replace(confounds=[*dag.confounds, *combinations(roots, 2)])
    try:
        tests = independencies(state, dag)
    except CqnbError:  # Checks says why they cannot be made
        return []
    if tests is None or not tests["rejected"].any():
        return []
    failed = tests[tests["rejected"]].sort_values("p_adjusted")
    claims = [claim_words(*claim) for claim in failed[["x", "y", "given"]].to_numpy()]
    more = f" Checks lists {len(claims) - 1} more." if len(claims) > 1 else ""
    text = f"The graph rules out a link that the data show: {claims[0]}.{more} {_MISSING_ARROW}"
    return [verdict("warning", _REJECTED, text)]
