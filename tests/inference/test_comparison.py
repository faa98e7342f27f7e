"""Comparing fits with ArviZ, against leave-one-out probabilities in closed form."""

import arviz
import numpy as np
import pytest
from pytest import approx

from cqnb import make_model


def elpd(fit):
    result = arviz.loo(fit.trace)
    return float(result["elpd"] if hasattr(result, "elpd") else result["elpd_loo"])


@pytest.mark.parametrize(("ones", "zeros"), [(30, 10), (750_000_000, 250_000_000)])
@pytest.mark.slow
def test_loo_has_a_term_for_each_case_or_group(ones, zeros):
    fit = make_model("X").update({"X1": ones, "X0": zeros}, seed=1)
    assert fit.trace["log_likelihood"].sizes["case"] == min(ones + zeros, 2000)
    exact = sum(count * np.log(count / (ones + zeros + 1)) for count in (ones, zeros))
    assert elpd(fit) == approx(exact, abs=0.15)


def test_censored_cases_are_scored_given_that_they_were_recorded():
    fit = make_model("X", values={"X": 3}).update({"X1": 30, "X0": 10}, censored=["X2"], seed=1)
    assert elpd(fit) == approx(30 * np.log(30 / 41) + 10 * np.log(10 / 41), abs=0.1)


@pytest.mark.slow
def test_compare_pairs_the_same_cases_whatever_the_order_of_nodes():
    data = {"X0Y0": 60, "X1Y0": 10, "X0Y1": 25, "X1Y1": 55, "Y1": 4}
    traces = {
        graph: make_model(graph).update(data, seed=1).trace
        for graph in ("X -> Y", "Y -> X", "X; Y")
    }
    table = arviz.compare(traces)
    assert table.index[-1] == "X; Y" and abs(table["elpd_diff"].iloc[-1]) > 15
    assert table["dse"].iloc[1] < 1
