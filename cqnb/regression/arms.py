"""Each arm's outcomes as steps, on one completed copy of the data."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cqnb.arrays import Floats, Indices
from cqnb.effects.contrast import Comparison
from cqnb.effects.overlap import dose_edges
from cqnb.effects.sensitivity import Arm
from cqnb.fitting import Regression, Values
from cqnb.fitting.learning import learn_to_predict
from cqnb.fitting.links import Link
from cqnb.fitting.observations import rows_of
from cqnb.regression.bootstrap import Bootstrap
from cqnb.regression.sample import Sample, some_rows

STRATA = 300  # rows that stand for all, in an arm of a discrete outcome
LEAST_CHANCE = 0.02  # of a row's own treatment, when it stands in for others
BAND_CASES, MOST_BANDS = 100, 8  # each band of the expected outcome has residuals of its own shape
BEYOND = 0.5  # the prior's weight, in cases, on residuals past each end of a band's
_CUTS = (1 - np.cos(np.linspace(0, np.pi, 49)[1:-1])) / 2  # shares of a band, closer in the tails


def discrete_arms(
    sample: Sample, contrast: Comparison, predictors: Sequence[str]
) -> tuple[Arm, Arm]:
    """Both arms, from each draw's chances in some rows that are spread evenly over the outcomes."""
    assert contrast.scores is not None
    outcome, treatment, values = _regressions(sample, contrast, predictors)
    chances = _chances(treatment.centre, values, len(sample.table))[0]
    target = _target(sample, contrast, chances)
    arms = []
    for arm in contrast.arms:
        given = {**values, contrast.treatment: float(arm)}
        expected = _chances(outcome.centre, given, len(target))[0] @ contrast.scores
        unseen = np.maximum(contrast.unseen(arm, chances), 1e-9)
        order = np.argsort(expected)
        weights = sample.bootstrap.shares * unseen / (sample.bootstrap.shares @ target)
        picked, masses = some_rows(weights[order], STRATA, np.random.default_rng(0))
        rows = order[picked]
        drawn = contrast.unseen(arm, _chances(treatment, rows_of(values, rows), len(rows)))
        levels = _chances(outcome, rows_of(given, rows), len(rows))
        steps = Arm.of_levels(masses, masses * drawn / unseen[rows], levels, contrast.scores)
        mean = outcome.average(given, sample.bootstrap.shares * target) @ contrast.scores
        arms.append(replace(steps, mean=mean))
    return arms[0], arms[1]


