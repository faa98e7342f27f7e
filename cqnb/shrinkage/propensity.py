"""Propensity scores from a logistic regression."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from cqnb import tables
from cqnb.arrays import Floats, Indices
from cqnb.shrinkage.optimize import minimize

_RIDGE = 1e-10  # enough to settle redundant covariates, too little to move a fit


def fit_propensity(
    frame: pd.DataFrame, covariates: list[Hashable], strata: Indices, treated: np.ndarray
) -> Floats:
    """Regress treatment on the covariates, with an intercept for each stratum."""
    blocks = [_indicators(strata), *(_terms(frame, name) for name in covariates)]
    design = sparse.hstack(blocks, format="csr")
    sign = np.where(treated, 1.0, -1.0)

    def deviance(beta: Floats) -> tuple[float, Floats]:
        margin = sign * (design @ beta)
        value = np.logaddexp(0, -margin).sum() + _RIDGE * beta @ beta / 2
        return value, _RIDGE * beta - design.T @ (sign * expit(-margin))

    def curvature(beta: Floats) -> Floats:
        chance = expit(design @ beta)
        weighted = design.multiply((chance * (1 - chance))[:, None])
        return (design.T @ weighted).toarray() + _RIDGE * np.eye(len(beta))

    best = minimize(
        deviance,
        np.zeros(design.shape[1]),
        jac=True,
        hess=curvature,
        method="trust-exact",
        options={"gtol": 1e-8, "initial_trust_radius": 100},
    )
    return expit(design @ best.x)


def _terms(frame: pd.DataFrame, name: Hashable) -> sparse.csr_array:
    """A standardised column for numbers, or an indicator for each category."""
    found = tables.covariate(frame, name)
    if isinstance(found, tables.Groups):
        return _indicators(found.codes)[:, 1:]
    return sparse.csr_array((found - found.mean())[:, None] / (found.std() or 1))


def _indicators(codes: Indices) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))
