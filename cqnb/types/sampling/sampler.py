"""Running the compiled kernel until its chains agree."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from cqnb.arrays import Floats
from cqnb.progress import Report
from cqnb.types.parameters.dirichlet import log_dirichlet
from cqnb.types.sampling.convergence import check
from cqnb.types.sampling.lanes import LANES
from cqnb.types.sampling.modes import settle
from cqnb.types.sampling.target import STEP, Target
from cqnb.types.sampling.verdict import FAILED, MAX_RHAT, MIN_ESS, Convergence

_ACCEPTANCE = 0.83
_STUCK = 0.05  # chains that accept less hardly move, and could agree for that reason alone
_START_ALPHA = 0.06  # from smaller ones, a chain may start where the likelihood underflows
_MAX_STRETCH = 4
_NEAR_MISS = 4
_SLICE = 5e7  # operations between looks at the clock: some hundredths of a second
_LONG = 4e8  # operations from which a run is spread over threads
_BRANCHES = 10  # fixed, so that a seed gives the same draws with any number of cores


def cores() -> int | None:
    """The cores that this process may use. A shared host may lend only some of its own."""
    allowed = getattr(os, "sched_getaffinity", None)
    return len(allowed(0)) if allowed else os.cpu_count()


class OutOfTime(Exception):
    """The budget is spent, or another thread was interrupted."""


@dataclass
class Sampler:
    """One run. Each attempt makes the same number of draws, further apart than the last."""

    target: Target
    weights: Floats
    cases: float
    budget: float
    progress: Report
    scout: bool  # whether to look for distant modes
    step: float = STEP
    stretch: float = 1  # the length of trajectories, relative to the usual one
    spacing: float = 1  # trajectories from one draw to the next
    _deadline: float = np.inf
    _halt: threading.Event = field(default_factory=threading.Event)

    def sample(self, length: int, rng: np.random.Generator) -> tuple[Floats, Convergence]:
        """Draws as (parameter, draw, chain), converged unless the budget ran out."""
        target = self.target
        alpha = np.maximum(target.problem.alpha, _START_ALPHA)
        logs = log_dirichlet(alpha, target.problem.sets, LANES, rng)
        self._deadline = time.monotonic() + self.budget
        draws, verdict = None, FAILED
        with suppress(OutOfTime):
            self._warm_up(logs, rng)
            sampled = np.empty((len(logs), 0, LANES))
            while not verdict.ok:
                if draws is not None:
                    effort = self._try_harder(verdict, length * LANES)
                    self._tune(logs, 1, 20, rng)
                    # After a near miss, the old draws stay, thinned to the new spacing.
                    kept = int(length / effort) if effort < _NEAR_MISS else 0
                    sampled = sampled[:, np.linspace(0, length - 1, kept, dtype=int)]
                new, accepted = self._attempt(logs, length - sampled.shape[1], rng)
                sampled = np.ascontiguousarray(np.concatenate([sampled, new], axis=1))
                draws = target.complete(sampled, rng)
                verdict = check(draws) if accepted > _STUCK else FAILED
        if draws is None:  # all there is to show is where the chains stand
            draws = target.complete(np.exp(logs)[:, None].repeat(length, axis=1), rng)
        return draws, verdict

    def _warm_up(self, logs: Floats, rng: np.random.Generator) -> None:
        """Start from the prior and raise the counts, so that chains find the bulk of the mass."""
        stages = 2 + int(np.log(1 + self.cases))
        for heat in np.geomspace(1 / (1 + self.cases), 1, stages)[1:]:
            self._tune(logs, heat, 4, rng)
        for _ in range(3):
            self._tune(logs, 1, 8, rng)
        if self.scout:
            settle(self.target, self.weights, logs, partial(self._walk, rng=rng), rng)

    def _tune(self, logs: Floats, heat: float, rounds: int, rng: np.random.Generator) -> None:
        accepted = self._advance(logs, rounds, rng, heat=heat, report=self._not_begun)
        self.step = max(self.step * np.exp(accepted - _ACCEPTANCE), STEP / 100)

    def _walk(
        self,
        target: Target,
        logs: Floats,
        rounds: int,
        rng: np.random.Generator,
        caution: float = 1,
    ) -> Floats:
        draws = np.empty((rounds, *logs.shape))
        walker = replace(self, target=target, step=self.step / caution, stretch=1 / caution)
        walker._advance(logs, rounds, rng, draws=draws, report=self._not_begun)
        return draws

    def _not_begun(self, _: float) -> None:
        self.progress(0)

    def _try_harder(self, verdict: Convergence, size: int) -> float:
        """Put the draws further apart, and return by what factor."""
        shortfall = max((verdict.rhat - 1) / (MAX_RHAT - 1), MIN_ESS / max(verdict.ess, 1))
        effort = min(1.5 * shortfall, 8)
        if verdict.ess > 0.3 * size:  # trajectories go far enough, but tails need more of them
            self.stretch *= 0.7
            self.spacing *= effort
        else:
            longer = min(effort**0.5, _MAX_STRETCH / self.stretch)
            self.stretch *= longer
            self.spacing *= effort / longer
        return effort

    def _attempt(self, logs: Floats, length: int, rng: np.random.Generator) -> tuple[Floats, float]:
        """New draws, and the share of trajectories that were accepted."""
        draws = np.empty((length, *logs.shape))
        if length * self.spacing * self._work < _LONG:
            accepted = self._fill(logs, draws, rng, self.progress)
        else:
            accepted = self._fill_in_parallel(logs, draws, rng)
        return draws.transpose(1, 0, 2), accepted

    def _fill_in_parallel(self, logs: Floats, draws: Floats, rng: np.random.Generator) -> float:
        """Branch each chain, and join its branches end to end.

        They share a start, so chains that disagree with each other still do.
        """
        states, done = [logs.copy() for _ in range(_BRANCHES)], np.zeros(_BRANCHES)
        parts = zip(states, np.array_split(draws, _BRANCHES), rng.spawn(_BRANCHES), strict=True)
        with ThreadPoolExecutor(cores()) as pool:
            try:
                jobs = [
                    pool.submit(self._fill, *part, partial(done.put, place))
                    for place, part in enumerate(parts)
                ]
                while wait(jobs, timeout=0.05).not_done:
                    self.progress(done.mean())
            finally:
                self._halt.set()
        self._halt.clear()
        logs[:] = states[-1]
        return sum(job.result() for job in jobs) / _BRANCHES

    def _fill(self, logs: Floats, draws: Floats, rng: np.random.Generator, report: Report) -> float:
        return self._advance(
            logs, round(self.spacing * len(draws)), rng, draws=draws, report=report
        )

    def _advance(
        self,
        logs: Floats,
        rounds: int,
        rng: np.random.Generator,
        *,
        report: Report,
        heat: float = 1,
        draws: Floats | None = None,
    ) -> float:
        """``Target.advance`` in short slices, between which the run can be stopped."""
        weights, cases, accepted = heat * self.weights, heat * self.cases, 0.0
        wanted = 0 if draws is None else len(draws)
        batch = max(1, int(_SLICE / self._work))
        for first in range(0, rounds, batch):
            if self._halt.is_set() or time.monotonic() > self._deadline:
                raise OutOfTime
            last = min(first + batch, rounds)
            part = (
                None if draws is None else draws[first * wanted // rounds : last * wanted // rounds]
            )
            accepted += (last - first) * self.target.advance(
                logs,
                weights,
                cases,
                last - first,
                rng,
                step=self.step,
                stretch=self.stretch,
                draws=part,
            )
            report(last / rounds)
        return accepted / rounds

    @property
    def _work(self) -> float:
        """Operations in one trajectory."""
        return self.target.work * (self.stretch * self.target.length(self.cases) / self.step + 10)
