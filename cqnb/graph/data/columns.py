"""A table's columns as codes, and the number of cases that each row stands for."""

from collections.abc import Collection, Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from cqnb.arrays import Floats, Indices, numbers
from cqnb.errors import CqnbError
from cqnb.tables import MISSING, column, find_column, fold, groups, is_blank, numeric

FEW_LEVELS = 10  # a column of numbers with more distinct values is continuous


class Column(NamedTuple):
    """A column's distinct values, and each row's place among them or ``MISSING``."""

    levels: pd.Index
    codes: Indices

    @property
    def is_continuous(self) -> bool:
        """Whether the values are many numbers, as opposed to a few categories."""
        return self.levels.dtype.kind in "if" and len(self.levels) > FEW_LEVELS


def read_column(frame: pd.DataFrame, name: Hashable) -> Column:
    """Read a column as numbers if it can be (yes/no counts as 1/0), and else as labels."""
    try:
        codes, distinct = pd.factorize(numeric(frame, name, missing=True), sort=True)
    except CqnbError:
        values = column(frame, name)
        spelt = pd.to_numeric(values.astype("string"), errors="coerce")
        if values.dtype.kind == "f" or spelt.nunique() > FEW_LEVELS:
            raise  # a slip among measurements, not a set of labels
        present = ~is_blank(values.astype("string"))
        codes = np.full(len(frame), MISSING)
        codes[present], labels = groups(values[present].to_frame(), values.name)
        return Column(labels, codes)
    whole = (distinct % 1 == 0).all() and (abs(distinct) < 2**53).all()
    return Column(pd.Index(distinct.astype(int) if whole else distinct), codes)


def read_weights(frame: pd.DataFrame, name: Hashable | None, nodes: Collection[str]) -> Floats:
    """How many cases each row stands for: the named column, a ``count`` column, or one."""
    if name is None and "count" not in map(fold, nodes):
        name = find_column(frame, "count")
    if name is None:
        return np.ones(len(frame))
    weights = numbers(f"The weights in column {name!r}", numeric(frame, name), minimum=0)
    if not weights.any():
        raise CqnbError(f"Column {name!r} gives every row a weight of zero, so there are no cases.")
    return weights
