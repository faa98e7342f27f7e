"""Kernel and local-linear smoothers with Gaussian weights."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from cqnb.arrays import Floats, Indices, number
from cqnb.smoothing.base import (
    DoseSample,
    FittedMeans,
    Method,
    OwnFit,
    Smoother,
    UndeterminedError,
    left_out_errors,
)
from cqnb.smoothing.moments import Moments, local_moments

_CROWD = 12  # a target with this many doses within three bandwidths is served from the grid
_FEW_PAIRS = 10_000  # below this many pairs of target and dose, the grid does not pay
_BATCH = 200_000  # pairs at a time


@dataclass(frozen=True)
class _Local(Method):
    bandwidth: float | None = None
    name: ClassVar[str]
    sloped: ClassVar[bool]

    def __post_init__(self) -> None:
        if self.bandwidth is not None:
            object.__setattr__(self, "bandwidth", number("bandwidth", self.bandwidth, above=0))

    @property
    def label(self) -> str:
        if self.bandwidth is None:
            return self.name
        return f"{self.name} (bandwidth {float(f'{self.bandwidth:.4g}'):g})"

    @property
    def needs_tuning(self) -> bool:
        return self.bandwidth is None

    def candidates(self, sample: DoseSample) -> list[Method]:
        if not self.needs_tuning:
            return [self]
        _need_two_doses(sample, f"To choose a bandwidth, a {self.name} fit")
        widest = 4 * np.ptp(sample.doses)
        narrowest = np.median(np.diff(sample.doses)) / 3
        count = min(int(np.log2(widest / narrowest) * 1.5) + 2, 24)
        return [replace(self, bandwidth=h) for h in np.geomspace(widest, narrowest, count)]

    def between(self, other: Method) -> Method:
        assert isinstance(other, _Local) and self.bandwidth and other.bandwidth
        return replace(self, bandwidth=self.bandwidth**0.5 * other.bandwidth**0.5)

    def smooth(self, sample: DoseSample) -> Smoother:
        assert self.bandwidth is not None
        if self.sloped:
            _need_two_doses(sample, "A local linear fit")
        return _LocalFit(sample, self.bandwidth, self.sloped)


class Kernel(_Local):
    """The Nadaraya–Watson smoother: a mean that weights nearby doses most.

    The bandwidth is the Gaussian's standard deviation; without one, the data choose. Far from the
    data, the estimate reaches its limit: the mean at the nearest dose.
    """

    name, sloped = "kernel", False


class LocalLinear(_Local):
    """A line fitted with the kernel's weights around each dose, which is less biased at the ends.

    The bandwidth is the Gaussian's standard deviation; without one, the data choose. Far from the
    data, the estimate reaches its limit: the line through the means at the two nearest doses.
    """

    name, sloped = "local linear", True


def _need_two_doses(sample: DoseSample, subject: str) -> None:
    if len(sample.doses) < 2:
        raise UndeterminedError(f"{subject} needs at least two different doses. Use group means.")


class _Weights(NamedTuple):
    """One person's weight for the doses that count toward each of a batch of targets."""

    targets: slice
    starts: Indices  # where each target's entries begin
    doses: Indices
    values: Floats


