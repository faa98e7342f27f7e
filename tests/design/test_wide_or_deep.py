"""Expected posterior variance against the book, closed forms, brute force and refits."""

import json
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cqnb
from cqnb.design import book_models, forecast
from tests.design.oracles import ATE, Chain, expected_variance, experiment

REFERENCE = json.loads((Path(__file__).parents[1] / "reference/wide_or_deep.json").read_text())
CHAIN = cqnb.make_model("X -> M -> Y")
FLAT_CONFOUNDED = cqnb.make_model("X -> Y <- M -> X").set_priors(distribution="uniform")
FAIR = CHAIN.set_priors(1e6, node="X")
QUERIES = {"ATE": ATE, "On M": "M[X=1] - M[X=0]"}


@pytest.fixture(params=["enumerated", "simulated"])
def method(request, monkeypatch):
    monkeypatch.setattr(forecast, "MAX_ENUMERATED", 500 * (request.param == "enumerated"))
    return request.param


def assert_agrees(table, truth, error=0.0):
    errors = np.hypot(table["mcse"].to_numpy(), error)
    assert (np.abs(table["expected_variance"].to_numpy() - truth) <= 4 * errors).all()
    assert (table["mcse"] <= 0.05 * table["expected_variance"]).all()


@pytest.mark.slow
def test_figure_14_2():
    queries = REFERENCE["cases"][0]["queries"]
    table = cqnb.wide_or_deep(book_models(), queries, [100, 400, 1600], [0, 50, 100], "M", seed=1)
    rows = table.set_index(["model", "wide", "deep", "label"])
    for name, case in zip(book_models(), REFERENCE["cases"], strict=True):
        for cell, label in product(case["cells"], queries):
            (value, error), row = cell[label], rows.loc[name, cell["wide"], cell["deep"], label]
            allowed = 4 * np.hypot(error, row["mcse"]) + 0.03 * value
            assert row["expected_variance"] == pytest.approx(value, abs=allowed), row.name
            assert np.isnan(row["reduction"]) == (value == 0)
    assert (table["mcse"] / table["expected_variance"]).median() < 0.03


@pytest.mark.parametrize(
    ("data", "mean", "sd", "error"),
    [
        ({"X0Y0": 1000, "X1Y1": 1000}, 0.858, 0.152, 0.02),
        ({"X0Y0": 2000, "X1Y1": 2000}, 0.879, 0.149, 0.02),
        (
            {"X0Y0": 990, "X1Y1": 990, "M0X0Y0": 5, "M1X0Y0": 5, "M0X1Y1": 5, "M1X1Y1": 5},
            *(0.985, 0.004, 0.001),
        ),
        ({"X0Y0": 990, "X1Y1": 990, "M0X0Y0": 10, "M1X1Y1": 10}, 0.787, 0.166, 0.02),
    ],
)
def test_figure_14_1(data, mean, sd, error):
    model = FLAT_CONFOUNDED.set_priors(100, node="M")
    row = model.update(data, seed=1).query(ATE).iloc[0]
    assert (row["mean"], row["sd"]) == pytest.approx((mean, sd), abs=error)


@pytest.mark.parametrize("alpha", [0.05, 1])
def test_an_experiment_has_a_closed_form(alpha):
    model, sizes = cqnb.make_model("X -> Y").set_priors(alpha), [0, 1, 8, 60]
    table = cqnb.wide_or_deep(model, "Y[X=1]", wide=sizes, simulations=2400, seed=1)
    assert table["method"].tolist() == ["enumerated"] * 3 + ["simulated"]
    assert_agrees(table, [experiment(alpha, n) for n in sizes])


@pytest.mark.slow
def test_errors_are_honest():
    """Over many seeds, standardised errors have a mean of 0 and a spread of 1."""
    model = cqnb.make_model("X -> Y")
    tables = [
        cqnb.wide_or_deep(model, "Y[X=1]", wide=[20, 80], simulations=160, seed=seed)
        for seed in range(40)
    ]
    rows, truth = pd.concat(tables).loc[1], experiment(1, 80)
    for errors in [
        (rows["expected_variance"] - truth) / rows["mcse"],
        (rows["reduction"] - 1 + truth / experiment(1, 20)) / rows["reduction_mcse"],
    ]:
        assert abs(errors.mean()) < 0.5 and 0.7 < errors.std() < 1.4


