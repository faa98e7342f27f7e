"""What all methods share: each estimates the mean outcome at a dose by weighting the outcomes."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from cqnb.arrays import Floats, Indices
from cqnb.errors import CqnbError


class UndeterminedError(CqnbError):
    """The doses at hand are too few, or badly placed, for the method."""


@dataclass(frozen=True, eq=False)
class DoseSample:
    """The data, with one entry for each distinct dose, in rising order."""

    doses: Floats
    counts: Indices
    means: Floats
    scatter: Floats  # the sum of squares of a dose's outcomes about their mean

    @classmethod
    def of(cls, doses: Floats, outcomes: Floats) -> Self:
        distinct, index, counts = np.unique(doses, return_inverse=True, return_counts=True)
        means = np.bincount(index, outcomes) / counts
        return cls(distinct, counts, means, np.bincount(index, (outcomes - means[index]) ** 2))

    @property
    def n(self) -> int:
        return int(self.counts.sum())

    def squared_errors(self, estimates: Floats) -> Floats:
        """For each dose, the sum of squares of its outcomes about the estimate."""
        return self.scatter + self.counts * (self.means - estimates) ** 2


class FittedMeans(NamedTuple):
    """Estimated means, NaN where undefined, with their variances per unit of noise variance."""

    mean: Floats
    variance: Floats


class OwnFit(NamedTuple):
    """How a smoother fits each of its own doses."""

    mean: Floats
    leverage: Floats  # the weight of a person's outcome in the estimate at their dose
    left_out: Floats  # the sum of squared leave-one-out errors


class Smoother(ABC):
    """A method applied to a sample."""

    sample: DoseSample

    @abstractmethod
    def estimate(self, at: Floats) -> FittedMeans:
        """The estimates at any doses."""

    @abstractmethod
    def weights(self, at: float) -> Floats:
        """For each dose, the weight of one person's outcome in the estimate at ``at``."""

    def own_fit(self) -> OwnFit:
        """The fit to the sample. Under least squares, leverage equals the estimate's variance."""
        mean, leverage = self.estimate(self.sample.doses)
        return OwnFit(mean, leverage, left_out_errors(self.sample, mean, leverage))

    def noise(self, at: Floats, variance: float, df: float) -> tuple[Floats, Floats]:
        """The noise variance at each dose and its degrees of freedom, given the pooled ones."""
        return np.full(len(at), variance), np.full(len(at), df)

    def coefficients(self, name: str) -> tuple[list[str], FittedMeans]:
        """The terms of the model in a dose called ``name``, and their estimates."""
        raise CqnbError("Only polynomial, logarithmic and spline fits have coefficients.")


class Method(ABC):
    """A way to estimate the mean outcome at each dose."""

    @property
    @abstractmethod
    def label(self) -> str:
        """The method's name in tables and charts."""

    @abstractmethod
    def smooth(self, sample: DoseSample) -> Smoother:
        """Apply the method, whose settings must all be given."""

    @property
    def needs_tuning(self) -> bool:
        """Whether the amount of smoothing is left for the data to choose."""
        return False

    def candidates(self, sample: DoseSample) -> list["Method"]:
        """The settings to choose from, smoothest first."""
        return [self]

    def between(self, other: "Method") -> "Method | None":
        """The setting halfway to another candidate, if settings are continuous."""
        return None


def left_out_errors(sample: DoseSample, mean: Floats, leverage: Floats) -> Floats:
    """Leave-one-out errors in closed form; NaN where nobody else can stand in for a person."""
    others = np.where(leverage < 1 - 1e-10, 1 - leverage, np.nan)
    return sample.squared_errors(mean) / others**2
