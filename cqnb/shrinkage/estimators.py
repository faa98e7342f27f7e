"""Shrinking a trial's stratum effects toward those of an observational study."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cqnb import tables
from cqnb.arrays import Floats
from cqnb.checks import one_of
from cqnb.display import Displayed, Summary
from cqnb.shrinkage.inputs import need_three_strata, per_stratum
from cqnb.tables import column, find_column

# A stratum's weight on the observational estimate is proportional to its variance to this power.
POWERS = {"kappa1": 0, "kappa2": 1}
ROUNDING = 1e-12


@dataclass(frozen=True, eq=False, repr=False)
class Combination(Displayed):
    """Stratum effects that combine a trial with an observational study.

    Attributes
    ----------
    table
        For each ``stratum``: the ``trial`` estimate and its ``trial_se``, the ``observational``
        estimate, the ``weight`` that it receives, and the combined ``estimate``.
    guaranteed
        Whether the expected summed squared error is at most the trial's, whatever the
        observational bias. The proof takes the trial's estimates as normal, with known variances.
    reason
        Why, or why not.
    """

    table: pd.DataFrame
    estimator: str
    capped: bool
    guaranteed: bool
    reason: str

    @property
    def estimate(self) -> Floats:
        """The combined effect in each stratum."""
        return self.table["estimate"].to_numpy()

    def summary(self) -> Summary:
        low, high = self.table["weight"].agg(["min", "max"]).map("{:.0%}".format)
        span = low if low == high else f"{low} to {high}"
        facts = {
            "Estimator": self.estimator + (", capped" if self.capped else ", not capped"),
            "Weight": f"{span} on the observational study",
            "Beats the trial": self.reason,
        }
        return Summary(f"Shrinkage estimates for {len(self.table):,} strata", facts, self.table)


def shrink(
    tau_rct: ArrayLike,
    tau_obs: ArrayLike,
    var_rct: ArrayLike,
    *,
    estimator: str = "kappa1",
    capped: bool = True,
) -> Combination:
    """Shrink trial estimates with variances ``var_rct`` toward observational estimates.

    Parameters
    ----------
    estimator
        ``"kappa1"`` moves every stratum by the same share of the gap, and ``"kappa2"`` moves noisy
        strata further.
    capped
        Stop at the observational estimate. The plain formula overshoots when the two agree.

    Examples
    --------
    >>> result = shrink([3, 5, 1, 6, 4], [1, 3, 3, 4, 2], var_rct=1)
    >>> result.estimate.tolist(), result.guaranteed
    ([2.5, 4.5, 1.5, 5.5, 3.5], True)
    """
    strata, values = per_stratum(tau_rct=tau_rct, tau_obs=tau_obs, var_rct=var_rct)
    return _combination(strata, values, estimator, capped)


def combine(
    trial: Any, observational: Any, *, estimator: str = "kappa1", capped: bool = True
) -> Combination:
    """``shrink`` for two tables from ``stratum_effects``, matched by stratum.

    Tables of your own need the columns ``stratum`` and ``estimate``, and the trial's also
    ``variance`` or ``se``.
    """
    trial, observational = tables.records(trial), tables.records(observational)
    has_only_se = find_column(trial, "variance") is None and find_column(trial, "se") is not None
    spread = _by_stratum(trial, "se" if has_only_se else "variance")
    strata, values = per_stratum(
        trial=_by_stratum(trial, "estimate"),
        observational=_by_stratum(observational, "estimate"),
        variance=spread * spread.abs() if has_only_se else spread,
    )
    return _combination(strata, values, estimator, capped)


def weights(gap: Floats, var_rct: Floats, estimator: str, capped: bool) -> Floats:
    """The weights on the observational estimates; strata run along the last axis."""
    scale = var_rct.max()
    emphasis = (var_rct / scale) ** POWERS[estimator]
    expected = (emphasis * var_rct).sum(axis=-1, keepdims=True)
    seen = ((emphasis * gap) ** 2).sum(axis=-1, keepdims=True)
    agree = seen == 0
    result = np.where(agree, 1, emphasis * expected / np.where(agree, 1, seen))
    return result.clip(max=1) if capped else result


def largest_share(var_rct: Floats, estimator: str) -> Floats:
    """The noisiest stratum's share of the variances (kappa1) or of their squares (kappa2)."""
    terms = (var_rct / var_rct.max()) ** (1 + POWERS[estimator])
    return terms.max(axis=-1) / terms.sum(axis=-1)


def guarantee(var_rct: Floats, estimator: str) -> tuple[bool, str]:
    """Whether the estimator's risk is at most the trial's for every bias, and why."""
    share = float(largest_share(var_rct, estimator))
    total = "the squared variances" if POWERS[estimator] else "the variance"
    fact = f"the noisiest stratum has {share:.1%} of {total} (limit 25%)"
    if share > (1 + ROUNDING) / 4:
        return False, f"not guaranteed: {fact}"
    if share > (1 - ROUNDING) / 4:
        return True, f"guaranteed at least to tie: {fact}"
    return True, f"guaranteed: {fact}"


def _by_stratum(table: pd.DataFrame, name: str) -> pd.Series:
    return pd.Series(tables.numeric(table, name), pd.Index(column(table, "stratum")))


def _combination(
    strata: pd.Index, values: list[Floats], estimator: str, capped: bool
) -> Combination:
    trial, observational, variance = values
    estimator = one_of("estimator", estimator, POWERS)
    need_three_strata(variance)
    weight = weights(trial - observational, variance, estimator, capped)
    table = {
        "stratum": strata.to_flat_index(),
        "trial": trial,
        "trial_se": np.sqrt(variance),
        "observational": observational,
        "weight": weight,
        "estimate": (1 - weight) * trial + weight * observational,
    }
    return Combination(pd.DataFrame(table), estimator, capped, *guarantee(variance, estimator))
