"""Answers recorded from R's dagitty and from y0."""

import unicodedata

import pytest

from cqnb import DAG
from tests.graph import oracles
from tests.graph.oracles import REFERENCE, reference

CASES = reference("graphs.json")["cases"]
TEXTS = reference("dag_texts/expected.json")["files"]


def listed(sets):
    return sorted(map(sorted, sets))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_graph(case):
    dag, x, y = DAG(case["statement"], case["latent"]), case["exposure"], case["outcome"]
    for query in case["d_separated"]:
        assert dag.d_separated(query["x"], query["y"], query["given"]) == query["expected"]
    assert listed(dag.adjustment_sets(x, y)) == case["minimal_adjustment_sets"]
    assert listed(dag.adjustment_sets(x, y, "direct")) == case["minimal_adjustment_sets_direct"]
    assert bool(dag.identify(x, y)) is case["identifiable"]

    known = {
        one["node"] for one in case["instruments"] + case.get("instruments_not_in_dagitty", [])
    }
    assert [one.node for one in dag.instruments(x, y)] == sorted(known - set(dag.descendants(x)))
    for node, given in dag.instruments(x, y):
        assert oracles.is_instrument(oracles.explicit(dag), x, y, node, given)

    if "n_paths" in case:
        assert len(dag.paths(x, y)) == case["n_paths"]
        assert sum(path.is_open for path in dag.paths(x, y)) == case["n_open_paths"]
        claims = [(one["x"], one["y"], one["given"]) for one in case["implied_independencies"]]
        assert sorted((a, b, list(z)) for a, b, z in dag.implied_independencies()) == sorted(claims)


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("saved", ["clean", "windows", "decomposed"])
def test_text(name, saved):
    text, expected = (REFERENCE / "dag_texts" / name).read_text(encoding="utf-8"), TEXTS[name]
    if saved == "windows":
        text = "\ufeff" + text.replace("\n", "\r\n")
    elif saved == "decomposed":
        text = unicodedata.normalize("NFD", text)
    dag = DAG(text)
    assert sorted(dag.nodes) == expected["nodes"]
    assert sorted(map(list, dag.edges)) == expected["edges"]
    assert sorted(map(list, dag.confounds)) == expected["bidirected"]
    assert {role: sorted(getattr(dag, role)) for role in expected["roles"]} == expected["roles"]
    down = -1 if name.endswith(".dot") else 1  # Graphviz's y grows upwards
    assert {node: [x, down * y] for node, (x, y) in dag.positions.items()} == expected["positions"]
