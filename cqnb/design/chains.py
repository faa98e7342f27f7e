"""Posterior variances of simulated data sets, from two short chains for each.

The parameters that made a data set are a draw from its posterior, so the *home* chain starts there
with no warm-up. The variance is the spread within a stretch of that chain plus the variance of the
stretch's mean, and half a squared difference of two independent means estimates the latter.

Two stretches of the home chain give too little if it is slow or keeps to one mode. So a *rival*
chain starts from unrelated parameters, and gives too much until it has found the posterior.
Chains are long enough when the two estimates meet.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cqnb.arrays import Floats
from cqnb.design.collection import CasePlan, Collection
from cqnb.types.answers import Answers
from cqnb.types.sampling.lanes import LANES
from cqnb.types.sampling.target import STEP, tuned

KEPT = 8  # draws in a stretch
_HEATS = 4  # stages in which the rival meets the new data
_SLICE = 1e8  # operations in one job: about a tenth of a second
_MEMORY = 1 << 20  # values in the largest array of one job


class Spreads(NamedTuple):
    """Parts of the posterior variance, as (data set, query)."""

    within: Floats
    home: Floats  # the variance of a stretch's mean, judged by the home chain alone
    rival: Floats  # the same, judged against the rival


@dataclass(frozen=True, eq=False)
class Trial:
    """One plan, with ``spacing`` trajectories between draws."""

    collection: Collection
    answers: Answers
    plan: CasePlan
    spacing: int

    @property
    def cases(self) -> int:
        return self.collection.in_hand + self.collection.added(self.plan)

    @property
    def work(self) -> float:
        """Roughly the number of vector operations for one block of data sets."""
        target = self.collection.target
        return 6 * KEPT * self.spacing * target.work * (target.length(self.cases) / STEP + 10)

    @property
    def job_size(self) -> int:
        """How many data sets make a job that is soon over and needs little memory."""
        values = max(4 * KEPT * self.collection.model.layout.size, self.collection.factors.size)
        return LANES * max(1, int(min(_SLICE / self.work, _MEMORY / (values * LANES))))

    def run(self, logs: Floats, seed: list[int]) -> Spreads:
        """Simulate a data set from each column of log shares, and measure its posterior."""
        collection, target, rng = (
            self.collection,
            self.collection.target,
            np.random.default_rng(seed),
        )
        old = collection.factors.weights(collection.rows.counts)[:, None]
        new = _blocks(collection.factors.weights(collection.simulate(self.plan, np.exp(logs), rng)))
        homes = _blocks(logs[target.active])
        rivals = np.roll(homes, 1, axis=2)
        draws = np.empty((len(homes), 4 * KEPT, *homes.shape[1:]))
        rounds, step = KEPT * self.spacing, STEP
        added = self.cases - collection.in_hand
        heats = np.geomspace(1 / (2 + added + self.plan.at_random), 1, _HEATS * self.spacing + 1)
        for home, rival, weights, kept in zip(homes, rivals, new, draws, strict=True):
            for heat in heats[1:]:
                cases = collection.in_hand + heat * added
                target.advance(rival, old + heat * weights, cases, KEPT // _HEATS, rng, step=step)
            weights += old
            accepted = target.advance(rival, weights, self.cases, rounds, rng, step=step)
            step = tuned(step, accepted, least=STEP / 4)
            target.advance(rival, weights, self.cases, rounds, rng, step=step, draws=kept[-KEPT:])
            target.advance(
                home, weights, self.cases, 3 * rounds, rng, step=step, draws=kept[:-KEPT]
            )
        shares = target.complete(draws.transpose(2, 1, 0, 3).reshape(len(target.active), -1), rng)
        values = self.answers.values(self.answers.circuit.evaluate(shares))
        return _spreads(values.T.reshape(4, KEPT, logs.shape[1], -1))


def _blocks(columns: Floats) -> Floats:
    """Columns regrouped as (block, row, lane)."""
    return columns.reshape(len(columns), -1, LANES).transpose(1, 0, 2).copy()


def _spreads(stretches: Floats) -> Spreads:
    """From three stretches of the home chain and one of the rival, as (stretch, draw, ...)."""
    values = np.ma.masked_invalid(stretches)  # where the chance of a query's condition underflows
    first, _, last, rival = values.mean(axis=1)
    parts = (
        values[:3].var(axis=1).mean(axis=0),
        (first - last) ** 2 / 2,
        ((first - rival) ** 2 + (last - rival) ** 2) / 4,
    )
    return Spreads(*(part.filled(np.nan) for part in parts))
