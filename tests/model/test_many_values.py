"""Nodes with more than two values, against an enumeration that shares no code with the library."""

from itertools import combinations, product
from math import prod

import numpy as np
import pandas as pd
import pytest
from pytest import approx, raises
from scipy import stats

import cqnb
from cqnb import CqnbError, LimitError, decreasing, make_model
from cqnb.design import clue_findings, clue_strategies, select_cases, select_clues
from tests.model.brute_force import causal_types

DOSES = ["none", "half", "full"]
TRIAL = make_model("Z -> X -> Y; X <-> Y", values={"Z": 3, "X": DOSES})
ARMS = make_model("X -> Y", values={"X": DOSES, "Y": [0, 5, 10]})


def outcomes(model, levels, kind, do):
    """Each node's value for one causal type. The first parent varies fastest along a label."""
    values = {}
    for node in model.nodes:
        digit = 0
        for parent in reversed(model.parents(node)):
            digit = digit * len(levels[parent]) + levels[parent].index(values[parent])
        values[node] = do[node] if node in do else levels[node][int(kind[node][digit])]
    return values


def random_model(seed):
    rng = np.random.default_rng(seed)
    choices = [[0, 1], [0, 1, 2], [-1, 0.5, 4], [1, 2], DOSES]
    while True:
        nodes = list(map(str, rng.permutation(list("ABC"))))
        levels = {node: choices[rng.integers(len(choices))] for node in nodes}
        levels[nodes[-1]] = choices[rng.integers(4)]
        edges = [pair for pair in combinations(nodes, 2) if rng.random() < 0.7]
        confounds = [pair for pair in combinations(nodes, 2) if rng.random() < 0.3]
        model = make_model(cqnb.DAG.from_edges(edges, confounds, nodes), values=levels)
        widths = {node: prod(len(levels[p]) for p in model.parents(node)) for node in nodes}
        if edges and prod(len(levels[node]) ** widths[node] for node in nodes) <= 2500:
            break
    if rng.random() < 0.5:
        model = model.set_restrictions(decreasing(*edges[0]))
    return model.set_parameters(rng.uniform(0.1, 1, len(model.alphas))), levels, nodes


@pytest.mark.parametrize("seed", range(25))
def test_queries_and_events_equal_enumeration(seed):
    model, levels, (a, b, c) = random_model(seed)
    low, high = levels[a][0], levels[a][-1]
    nested = f"{c}[{a}={high!r}, {b}={b}[{a}={low!r}]] - {c}"
    given = f"{b}[{a}={high!r}] == {levels[b][-1]!r}"
    above = below = 0
    events = {}
    for kind, chance in causal_types(model):
        seen = outcomes(model, levels, kind, {})
        name = "".join(f"{node}{value}" for node, value in seen.items())
        events[name] = events.get(name, 0) + chance
        if outcomes(model, levels, kind, {a: high})[b] == levels[b][-1]:
            do = {a: high, b: outcomes(model, levels, kind, {a: low})[b]}
            above += chance * (outcomes(model, levels, kind, do)[c] - seen[c])
            below += chance
    nested, given = nested.replace("'", '"'), given.replace("'", '"')
    assert model.query(nested, given)["mean"].item() == approx(above / below)
    listed = model.causal_types(nested, given)
    assert np.average(listed["value"], weights=listed["probability"]) == approx(above / below)
    assert model.event_probabilities().to_dict() == approx(events)
    counts = model.collapse_data(model.make_data(20_000, seed=seed)).set_index("event")["count"]
    assert stats.chisquare(counts, [20_000 * events[name] for name in counts.index]).pvalue > 1e-4


def test_labels_hold_places_and_are_described_in_values():
    assert ARMS.nodal_types["X"] == ("0", "1", "2")
    assert ARMS.nodal_types["Y"][:4] == ("000", "100", "200", "010")
    assert ARMS.describe_types("Y").loc["012"].to_dict() == {
        "meaning": "Y is 5 if X=half; 10 if X=full; otherwise 0",
        "X=none": 0,
        "X=half": 5,
        "X=full": 10,
    }
    assert ARMS.realize_outcomes({"X": "half"}).loc["X0.Y021"].tolist() == ["half", 10]
    assert make_model("X -> Y", values={"X": 2, "Y": [False, True]}) == make_model("X -> Y")


