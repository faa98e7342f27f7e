"""Names, zeros and censoring mean the same wherever they are used."""

from itertools import combinations
from math import lgamma

import numpy as np
import pytest
from pytest import approx, raises

import cqnb
from cqnb import CqnbError, make_model

XY = make_model("X -> Y")


def log_moment(model, cases, names):
    """The log prior probability that independent cases have these types, by Pólya's urn."""
    table = model.parameters
    conditions = {
        row.node: [part.split(".")[0] for part in row.given.split(", ") if part]
        for row in table.drop_duplicates("node").itertuples()
    }
    counts = dict.fromkeys(table.index, 0)
    for case in cases:
        kind = {names.get(node, node): label for node, label in case.items()}
        for node in kind:
            counts["_".join(f"{n}.{kind[n]}" for n in [node, *conditions[node]])] += 1
    table["after"] = table["alpha"] + list(counts.values())
    totals = table.groupby("param_set")[["alpha", "after"]].sum().map(lgamma).sum()
    each = table[["alpha", "after"]].map(lgamma).sum()
    return each["after"] - each["alpha"] - totals["after"] + totals["alpha"]


@pytest.mark.parametrize("seed", range(30))
def test_renaming_leaves_the_default_prior_as_it_was(seed):
    rng, nodes = np.random.default_rng(seed), list("ABCDE")
    confounds = [pair for pair in combinations(nodes, 2) if rng.random() < 0.45] or [("A", "B")]
    edges = [("A", "B"), ("C", "D")]
    model = make_model(cqnb.DAG.from_edges(edges, confounds, nodes))
    model = model.set_restrictions(cqnb.decreasing("A", "B"))
    if seed % 3:  # rule out one combination of two confounded nodes' types
        first, second = (f"{node}.{model.nodal_types[node][-1]}" for node in confounds[-1])
        model = model.set_restrictions(names=f"{first}_{second}")
    names = dict(zip(nodes, map(str, rng.permutation(list("VWXYZ"))), strict=True))
    edges, confounds = ([(names[a], names[b]) for a, b in pairs] for pairs in (edges, confounds))
    renamed, notes = model.with_dag(cqnb.DAG.from_edges(edges, confounds, names.values()), names)
    assert not notes
    cases = model.draw_types(40, seed=rng).to_dict("records")
    assert log_moment(renamed, cases, names) == approx(log_moment(model, cases, {}))


def test_renaming_a_mediator_leaves_the_effect():
    graph = "X -> {0}; X -> Y; W -> Y; {0} <-> Y"
    data = make_model(graph.format("M")).set_parameters({"Y.0011": 0.5}).make_data(300, seed=1)
    rows = [
        make_model(graph.format(name))
        .update(data.rename(columns={"M": name}), seed=1)
        .query(cqnb.ate("X", "Y"))
        .iloc[0]
        for name in ("M", "Zz")
    ]
    assert rows[0]["mean"] == approx(rows[1]["mean"], abs=4 * np.hypot(*(r["mcse"] for r in rows)))


def test_a_type_with_an_alpha_of_zero_occurs_nowhere():
    model = XY.set_parameters({"Y.10": 0.4}).set_priors({"Y.10": 0})
    restricted = XY.set_restrictions(names="Y.10")
    ratio = "1 / (1 + Y[X=1] - Y[X=0])"  # undefined for that type only
    assert model.query(ratio)["mean"].item() == approx(restricted.query(ratio)["mean"].item())
    assert model.values[2:] == approx([1 / 3, 0, 1 / 3, 1 / 3])
    assert model.causal_types().equals(restricted.causal_types())
    assert "10" not in model.draw_types(200, seed=1)["Y"].tolist()
    assert model.set_parameters({"Y.01": 0.5}).values[2:] == approx([0.25, 0, 0.5, 0.25])
    assert model.set_priors(1).values[3] == approx(0.4)
    with raises(CqnbError, match=r"Y\.10 cannot occur"):
        model.set_parameters({"Y.10": 0.2})
    with raises(cqnb.UndefinedError):
        model.query("Y", "Y[X=1] < Y[X=0]")
    assert "X0Y1" not in XY.set_priors({"Y.1?": 0}).collapse_data({"X1Y1": 1})["event"].tolist()


@pytest.mark.parametrize("more", [{}, {"Y1": 1}])
def test_censoring_that_would_miss_the_fuller_cases_is_refused(more):
    data = {"X0Y1": 20, "X1Y1": 60} | more
    with raises(CqnbError, match="Censoring Y0 would change nothing"):
        XY.update(data, censored=["Y0"])
    fit = XY.update(data, censored=["Y0", "X0Y0", "X1Y0"], seed=1)
    assert fit.query("Y")["mean"].item() < 0.7


def test_censoring_of_one_strategy_stands_beside_fuller_cases_that_show_the_event():
    fit = XY.update({"X0Y0": 5, "X1Y1": 5, "Y1": 50}, censored=["Y0"], seed=1)
    assert fit.query("Y")["mean"].item() == approx(0.5, abs=0.03)