@pytest.mark.parametrize("alphas", [(0.1, 0.1), ([0.3, 1, 2, 0.3], 0.5)], ids=["small", "lopsided"])
def test_an_unobserved_mediator_against_brute_force(alphas, method):
    model = FAIR.set_priors(alphas[0], node="M").set_priors(alphas[1], node="Y")
    table = cqnb.wide_or_deep(model, QUERIES, wide=6, clues="M", simulations=1600, seed=1)
    chain = Chain(*alphas, draws=60_000)
    truth = np.array([chain.after_wide(values, 6) for values in (chain.ate, chain.on_m)])
    assert set(table["method"]) == {method}
    assert_agrees(table, truth, 0.008 * truth)


def test_both_labellings_of_a_mediator_count():
    """Without M, its effect is as likely to be d as -d, so its variance stays what it was."""
    table = cqnb.wide_or_deep(CHAIN, QUERIES["On M"], wide=[2000], clues="M", seed=1)
    assert_agrees(table, 0.1)


def test_a_missed_mode_is_noticed(monkeypatch):
    """With no move between labellings, the home chain alone would see about half the variance."""

    def no_moves(layout, hidden, active):
        return np.empty((0, len(active)), dtype=np.intp)

    monkeypatch.setattr("cqnb.types.sampling.target.relabelings", no_moves)
    monkeypatch.setattr(forecast, "_SPACINGS", [2, 6])
    with pytest.raises(cqnb.LimitError, match="With 400 new cases the chains mix too slowly"):
        cqnb.wide_or_deep(CHAIN, QUERIES["On M"], wide=400, clues="M", seed=1)


@pytest.mark.slow
def test_slow_chains_are_lengthened(monkeypatch):
    monkeypatch.setattr("cqnb.types.sampling.target.Target.length", lambda target, cases: 0.4)
    table = cqnb.wide_or_deep(cqnb.make_model("X -> Y"), "Y[X=1]", wide=50, seed=1)
    assert_agrees(table, experiment(1, 50))


def test_tracing_cases_in_hand_refines_them(method):
    held, chain = [(0, 0), (1, 1), (1, 1), (1, 0)], Chain(1, [1, 0.2, 3, 1])
    fit = FAIR.set_priors([1, 0.2, 3, 1], node="Y").update(
        {"X0Y0": 1, "X1Y1": 2, "X1Y0": 1}, seed=1
    )
    table = cqnb.wide_or_deep(fit, QUERIES, deep=[2], clues="M", simulations=1600, seed=1)

    def likelihoods():
        for picks, found in product(combinations(range(4), 2), product((0, 1), repeat=2)):
            m = dict(zip(picks, found, strict=True))
            parts = [
                chain.chance[x, m[i], y] if i in m else chain.seen(x, y)
                for i, (x, y) in enumerate(held)
            ]
            yield np.prod(parts, axis=0)

    truth = np.array([expected_variance(v, likelihoods()) for v in (chain.ate, chain.on_m)])
    assert set(table["method"]) == {method}
    assert_agrees(table, truth, 0.006 * truth)


def test_a_confounded_and_censored_fit_against_refits():
    model = cqnb.make_model("X -> M -> Y; X <-> Y").set_restrictions(cqnb.decreasing("X", "M"))
    fit = model.update({"X0Y0": 12, "X1Y1": 9, "X0Y1": 3}, censored=["X1Y0"], seed=1)
    rng, variances = np.random.default_rng(1), []
    for _ in range(60):
        data = model.set_parameters(fit.draw_parameters(rng)).make_data(60, seed=rng)
        data["M"] = data["M"].where(data.index < 20)
        refit = fit.update(data, censored=[], draws=2000, seed=rng)
        variances.append(refit.query(QUERIES)["sd"] ** 2)
    table = cqnb.wide_or_deep(fit, QUERIES, wide=60, deep=20, clues="M", seed=1)
    assert_agrees(table, np.mean(variances, axis=0), np.std(variances, axis=0) / np.sqrt(60))


@pytest.mark.slow
def test_a_rarely_seen_mediator_against_refits():
    rng, variances = np.random.default_rng(1), []
    for _ in range(150):
        data = CHAIN.set_parameters(CHAIN.draw_parameters(rng)).make_data(1000, seed=rng)
        data["M"] = data["M"].where(data.index < 3)
        variances.append(CHAIN.update(data, draws=1000, seed=rng).query(QUERIES)["sd"] ** 2)
    table = cqnb.wide_or_deep(CHAIN, QUERIES, 1000, 3, "M", simulations=1600, seed=1)
    assert_agrees(table, np.mean(variances, axis=0), np.std(variances, axis=0) / np.sqrt(150))


