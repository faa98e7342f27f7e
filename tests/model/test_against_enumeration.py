"""The circuits against published answers and against brute force on random models."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import cqnb
from benchmarks.calibration import random_model
from cqnb.types.data.likelihood import factorize
from tests.model import brute_force

REFERENCE = json.loads((Path(__file__).parents[1] / "reference" / "queries.json").read_text())
SEEDS = range(40)


def small_model(seed):
    rng = np.random.default_rng(seed)
    while (model := random_model(rng, most_nodes=4)).n_causal_types > 600:
        pass
    return model.set_parameters(rng.uniform(0.1, 1, len(model.alphas))), rng


@pytest.mark.parametrize("case", REFERENCE["cases"], ids=lambda case: case["statement"])
def test_reference_answers(case):
    model = cqnb.make_model(case["statement"]).set_restrictions(case["restrictions"])
    model = model.set_parameters(case["parameters"])
    assert model.n_causal_types == case["n_causal_types"]
    assert sorted(model.parameters.index) == sorted(case["parameters"])
    for asked in case["queries"]:
        answer = model.query(asked["query"], asked["given"])["mean"].item()
        assert answer == pytest.approx(asked["expected"], abs=1e-9)


@pytest.mark.parametrize("seed", SEEDS)
def test_queries_equal_enumeration(seed):
    model, rng = small_model(seed)
    types = list(brute_force.causal_types(model))
    assert sum(p for _, p in types) == pytest.approx(1)
    for _ in range(4):
        query = brute_force.random_expression(model.nodes, rng)
        given = brute_force.random_statement(model.nodes, rng)
        meeting = [(kind, p) for kind, p in types if brute_force.value(model, kind, given)]
        asked = brute_force.text(query), brute_force.text(given)
        if not (total := sum(p for _, p in meeting)):
            with pytest.raises(cqnb.UndefinedError):
                model.query(*asked)
            continue
        expected = sum(p * brute_force.value(model, kind, query) for kind, p in meeting) / total
        assert model.query(*asked)["mean"].item() == pytest.approx(expected, abs=1e-12)
        listed = model.causal_types(*asked)
        assert np.average(listed["value"], weights=listed["probability"]) == pytest.approx(expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_rows_with_any_missing_values_equal_enumeration(seed):
    model, _ = small_model(seed)
    rows = np.array(list(product([-1, 0, 1], repeat=len(model.nodes))), dtype=np.int8)
    expected = np.zeros(len(rows))
    for kind, p in brute_force.causal_types(model):
        values = [brute_force.outcome(model, kind, node, {}) for node in model.nodes]
        expected += p * ((rows == values) | (rows == -1)).all(axis=1)
    factors = factorize(model.specification.compiler(), rows)
    found = factors.probabilities(factors.circuit.evaluate(model.values[:, None]))[:, 0]
    assert found == pytest.approx(expected, abs=1e-12)
    assert np.array_equal(factors.impossible(), expected == 0)
    assert model.event_probabilities().sum() == pytest.approx(1)


@pytest.mark.parametrize("seed", SEEDS[:12])
def test_simulated_data_follow_the_event_probabilities(seed):
    model, rng = small_model(seed)
    expected = model.event_probabilities()
    counts = model.collapse_data(model.make_data(20_000, seed=rng)).set_index("event")["count"]
    assert list(counts.index) == list(expected[expected > 0].index)
    assert stats.chisquare(counts, 20_000 * expected[counts.index]).pvalue > 1e-4


@pytest.mark.parametrize("seed", SEEDS)
def test_renaming_nodes_changes_no_answer(seed):
    rng = np.random.default_rng(seed)
    while (model := random_model(rng, most_nodes=4)).dag.confounds:
        pass
    model = model.set_parameters(model.draw_parameters(rng))
    hostile = ["Y", "Y0", "war", "postwar", "a b", 'q"`\\', "1", "Y.1", "é_x", "true", "x:|:y"]
    names = dict(zip(model.nodes, rng.permutation(hostile).tolist(), strict=False))
    dag = cqnb.DAG.from_edges(
        [(names[a], names[b]) for a, b in model.dag.edges], (), names.values()
    )
    renamed, notes = model.with_dag(dag, names)
    assert not notes
    for x, y in model.dag.edges:
        expected = model.query([cqnb.ate(x, y), cqnb.increasing(x, y)])["mean"]
        found = renamed.query([cqnb.ate(names[x], names[y]), cqnb.increasing(names[x], names[y])])
        assert found["mean"].tolist() == pytest.approx(expected.tolist())
    assert sorted(renamed.alphas) == sorted(model.alphas)
