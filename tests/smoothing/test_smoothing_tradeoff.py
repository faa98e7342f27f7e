"""Bias and variance against closed forms and against plain simulation."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cqnb import CqnbError
from cqnb import smoothing as sm


def truth(a):
    return 4 * a - 0.025 * a**2


def test_a_line_has_the_textbook_bias_and_variance():
    doses, at = sm.cd4_example().dose.to_numpy(), np.array([0, 50, 90])
    table = sm.bias_variance(truth, ["linear", "quadratic"], doses=doses, noise=40, at=at)
    line, parabola = table[:3], table[3:]
    assert_allclose(line.bias, np.polyval(np.polyfit(doses, truth(doses), 1), at) - truth(at))
    assert_allclose(line.variance, 1600 / 16 * (1 + (at - doses.mean()) ** 2 / doses.var()))
    assert_allclose(parabola.bias, 0, atol=1e-10)
    assert_allclose(table.mse, table.bias**2 + table.variance)
    assert (table.mcse == 0).all()


@pytest.mark.parametrize("method", ["linear", sm.Kernel(12), sm.GroupMeans(8), "polynomial"])
@pytest.mark.slow
def test_random_doses_agree_with_fitting_simulated_studies(method):
    rng = np.random.default_rng(5)
    errors = []
    for a in rng.integers(0, 101, (300, 30)):
        curve = sm.fit({"a": a, "y": truth(a) + rng.normal(0, 40, 30)}, "y", "a", method)
        errors.append(curve.predict(60).estimate[0] - truth(60))
    squares = np.square(errors)[np.isfinite(errors)]
    row = sm.bias_variance(truth, method, doses=range(101), n=30, noise=40, at=60, seed=1).iloc[0]
    assert abs(row.mse - squares.mean()) < 4 * np.hypot(
        row.mcse, squares.std() / len(squares) ** 0.5
    )


def test_group_means_are_unbiased_but_often_undefined():
    table = sm.bias_variance(
        truth,
        "group means",
        doses=range(101),
        n=[16, 1000],
        noise=40,
        at=90,
        simulations=900,
        seed=2,
    )
    assert_allclose(table.defined, 1 - (100 / 101) ** table.n, atol=0.04)
    assert_allclose(table.bias, 0, atol=1e-10)


def test_adding_a_method_leaves_the_others_unchanged():
    options = {"doses": range(50), "n": 9, "noise": 1, "at": 3, "simulations": 20, "seed": 3}
    alone = sm.bias_variance(truth, "linear", **options)
    assert sm.bias_variance(truth, ["polynomial", "linear"], **options).mse[1] == alone.mse[0]


def test_the_truth_may_be_written_for_one_dose():
    for function in [math.sqrt, lambda a: 2 if a > 1 else 1, lambda a: 2]:
        table = sm.bias_variance(function, "group means", doses=[1, 4], noise=1, at=4)
        assert table.expected.tolist() == [2]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"noise": -1}, "at least 0"), ({"n": 2.5}, "whole number"), ({"doses": []}, "empty")],
)
def test_refusals(options, message):
    with pytest.raises(CqnbError, match=message):
        sm.bias_variance(truth, "linear", **{"doses": [1, 2], "noise": 1} | options)
