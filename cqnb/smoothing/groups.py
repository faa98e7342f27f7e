"""Group means: no smoothing between groups, and so no answer where there are no data."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from cqnb.arrays import Floats, Indices, numbers
from cqnb.checks import whole
from cqnb.errors import CqnbError, counted
from cqnb.smoothing.base import DoseSample, FittedMeans, Method, Smoother

_ROUNDING = 1e-14


@dataclass(frozen=True)
class GroupMeans(Method):
    """The mean outcome of the people at each dose, undefined at any other dose.

    Parameters
    ----------
    bins
        Group the doses into this many equal bands, or into the bands between these edges. A band
        includes its lower edge, and the last band its upper edge too.
    pooled
        Base intervals on one variance for all groups, as a regression does, not on each group's.
    """

    bins: int | Sequence[float] | None = None
    _: KW_ONLY
    pooled: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.bins, Iterable):
            edges = np.unique(numbers("bins", self.bins))
            if len(edges) < 2:
                raise CqnbError("bins needs at least two different edges, or a number of bands.")
            object.__setattr__(self, "bins", tuple(edges.tolist()))
        elif self.bins is not None:
            object.__setattr__(self, "bins", whole("bins", self.bins, minimum=1, limit=100_000))

    @property
    def label(self) -> str:
        if self.bins is None:
            return "group means"
        bands = self.bins if isinstance(self.bins, int) else len(self.bins) - 1
        return f"group means ({counted(bands, 'band')})"

    def smooth(self, sample: DoseSample) -> Smoother:
        return _GroupSmoother(sample, self)


class _GroupSmoother(Smoother):
    def __init__(self, sample: DoseSample, method: GroupMeans) -> None:
        self.sample, self.pooled = sample, method.pooled
        self.lower, self.upper = _bands(sample.doses, method.bins)
        self.members = self._group(sample.doses)
        if (self.members < 0).any():
            raise CqnbError(
                f"The doses run from {sample.doses[0]:g} to {sample.doses[-1]:g}, outside the "
                "edges in bins. Widen the edges, or drop those rows."
            )
        counts = self._total(sample.counts)
        self.sizes = np.where(counts > 0, counts, np.nan)
        self.means = self._total(sample.counts * sample.means) / self.sizes

    def estimate(self, at: Floats) -> FittedMeans:
        group = self._group(at)
        return FittedMeans(self.means[group], 1 / self.sizes[group])

    def weights(self, at: float) -> Floats:
        group = self._group(np.array([at]))
        return (self.members == group) / self.sizes[group]

    def noise(self, at: Floats, variance: float, df: float) -> tuple[Floats, Floats]:
        if self.pooled:
            return super().noise(at, variance, df)
        group = self._group(at)
        own_df = np.where(self.sizes > 1, self.sizes - 1, np.nan)[group]
        scatter = self._total(self.sample.squared_errors(self.means[self.members]))
        return scatter[group] / own_df, own_df

    def _group(self, at: Floats) -> Indices:
        """The group of each dose, or -1, which indexes an empty group after the last."""
        group = np.searchsorted(self.lower, at, side="right") - 1
        return np.where(at <= self.upper[group], group, -1)

    def _total(self, values: Floats | Indices) -> Floats:
        return np.bincount(self.members, values, minlength=len(self.lower) + 1).astype(float)


def _bands(doses: Floats, bins: int | Sequence[float] | None) -> tuple[Floats, Floats]:
    """The ends of each group, stretched so that doses that differ by rounding fall together."""
    if bins is None:
        apart = np.diff(doses) > _ROUNDING * np.abs(doses[1:])
        lower, upper = doses[np.r_[True, apart]], doses[np.r_[apart, True]]
    else:
        edges = np.histogram_bin_edges(doses, bins)
        lower, upper = edges[:-1], edges[1:]
    return lower - _ROUNDING / 2 * np.abs(lower), upper + _ROUNDING / 2 * np.abs(upper)
