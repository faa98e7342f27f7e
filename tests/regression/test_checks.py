"""A fit by regression in PyMC and ArviZ, its predictive check, and its terms."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import cqnb
from cqnb.arviz_versions import quiet_arviz

MODEL = cqnb.make_model("{age site} -> {X Y}; X -> Y")
ATE = "Y[X=1] - Y[X=0]"


@pytest.fixture(scope="module")
def cases():
    rng = np.random.default_rng(0)
    age, site = rng.uniform(20, 70, 500), rng.choice(["east", "north", "west"], 500)
    x = (rng.random(500) < expit((age - 45) / 20)) * 1
    y = 2 * np.sin(age / 8) + (site == "west") + x + (1 + x) * rng.normal(size=500)
    return pd.DataFrame({"age": age, "site": site, "X": x, "Y": y})


@pytest.fixture(scope="module")
def fit(cases):
    return MODEL.update(cases, seed=0)


@pytest.mark.slow
def test_pymc_agrees_with_the_fast_sampler(cases):
    zero_heavy = cases.assign(Y=cases["Y"].clip(0))  # a logit and an amount in one run
    fast = MODEL.update(zero_heavy, seed=0).query(ATE).iloc[0]
    fit = MODEL.update(zero_heavy, sampler="pymc", chains=2, draws=600, tune=100, seed=0)
    slow = fit.query(ATE).iloc[0]
    assert fit.sampler == "pymc" and slow["mean"] != fast["mean"]
    assert slow["mean"] == pytest.approx(fast["mean"], abs=0.2 * fast["sd"])
    assert slow["sd"] == pytest.approx(fast["sd"], rel=0.15)


def value_of(expression, built, **values):
    """A tensor of a PyMC model at given values of its variables, without compiling."""
    import pytensor

    inputs = [built[name] for name in values]
    return pytensor.function(inputs, expression, mode="FAST_COMPILE")(*values.values())


def test_the_pymc_model_has_the_fits_terms_likelihood_and_query(cases, fit):
    from cqnb.pymc_tools import pm

    built = MODEL.to_pymc(cases, queries={"ATE": ATE})
    assert {"intercept", "X", "age", "levels(site)[west]"} <= set(built.coords["Y_term"])
    best = {
        name: fit.posterior[name].mean(["chain", "draw"]).values
        for name in ("X_coefficients", "Y_coefficients")
    }
    effect = value_of(built["ATE"], built, Y_coefficients=best["Y_coefficients"])
    assert effect == pytest.approx(fit.query(ATE)["mean"].item(), abs=0.01)

    draw = {name: fit.posterior[name].values[1, 5] for name in best}
    sigma = fit.result.estimator.regression("Y", fit.result.estimator.samples()[0])
    total = pm.logp(built["X"], cases["X"].values) + pm.logp(built["Y"], cases["Y"].values)
    found = value_of(total, built, **draw, Y_sigma=sigma.learned[0].noise_sd)
    assert found == pytest.approx(fit.trace["log_likelihood"]["cases"].values[1, 5])
    with built:
        pm.Normal("follow_up", built["ATE"], 0.1, observed=1.2)
    assert len(built.observed_RVs) == 3


def test_the_pymc_model_holds_clusters_and_weights_and_refuses_a_threshold(cases):
    table = cases.assign(ward=np.arange(500) % 10, w=1 + cases["age"] / 50)
    built = MODEL.to_pymc(table, cluster="ward", weights="w", queries=ATE)
    assert {"Y_cluster_sd", "Y_weighting", "X_cluster_offsets"} <= set(built.named_vars)
    with pytest.raises(cqnb.CqnbError, match='sampler="pymc"'):
        MODEL.to_pymc(cases, queries="Y[X=1] > 2")


def test_arviz_loo_prefers_the_graph_with_the_true_parent():
    with quiet_arviz():
        import arviz

    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(400, 2)), columns=["A", "B"])
    table["Y"] = table["A"] + rng.normal(size=400)
    found = []
    for graph in ("A -> Y", "B -> Y"):
        trace = cqnb.make_model(graph).update(table, seed=0).trace
        loo = arviz.loo(trace)
        found.append(loo.elpd if hasattr(loo, "elpd") else loo.elpd_loo)
    assert found[0] == pytest.approx(stats.norm.logpdf(table["Y"] - table["A"]).sum(), abs=6)
    assert found[0] > found[1] + 80


def test_the_predictive_check_passes_a_good_fit_and_marks_heaping(cases, fit):
    table = fit.predictive_check(seed=0)
    assert table.groupby("node")["observed"].sum().to_dict() == {"X": 500, "Y": 500}
    assert not table["surprising"].any()
    heaped = cases.assign(Y=cases["Y"].mask(cases["Y"].between(0, 2.5), 0.5))
    assert MODEL.update(heaped, seed=0).predictive_check(["Y"], seed=0)["surprising"].any()
    with pytest.raises(cqnb.CqnbError, match="no regression for age"):
        fit.predictive_check(["age"])


def test_terms_show_the_true_curve_and_levels(fit):
    table = fit.terms("Y")
    age = table[table["predictor"] == "age"]
    assert np.std(age["mean"] - 2 * np.sin(age["value"].astype(float) / 8)) < 0.25
    site = table[table["predictor"] == "site"].set_index("value")["mean"]
    assert site["west"] - site["east"] == pytest.approx(1, abs=0.35)
    with pytest.raises(cqnb.CqnbError, match="needs a fit by regression"):
        cqnb.make_model("X -> Y").update({"X0Y0": 1}, progress=False).terms("Y")


def test_the_charts_show_each_predictor_and_each_node(fit):
    panels = cqnb.charts.terms(fit, "Y").to_dict()["concat"]
    assert {panel["layer"][0]["encoding"]["x"]["title"] for panel in panels} == {"age", "site", "X"}
    assert cqnb.charts.predictive_check(fit).to_dict()["facet"]["row"]["sort"] == ["X", "Y"]
