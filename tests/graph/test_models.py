"""The graph's conclusions hold in the distribution of a model built on it."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from cqnb import make_model, natural_direct
from tests.graph.oracles import random_dag, subsets


def small_graphs():
    """Graphs that a model represents exactly: no path of confounds runs through four nodes."""
    for seed in range(60):
        dag = random_dag(seed, 5, confounds=2, density=0.35)
        shown = dag.projection()
        if len(shown.confounds) <= 2 and all(len(shown.parents(n)) <= 2 for n in shown.nodes):
            yield pytest.param(dag, seed, id=str(seed))


@pytest.mark.parametrize(("dag", "seed"), list(small_graphs()))
def test_separations_and_formulas_hold_in_the_model(dag, seed):
    model = make_model(dag)
    model = model.set_parameters(model.draw_parameters(seed))
    nodes, events = list(model.nodes), model.event_probabilities()
    table = pd.DataFrame(product([0, 1], repeat=len(nodes)), columns=nodes)
    table["p"] = [events["".join(f"{n}{row[n]}" for n in nodes)] for _, row in table.iterrows()]
    joint = table["p"].to_numpy().reshape([2] * len(nodes))

    def margin(*kept):
        return joint.sum(tuple(k for k, n in enumerate(nodes) if n not in kept), keepdims=True)

    for x, y in combinations(nodes, 2):
        for given in subsets(set(nodes) - {x, y}):
            gap = margin(x, y, *given) * margin(*given) - margin(x, *given) * margin(y, *given)
            assert not dag.d_separated(x, y, given) or np.abs(gap).max() < 1e-12

    x, y = nodes[1], nodes[-1]
    if estimand := dag.identify(x, y):
        found = estimand.evaluate(table, weights="p")["probability"].iloc[-1]
        assert found == pytest.approx(model.query(f"{y}[{x}=1]", using="parameters")["mean"].item())


def test_the_direct_effect_past_two_mediators_is_the_mediation_formula():
    model = make_model("X -> {A B Y}; A -> {B Y}; B -> Y")
    model = model.set_parameters(model.draw_parameters(1))
    events = model.event_probabilities()
    names = ["X{}A{}B{}Y{}".format(*values) for values in product([0, 1], repeat=4)]
    joint = np.array([events[name] for name in names]).reshape(2, 2, 2, 2)
    risk, mediators = joint[..., 1] / joint.sum(3), joint[0].sum(2) / joint[0].sum()
    found = model.query(natural_direct("X", ["A", "B"], "Y"), using="parameters")["mean"].item()
    assert found == pytest.approx(((risk[1] - risk[0]) * mediators).sum())
