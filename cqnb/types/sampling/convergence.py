"""R-hat and bulk effective sample size, compiled so that checking costs less than sampling.

They follow Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), and agree with ArviZ.
"""

from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from cqnb.arrays import Floats
from cqnb.types.sampling.lanes import kernel
from cqnb.types.sampling.verdict import FAILED, Convergence


def check(draws: Floats) -> Convergence:
    """The convergence of draws laid out as (parameter, draw, chain)."""
    if not np.isfinite(draws.sum()):
        return FAILED
    rhat, ess = 1.0, float(np.prod(draws.shape[1:]))
    for parameter in draws:
        halves = _halves(parameter)
        own = _ranked(halves, halves.ravel().argsort(), _normal_scores(halves.size))
        rhat, ess = max(rhat, own[0]), min(ess, own[1])
    return Convergence(rhat, ess)


def effective_size(values: Floats) -> float:
    """The effective sample size of the mean of values laid out as (draw, chain)."""
    return _ess(_halves(values))


def _halves(values: Floats) -> Floats:
    """Each half of each chain, one to a column."""
    half = len(values) // 2
    return np.concatenate([values[:half], values[-half:]], axis=1)


@lru_cache(maxsize=4)
def _normal_scores(size: int) -> Floats:
    """The score of each rank, with the half ranks that ties get."""
    return ndtri((np.arange(2, 2 * size + 1) / 2 - 3 / 8) / (size + 1 / 4))


@kernel
def _ranked(halves: Floats, order: NDArray[np.intp], scores: Floats) -> tuple[float, float]:
    size, ascending = halves.size, halves.ravel()[order]
    if ascending[-1] - ascending[0] < 1e-14:
        return 1.0, np.inf
    bulk = _score(ascending, order, scores).reshape(halves.shape)
    # Distances from the median come in order when the two sides are merged from the middle.
    low, high = size // 2 - 1, size // 2
    median = (ascending[low] + ascending[high]) / 2
    distances, outward = np.empty(size), np.empty_like(order)
    for place in range(size):
        left = high == size or (low >= 0 and median - ascending[low] < ascending[high] - median)
        at = low if left else high
        distances[place], outward[place] = abs(ascending[at] - median), order[at]
        low, high = low - left, high + 1 - left
    tail = _score(distances, outward, scores).reshape(halves.shape)
    return max(_rhat(bulk), _rhat(tail)), _ess(bulk)


@kernel
def _score(ascending: Floats, order: NDArray[np.intp], scores: Floats) -> Floats:
    result, first = np.empty(len(order)), 0
    for last in range(len(order)):
        if last + 1 == len(order) or ascending[last + 1] != ascending[last]:
            for place in range(first, last + 1):
                result[order[place]] = scores[first + last]
            first = last + 1
    return result


@kernel
def _center(chains: Floats) -> tuple[Floats, float, float]:
    """The chains less their means, their mean variance, and the variance of all the draws."""
    length, width = chains.shape
    means, centered = np.zeros(width), np.empty((length, width))
    for draw in range(length):
        for chain in range(width):
            means[chain] += chains[draw, chain]
    means /= length
    for draw in range(length):
        for chain in range(width):
            centered[draw, chain] = chains[draw, chain] - means[chain]
    spread = _autocovariance(centered, 0)
    return centered, spread * length / (length - 1), spread + means.var() * width / (width - 1)


@partial(kernel, fastmath=True)
def _autocovariance(centered: Floats, lag: int) -> float:
    early, late, total = centered.ravel(), centered[lag:].ravel(), 0.0
    for place in range(len(late)):
        total += early[place] * late[place]
    return total / centered.size


@kernel
def _rhat(chains: Floats) -> float:
    _, within, overall = _center(chains)
    return np.sqrt(overall / within) if overall else 1.0


@kernel
def _ess(chains: Floats) -> float:
    """Sum the autocorrelations in pairs for as long as those stay positive (Geyer 1992)."""
    centered, within, overall = _center(chains)
    time, bound, even = -1.0, np.inf, 1.0
    for lag in range(0, len(chains), 2):
        if lag:
            even = 1 - (within - _autocovariance(centered, lag)) / overall
        pair = even + 1 - (within - _autocovariance(centered, lag + 1)) / overall
        if not pair > 0 or lag + 4 >= len(chains):
            break
        bound = min(bound, pair)
        time += 2 * bound
    last = even if even > 0 or pair >= 0 else 0.0
    return chains.size / max(time + last, 1 / np.log10(chains.size))
