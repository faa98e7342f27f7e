"""Bringing chains from the prior to the bulk of the posterior."""

from dataclasses import replace

import numpy as np

from cqnb.arrays import Floats
from cqnb.types.parameters.dirichlet import log_dirichlet
from cqnb.types.sampling.lanes import LANES
from cqnb.types.sampling.runner import Runner
from cqnb.types.sampling.walk import Walk

_FLOORS = (0.4, 0.2, 0.1)  # under the alphas, one after the other


def warm_up(walk: Walk, runner: Runner, rounds: int = 4) -> Floats:
    """New chains, as log shares. The walk's step is tuned on the way.

    The counts rise geometrically, and only then do small alphas fall to their own values. Under
    those a chain would lose the types that it later needs to fit the data.
    """
    part, density = walk.part, walk.part.target.density

    def raised(floor: float, step: float) -> Walk:
        mild = part.with_alpha(np.maximum(density.alpha, floor))
        return replace(walk, part=mild, step=step, stretch=1, polytopes=[])

    early, cases = raised(_FLOORS[0], walk.step), part.cases.size
    logs = log_dirichlet(early.part.target.density.alpha, density.sets, LANES, runner.rng)
    for heat in np.geomspace(1 / (1 + cases), 1, 2 + int(np.log(1 + cases)))[1:]:
        early.heat = heat
        tune(early, logs, rounds, runner)
    for floor in _FLOORS:
        if floor > density.alpha.min():
            early = raised(floor, early.step)
            tune(early, logs, rounds, runner)
    walk.step = early.step
    for _ in range(3):
        tune(walk, logs, 2 * rounds, runner)
    return logs


def tune(walk: Walk, logs: Floats, rounds: int, runner: Runner) -> None:
    runner.spend(rounds * walk.cost)
    walk.tune(logs, rounds, runner.rng)


def without_stragglers(walk: Walk, logs: Floats) -> Floats:
    """The chains, with those that fit the data far worse than most replaced by the best."""
    (fits,) = walk.part.log_likelihoods(np.exp(logs)[None])
    spread = np.sqrt(len(walk.part.weights) / 2)  # of a chain's fit, at most
    behind = ~(fits > np.median(fits) - 5 - 3 * spread)
    return np.where(behind, logs[:, [np.nanargmax(fits)]], logs)
