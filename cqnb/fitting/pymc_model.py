"""A regression as variables of a PyMC model, and its coefficients drawn by NUTS."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pytensor.tensor as pt

from cqnb.arrays import Floats
from cqnb.errors import CqnbError, LimitError
from cqnb.fitting.learning import Learned
from cqnb.fitting.links import Link
from cqnb.fitting.observations import Values
from cqnb.fitting.parts import Part
from cqnb.fitting.regression import DiscreteRegression, NumericRegression, Regression
from cqnb.fitting.solver import steadied
from cqnb.pymc_tools import pm, run_nuts, unused_name

MAX_CELLS = 20_000_000  # rows times terms
CHAINS, TUNING_STEPS, LEAST_DRAWS = 4, 300, 1000
MAX_R_HAT = 1.1  # the largest of some hundreds, on short chains


class Whitened(pm.distributions.transforms.Transform):
    """Lets a sampler move in coordinates in which the posterior is about a standard normal."""

    name = "whitened"
    ndim_supp = 1

    def __init__(self, centre: Floats, covariance: Floats) -> None:
        self.centre, self.root = centre, np.linalg.cholesky(steadied(covariance))

    def forward(self, value: Any, *inputs: Any) -> Any:
        return (value - self.centre) @ np.linalg.inv(self.root).T

    def backward(self, value: Any, *inputs: Any) -> Any:
        return self.centre + value @ self.root.T

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        return pt.zeros_like(value.sum(axis=-1)) + np.log(np.diag(self.root)).sum()


@dataclass(frozen=True, eq=False)
class NodeVariables:
    """A regression in a model: each part's coefficients, and its effect for each cluster code."""

    regression: Regression
    coefficients: list[Any]
    cluster_effects: list[Any]

    def outcome(self, values: Values, rows: int, clusters: Any) -> list[Any]:
        """For each row, the chance of each level, or as the only entry a numeric node's mean."""
        means = []
        parts = zip(self.regression.surfaces, self.coefficients, self.cluster_effects, strict=True)
        for surface, coefficients, effects in parts:
            score = surface.matrix(values, rows).T @ coefficients
            score = score if effects is None else score + effects[clusters]
            means.append(pt.sigmoid(score) if surface.link is Link.LOGIT else score)
        if isinstance(self.regression, DiscreteRegression):
            return self.regression.combine(means)
        return [NumericRegression.combine(means)]


def add_regression(model: Any, regression: Regression, clusters: int | None) -> NodeVariables:
    """Add a node's terms, priors and likelihood, with an effect for each of so many clusters."""
    with model:
        parts = zip(regression.parts, regression.learned, strict=True)
        added = [_add_part(model, part, learned, clusters) for part, learned in parts]
    return NodeVariables(regression, [each[0] for each in added], [each[1] for each in added])


def _add_part(model: Any, part: Part, learned: Learned, clusters: int | None) -> tuple[Any, Any]:
    solution, surface, data = learned.solution, learned.surface(), learned.solution.data
    if len(data) * solution.matrix.width > MAX_CELLS:
        raise LimitError(
            f"{part.name} has {len(data):,} rows of {solution.matrix.width:,} terms, but a PyMC "
            f"model takes at most {MAX_CELLS:,} cells. Use the fast sampler, or fewer rows."
        )

    def named(suffix: str) -> str:
        return unused_name(model, part.name + suffix)

    model.add_coord(terms := named("_term"), surface.labels)
    model.add_coord(rows := named("_row"), np.arange(len(data)))
    unit, prior_mean = learned.unit or 1, np.zeros(solution.matrix.width)
    prior_mean[0] = learned.origin
    coefficients = pm.Normal(
        named("_coefficients"),
        prior_mean,
        unit * np.sqrt(solution.prior_variances),
        dims=terms,
        transform=Whitened(surface.best, unit**2 * solution.covariance),
    )
    score = pm.Data(named("_columns"), solution.matrix.whole.T, dims=(rows, terms)) @ coefficients
    effects = None
    if clusters is not None:
        model.add_coord(groups := named("_cluster"), np.arange(clusters))
        standard = pm.Normal(named("_cluster_offsets"), dims=groups)
        effects = pm.HalfNormal(named("_cluster_sd"), unit) * standard
        score = score + effects[data.clusters]
    outcome = learned.origin + learned.unit * data.outcome
    if part.link is Link.LOGIT:
        seen = pm.Bernoulli(named(""), logit_p=score, observed=outcome.astype(int), dims=rows)
    else:
        sigma = pm.LogNormal(named("_sigma"), np.log(learned.noise_sd), 1)
        seen = pm.Normal(named(""), score, sigma, observed=outcome, dims=rows)
    if np.any(data.mass != 1):
        pm.Potential(named("_weighting"), (data.mass - 1) @ pm.logp(seen, outcome))
    return coefficients, effects


def sample_with_pymc(regression: Regression, seed: int, **options: Any) -> Regression:
    """The regression with NUTS's draws in place of Gaussian ones.

    They get the same correction for unequal noise, weights and clusters as the fast sampler's.
    """
    if not regression.parts:
        return regression
    from arviz_stats.base import array_stats

    model = pm.Model()
    variables = add_regression(model, regression, None).coefficients
    options = {"tune": TUNING_STEPS, "target_accept": 0.8, "chains": CHAINS} | options
    length = math.ceil(max(regression.draws, LEAST_DRAWS) / options["chains"])
    posterior = run_nuts(model, length, seed, **options)["posterior"]
    surfaces = []
    for part, learned, variable in zip(
        regression.parts, regression.learned, variables, strict=True
    ):
        chains = posterior[variable.name].to_numpy()
        if not (r_hat := array_stats.rhat(_by_term(chains)).max()) < MAX_R_HAT:
            raise CqnbError(
                f"PyMC's chains for {part.name} did not converge (R-hat {r_hat:.2f}). Raise draws "
                'or tune, or use sampler="fast".'
            )
        draws = chains.swapaxes(0, 1).reshape(-1, chains.shape[-1])
        kept = draws[:: len(draws) // regression.draws][: regression.draws]
        surfaces.append(learned.corrected(kept, part.seed, seed))
    return replace(regression, surfaces=tuple(surfaces))


def _by_term(chains: Floats) -> Floats:
    """As (term, chain, draw). R-hat needs two chains, so a single one is cut in halves."""
    if len(chains) == 1:
        half = chains.shape[1] // 2
        chains = np.array([chains[0, :half], chains[0, -half:]])
    return np.moveaxis(chains, -1, 0)
