"""Draws from independent Dirichlet distributions, accurate for any alpha.

Set ``s`` has the alphas from ``starts[s]`` up to ``starts[s + 1]``. Each draw is a column.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from cqnb.arrays import Floats

_SAFE_TOTAL = 0.1  # below it, every Gamma draw of a set might underflow
_STICKS = 40  # for each unit of alpha; what they leave is below rounding error
_BLOCK = 1 << 15  # values that fit in the processor's cache


def dirichlet(
    alpha: Floats, starts: NDArray[np.integer], draws: int, rng: np.random.Generator
) -> Floats:
    """Shares."""
    shares = np.empty((len(alpha), draws))
    for first, last in pairwise(starts.tolist()):
        own, block = alpha[first:last], shares[first:last]
        if own.sum() < _SAFE_TOTAL:
            block[:] = np.exp(_log_shares(own, draws, rng))
        elif 2 * _STICKS * (1 + own.sum()) < len(own):
            block[:] = _broken_sticks(own, draws, rng)
        else:
            rows = 1 + _BLOCK // draws
            for at in range(0, len(own), rows):
                block[at : at + rows] = _gamma(own[at : at + rows, None], draws, rng)
            block /= block.sum(axis=0)
    return shares


def log_dirichlet(
    alpha: Floats, starts: NDArray[np.integer], draws: int, rng: np.random.Generator
) -> Floats:
    """Logs of shares, which do not underflow however small the shares are."""
    return np.vstack([_log_shares(alpha[a:b], draws, rng) for a, b in pairwise(starts.tolist())])


def _log_shares(alpha: Floats, draws: int, rng: np.random.Generator) -> Floats:
    # Gamma(a) is Gamma(a + 1) times a uniform to the power 1 / a.
    alpha, shape = alpha[:, None], (len(alpha), draws)
    with np.errstate(divide="ignore"):
        logs = (
            np.log(rng.standard_gamma(alpha + 1, shape)) - rng.standard_exponential(shape) / alpha
        )
    logs -= logs.max(axis=0)
    return logs - np.log(np.exp(logs).sum(axis=0))


def _gamma(alpha: Floats, draws: int, rng: np.random.Generator) -> Floats:
    shape = (len(alpha), draws)
    if (alpha == 1).all():
        return rng.standard_exponential(shape)
    if not 0 < alpha.min() <= alpha.max() < 0.25:
        return rng.standard_gamma(alpha, shape)
    # Kundu and Gupta's (2007) proposal needs only whole-array operations, and is mostly accepted.
    base = (1 - rng.random(shape)) ** (1 / alpha) * (1 - 1e-16)
    values = -np.log1p(-base)
    chance = rng.random(shape)
    row, column = np.nonzero(chance * values > base)  # all others pass the stricter test below
    ratio = (base[row, column] / values[row, column]) ** (1 - alpha[row, 0])
    again = chance[row, column] > ratio
    values[row[again], column[again]] = rng.standard_gamma(alpha[row[again], 0])
    return values


def _broken_sticks(alpha: Floats, draws: int, rng: np.random.Generator) -> Floats:
    """With far more types than total alpha, few get any share (Sethuraman 1994)."""
    shape = (int(_STICKS * (1 + alpha.sum())), draws)
    left = np.exp(-rng.standard_exponential(shape).cumsum(axis=0) / alpha.sum())
    pieces = -np.diff(left, axis=0, prepend=1, append=0)
    owners = rng.choice(len(alpha), pieces.shape, p=alpha / alpha.sum())
    cells = owners * draws + np.arange(draws)
    return np.bincount(cells.ravel(), pieces.ravel(), len(alpha) * draws).reshape(-1, draws)
