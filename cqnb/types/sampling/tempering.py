"""Parallel tempering, for modes that no small step crosses.

A ladder of levels leads from a mild prior with no data, which is drawn from directly, down to the
posterior. Neighbouring levels trade states, even pairs and odd pairs in turn, so that a state
travels the ladder without doubling back (Syed, Bouchard-Côté, Deligiannidis and Doucet 2022).
"""

from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Self

import numpy as np

from cqnb.arrays import Floats
from cqnb.types.parameters.dirichlet import log_dirichlet
from cqnb.types.sampling.lanes import LANES
from cqnb.types.sampling.runner import Runner
from cqnb.types.sampling.walk import Walk, due

_MILD_ALPHA = 0.3  # no alpha is smaller at the top of the ladder
_DEEP = -40.0  # the log of a share that is lost in rounding
_LEVEL = 8e-5  # seconds of bookkeeping for one level in one round
_FIRST_LEVELS, _MAX_LEVELS = 17, 80
_REJECTIONS = 0.45  # the share of trades that neighbouring levels should refuse


@dataclass(frozen=True, eq=False)
class Ladder:
    """Moves states laid out as (level, parameter, lane). The last level is the posterior."""

    walks: list[Walk]

    @classmethod
    def climb(cls, walk: Walk, logs: Floats, runner: Runner) -> tuple[Self, Floats]:
        """A ladder whose trades are all about equally likely, and its states after a warm-up."""
        places = np.linspace(0, 2, _FIRST_LEVELS)
        states = np.stack([logs] * len(places))
        for rounds in (20, 20, 40, 80):
            ladder = cls([_level(walk, place) for place in places])
            rejected = ladder._warm_up(states, rounds, runner)
            barrier = np.cumsum([0, *(rejected + 1e-3)])
            count = np.clip(ceil(barrier[-1] / _REJECTIONS) + 1, 3, _MAX_LEVELS)
            spaced = np.interp(np.linspace(0, barrier[-1], count), barrier, places)
            states = states[np.abs(spaced[:, None] - places).argmin(axis=1)]
            places = spaced
        ladder = cls([_level(walk, place) for place in places])
        ladder._warm_up(states, 10 * len(places), runner)
        return ladder, states

    @property
    def cost(self) -> float:
        return 2 * sum(walk.cost + _LEVEL for walk in self.walks)

    def advance(
        self, logs: Floats, rounds: int, rng: np.random.Generator, draws: Floats | None = None
    ) -> float:
        accepted = 0.0
        for draw in due(rounds, draws):
            for first in (0, 1):
                accepted += self._move(logs, rng)
                self._trade(logs, first, rng)
            np.exp(logs[-1], out=draw)
        return accepted / (2 * rounds)

    def _warm_up(self, states: Floats, rounds: int, runner: Runner) -> Floats:
        """Tune the steps, and return how often each pair of levels refused in the second half."""
        refused, rng = np.zeros((rounds, len(states) - 1)), runner.rng
        for done, row in enumerate(refused):
            runner.spend(self.cost)
            for first in (0, 1):
                self._move(states, rng)
                row[first::2] = self._trade(states, first, rng)
            if done % 10 == 0:
                for walk, logs in zip(self.walks[1:], states[1:], strict=True):
                    walk.tune(logs, 4, rng)
        return refused[rounds // 2 :].mean(axis=0)

    def _move(self, states: Floats, rng: np.random.Generator) -> float:
        """One round at each level. Returns the posterior's acceptance."""
        states[0] = log_dirichlet(
            self._alphas[0, :, 0], self.walks[0].part.target.density.sets, LANES, rng
        )
        moved = [
            walk.advance(logs, 1, rng)
            for walk, logs in zip(self.walks[1:], states[1:], strict=True)
        ]
        if self._alphas.min() < _MILD_ALPHA:
            self._redraw_slight_shares(states, rng)
        return moved[-1]

    def _redraw_slight_shares(self, states: Floats, rng: np.random.Generator) -> None:
        """Draw from the prior the shares that are too slight for the data to notice.

        Trajectories would take long to do so. A share counts relative to its set's largest.
        """
        part, alphas = self.walks[-1].part, self._alphas
        firsts, sizes = part.target.density.sets[:-1], np.diff(part.target.density.sets)

        def log_totals(logs: Floats) -> Floats:
            return np.logaddexp.reduceat(logs, firsts, axis=1).repeat(sizes, axis=1)

        old = states - np.maximum.reduceat(states, firsts, axis=1).repeat(sizes, axis=1)
        slight = -3 - np.log(1 + part.cases.size)
        new = np.where(old < slight, slight - rng.standard_exponential(old.shape) / alphas, old)
        proposed = new - log_totals(new)
        fits = [part.log_likelihoods(np.exp(logs)) for logs in (proposed, states)]
        gain = self._heats * (fits[0] - fits[1])
        gain -= (alphas * (log_totals(new) - log_totals(old))).sum(axis=1)
        np.copyto(states, proposed, where=(gain > -rng.standard_exponential(gain.shape))[:, None])

    def _trade(self, states: Floats, first: int, rng: np.random.Generator) -> Floats:
        """Offer trades to every other pair of levels, and return their chances of refusing.

        A deep share is exponential in its log. It is rescaled to suit its new level's alpha, so
        that only the number of such shares bears on the trade.
        """
        part, alphas = self.walks[-1].part, self._alphas
        upper = np.arange(first, len(states) - 1, 2)
        fits = part.log_likelihoods(np.exp(states))
        shallow, deep = np.maximum(states, _DEEP), states < _DEEP

        def difference(values: Floats) -> Floats:
            return values[upper] - values[upper + 1]

        gain = -difference(self._heats) * difference(fits)
        gain -= (difference(alphas) * difference(shallow)).sum(axis=1)
        gain += (difference(np.log(alphas)) * difference(deep.astype(float))).sum(axis=1)
        chance = np.exp(np.minimum(np.nan_to_num(gain, nan=-np.inf), 0))
        pair, lane = np.nonzero(rng.random(chance.shape) < chance)
        depth = (states - shallow) * alphas
        for old, new in [(upper[pair], upper[pair] + 1), (upper[pair] + 1, upper[pair])]:
            states[new, :, lane] = shallow[old, :, lane] + depth[old, :, lane] / alphas[new, :, 0]
        return 1 - chance.mean(axis=1)

    @cached_property
    def _alphas(self) -> Floats:
        return np.array([walk.part.target.density.alpha for walk in self.walks])[:, :, None]

    @cached_property
    def _heats(self) -> Floats:
        return np.array([[walk.heat] for walk in self.walks])


def _level(walk: Walk, place: float) -> Walk:
    """The walk at a place from 0, the top, to 2. The counts rise first, and then alphas fall."""
    part, size, alpha = walk.part, walk.part.cases.size, walk.part.target.density.alpha
    risen, fallen = min(place, 1), max(place - 1, 0)
    mild = np.maximum(alpha, _MILD_ALPHA) ** (1 - fallen) * alpha**fallen
    level = Walk.of(part.with_alpha(mild), ((1 + size) ** risen - 1) / size, walk.step)
    level.stretch = 0.5  # a state visits each level many times on its way
    return level
