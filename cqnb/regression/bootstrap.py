"""The Bayesian bootstrap: how far the population's mix of rows may differ from the table's."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cqnb.arrays import Floats, Indices
from cqnb.tables import Table

MAX_GROUPS = 500  # more rows or clusters are merged at random, which keeps a sum's variance


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """Each row's share of the population, its group, and each group's multiplier at each draw."""

    shares: Floats
    groups: Indices
    multipliers: Floats

    @classmethod
    def of(cls, table: Table, draws: int, rng: np.random.Generator) -> Self:
        """A table with counts must have no clusters, and at most ``MAX_GROUPS`` rows."""
        units = np.arange(len(table)) if table.clusters is None else table.clusters
        number = int(units.max()) + 1
        if table.counts is None:
            size = min(number, MAX_GROUPS)
            groups = rng.permutation(number)[units] % size
            # With few units, a shape below 1 gives a mean the variance of Student's t.
            shape = 1.0 if size > 100 else max(1 - 4 / size, 0.25)
            multipliers = rng.standard_gamma(shape, (draws, size))
        else:
            groups = units
            multipliers = rng.standard_gamma(table.counts, (draws, number)) / table.counts
        shares = table.row_weights / table.row_weights.sum()
        multipliers /= (multipliers @ np.bincount(groups, shares))[:, None]
        return cls(shares, groups, multipliers)

    def mean(self, values: Floats) -> Floats:
        """The population's mean of a value for each row, at each draw."""
        return self.multipliers @ np.bincount(self.groups, self.shares * values)
