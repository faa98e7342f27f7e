"""Overlap, the effect on the treated, and estimates from a model's fit."""

import causaldata
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import cqnb
from cqnb import CqnbError
from cqnb import shrinkage as sh

NAMES = ("y", "z", "site")
GRAPH = "{x site} -> {z y}; z -> y"
COVARIATES = ["age", "educ", "black", "hisp", "marr", "nodegree", "re74", "re75"]


def study(n, confounding=1.0, seed=0):
    rng = np.random.default_rng(seed)
    x, site = rng.normal(size=n), rng.integers(5, size=n)
    score = expit(confounding * x)
    z, effect = rng.binomial(1, score), 1 + site / 2 + x
    y = 2 * x + z * effect + rng.normal(size=n)
    sites = np.array(["east", "hill top", "north", "south", "west"])[site]
    return pd.DataFrame({"x": x, "site": sites, "z": z, "y": y, "effect": effect, "score": score})


@pytest.fixture(scope="module")
def records():
    return study(6000)


@pytest.fixture(scope="module")
def fit(records):
    return cqnb.make_model(GRAPH).update(records, seed=1)


@pytest.fixture(scope="module")
def training():
    trainees = causaldata.nsw_mixtape.load_pandas().data.query("treat == 1")
    return pd.concat([trainees, causaldata.cps_mixtape.load_pandas().data]).assign(everyone="all")


@pytest.mark.parametrize("stratum", ["everyone", "nodegree"])
def test_trainees_and_the_general_population_do_not_overlap(training, stratum):
    arguments = training, "re78", "treat", stratum
    with pytest.raises(CqnbError, match=r"do not overlap.*among='treated'"):
        sh.stratum_effects(*arguments, covariates=COVARIATES)
    table = sh.stratum_effects(*arguments, covariates=COVARIATES, among="treated")
    assert ((table["ci_low"] < 1794) & (table["ci_high"] > 1794)).all()  # the experiment's answer
    assert table["effective_treated"].tolist() == pytest.approx(table["n_treated"].tolist())


def test_the_offer_follows_the_side_that_overlaps(training):
    flipped = training.assign(treat=1 - training["treat"])
    with pytest.raises(CqnbError, match="Pass among='control'"):
        sh.plan_trial(flipped, "re78", "treat", "everyone", n=100, covariates=COVARIATES)
    with pytest.raises(CqnbError, match="Pass among='overlap'"):
        sh.stratum_effects(study(2000, confounding=6), *NAMES, covariates="x")


def truth(records, among):
    score, z = records["score"], records["z"]
    weights = {"all": z * 0 + 1, "treated": z, "control": 1 - z, "overlap": score * (1 - score)}[
        among
    ]
    sites = records["site"]
    return (
        (weights * records["effect"]).groupby(sites).sum() / weights.groupby(sites).sum()
    ).to_numpy()


@pytest.mark.parametrize("among", ["all", "treated", "control", "overlap"])
def test_weighting_finds_each_populations_effect(among):
    records = study(100_000)
    table = sh.stratum_effects(records, *NAMES, propensity="score", among=among)
    assert table["estimate"].to_numpy() == pytest.approx(truth(records, among), abs=0.15)


def test_sensitivity_among_the_treated_moves_only_the_controls():
    data = {"site": ["a"] * 4, "z": [1, 1, 0, 0], "y": [5, 7, 1, 3]}
    (row,) = sh.sensitivity(data, *NAMES, gamma=2, among="treated").itertuples()
    assert (row.effect_low, row.effect_high) == pytest.approx((6 - 2.6, 6 - 1.4))


@pytest.mark.parametrize("among", ["all", "treated"])
def test_a_fit_finds_the_effects(records, fit, among):
    table = sh.stratum_effects(fit, *NAMES, among=among)
    assert table["estimate"].to_numpy() == pytest.approx(truth(records, among), abs=0.2)
    assert table["n_treated"].tolist() == records.groupby("site")["z"].sum().tolist()


def test_from_a_graph_and_two_tables_to_an_estimate_and_a_plan(records, fit):
    trial = sh.stratum_effects(study(300, confounding=0, seed=1), *NAMES)
    table = sh.combine(trial, sh.stratum_effects(fit, *NAMES)).table
    errors = table[["estimate", "trial"]].sub(truth(records, "all"), axis=0).pow(2).sum()
    assert errors["estimate"] < errors["trial"]
    plan = sh.plan_trial(fit, *NAMES, n=500)
    assert plan.table["stratum"].tolist() == table["stratum"].tolist()
    assert plan.n_treated.sum() + plan.n_control.sum() == 500


def test_a_fit_by_types_meets_a_trial_with_other_spellings():
    model = cqnb.make_model("a -> z -> y <- a; b -> z")
    data = model.make_data(2000, seed=1)
    observed = sh.stratum_effects(model.update(data, seed=1), "y", "z", ["a", "b"])
    trial = sh.stratum_effects(data.replace({0: "no", 1: "yes"}), "y", "z", ["a", "b"])
    table = sh.combine(trial, observed).table
    assert table["observational"].to_numpy() == pytest.approx(table["trial"].to_numpy(), abs=0.1)


def test_a_fit_checks_overlap_too(training):
    graph = f"{{{' '.join(COVARIATES)}}} -> {{treat re78}}; treat -> re78"
    arguments = cqnb.make_model(graph).update(training, seed=1), "re78", "treat", "nodegree"
    with pytest.raises(CqnbError, match=r"do not overlap.*among='treated'"):
        sh.stratum_effects(*arguments)
    assert (sh.stratum_effects(*arguments, among="treated")["estimate"] > -1500).all()


@pytest.mark.parametrize(
    ("graph", "stratum", "message"),
    [
        (GRAPH + "; z <-> y", "site", "does not identify"),
        ("x -> {z y}; z -> site -> y", "site", "z affects site"),
        (GRAPH, "x", "number of strata"),
    ],
)
def test_a_fit_is_refused_with_the_cause(graph, stratum, message):
    fit = cqnb.make_model(graph).update(study(400), seed=1)
    with pytest.raises(CqnbError, match=message):
        sh.stratum_effects(fit, "y", "z", stratum)
