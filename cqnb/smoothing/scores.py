"""How well a smoother fits, and the choice of its settings by that measure."""

from typing import NamedTuple

import numpy as np

from cqnb.smoothing.base import DoseSample, Method, Smoother, UndeterminedError

CRITERIA = ("loocv", "gcv", "aic", "aicc", "bic")
_HALVINGS = 4  # of the step between candidates, which leaves a bandwidth within about 2%


class Scores(NamedTuple):
    """Effective degrees of freedom, the residual sum of squares and criteria (lower is better)."""

    edf: float
    rss: float
    loocv: float
    gcv: float
    aic: float
    aicc: float
    bic: float


def score(smoother: Smoother) -> Scores:
    """Score a fit. The criteria are NaN where it leaves no residuals to judge by."""
    sample, own = smoother.sample, smoother.own_fit()
    n, edf = sample.n, float(sample.counts @ own.leverage)
    rss, loocv = float(sample.squared_errors(own.mean).sum()), float(own.left_out.sum()) / n
    if n - edf < 1e-6:
        return Scores(edf, rss, loocv, np.nan, np.nan, np.nan, np.nan)
    deviance = n * (float(np.log(2 * np.pi * rss / n)) + 1) if rss else -np.inf
    k = edf + 1  # the noise variance is estimated too
    aicc = deviance + 2 * k * n / (n - k - 1) if n - k - 1 > 1e-6 else np.nan
    gcv = n * rss / (n - edf) ** 2
    return Scores(edf, rss, loocv, gcv, deviance + 2 * k, aicc, deviance + k * float(np.log(n)))


def tune(method: Method, sample: DoseSample, criterion: str) -> Method:
    """The method with its open setting, if any, chosen by the criterion."""
    if not method.needs_tuning:
        return method
    options = method.candidates(sample)
    values = [_criterion_value(option, sample, criterion) for option in options]
    if min(values) == np.inf:
        raise UndeterminedError(
            f"The data (rows: {sample.n}, different doses: {len(sample.doses)}) are too few to "
            f"tune the {method.label} model by {criterion}. Give its setting, or use more data."
        )
    for _ in range(_HALVINGS):
        best = int(np.argmin(values))
        for slot in (best + 1, best):
            if 0 < slot < len(options) and (middle := options[slot - 1].between(options[slot])):
                options.insert(slot, middle)
                values.insert(slot, _criterion_value(middle, sample, criterion))
    return options[int(np.argmin(values))]


def _criterion_value(method: Method, sample: DoseSample, criterion: str) -> float:
    """The criterion, or infinity for a setting that cannot be trusted to compete."""
    try:
        scores = score(method.smooth(sample))
    except UndeterminedError:
        return np.inf
    value = getattr(scores, criterion)
    # Criteria built on the residuals fall without end as a curve nears every point.
    interpolating = criterion != "loocv" and scores.edf > sample.n / 2 + 1e-6
    return np.inf if interpolating or np.isnan(value) else value
