"""Sensitivity bounds against linear programmes, closed forms and simulated hidden causes."""

import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.optimize import linprog
from scipy.special import expit
from scipy.stats import norm

import cqnb
from cqnb import CqnbError, make_model

GRAPH = "C -> X -> Y <- C"


def programme(joint, scores, gamma, arms=(0, 1), among_treated=False):
    """The effect's bounds for a law of (stratum, treatment, outcome), over every unseen law."""
    target = joint[:, [arms[1]]] if among_treated else joint
    ends = np.zeros(2)
    for (side, goal), (arm, sign), c in product(
        enumerate([1, -1]), zip(arms, [-1, 1], strict=True), range(len(joint))
    ):
        seen = joint[c, arm] / joint[c, arm].sum()
        limits = np.column_stack([seen / gamma, seen * gamma])
        best = linprog(goal * sign * scores, A_eq=[np.ones(len(seen))], b_eq=[1], bounds=limits)
        inside = 0 if among_treated and arm != arms[1] else joint[c, arm].sum()
        ends[side] += sign * (inside * seen + (target[c].sum() - inside) * best.x) @ scores
    return ends / target.sum()


def as_counts(joint, scores, n):
    rows = [(c, x, scores[y], round(n * joint[c, x, y])) for c, x, y in np.ndindex(joint.shape)]
    return pd.DataFrame(rows, columns=["C", "X", "Y", "n"])


def random_law(seed, shape):
    return np.random.default_rng(seed).dirichlet(np.full(np.prod(shape), 3)).reshape(shape)


def ends(table, row=0):
    return table[["lower", "upper"]].to_numpy()[row]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("method", ["types", "regression"])
def test_binary_bounds_solve_the_programme(seed, method):
    joint, scores = random_law(seed, (2, 2, 2)), np.array([0, 1])
    fit = make_model(GRAPH).update(as_counts(joint, scores, 50_000), method=method, seed=1)
    gammas = [1, 1.3, 2, 10, 1e6]
    for among in ["all", "treated"]:
        table = fit.sensitivity("X", "Y", gammas, among=among)
        for row, gamma in enumerate(gammas):
            expected = programme(joint, scores, gamma, among_treated=among == "treated")
            assert ends(table, row) == approx(expected, abs=0.004)
        assert (
            np.abs(programme(joint, scores, table.tipping_point, (0, 1), among != "all")).min()
            < 0.004
        )


def test_three_arms_and_an_ordered_outcome_solve_the_programme():
    joint, scores = random_law(5, (3, 3, 4)), np.array([0, 1, 5, 6])
    kinds = {"C": "category", "X": "category", "Y": "ordered"}
    fit = make_model(GRAPH).update(as_counts(joint, scores, 500_000), kinds=kinds, seed=1)
    table = fit.sensitivity("X", "Y", 2, values=(2, 0))
    assert ends(table) == approx(programme(joint, scores, 2, (2, 0)), abs=0.02)
    table = fit.sensitivity("X", "Y", 2, values=(0, 1), outcome=5)
    assert ends(table) == approx(programme(joint, np.eye(4)[2], 2), abs=0.004)


def test_types_with_declared_values_solve_the_programme():
    joint, scores = random_law(6, (1, 3, 3)), np.arange(3)
    counts = as_counts(joint, scores, 5000).drop(columns="C")
    fit = make_model("X -> Y", values={"X": 3, "Y": 3}).update(counts, method="types", seed=1)
    table = fit.sensitivity("X", "Y", 2, values=(0, 2))
    assert ends(table) == approx(programme(joint, scores, 2, (0, 2)), abs=0.01)


def test_a_few_numbers_solve_the_programme():
    joint, scores = random_law(7, (2, 2, 4)), np.array([0, 1, 2, 7])
    fit = make_model(GRAPH).update(as_counts(joint, scores, 200_000), seed=1)
    assert ends(fit.sensitivity("X", "Y", 2)) == approx(programme(joint, scores, 2), abs=0.04)


@pytest.fixture(scope="module")
def normal():
    """An effect of 1, with normal noise whose size depends on the arm and on C."""
    rng = np.random.default_rng(0)
    c, d, idle = rng.uniform(-1, 1, 20_000), rng.integers(2, size=20_000), rng.random(20_000)
    chance = expit(c + np.log(3) * (d - 0.5))
    x, sd = rng.random(20_000) < chance, np.array([1 + 0.5 * c, 2 + 0.5 * c])
    y = x + c**2 + d + np.where(x, sd[1], sd[0]) * rng.normal(size=20_000)
    model = make_model("{C D idle} -> {X Y}; X -> Y")
    fit = model.update({"C": c, "D": d, "idle": idle, "X": x, "Y": y}, seed=1)
    return fit, np.mean((1 - chance) * sd[1] + chance * sd[0])


def test_normal_noise_gives_the_closed_form(normal):
    fit, spread = normal
    table = fit.sensitivity("X", "Y", [1, 1.5, 3, 10])
    gamma = table["gamma"].to_numpy()
    room = (gamma - 1 / gamma) * norm.pdf(norm.ppf(gamma / (gamma + 1))) * spread
    assert (table["upper"] - table["lower"]).to_numpy() / 2 == approx(room, rel=0.02)


def test_no_hidden_cause_gives_the_query(normal):
    table, answer = (
        normal[0].sensitivity("X", "Y", 1, level=0.8),
        normal[0].query(cqnb.ate("X", "Y"), level=0.8),
    )
    assert list(table) == ["gamma", "lower", "upper", "cred_low", "cred_high"]
    assert table.iloc[0, 1:].tolist() == approx(
        answer[["mean", "mean", "cred_low", "cred_high"]].iloc[0].tolist()
    )