def test_simulation_agrees_with_enumeration_when_much_is_in_hand(monkeypatch):
    """The first panel of Figure 14.1, whose posterior lies along a ridge."""
    model = FLAT_CONFOUNDED.set_priors(100, node="M")
    fit = model.update({"X0Y0": 1000, "X1Y1": 1000}, seed=1)
    listed = cqnb.wide_or_deep(fit, ATE, deep=10, clues="M", seed=1).iloc[0]
    monkeypatch.setattr(forecast, "MAX_ENUMERATED", 0)
    table = cqnb.wide_or_deep(fit, ATE, deep=10, clues="M", seed=2)
    assert (listed["method"], table["method"].item()) == ("enumerated", "simulated")
    assert_agrees(table, listed["expected_variance"], listed["mcse"])


def test_where_traced_cases_come_from():
    """Each traced case shows M once, and M is a coin that the other nodes say nothing about."""
    fit = cqnb.make_model("X; M").update({"X0": 30, "X1": 30}, seed=1)
    for pool, deep in [("new", 20), ("in_hand", 60), ("new_first", 80)]:
        table = cqnb.wide_or_deep(fit, "M", wide=20, deep=deep, clues="M", trace_from=pool, seed=1)
        assert_agrees(table, 1 / 12 * 2 / (2 + deep))
        with pytest.raises(cqnb.CqnbError, match=f"traces {deep + 1} cases, but only {deep} "):
            cqnb.wide_or_deep(fit, "M", wide=20, deep=deep + 1, clues="M", trace_from=pool)


def test_baselines():
    options = {"designs": [(30, 0), (10, 5)], "clues": "M", "simulations": 200, "seed": 1}
    table = cqnb.wide_or_deep(CHAIN, ATE, **options)
    variances = table["expected_variance"]
    assert table["reduction"].tolist() == pytest.approx([1 - variances[0] / variances[1], 0])
    table = cqnb.wide_or_deep(CHAIN, ATE, baseline=(0, 0), **options)
    assert (table["expected_variance"] / (1 - table["reduction"])).tolist() == pytest.approx(
        [0.01, 0.01], rel=0.05
    )


def test_nodes_that_are_never_observed_keep_their_prior():
    model = cqnb.make_model("X -> M -> Y -> Z")
    table = cqnb.wide_or_deep(model, "Z[Y=1]", 50, 10, "M", observed=["X", "Y"], seed=1)
    assert_agrees(table, 0.05)


def test_models_and_conditions_are_labelled():
    models = {"chain": CHAIN, "fit": CHAIN.update({"X1Y1": 3}, seed=1)}
    table = cqnb.wide_or_deep(models, {"Effect": ATE}, wide=1, given=["X==0", "X==1"], seed=1)
    assert table["model"].tolist() == ["chain", "chain", "fit", "fit"]
    assert table["label"].tolist()[:2] == ["Effect, given X==0", "Effect, given X==1"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"deep": [0, 200]}, "100/200 traces 200 cases, but only 100 new cases"),
        ({"wide": [-1]}, "wide must be a whole number"),
        ({"deep": [2.5]}, "deep must be a whole number"),
        ({"wide": []}, "wide is empty"),
        ({"wide": [10**9]}, "the limit is 1,000,000"),
        ({"wide": range(100), "deep": range(100)}, "1,000 designs"),
        ({"clues": ["m"]}, "Did you mean 'M'"),
        ({"clues": None}, "Say what tracing a case reveals"),
        ({"observed": ["X", "M"]}, "both a clue and observed"),
        ({"designs": [(1, 1)]}, "either a grid"),
        ({"baseline": 100}, "in pairs like"),
        ({"trace_from": "old"}, "There is no trace_from"),
        ({"simulations": 0}, "simulations must be a whole number"),
        ({"simulations": 10**8}, "the limit is"),
        ({"executor": "dask"}, "get_executor"),
        ({"beliefs": {"a": CHAIN, "b": cqnb.make_model()}}, "concerns the model 'b'"),
        ({"beliefs": "X -> Y"}, "Pass a model or a fit"),
        ({"beliefs": cqnb.make_model(cqnb.DAG("X -> M -> Y", latent="M"))}, "'M' is latent"),
    ],
)
def test_impossible_designs(options, message):
    usual = {"beliefs": CHAIN, "queries": ATE, "wide": [100], "deep": [10], "clues": ["M"]}
    with pytest.raises(cqnb.CqnbError, match=message):
        cqnb.wide_or_deep(**usual | options)
