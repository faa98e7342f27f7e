"""Gaussian-weighted means and covariances around many doses at once, in linear time.

A Gaussian is the convolution of two narrower ones, and the trapezoid rule takes that integral
almost exactly. So each person is spread over the nearby nodes of a grid, and each target gathers
from its own nearby nodes. Every weight is positive and every moment centred: nothing cancels.
"""

from typing import NamedTuple

import numpy as np

from cqnb.arrays import Floats, Indices
from cqnb.smoothing.base import DoseSample

_STEP = 0.42  # in bandwidths; the rule's relative error is 2 exp(-π² / 2 step²), about 1e-12
_REACH = 13  # nodes on each side, beyond which weights are below 1e-13
_NODES = np.arange(-_REACH, _REACH + 1)
_BATCH = 4096  # rows at a time, which keeps the arrays in the processor's cache


class Moments(NamedTuple):
    """Weighted moments of doses x, measured in bandwidths from the target, and outcomes y."""

    weight: Floats
    x: Floats
    y: Floats
    xx: Floats  # sums of centred squares and products
    xy: Floats


def local_moments(sample: DoseSample, bandwidth: float, at: Floats) -> Moments:
    """The moments around each dose in ``at``, which must lie within a few bandwidths of data."""
    sources = len(sample.doses)
    cell, offset = _place(np.concatenate([sample.doses, at]), bandwidth)
    size = int(cell.max()) + _REACH + 1
    # Each node measures x from its nearest dose, lest rounding swamp a very narrow cluster.
    halfway = (cell[1:sources] + cell[: sources - 1]) / 2
    origin = sample.doses[np.searchsorted(halfway, np.arange(size))]
    grid = _spread(sample, bandwidth, cell[:sources], offset[:sources], origin)
    cell, offset = cell[sources:], offset[sources:]
    result = np.empty((5, len(at)))
    for start in range(0, len(at), _BATCH):
        rows = slice(start, start + _BATCH)
        nodes, share = _neighbors(cell[rows], offset[rows])
        weight = share * grid.weight[nodes]
        total = weight.sum(axis=1)
        x, y = (origin[nodes] - at[rows, None]) / bandwidth + grid.x[nodes], grid.y[nodes]
        mean_x, mean_y = np.vecdot(weight, x) / total, np.vecdot(weight, y) / total
        x -= mean_x[:, None]
        weight *= x
        xx = np.vecdot(share, grid.xx[nodes]) + np.vecdot(weight, x)
        xy = np.vecdot(share, grid.xy[nodes]) + np.vecdot(weight, y - mean_y[:, None])
        result[:, rows] = total, mean_x, mean_y, xx, xy
    return Moments(*result)


def _place(doses: Floats, bandwidth: float) -> tuple[Indices, Floats]:
    """Each dose's nearest node and its offset in bandwidths, with long empty stretches cut out."""
    order = np.argsort(doses, kind="stable")
    rising = doses[order]
    opens_run = np.diff(rising, prepend=-np.inf) > len(_NODES) * _STEP * bandwidth
    run = np.cumsum(opens_run) - 1
    position = (rising - rising[opens_run][run]) / bandwidth
    nearest = np.rint(position / _STEP).astype(np.intp)
    advance = np.where(opens_run, len(_NODES), np.diff(nearest, prepend=0))
    cell, offset = np.empty_like(nearest), np.empty_like(position)
    cell[order], offset[order] = np.cumsum(advance), position - nearest * _STEP
    return cell, offset


def _neighbors(cell: Indices, offset: Floats) -> tuple[Indices, Floats]:
    """The nodes around each dose, and shares that sum over nodes to exp(-distance² / 2)."""
    log_scale = np.log(_STEP * np.sqrt(2 / np.pi)) / 2
    return cell[:, None] + _NODES, np.exp(log_scale - (offset[:, None] - _STEP * _NODES) ** 2)


def _spread(
    sample: DoseSample, bandwidth: float, cell: Indices, offset: Floats, origin: Floats
) -> Moments:
    """The moments at each node, with x measured from the node's ``origin``."""
    center = sample.means.mean()
    sums = np.zeros((5, len(origin)))
    for start in range(0, len(cell), _BATCH):
        rows = slice(start, start + _BATCH)
        nodes, weight = _neighbors(cell[rows], offset[rows])
        weight *= sample.counts[rows, None]
        x = (sample.doses[rows, None] - origin[nodes]) / bandwidth
        y = sample.means[rows, None] - center
        moment = weight * x
        first = np.flatnonzero(np.diff(cell[rows], prepend=-1))
        terms = weight, moment, weight * y, moment * x, moment * y
        for total, term in zip(sums, terms, strict=True):
            np.add.at(total, nodes[first].ravel(), np.add.reduceat(term, first).ravel())
    weight, x, y, xx, xy = sums
    mean_x, mean_y = sums[1:3] / np.where(weight > 0, weight, 1)
    return Moments(weight, mean_x, mean_y + center, xx - x * mean_x, xy - x * mean_y)
