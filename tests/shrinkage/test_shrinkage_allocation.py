"""Allocations against exhaustive search, and their guardrails."""

import itertools
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from cqnb import CqnbError, LimitError
from cqnb import shrinkage as sh
from cqnb.shrinkage.integral import Risk

LOPSIDED = [1, 1, 1, 1, 1, 30]


def every_design(variances, spare):
    """The strata's variances under every way to add spare units to two in each arm."""
    arms = variances.size
    extra = itertools.combinations_with_replacement(range(arms), spare)
    sizes = 2 + np.array([np.bincount(choice, minlength=arms) for choice in extra])
    return (variances / sizes.reshape(-1, *variances.shape)).sum(axis=1)


@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.floats(0.01, 50), st.floats(0, 50)), min_size=1, max_size=20),
    st.integers(0, 100_000),
    st.integers(1, 30),
)
def test_no_swap_improves_neyman(rows, spare, minimum):
    variances, n = np.transpose(rows), 2 * len(rows) * minimum + spare
    design = sh.allocate(*variances, n, "neyman", minimum)
    sizes = np.array([design.n_treated, design.n_control], dtype=float)
    assert sizes.sum() == n
    assert sizes.min() >= minimum
    spared = sizes > minimum
    loss = (variances[spared] / (sizes * (sizes - 1))[spared]).min(initial=np.inf)
    assert (variances / (sizes * (sizes + 1))).max() <= loss * (1 + 1e-12)


def test_equal_sizes_differ_by_at_most_one():
    design = sh.allocate([1, 5, 9], 2, 64, "Equal")
    assert (design.n_treated.tolist(), design.n_control.tolist()) == ([11, 11, 11], [11, 10, 10])


@pytest.mark.parametrize("estimator", ["kappa1", "kappa2"])
@pytest.mark.parametrize(("count", "spare"), [(3, 10), (4, 7), (6, 5)])
@pytest.mark.parametrize("detachability", [None, 1.01])
def test_naive_designs_match_exhaustive_search(estimator, count, spare, detachability):
    rng = np.random.default_rng(count)
    variances, bias = rng.lognormal(0, 0.4, (2, count)), rng.normal(0, 0.5, count)
    options = every_design(variances, spare)
    options = options[options.sum(axis=1) <= (detachability or 99) * options.sum(axis=1).min()]
    design = sh.allocate(
        *variances, 4 * count + spare, bias=bias, detachability=detachability, estimator=estimator
    )
    assert_allclose(design.risk, Risk(estimator, np.zeros(count))(options, bias**2).min(), 1e-9)


@pytest.mark.slow
def test_the_robust_design_minimises_the_true_worst_case():
    variances, bound = np.array([[9, 1, 1.2, 2], [7, 1, 0.8, 1]]), [4, 3, 3, 3]
    options = every_design(variances, 3)
    design = sh.allocate(*variances, 19, "robust", bias=bound)
    assert_allclose(design.risk, min(sh.worst_case(option, bound).risk for option in options))
    assert design.risk > 1.05 * sh.risk(design.var_rct, bound)


def test_the_robust_design_differs_from_the_best_at_the_corner():
    variances, bound = [6, 1, 1, 1, 1, 1], [3, 1, 1, 1, 1, 1]
    robust, corner = (sh.allocate(variances, 1, 120, m, bias=bound) for m in ("robust", "naive"))
    assert robust.risk < sh.worst_case(corner.var_rct, bound).risk * 0.999


@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_the_unit_of_the_outcome_does_not_matter(unit):
    plain, scaled = (sh.allocate(np.arange(1, 9) * u, 2.2 * u, 500) for u in (1, unit))
    assert plain.n_treated.tolist() == scaled.n_treated.tolist()
    assert_allclose(scaled.risk, plain.risk * unit)


@pytest.mark.parametrize("method", ["neyman", "naive", "robust"])
@pytest.mark.parametrize("estimator", ["kappa1", "kappa2"])
def test_dominance_is_met_on_request(method, estimator):
    assert not sh.allocate(LOPSIDED, LOPSIDED, 600, "neyman").guaranteed
    design = sh.allocate(
        LOPSIDED, LOPSIDED, 600, method, bias=1, require_dominance=True, estimator=estimator
    )
    terms = design.var_rct ** (1 if estimator == "kappa1" else 2)
    assert design.guaranteed
    assert 4 * terms.max() <= terms.sum() * (1 + 1e-12)


def test_a_conflict_says_which_detachability_would_do():
    def design(detachability):
        guardrails = {"detachability": detachability, "require_dominance": True}
        return sh.allocate(LOPSIDED, LOPSIDED, 600, **guardrails)

    with pytest.raises(CqnbError, match="require_dominance conflicts with detachability") as error:
        design(1.01)
    enough = float(re.search(r"([\d.]+) times", str(error.value))[1])
    assert design(enough).guaranteed
    assert (
        design(enough).risk_rct <= enough * sh.allocate(LOPSIDED, LOPSIDED, 600, "neyman").risk_rct
    )


def test_a_large_design_meets_its_guardrails_and_beats_neyman():
    variances = np.random.default_rng(1).lognormal(0, 1, (2, 100))
    neyman = sh.allocate(*variances, 100_000, "neyman", 150)
    design = sh.allocate(*variances, 100_000, "naive", 150, detachability=1.01)
    assert design.table[["n_treated", "n_control"]].to_numpy().sum() == 100_000
    assert min(design.n_treated.min(), design.n_control.min()) >= 150
    assert 1.0099 < design.risk_rct / neyman.risk_rct <= 1.01
    assert design.risk < 0.98 * neyman.risk


def test_designs_with_nothing_to_choose():
    assert sh.allocate([1, 2, 3], 1, 12).n_treated.tolist() == [2, 2, 2]
    assert sh.allocate([1, 2, 3, 0], [1, 1, 1, 0], 100).n_control[3] == 2
    assert sh.allocate([1], [4], 30, "neyman").risk == np.inf


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 20}, "n=20 conflicts with min_per_arm=2: 12 arms need 24"),
        ({"n": 26, "require_dominance": True}, "require_dominance conflicts with n=26 and min_per"),
        ({"var_treated": [1, 2, 3], "require_dominance": True}, "having 3 strata"),
        ({"method": "equal", "detachability": 1.05}, "equal allocation conflicts"),
        ({"detachability": 0.9}, "at least 1"),
        ({"method": "robust"}, "needs bias="),
        ({"method": "neymann"}, "Did you mean 'neyman'"),
        ({"var_treated": [1, 2]}, "at least 3 strata"),
        ({"var_control": -1}, "var_control must be at least 0"),
        ({"var_treated": [0, 0, 0], "var_control": 0}, "Every variance is 0"),
        ({"n": 100.5}, "whole number"),
        ({"min_per_arm": 0}, "at least 1"),
    ],
)
def test_refusals_name_the_cause(options, message):
    with pytest.raises(CqnbError, match=message):
        sh.allocate(**{"var_treated": LOPSIDED, "var_control": 1, "n": 600} | options)


def test_only_searches_limit_the_number_of_strata():
    assert sh.allocate([1] * 5000, 1, 50_000, "neyman").n_treated.min() == 5
    with pytest.raises(LimitError):
        sh.allocate([1] * 251, 1, 50_000)