def numeric_arms(
    sample: Sample, contrast: Comparison, predictors: Sequence[str]
) -> tuple[Arm, Arm]:
    """Both arms, from their own residuals, each weighted to stand for the cases outside the arm.

    Residuals are pooled after allowing for their size. If their shapes still differ, the bounds are
    wider than they need be, and never narrower.
    """
    outcome, treatment, values = _regressions(sample, contrast, predictors)
    bootstrap, observed = sample.bootstrap, sample.table.columns[contrast.outcome].values
    chances = _chances(treatment.centre, values, len(observed))[0]
    target = _target(sample, contrast, chances)
    errors = outcome.data.outcome - outcome.centre.mean(outcome.data.values)[0]
    size = learn_to_predict(outcome.data.explaining(np.abs(errors)), Link.IDENTITY, 1).surface()
    least_size = max(0.2 * float(outcome.data.average(np.abs(errors))), 1e-300)
    inflation = _inflation(outcome, errors)
    cases = sample.table.row_counts
    arms = []
    for arm in contrast.arms:
        given = {**values, contrast.treatment: np.full(len(observed), float(arm))}
        means, sizes = outcome.centre.mean(given)[0], np.maximum(size.mean(given)[0], least_size)
        seen = (values[contrast.treatment] == arm) & ~np.isnan(observed) & (bootstrap.shares > 0)
        residuals = np.where(seen, observed - means, 0)
        own_chance = np.maximum(chances[:, arm], LEAST_CHANCE)
        unseen = contrast.unseen(arm, chances)
        number = int(np.clip(cases[seen].sum() // BAND_CASES, 1, MOST_BANDS))
        bands = np.searchsorted(dose_edges(means[seen], cases[seen], number)[1:-1], means)
        heights, passing = [], []
        for band in np.unique(bands):
            rows = np.flatnonzero(seen & (bands == band))
            weights = (bootstrap.shares * unseen * sizes / own_chance)[rows] + 1e-300
            steps = _steps(bootstrap, rows, residuals[rows] / sizes[rows], weights, cases[rows])
            total = bootstrap.mean(unseen * sizes * (bands == band)) / bootstrap.mean(target)
            heights.append(inflation * np.outer(total, steps[0]))
            passing.append(steps[1])
        error = bootstrap.mean(residuals * target / own_chance)
        arms.append(Arm(error, np.hstack(heights), np.hstack(passing)))
    return arms[0], arms[1]


def _regressions(
    sample: Sample, contrast: Comparison, predictors: Sequence[str]
) -> tuple[Regression, Regression, dict[str, Floats]]:
    """The regressions of the outcome and of the treatment, and the rows' predictors."""
    outcome = sample.regression(contrast.outcome, predictors, [contrast.treatment])
    treatment = sample.regression(contrast.treatment, contrast.covariates)
    return outcome, treatment, {name: sample.table.columns[name].values for name in predictors}


def _chances(regression: Regression, values: Values, rows: int) -> Floats:
    """Each level's chance as (draw, row, level), even if no predictor differs between the rows."""
    chances = regression.probabilities(values)
    return np.broadcast_to(chances, (len(chances), rows, chances.shape[-1]))


def _target(sample: Sample, contrast: Comparison, chances: Floats) -> Floats:
    """Each row's chance of being among the cases that the effect is about."""
    return chances[:, contrast.arms[1]] if contrast.among_treated else np.ones(len(sample.table))


def _inflation(outcome: Regression, errors: Floats) -> float:
    """Residuals are smaller than the noise by what the fit took up, which its draws show."""
    rows = np.random.default_rng(0).permutation(len(errors))[:STRATA]
    taken = outcome.mean(rows_of(outcome.data.values, rows)).var(axis=0).mean()
    return float(np.sqrt(1 + taken / max(outcome.data.average(errors**2), 1e-300)))


def _steps(
    bootstrap: Bootstrap, rows: Indices, values: Floats, weights: Floats, cases: Floats
) -> tuple[Floats, Floats]:
    """The heights of the steps between some rows' values, and each draw's chance of passing."""
    order = np.argsort(values)
    rows, values, cases = rows[order], values[order], cases[order]
    weights = weights[order] / weights.sum()
    ranks = np.cumsum(weights) - weights / 2
    _, bins = np.unique(np.searchsorted(_CUTS, ranks), return_inverse=True)
    means = np.bincount(bins, weights * values) / np.bincount(bins, weights)
    by_group = np.zeros((bootstrap.multipliers.shape[1], len(means)))
    np.add.at(by_group, (bootstrap.groups[rows], bins), weights)
    # The next case may lie beyond all of these, by about as much as the outer ones are spread.
    outer = max(1, len(values) // 10)
    low, high = values[: outer + 1], values[-outer - 1 :]
    means = np.r_[means[0] - (low[-1] - low).mean(), means, means[-1] + (high - high[0]).mean()]
    rng = np.random.default_rng(rows[0])
    beyond = rng.standard_gamma(BEYOND, (2, len(bootstrap.multipliers))) * (
        weights**2 @ (1 / cases)
    )
    below = np.cumsum(
        np.column_stack([beyond[0], bootstrap.multipliers @ by_group, beyond[1]]), axis=1
    )
    return np.diff(means), 1 - below[:, :-1] / below[:, -1:]