def test_the_tipping_points_are_where_zero_enters(normal):
    table = normal[0].sensitivity("X", "Y")
    again = normal[0].sensitivity("X", "Y", [table.tipping_point, table.interval_tipping_point])
    assert (again["lower"][0], again["cred_low"][1]) == approx((0, 0), abs=1e-4)
    assert f"Γ = {table.tipping_point:.2f}" in repr(pickle.loads(pickle.dumps(table)))


def test_covariates_are_as_strong_as_they_were_made(normal):
    found = normal[0].sensitivity("X", "Y", 1).covariates.set_index("covariate")["gamma"]
    # Each moves the log odds from their middle by nearly half of its range.
    assert found.to_dict() == approx({"C": np.exp(0.95), "D": np.sqrt(3), "idle": 1}, rel=0.1)


@pytest.mark.parametrize("method", ["types", "regression"])
def test_a_covariates_strength_covers_the_bias_of_hiding_it(method):
    joint = np.array([[[35, 5], [7, 3]], [[8, 7], [10, 25]]]) / 100
    counts = as_counts(joint, [0, 1], 20_000)
    adjusted = make_model(GRAPH).update(counts, method=method, seed=1).sensitivity("X", "Y", 1)
    gamma = adjusted.covariates["largest"].item()
    assert gamma == approx((0.45 / 0.55) / (0.2 / 0.8), rel=0.02)
    hidden = make_model("X -> Y").update(counts, counts="n", method=method, seed=1)
    table = hidden.sensitivity("X", "Y", [1, gamma])
    assert table["lower"][1] < adjusted["lower"][0] < table["cred_low"][0]


@pytest.mark.parametrize("shape", ["normal", "skewed", "binary"])
def test_the_worst_hidden_cause_reaches_the_bound(shape):
    """Treatment is likelier by Γ for high treated outcomes, and for high untreated ones."""
    rng, gamma, n = np.random.default_rng(1), 2, 40_000
    c = rng.normal(size=n)
    x = rng.random(n) < expit(0.5 * c)
    share = 1 / (gamma + 1)

    def outcome(ranks, effect):
        if shape == "binary":
            return 1.0 * (ranks > expit(0.7 * c - effect))
        noise = norm.ppf(ranks) if shape == "normal" else -np.log1p(-ranks)
        return c + effect + noise

    def tilted():  # a density of Γ on the lowest ranks, and of 1 / Γ on the others
        return np.interp(rng.random(n), [0, gamma * share, 1], [0, share, 1])

    y1 = outcome(np.where(x, rng.random(n), tilted()), 1)
    y0 = outcome(np.where(x, 1 - tilted(), rng.random(n)), 0)
    fit = make_model(GRAPH).update({"C": c, "X": x, "Y": np.where(x, y1, y0)}, seed=1)
    table = fit.sensitivity("X", "Y", [1, gamma])
    error = (table["cred_high"][0] - table["cred_low"][0]) / 4
    assert table["lower"][1] == approx((y1 - y0).mean(), abs=3 * error)
    assert table["cred_low"][0] > (y1 - y0).mean()


@pytest.mark.slow
def test_blanks_a_mediator_and_clusters():
    rng = np.random.default_rng(2)
    c = rng.normal(size=3000)
    x = rng.random(3000) < expit(c)
    m = x + rng.normal(size=3000)
    y = m + c + rng.normal(size=3000)
    data = pd.DataFrame({"C": c, "X": 1.0 * x, "M": m, "Y": y}).mask(rng.random((3000, 4)) < 0.005)
    model = make_model("C -> X -> M -> Y <- C")
    fit = model.update(data.assign(site=np.arange(3000) // 100), cluster="site", seed=1)
    table = fit.sensitivity("X", "Y", [1, 2])
    assert table["lower"][0] == approx(fit.query(cqnb.ate("X", "Y"))["mean"][0])
    room = 1.5 * norm.pdf(norm.ppf(2 / 3)) * np.sqrt(2)
    assert table["upper"][1] - table["upper"][0] == approx(room, rel=0.06)


SMALL = {"X0Y0": 20, "X0Y1": 9, "X1Y0": 8, "X1Y1": 20}


@pytest.mark.parametrize(
    ("graph", "arguments", "message"),
    [
        ("X -> Y; X <-> Y", {}, "does not identify"),
        ("C -> X -> Y <- C", {}, "does not identify"),
        ("Y -> X", {}, "no path"),
        ("X -> Y", {"gamma": 0.5}, "at least 1"),
        ("X -> Y", {"gamma": []}, "at least 1"),
        ("X -> Y", {"gamma": np.inf}, "finite"),
        ("X -> Y", {"y": "X"}, "Name two nodes"),
        ("X -> Y", {"y": "Yy"}, "Did you mean"),
        ("X -> Y", {"values": (1, 1)}, "two different"),
        ("X -> Y", {"values": (0, 2)}, "0 or 1"),
        ("X -> Y", {"among": "some"}, "'treated'"),
        ("X -> Y -> Z", {"y": "Z"}, "No case shows"),
    ],
)
def test_refusals(graph, arguments, message):
    fit = make_model(graph).update(SMALL, seed=1)
    with pytest.raises(CqnbError, match=message):
        fit.sensitivity(**{"x": "X", "y": "Y"} | arguments)


def test_a_numeric_treatment_is_refused(normal):
    with pytest.raises(CqnbError, match="Split it"):
        normal[0].sensitivity("C", "Y")
