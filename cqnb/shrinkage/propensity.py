"""Propensity scores from a logistic regression."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from cqnb import tables
from cqnb.arrays import Floats, Indices
from cqnb.errors import CqnbError, LimitError
from cqnb.shrinkage.optimize import minimize
from cqnb.tables import column

MAX_CATEGORIES = 200
_RIDGE = 1e-10  # enough to settle redundant covariates, too little to move a fit
_CERTAIN = 1e-7  # a fitted probability this near 0 or 1 comes from separation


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
    scores = expit(design @ best.x)
    if (certain := np.minimum(scores, 1 - scores) < _CERTAIN).any():
        raise CqnbError(
            f"The covariates decide the treatment in {tables.rows(frame, certain)}, so nobody "
            "in the other arm can stand in for them. Drop those rows, or merge or drop the "
            "covariate that separates the arms."
        )
    return scores


def _terms(frame: pd.DataFrame, name: Hashable) -> sparse.csr_array:
    """A standardised column for numbers, or an indicator for each category."""
    values = column(frame, name)
    if not isinstance(values.dtype, pd.CategoricalDtype):
        try:
            numbers = tables.numeric(frame, name)
        except CqnbError as error:
            # Words among numbers are more often a fault in the data than a set of categories.
            if pd.to_numeric(values, errors="coerce").notna().any():
                hint = "If the values are categories, convert them with astype('category')."
                raise CqnbError(f"{error} {hint}") from None
        else:
            return sparse.csr_array((numbers - numbers.mean())[:, None] / (numbers.std() or 1))
    codes, labels = tables.groups(frame, name)
    if len(labels) > MAX_CATEGORIES:
        raise LimitError(
            f"Covariate {name!r} has {len(labels):,} categories, but the limit is "
            f"{MAX_CATEGORIES}. Merge some, or pass your own scores as propensity=."
        )
    return _indicators(codes)[:, 1:]


def _indicators(codes: Indices) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)))
