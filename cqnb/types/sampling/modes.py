"""Finding a mode that no chain would reach from the prior, and weighing it.

When only the ends of a long chain are seen, the prior puts their correlation so near 0 that the
likelihood is flat round it. Far away lies a narrow mode in which every link is strong, and enough
data give it nearly all the mass. Scouts that start with strong links find it.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import gammaln, logsumexp

from cqnb.arrays import Floats
from cqnb.tables import MISSING
from cqnb.types.data.cases import Cases
from cqnb.types.parameters.dirichlet import log_dirichlet
from cqnb.types.sampling.kernel import log_likelihoods
from cqnb.types.sampling.lanes import LANES
from cqnb.types.sampling.relabeling import relabelings
from cqnb.types.sampling.target import Target

_DECISIVE = 7.0  # a log ratio of weights beyond which the lighter mode is negligible

# Moves chains along some trajectories, in steps divided by ``caution``, and returns their path.
Walk = Callable[..., Floats]


def can_hide_modes(cases: Cases) -> bool:
    """Whether a node is often missing. If none is, most cases show each link directly."""
    return bool((cases.counts @ (cases.values == MISSING)).max() > cases.size / 5)


def settle(
    target: Target, weights: Floats, logs: Floats, walk: Walk, rng: np.random.Generator
) -> None:
    """Move the chains ``logs`` to a better mode, if there is one.

    When neither mode clearly outweighs the other, each gets half of the chains. They then pass
    R-hat only if they really travel between the two.
    """
    scouts = _strong_links(target, rng)
    walk(target, scouts, 3, caution=8)
    walk(target, scouts, 8)
    visited = [walk(target, each, 6) for each in (logs, scouts)]
    fits = np.hstack([log_likelihoods(target.problem, weights, draws) for draws in visited])
    means, noise = fits.mean(axis=0), np.median(fits.std(axis=0))
    worst, best = means[:LANES].argmin(), np.nan_to_num(means, nan=-np.inf).argmax()
    if not means[best] - means[worst] > 5 + 3 * noise:
        return
    states = np.hstack([logs, scouts])
    loose, tight = (states[:, [lane] * LANES].copy() for lane in (worst, best))
    low, high = _log_weight(target, weights, loose, walk, rng)
    tight_low, tight_high = _log_weight(target, weights, tight, walk, rng)
    if tight_low > high + _DECISIVE:
        logs[:] = tight
    elif low > tight_high + _DECISIVE:
        logs[:] = loose
    else:
        logs[:, ::2], logs[:, 1::2] = loose[:, ::2], tight[:, 1::2]


def _strong_links(target: Target, rng: np.random.Generator) -> Floats:
    """States in which nearly all of each node's cases have one type that heeds its parents."""
    layout, sets = target.model.layout, target.problem.sets
    varies = {node: np.ptp(m.responses, axis=1) > 0 for node, m in layout.mechanisms.items()}
    heeds = np.concatenate([varies[group.node][group.types] for group in layout.sets])[
        target.active
    ]
    of = np.repeat(np.arange(len(sets) - 1), np.diff(sets))
    alpha = np.where(np.bincount(of, heeds)[of] > 0, 0.01 * heeds, 10.0)
    spare = 0.2 / len(layout.mechanisms)
    shares = (1 - spare) * np.exp(log_dirichlet(alpha, sets, LANES, rng))
    return np.log(shares + spare / np.diff(sets)[of, None])


def _log_weight(
    target: Target, weights: Floats, logs: Floats, walk: Walk, rng: np.random.Generator
) -> tuple[float, float]:
    """Bounds on the log of the posterior mass in the chains' mode, up to a constant.

    Importance sampling from a Dirichlet fitted to the mode errs low. Its reverse errs high.
    """
    problem, firsts = target.problem, target.problem.sets[:-1]
    in_place = replace(target, problem=problem._replace(relabelings=problem.relabelings[:0]))
    draws = walk(in_place, logs, 300)[50:]
    mean, variance = draws.mean(axis=(0, 2)), draws.var(axis=(0, 2))
    ratio = np.add.reduceat(mean * (1 - mean), firsts) / (
        np.add.reduceat(variance, firsts) + 1e-300
    )
    fitted = np.maximum(mean * np.repeat(np.maximum(ratio - 1, 0.1), np.diff(problem.sets)), 1e-3)
    scale = gammaln(np.add.reduceat(fitted, firsts)).sum() - gammaln(fitted).sum()

    def posterior(shares: Floats) -> Floats:
        fit = log_likelihoods(problem, weights, np.ascontiguousarray(shares))
        return np.nan_to_num(fit, nan=-np.inf) + (problem.alpha - 1) @ np.log(shares)

    def proposal(shares: Floats) -> Floats:
        return scale + (fitted - 1) @ np.log(shares)

    proposed = np.exp(log_dirichlet(fitted, problem.sets, draws[:, 0].size, rng).clip(-700))
    proposed = proposed.reshape(len(fitted), -1, LANES).transpose(1, 0, 2)
    size = np.log(draws[:, 0].size)
    low = logsumexp(posterior(proposed) - proposal(proposed)) - size
    high = size - logsumexp(proposal(draws) - posterior(draws))
    copies = 0.0  # a relabelling that leads out of the mode leads to a copy of it
    for node in target.hidden:
        for order in relabelings(target.model.layout, [node], target.active):
            if (proposal(draws[:, order]) - proposal(draws)).mean() < -_DECISIVE:
                copies += np.logaddexp(0, (posterior(draws[:, order]) - posterior(draws)).mean())
    return min(low, high) + copies, max(low, high) + copies
