"""The difference in means, with the standard error that its design calls for."""

from collections.abc import Hashable
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from cqnb.arrays import Floats, proportion
from cqnb.display import Displayed, Summary, rounded
from cqnb.outcomes.common import TooFewError, span
from cqnb.outcomes.designs import Columns
from cqnb.outcomes.experiment import Experiment, read_experiment
from cqnb.tables import Counts


@dataclass(frozen=True, repr=False)
class Estimate(Displayed):
    """An estimate of the average effect, with Student's t interval and test of no effect."""

    estimate: float
    se: float
    ci_low: float
    ci_high: float
    p_value: float
    df: float
    level: float
    n_treated: int
    n_control: int
    design: str

    def to_frame(self) -> pd.DataFrame:
        """The result as one tidy row."""
        return pd.DataFrame([asdict(self)])

    def summary(self) -> Summary:
        facts = {
            "Estimate": rounded(self.estimate, self.se),
            "Standard error": rounded(self.se),
            f"{100 * self.level:g}% interval": span(self.ci_low, self.ci_high),
            "p-value": f"{self.p_value:.2g}",
            "Units": f"{self.n_treated:,} treated, {self.n_control:,} untreated",
            "Design": self.design,
        }
        return Summary("Difference in means", facts)


class Contrast(NamedTuple):
    """For each assignment of a batch: the estimate, its standard error and degrees of freedom."""

    estimate: Floats
    se: Floats
    df: Floats


def difference_in_means(
    data: Any,
    outcome: Hashable,
    treatment: Hashable,
    *,
    blocks: Columns = None,
    pairs: Columns = None,
    level: float = 0.95,
    counts: Counts = None,
) -> Estimate:
    """Estimate the average effect. Name the ``blocks`` or ``pairs`` that assignment used.

    >>> data = {"y": [5, 7, 9, 1, 2, 3], "z": [1, 1, 1, 0, 0, 0]}
    >>> result = difference_in_means(data, "y", "z")
    >>> result.estimate, round(result.se, 3)
    (5.0, 1.291)
    """
    trial = read_experiment(data, outcome, treatment, blocks, pairs, counts)
    return estimate(trial, trial.y, level)


def estimate(trial: Experiment, values: Floats, level: float) -> Estimate:
    """The trial's difference in means of ``values``."""
    level = proportion("level", level)
    cells, centered = 2 * trial.blocks.codes + trial.z, values - values[0]
    counts = np.bincount(cells)
    means = np.bincount(cells, centered) / counts
    squares = np.bincount(cells, (centered - means[cells]) ** 2)
    found = contrast(*np.reshape([counts, means, squares], (3, 1, -1, 2)))
    difference, se, df = (float(part[0]) for part in found)
    treated, control = int(trial.z.sum()), int((~trial.z).sum())
    if np.isnan(se):
        raise TooFewError(
            f"A standard error needs two units in each arm, but {treated:,} are treated and "
            f"{control:,} untreated. randomization_test works with fewer."
        )
    margin = float(stdtrit(df, (1 + level) / 2)) * se
    p_value = float(2 * stdtr(df, -abs(difference) / se)) if se else float(difference == 0)
    low, high = difference - margin, difference + margin
    return Estimate(difference, se, low, high, p_value, df, level, treated, control, trial.design)


@np.errstate(divide="ignore", invalid="ignore")
def contrast(counts: Floats, means: Floats, squares: Floats) -> Contrast:
    """Average the blocks' differences in means by size. The axes are assignment, block and arm.

    ``squares`` are sums of squared deviations. Blocks with two units in each arm get Neyman's
    variance. The others have none of their own and get it from the spread between them.
    Degrees of freedom are Satterthwaite's.
    """
    batch, sizes = len(counts), counts[0].sum(axis=1)
    shares = sizes / sizes.sum()
    effects = means[..., 1] - means[..., 0]
    small = (counts < 2).any(axis=(0, 2)) & (len(sizes) > 1)
    if small.sum() == 1:  # one small block has no peers, so compare all the blocks
        small[:] = True
    freedom = counts[:, ~small] - 1
    parts = shares[~small, None] ** 2 * squares[:, ~small] / (freedom * (freedom + 1))
    parts, freedom = parts.reshape(batch, -1), freedom.reshape(batch, -1)
    if small.any():
        between = shares[small].sum() ** 2 * _between_blocks(effects[:, small], sizes[small])
        parts = np.column_stack([parts, between])
        freedom = np.column_stack([freedom, np.full(batch, small.sum() - 1)])
    variance = parts.sum(axis=1)
    df = 1 / ((parts / variance[:, None]) ** 2 / freedom).sum(axis=1)
    df = np.where(variance == 0, freedom.sum(axis=1), df)
    return Contrast(effects @ shares, np.sqrt(variance), df)


def _between_blocks(effects: Floats, sizes: Floats) -> Floats:
    """A variance for the size-weighted mean of ``effects`` that is never too small on average."""
    shares = sizes / sizes.sum()
    if 2 * sizes.max() < sizes.sum():  # Pashley and Miratrix (2021)
        weights = shares**2 / (1 - 2 * shares)
        return (effects - (effects @ shares)[:, None]) ** 2 @ weights / (1 + weights.sum())
    return len(sizes) * np.var(effects * shares, axis=1, ddof=1)  # Imai, King and Nall (2009)
