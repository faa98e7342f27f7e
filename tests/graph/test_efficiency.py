"""The most efficient adjustment set, against the variances of every set in linear models."""

import random

import networkx as nx
import numpy as np
import pytest

from cqnb import DAG, LimitError
from tests.graph.oracles import explicit, random_dag, subsets


def variances(dag, xs, y, sets, rng):
    """The asymptotic variance of each exposure's coefficient, by set, for random effects."""
    graph = explicit(dag)
    place = {node: k for k, node in enumerate(graph)}
    effects = nx.to_numpy_array(graph) * rng.normal(0, 1.5, (len(place), len(place)))
    noises = rng.lognormal(0, 1, (len(place), 1)) * np.linalg.inv(np.eye(len(place)) - effects)
    covariance, found = noises.T @ noises, []
    for z in sets:
        columns = [place[node] for node in [*xs, *z, *dag.selected, y]]
        block = covariance[np.ix_(columns, columns)]
        found.append(
            np.linalg.inv(block[:-1, :-1]).diagonal()[: len(xs)] / np.linalg.inv(block)[-1, -1]
        )
    return np.array(found)


def check_best(seed, hidden):
    dag, rng = random_dag(seed, 8, confounds=3 * hidden, latent=hidden), random.Random(seed)
    y = dag.observed[-1 - seed % 2]
    causes = [node for node in dag.ancestors(y) if node in dag.observed]
    xs = rng.sample(causes, min(len(causes), 1 + (seed % 4 == 0))) or [dag.observed[0]]
    others = [node for node in dag.observed if node not in [*xs, y, *dag.descendants(y)]]
    if hidden and seed % 5 == 0:
        dag = dag.replace(selected=others.pop())
    sets = [set(z) for z in subsets(others) if dag.is_adjustment_set(xs, y, z)]
    best, draws = dag.efficient_adjustment_set(xs, y), np.random.default_rng(seed)
    always_least = np.ones(len(sets), dtype=bool)
    for _ in range(5 if best is not None else 200):
        if always_least.any():
            found = variances(dag, xs, y, sets, draws)
            always_least &= (found <= found.min(0) * (1 + 1e-6)).all(1)
    assert not always_least.any() if best is None else always_least[sets.index(best)]
    assert hidden or (best is None) == (not sets)


@pytest.mark.parametrize("hidden", [0, 1])
@pytest.mark.parametrize("seed", range(60))
def test_no_set_has_less_variance(seed, hidden):
    check_best(seed, hidden)


@pytest.mark.parametrize(
    ("text", "best"),
    [
        ("Z -> X -> M -> Y; A -> M; B -> {X C}; C -> Y", {"A", "C"}),
        ("Z -> X -> Y", set()),
        ("X -> Y; X <-> Y", None),
        ("X -> Y; B -> {X A}; A <-> Y", None),  # it depends on the sizes of the effects
        ("X -> Y; Z -> X; U -> {Z Y}; U [latent]", {"Z"}),
    ],
)
def test_known_sets(text, best):
    assert DAG(text).efficient_adjustment_set("X", "Y") == best


def test_only_hidden_causes_limit_the_size():
    causes = [f"c{k}" for k in range(200)]
    text = f"X -> Y; {{{' '.join(causes)}}} -> {{X Y}}"
    assert DAG(text).efficient_adjustment_set("X", "Y") == set(causes)
    with pytest.raises(LimitError):
        DAG(text + "; B -> {X A}; A <-> Y").efficient_adjustment_set("X", "Y")
