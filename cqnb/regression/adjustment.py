"""The rows as strata of covariates, from which sensitivity and overlap follow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cqnb.arrays import Floats
from cqnb.effects.contrast import Comparison
from cqnb.effects.overlap import Assignment, dose_edges
from cqnb.effects.sensitivity import Arm, strength
from cqnb.fitting.learning import PROPENSITY_ROUNDS, learn_to_predict
from cqnb.fitting.links import Link
from cqnb.fitting.observations import Observations
from cqnb.fitting.regression import observations
from cqnb.fitting.solver import TermMatrix, solve
from cqnb.regression.arms import discrete_arms, numeric_arms
from cqnb.regression.coding import to_values
from cqnb.regression.estimator import Estimator
from cqnb.regression.sample import Sample
from cqnb.regression.support import Support

STRENGTH_ROWS = 20_000  # on which each covariate is left out in turn


@dataclass(frozen=True, eq=False)
class RowStrata:
    """What a fit by regression says about treatment and outcome, given covariates."""

    estimator: Estimator

    @property
    def measured(self) -> list[str]:
        return list(self.estimator.graph.nodes)

    def numbers(self, node: str) -> tuple[Floats, Floats]:
        table = self.estimator.table
        values = to_values(self.estimator.domains[node], table.columns[node].values)
        seen = ~np.isnan(values)
        return values[seen], table.row_weights[seen]

    def arms(self, contrast: Comparison) -> list[tuple[Arm, Arm]]:
        names = self.estimator.graph.ordered([contrast.treatment, *contrast.covariates])
        arms = numeric_arms if contrast.scores is None else discrete_arms
        return [arms(sample, contrast, names) for sample in self._samples(contrast)]

    def strengths(self, contrast: Comparison) -> list[tuple[float, float]]:
        if not contrast.covariates:
            return []
        table = self._samples(contrast)[0].table
        treatment = table.columns[contrast.treatment]
        data = observations(table, treatment, contrast.covariates)
        data = data.select(np.random.default_rng(0).permutation(len(data))[:STRENGTH_ROWS])
        # With two levels, one arm's odds are the other's upside down.
        arms = contrast.arms[1:] if len(treatment.levels) == 2 else contrast.arms
        log_odds = np.stack([_log_odds(data.explaining(data.outcome == a)) for a in arms], axis=1)
        return [strength(log_odds[0], without, data.mass) for without in log_odds[1:]]

    def assignment(self, treatment: str, covariates: Sequence[str]) -> Assignment:
        sample = self.estimator.samples([treatment, *covariates])[0]
        table, column = sample.table, sample.table.columns[treatment]
        values = {name: table.columns[name].values for name in covariates}
        best = sample.regression(treatment, covariates).centre
        cases = table.row_counts
        if column.kind == "number":
            scores = best.mean(values)
            others = dose_edges(column.values, cases, 4)[1:-1]  # the quartiles
        else:
            scores = best.probabilities(values)[0].T
            others = np.arange(len(column.levels), dtype=float)
        support = Support(table, treatment, covariates)
        unmatched = np.zeros(len(table), dtype=bool)
        for other in others:
            unmatched |= np.ravel(support.lacks(values | {treatment: other}))
        return Assignment(
            column.values, cases, np.broadcast_to(scores, (len(scores), len(table))), unmatched
        )

    def _samples(self, contrast: Comparison) -> list[Sample]:
        names = [contrast.treatment, *contrast.covariates]
        return self.estimator.samples(self.estimator.needs_filling(contrast.outcome, names))


def _log_odds(data: Observations) -> Floats:
    """Each row's log odds given all the predictors, then without each of them in turn.

    The others keep their terms, so that a covariate which adds nothing changes nothing.
    """
    full = learn_to_predict(data, Link.LOGIT, PROPENSITY_ROUNDS)
    fits = [full]
    for name in data.values:
        terms = tuple(term for term in full.solution.terms if name not in term.predictors)
        solution = solve(TermMatrix(terms, data), Link.LOGIT, full.solution, keep_scales=True)
        fits.append(replace(full, solution=solution).compact())
    return np.array([fit.surface().score(data.values)[0] * np.ones(len(data)) for fit in fits])
