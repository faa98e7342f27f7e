"""The data of a finished experiment, read and checked once for every analysis."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cqnb.arrays import Floats
from cqnb.errors import CqnbError
from cqnb.outcomes.common import Flags, is_treated
from cqnb.outcomes.designs import Columns, blocks_of, require_both_arms
from cqnb.outcomes.randomizers import BlockRandomizer
from cqnb.tables import Counts, column, numeric, read_records, rows


@dataclass(frozen=True, eq=False)
class Experiment:
    """Outcomes ``y`` (NaN where missing), the assignment ``z``, and the blocks it was drawn in."""

    frame: pd.DataFrame
    y: Floats
    z: Flags
    blocks: BlockRandomizer

    @cached_property
    def seen(self) -> Flags:
        return ~np.isnan(self.y)

    @cached_property
    def weights(self) -> Floats:
        """Inverse probabilities, scaled to sum to one in each arm."""
        chances = self.blocks.probabilities
        return 1 / (len(self.z) * np.where(self.z, chances, 1 - chances))

    @property
    def design(self) -> str:
        """The design in words."""
        sizes = self.blocks.sizes
        if len(sizes) == 1:
            return "complete"
        return f"{len(sizes):,} {'pairs' if (sizes == 2).all() else 'blocks'}"

    def means(self, values: Any, among: Flags | bool = True) -> tuple[float, float]:
        """The weighted means of ``values`` in the control and treated arms."""
        arms = ~self.z & among, self.z & among
        control, treated = (np.average(values[arm], weights=self.weights[arm]) for arm in arms)
        return float(control), float(treated)


def read_experiment(
    data: Any,
    outcome: Hashable,
    treatment: Hashable,
    blocks: Columns,
    pairs: Columns,
    counts: Counts,
    *,
    missing: bool = False,
    also: Sequence[Hashable] = (),
) -> Experiment:
    """Read an experiment. Blank outcomes are refused unless ``missing`` allows them.

    ``also`` names further columns that the analysis reads.
    """
    frame = read_records(data, [outcome, treatment, blocks, pairs, *also], counts)
    y, z = numeric(frame, outcome, missing=True), is_treated(frame, treatment)
    if column(frame, outcome).name == column(frame, treatment).name:
        raise CqnbError(f"{outcome!r} is both the outcome and the treatment. Name two columns.")
    if not missing and (blank := np.isnan(y)).any():
        raise CqnbError(
            f"Column {outcome!r} is missing in {rows(frame, blank)}. Dropping those rows can "
            "bias the result: attrition(...) shows what the data still say."
        )
    found = blocks_of(frame, blocks, pairs)
    treated = np.bincount(found.codes[z], minlength=len(found.labels))
    require_both_arms(found, treated)
    return Experiment(frame, y, z, BlockRandomizer(found.codes, treated))