def test_named_queries_take_a_pair_of_values_as_arms_and_words_one_by_one():
    model = make_model("X -> Y", values={"X": [0, 10], "Y": ["ill", "well"]})
    model = model.set_parameters({"Y.01": 0.7})
    assert model.query(cqnb.ate("X", "Y", outcome="well"))["mean"].item() == approx(0.6)
    means = model.seeing_and_doing("X", "Y").set_index("label")["mean"]
    assert means[["Seeing X = 0: Y = ill", "Doing X = 10: Y = ill"]].tolist() == approx([0.8, 0.2])


def test_a_sign_covers_every_step_and_text_means_what_it_says():
    rising = {"".join(t) for t in product("012", repeat=3) if list(t) == sorted(t)}
    assert set(ARMS.set_restrictions(decreasing("X", "Y")).nodal_types["Y"]) == rising
    kept = ARMS.set_restrictions(cqnb.non_decreasing("X", "Y"), keep=True)
    assert set(kept.nodal_types["Y"]) == rising
    assert len(ARMS.set_restrictions('Y[X="half"] < Y[X="none"]').nodal_types["Y"]) == 18
    assert len(ARMS.set_restrictions(labels={"Y": "2??"}).nodal_types["Y"]) == 18
    assert ARMS.set_priors({"Y.0?2": 3}).parameters.eval("alpha == 3").sum() == 3
    with raises(CqnbError, match="no type of Y labelled '003'"):
        ARMS.set_restrictions(labels={"Y": "003"})


@pytest.mark.parametrize("sampler", ["fast", pytest.param("pymc", marks=pytest.mark.slow)])
def test_an_arms_outcomes_are_conjugate(sampler):
    model = make_model("X -> Y", values={"Y": [0, 5, 10]}).set_priors(0.5)
    fit = model.update({"X1Y0": 4, "X1Y5": 9, "X1Y10": 2}, sampler=sampler, draws=2000, seed=1)
    row = fit.query("Y[X=1] == 5").iloc[0]
    exact = stats.beta(9 + 1.5, 6 + 3)
    assert row["mean"] == approx(exact.mean(), abs=4 * row["mcse"])
    assert row["sd"] == approx(exact.std(), rel=0.1)


def test_a_posterior_with_blanks_and_censoring_matches_importance_sampling():
    model, rng = (
        make_model("X -> Y", values={"X": 3, "Y": 3}).set_priors(0.2),
        np.random.default_rng(0),
    )
    x, y = rng.dirichlet([0.2] * 3, 200_000), rng.dirichlet([0.2] * 27, 200_000)
    digits = np.array([list(map(int, label)) for label in model.nodal_types["Y"]])
    joint = np.array([[x[:, i] * (y @ (digits[:, i] == j)) for j in range(3)] for i in range(3)])
    weights = joint[0, 1] ** 2 * joint[2, 2] ** 2 * joint[1, 0] / (1 - joint[0, 0]) ** 5
    weights *= joint[:, 2].sum(axis=0) * x[:, 1]
    data = {"X0Y1": 2, "X2Y2": 2, "X1Y0": 1, "Y2": 1, "X1": 1}
    found = model.update(data, censored=["X0Y0"], seed=1).query("Y[X=2] - Y[X=0]")
    expected = np.average(y @ (digits[:, 2] - digits[:, 0]), weights=weights)
    assert found["mean"].item() == approx(expected, abs=0.04)


