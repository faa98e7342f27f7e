"""Running moves within a budget, in slices that can be interrupted, and on all cores."""

import threading
from dataclasses import dataclass
from functools import partial

import numpy as np

from cqnb.arrays import Floats
from cqnb.progress import Report
from cqnb.threads import run_all, workers
from cqnb.types.sampling.walk import Mover

_SLICE = 0.05  # seconds between reports
_LONG = 0.5  # seconds from which a run is spread over threads
BRANCHES = 8  # fixed, so that a seed gives the same draws with any number of cores


class OutOfTime(Exception):
    """The budget cannot pay for the next run, or another thread was interrupted."""


@dataclass
class Runner:
    """The budget counts work and not time, so that a busy machine gives the same result."""

    budget: float
    report: Report
    rng: np.random.Generator
    spent: float = 0

    def spend(self, seconds: float) -> None:
        if self.spent + seconds > self.budget:
            raise OutOfTime
        self.spent += seconds
        self.report(0)

    def path(self, mover: Mover, logs: Floats, rounds: int) -> Floats:
        """Move the chains. Returns their shares after each round, as (round, parameter, lane)."""
        self.spend(rounds * mover.cost)
        draws = np.empty((rounds, *logs.shape))
        _fill(mover, logs, draws, 1, self.rng, lambda _: self.report(0))
        return draws

    def sample(
        self, mover: Mover, states: list[Floats], length: int, spacing: float
    ) -> tuple[Floats, float]:
        """Draws as (parameter, draw, chain), and the share of trajectories that were accepted.

        Each state gives one stretch of every chain. For a long run, a single state is copied:
        its branches share a start, so chains that disagree with each other still do.
        """
        self.spend(cost := length * spacing * mover.cost)
        draws = np.empty((length, *states[0].shape[-2:]))
        if len(states) > 1:
            accepted = self._fill_in_parallel(mover, states, draws, spacing)
        elif cost > _LONG:
            copies = [states[0].copy() for _ in range(BRANCHES - 1)]
            accepted = self._fill_in_parallel(mover, copies + states, draws, spacing)
        else:
            accepted = _fill(mover, states[0], draws, spacing, self.rng, self.report)
        return draws.transpose(1, 0, 2), accepted

    def _fill_in_parallel(
        self, mover: Mover, states: list[Floats], draws: Floats, spacing: float
    ) -> float:
        done, halt = np.zeros(len(states)), threading.Event()

        def note(place: int, share: float) -> None:
            if halt.is_set():
                raise OutOfTime
            done[place] = share

        branches = zip(
            states, np.array_split(draws, len(states)), self.rng.spawn(len(states)), strict=True
        )
        jobs = [
            partial(_fill, mover, state, own, spacing, rng, partial(note, place))
            for place, (state, own, rng) in enumerate(branches)
        ]
        with workers() as pool:
            try:
                accepted = run_all(pool, jobs, lambda _: self.report(done.mean()))
            finally:
                halt.set()
        return sum(accepted) / len(states)


def _fill(
    mover: Mover,
    logs: Floats,
    draws: Floats,
    spacing: float,
    rng: np.random.Generator,
    report: Report,
) -> float:
    wanted, accepted = len(draws), 0.0
    rounds, batch = round(spacing * wanted), max(1, int(_SLICE / mover.cost))
    for first in range(0, rounds, batch):
        last = min(first + batch, rounds)
        own = draws[first * wanted // rounds : last * wanted // rounds]
        accepted += (last - first) * mover.advance(logs, last - first, rng, own)
        report(last / rounds)
    return accepted / rounds
