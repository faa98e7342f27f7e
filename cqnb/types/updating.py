"""From a model and its studies to posterior draws, by either sampler."""

import time
from contextlib import suppress
from dataclasses import replace
from math import ceil
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from cqnb.arrays import Floats
from cqnb.checks import Seed, generator, one_of, whole
from cqnb.errors import CqnbError
from cqnb.progress import Progress, Report, reporting
from cqnb.tables import MISSING
from cqnb.types.data.study import Study, likelihood, refuse_impossible, stacked
from cqnb.types.parameters.specification import Specification
from cqnb.types.sampling.convergence import check
from cqnb.types.sampling.lanes import LANES
from cqnb.types.sampling.modes import can_hide_modes
from cqnb.types.sampling.sampler import OutOfTime, Sampler
from cqnb.types.sampling.startup import load_kernels
from cqnb.types.sampling.target import Target, check_size
from cqnb.types.sampling.verdict import FAILED, MAX_RHAT, MIN_ESS, Convergence

BUDGETS = {"fast": 120, "pymc": 600}  # seconds
MAX_VALUES = 40_000_000  # draws times parameters
_MIN_DRAWS = 1000
_RELABELINGS = 20  # sweeps over PyMC's draws


class Run(NamedTuple):
    """The studies that were used, and the draws. ``failure`` is empty if they converged."""

    studies: tuple[Study, ...]
    draws: Floats  # (parameter, draw, chain)
    sampler: str
    convergence: Convergence
    divergences: int
    failure: str


def update(
    model: Specification,
    studies: tuple[Study, ...],
    *,
    sampler: str = "fast",
    draws: int = 4000,
    budget: float | None = None,
    drop_impossible: bool = False,
    progress: Progress = True,
    seed: Seed = None,
    **options: Any,
) -> Run:
    sampler, rng = one_of("sampler", sampler, BUDGETS), generator(seed)
    check_size(model)
    draws = whole("draws", draws, minimum=_MIN_DRAWS, limit=MAX_VALUES // model.layout.size)
    budget = BUDGETS[sampler] if budget is None else budget
    if not (isinstance(budget, Real) and budget > 0):
        raise CqnbError(f"budget must be a positive number of seconds, not {budget!r}.")
    if options and sampler == "fast":
        raise CqnbError(f"The fast sampler has no option {min(options)!r}. See help(model.update).")
    if drop_impossible:
        studies = tuple(
            replace(study, cases=study.cases.where(~likelihood(model, [study]).impossible()))
            for study in studies
        )
    cases, factors = stacked(studies), likelihood(model, studies)
    refuse_impossible(cases, factors)
    informative = cases.where((cases.values != MISSING).any(axis=1))
    target = Target.of(model, factors, informative.values)
    weights = factors.weights(cases.counts)[:, None].repeat(LANES, axis=1)

    divergences = 0
    load_kernels()
    with reporting(progress, "Sampling") as report:
        if not len(target.active):  # the posterior is the prior, and its draws are independent
            values = target.complete(np.empty((0, ceil(draws / LANES), LANES)), rng)
            verdict = Convergence(1, values[0].size)
        elif sampler == "fast":
            run = Sampler(
                target, weights, informative.size, budget, report, can_hide_modes(informative)
            )
            values, verdict = run.sample(ceil(draws / LANES), rng)
        else:
            values, verdict, divergences = _with_pymc(
                target, studies, weights, draws, budget, report, rng, options
            )
    failure = (
        f"The chains did not converge within the budget of {budget:g} seconds: R-hat is "
        f"{verdict.rhat:.3f} (at most {MAX_RHAT} is needed) and the effective sample size "
        f"{verdict.ess:.0f} (at least {MIN_ESS}). Raise budget=, or observe the hidden nodes in "
        "some cases. This error's .fit holds the draws so far: see its diagnostics() and "
        "plot_trace()."
    )
    return Run(studies, values, sampler, verdict, divergences, "" if verdict.ok else failure)


def _with_pymc(
    target: Target,
    studies: tuple[Study, ...],
    weights: Floats,
    draws: int,
    budget: float,
    report: Report,
    rng: np.random.Generator,
    options: dict[str, Any],
) -> tuple[Floats, Convergence, int]:
    from cqnb.types import pymc_model

    built, deadline = pymc_model.build(target.model, studies), time.monotonic() + budget
    chains = whole("chains", options.pop("chains", 4), minimum=2)
    length = ceil(draws / chains)
    result = np.full((target.model.layout.size, length, chains), np.nan), FAILED, 0

    def tick(share: float) -> None:
        if time.monotonic() > deadline:
            raise OutOfTime
        report(share)

    spacing = 1
    with suppress(OutOfTime):
        while not result[1].ok:
            tick(0)
            values, divergences = pymc_model.sample(
                built, length, spacing, rng, tick, chains=chains, **options
            )
            values[target.active] = _relabeled(target, weights, values[target.active], rng)
            result, spacing = (values, check(values), divergences), 3 * spacing
    return result


def _relabeled(target: Target, weights: Floats, draws: Floats, rng: np.random.Generator) -> Floats:
    """Apply the relabelling moves to each draw, since NUTS stays in the mode where it starts."""
    if not len(target.problem.relabelings):
        return draws
    flat = np.log(np.maximum(draws, np.finfo(float).tiny)).reshape(len(draws), -1)
    for first in range(0, flat.shape[1], LANES):
        columns = np.arange(first, first + LANES) % flat.shape[1]
        logs = np.ascontiguousarray(flat[:, columns])
        target.advance(logs, weights, 0, _RELABELINGS, rng, stretch=0)
        flat[:, columns] = logs
    return np.exp(flat).reshape(draws.shape)