def test_a_trial_of_three_arms_finds_the_truth_from_its_table(tmp_path):
    model = TRIAL.set_restrictions(decreasing("Z", "X"))
    truth = model.set_parameters(model.set_priors(1).draw_parameters(seed=3))
    data = truth.make_data(
        4000, reveal=[cqnb.Reveal(["Z", "X"]), cqnb.Reveal("Y", share=0.9)], seed=1
    )
    fit = model.update(data.astype({"X": str}), seed=1)
    assert fit.method == "types" and fit.data.equals(model.collapse_data(data, zeros=False))
    asked = [cqnb.ate("Z", "Y", values=(0, 2)), cqnb.ate("Z", "X", values=(0, 1), outcome="full")]
    table = fit.query(asked)
    assert (abs(table["mean"] - truth.query(asked)["mean"]) < 3 * table["sd"]).all()
    assert not fit.predictive_check(seed=1)["surprising"].any()
    fit.save(tmp_path / "fit.cqnb")
    loaded = cqnb.load(tmp_path / "fit.cqnb")
    assert loaded.model == model == eval(model.to_python()) and loaded.data.equals(fit.data)
    assert loaded.update({"Z2XfullY1": 1}, seed=1).cases.size == 4001


def test_values_and_steps_follow_a_renaming():
    model = make_model("A -> Y <- B", values={"A": DOSES}).set_priors({"Y.001011": 9})
    renamed, notes = model.with_dag("C -> Y <- B", {"A": "C"})
    assert not notes and renamed.parameters["alpha"].idxmax() == "Y.000111"
    assert renamed.set_confound("C <-> B").nodal_types["C"] == ("0", "1", "2")


def test_a_clue_with_three_findings_equals_enumeration():
    levels = {"X": [0, 1], "M": DOSES, "Y": [0, 1]}
    model = make_model("X -> M -> Y", values=levels)
    model = model.set_parameters(model.draw_parameters(seed=2))
    rows = [
        (seen["M"], chance, outcomes(model, levels, kind, {"X": 0})["Y"] == 0)
        for kind, chance in causal_types(model)
        if (seen := outcomes(model, levels, kind, {}))["X"] == seen["Y"] == 1
    ]
    frame = pd.DataFrame(rows, columns=["M", "chance", "caused"])
    chance = frame.groupby("M")["chance"].sum()[DOSES]
    mean = frame[frame["caused"]].groupby("M")["chance"].sum()[DOSES] / chance
    asked = "Y[X=0] == 0", "X==1 & Y==1"
    table = clue_findings(model, *asked)[1:]
    assert table["finding"].tolist() == ["M=none", "M=half", "M=full"]
    assert table["mean"].tolist() == approx(mean.tolist())
    variance = np.average(mean * (1 - mean), weights=chance)
    assert select_clues(model, *asked)["expected_variance"][1] == approx(variance)
    best = clue_strategies(model, *asked, costs={"M": 1}).iloc[-1]
    assert (best["strategy"], best["expected_variance"]) == ("M", approx(variance))
    assert "M" in select_clues(model, asked[0], 'M != "none"')["clues"].tolist()


def test_new_cases_shrink_a_share_by_the_conjugate_amount():
    model = make_model("X; M", values={"X": 3, "M": 3})
    table = cqnb.wide_or_deep(model, "X == 2", wide=[0, 2, 200], observed="X", seed=1)
    expected = [(2 / 9) / 4 * 3 / (3 + n) for n in (0, 2, 200)]
    assert table["expected_variance"].tolist() == approx(expected, rel=0.06)
    picks = select_cases(model.update({"X2": 2, "X0": 1}, seed=1), "M == 1", "M", seed=1)
    assert picks["reduction"].tolist() == approx([1 / 4] * 2, abs=0.01)


def test_mistaken_values_are_refused():
    for levels in (1, 2.5, "abc", ["a", "a"], ["a", 1], [0, np.nan], {"a", "b"}, [[0], [1]], None):
        with raises(CqnbError, match="values"):
            make_model("X -> Y", values={"X": levels})
    with raises(CqnbError, match="no node 'W'"):
        make_model("X -> Y", values={"W": 3})


def test_types_take_up_to_36_values():
    model = make_model("month", values={"month": range(1, 13)})
    assert model.set_parameters({"month.b": 1}).query("month")["mean"].item() == 12
    with raises(LimitError, match="36"):
        make_model("X", values={"X": 200}).expand_data({"X150": 1})