class _LocalFit(Smoother):
    def __init__(self, sample: DoseSample, bandwidth: float, sloped: bool) -> None:
        self.sample, self.sloped = sample, sloped
        # Beyond these bandwidths the fit has reached its limits, and squares would overflow.
        span = np.ptp(sample.doses) or bandwidth
        self.bandwidth = float(np.clip(bandwidth, 1e-50 * span, 1e9 * span))

    def estimate(self, at: Floats) -> FittedMeans:
        mean, variance = np.empty((2, len(at)))
        crowded = self._crowded(at)
        if crowded.any():
            around = local_moments(self.sample, self.bandwidth, at[crowded])
            mean[crowded] = around.y + self._tilt(around) * around.xy
            variance[crowded] = self._variance(around, at[crowded])
        mean[~crowded], variance[~crowded] = self._one_by_one(at[~crowded])
        return FittedMeans(mean, variance)

    def weights(self, at: float) -> Floats:
        (batch,) = self._weights(np.array([at]), np.array([-1]))
        return np.bincount(batch.doses, batch.values, len(self.sample.doses)).astype(float)

    def own_fit(self) -> OwnFit:
        sample = self.sample
        mean, leverage = np.empty((2, len(sample.doses)))
        crowded = self._crowded(sample.doses)
        if crowded.any():
            around = local_moments(sample, self.bandwidth, sample.doses[crowded])
            mean[crowded] = around.y + self._tilt(around) * around.xy
            leverage[crowded] = 1 / around.weight - self._tilt(around) * around.x
        sparse = np.flatnonzero(~crowded)
        for batch in self._weights(sample.doses[sparse], np.full(len(sparse), -1)):
            own = sparse[batch.targets]
            mean[own] = self._estimates(batch).mean
            leverage[own] = batch.values[batch.starts + own - batch.doses[batch.starts]]
        left_out = left_out_errors(sample, mean, leverage)
        if len(sample.doses) > 1 + self.sloped:
            alone = np.flatnonzero(leverage > 0.99)  # the closed form would divide noise by noise
            others = self._one_by_one(sample.doses[alone], without=alone).mean
            left_out[alone] = (sample.means[alone] - others) ** 2
        return OwnFit(mean, leverage, left_out)

    def _crowded(self, at: Floats) -> np.ndarray:
        doses, reach = self.sample.doses, 3 * self.bandwidth
        if len(at) * len(doses) < _FEW_PAIRS:
            return np.zeros(len(at), dtype=bool)
        return np.searchsorted(doses, at + reach) - np.searchsorted(doses, at - reach) >= _CROWD

    def _tilt(self, around: Moments) -> Floats:
        """A person's weight is their kernel times 1 / total + tilt · (x - mean x)."""
        return -around.x / around.xx if self.sloped else np.zeros_like(around.x)

    def _variance(self, around: Moments, at: Floats) -> Floats:
        """The sum of squared weights. A squared Gaussian is a Gaussian, narrower by √2."""
        squared = local_moments(self.sample, self.bandwidth / np.sqrt(2), at)
        tilt = self._tilt(around)
        level = 1 / around.weight + tilt * (squared.x / np.sqrt(2) - around.x)
        return squared.weight * level**2 + tilt**2 * squared.xx / 2

    def _one_by_one(self, at: Floats, without: Indices | None = None) -> FittedMeans:
        result = np.empty((2, len(at)))
        for batch in self._weights(at, np.full(len(at), -1) if without is None else without):
            result[:, batch.targets] = self._estimates(batch)
        return FittedMeans(*result)

    def _estimates(self, batch: _Weights) -> FittedMeans:
        total = batch.values * self.sample.counts[batch.doses]
        terms = total * self.sample.means[batch.doses], total * batch.values
        return FittedMeans(*(np.add.reduceat(term, batch.starts) for term in terms))

    def _weights(self, at: Floats, without: Indices) -> Iterator[_Weights]:
        """Exact weights for each target, leaving out the dose that ``without`` indexes."""
        if not len(at):
            return
        doses = self.sample.doses
        nearest, second = _two_nearest(doses, at, without)
        reach = np.hypot(doses[second] - at, 10 * self.bandwidth)
        low = np.minimum(np.searchsorted(doses, at - reach), np.minimum(nearest, second))
        high = np.maximum(np.searchsorted(doses, at + reach), np.maximum(nearest, second) + 1)
        cuts = np.flatnonzero(np.diff(np.cumsum(high - low) // _BATCH)) + 1
        for targets in map(slice, [0, *cuts], [*cuts, len(at)]):
            parts: list[np.ndarray] = [at, nearest, second, without, low, high]
            yield _Weights(targets, *self._weigh(*(part[targets] for part in parts)))

    def _weigh(
        self,
        at: Floats,
        nearest: Indices,
        second: Indices,
        without: Indices,
        low: Indices,
        high: Indices,
    ) -> tuple[Indices, Indices, Floats]:
        """Weigh the doses from ``low`` to ``high``, in a form that keeps its limit far away.

        There, all kernels but the nearest underflow together. So they are measured against the
        second nearest, and their common factor, ``fade``, is cancelled from the slope.
        """
        doses, counts = self.sample.doses, self.sample.counts
        starts = np.cumsum(high - low) - (high - low)
        target = np.repeat(np.arange(len(at)), high - low)
        index = np.arange(len(target)) + (low - starts)[target]
        own = starts + nearest - low
        fade = self._ratio(doses[second], doses[nearest], at)
        kernel = self._ratio(doses[index], doses[second][target], at[target])
        kernel[own] = kernel[index == without[target]] = 0
        weight = kernel * counts[index]
        total = counts[nearest] + fade * np.add.reduceat(weight, starts)
        values = kernel * (fade / total)[target]
        values[own] = 1 / total
        if self.sloped:
            x = doses[index] - doses[nearest][target]
            lean = np.add.reduceat(weight * x, starts) / total
            spread = np.add.reduceat(weight * x**2, starts) - fade * total * lean**2
            tilt = (at - doses[nearest] - fade * lean) / spread
            values += kernel * (x - (fade * lean)[target]) * tilt[target]
            values[own] -= lean * tilt
        return starts, index, values

    def _ratio(self, far: Floats, near: Floats, at: Floats) -> Floats:
        """The kernel of one dose over that of a nearer one."""
        excess = (far - near) / self.bandwidth * ((far - at) + (near - at)) / self.bandwidth
        return np.exp(-excess.clip(min=0) / 2)


def _two_nearest(doses: Floats, at: Floats, without: Indices) -> tuple[Indices, Indices]:
    """The indices of the nearest and second nearest doses; the same if there is only one."""
    inside = at.clip(doses[0], doses[-1])
    around = np.searchsorted(doses, inside)[:, None] + np.arange(-2, 3)
    usable = (around >= 0) & (around < len(doses)) & (around != without[:, None])
    distance = np.where(usable, np.abs(doses.take(around, mode="clip") - inside[:, None]), np.inf)
    nearest, second = np.take_along_axis(around, np.argsort(distance)[:, :2], axis=1).T
    return nearest, np.where(usable.sum(axis=1) > 1, second, nearest)
