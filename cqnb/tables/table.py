"""A whole table: its nodes' columns, and what each row stands for."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cqnb.arrays import Floats, Indices
from cqnb.checks import mapping, one_of
from cqnb.errors import CqnbError, LimitError, unknown
from cqnb.tables.cells import finite_numbers, found, is_blank, refuse_blanks
from cqnb.tables.columns import KINDS, Column, Kind, Level, read_column
from cqnb.tables.counts import Counts, find_counts, read_counts
from cqnb.tables.frames import is_tally, read_frame, records
from cqnb.tables.grouping import grouped
from cqnb.tables.names import find_column, fold, label_of, node_columns

MAX_EXPANDED = 10_000_000


@dataclass(frozen=True, eq=False)
class Table:
    """The rows that stand for a case and show a node. ``empty`` counts the cases that show none."""

    columns: Mapping[str, Column]
    counts: NDArray[np.int64] | None = None
    weights: Floats | None = None
    clusters: Indices | None = None
    empty: int = 0

    def __len__(self) -> int:
        return next((len(column.values) for column in self.columns.values()), 0)

    @property
    def size(self) -> int:
        """The number of cases in the rows."""
        return len(self) if self.counts is None else int(self.counts.sum())

    @property
    def kinds(self) -> dict[str, Kind]:
        return {name: column.kind for name, column in self.columns.items()}

    def take(self, rows: Indices | NDArray[np.bool_]) -> Self:
        """The table of some of the rows."""
        return replace(
            self,
            columns={name: column.take(rows) for name, column in self.columns.items()},
            counts=None if self.counts is None else self.counts[rows],
            weights=None if self.weights is None else self.weights[rows],
            clusters=None if self.clusters is None else self.clusters[rows],
        )

    def expanded(self) -> Self:
        """The table with one row for each case."""
        if self.counts is None:
            return self
        return replace(self.take(_row_of_each_case(self.counts)), counts=None)


def read_table(
    data: Any,
    names: Sequence[str],
    *,
    counts: Counts = None,
    weights: Hashable | None = None,
    cluster: Hashable | None = None,
    kinds: Mapping[str, str] | None = None,
    values: Mapping[str, Sequence[Level]] | None = None,
) -> Table:
    """Read the columns of ``names``; a name may have none. ``values`` are declared levels.

    >>> table = read_table({"arm": ["b", "a"], "Y": ["no", "yes"], "n": [3, 4]}, ["arm", "Y"])
    >>> table.kinds, table.size
    ({'arm': 'category', 'Y': 'binary'}, 7)
    """
    chosen = _chosen_kinds(kinds, names)
    design = [name for name in (weights, cluster) if name is not None]
    frame = read_frame(data, [*names, *design])
    design = [label_of(frame, name) for name in design]
    claimed = (
        design if counts is None or isinstance(counts, bool) else [*design, label_of(frame, counts)]
    )
    labels = node_columns(frame, names, claimed)
    frame, cases = _counted(data, frame, [*labels.values(), *design], counts)
    columns = {
        name: read_column(
            name, frame[label], kind=chosen.get(name), levels=(values or {}).get(name), counts=cases
        )
        for name, label in labels.items()
    }
    shown = np.zeros(len(frame), dtype=bool)
    for column in columns.values():
        shown |= ~np.isnan(column.values)
    table = Table(columns, cases)
    if not shown.all():
        empty = (~shown).sum() if cases is None else cases[~shown].sum()
        table, frame = replace(table.take(shown), empty=int(empty)), frame[shown]
    if weights is not None:
        table = replace(table, weights=_read_weights(frame[label_of(frame, weights)]))
    if cluster is not None:
        table = replace(table, clusters=grouped(frame[label_of(frame, cluster)]).codes)
    return table


def read_records(data: Any, names: Sequence[Hashable], counts: Counts = None) -> pd.DataFrame:
    """Any table as a DataFrame with one row for each case, for an analysis of ``names``."""
    frame = records(read_frame(data, names))
    used = [label for name in names if (label := find_column(frame, name)) is not None]
    frame, cases = _counted(data, frame, list(dict.fromkeys(used)), counts)
    return frame if cases is None else records(frame.iloc[_row_of_each_case(cases)])


def _counted(
    data: Any, frame: pd.DataFrame, used: list[Hashable], counts: Counts
) -> tuple[pd.DataFrame, NDArray[np.int64] | None]:
    """The rows that stand for any case, and for how many, if the table has counts."""
    if counts is None and is_tally(data):
        counts = frame.columns[-1]
    if (label := find_counts(frame, used, counts)) is None:
        return frame, None
    if (blank := is_blank(frame[label])).any():
        frame = frame[~np.all([blank, *(is_blank(frame[other]) for other in used)], axis=0)]
    cases = read_counts(frame[label]).astype(np.int64)
    return frame[cases > 0].drop(columns=[label]), cases[cases > 0]


def _row_of_each_case(counts: NDArray[np.int64]) -> Indices:
    if (size := counts.sum()) > MAX_EXPANDED:
        raise LimitError(
            f"The counts add up to {size:,} cases, but this analysis takes at most "
            f"{MAX_EXPANDED:,}. Use a sample."
        )
    return np.repeat(np.arange(len(counts)), counts)


def _chosen_kinds(kinds: Mapping[str, str] | None, names: Sequence[str]) -> dict[str, Kind]:
    chosen = {}
    folded = {fold(name): name for name in names}
    for name, kind in mapping("kinds", kinds, "{'site': 'category'}").items():
        if fold(name) not in folded:
            raise CqnbError(f"In kinds: {unknown('node', name, names)}")
        node = name if name in names else folded[fold(name)]
        chosen[node] = cast(Kind, one_of("kind", kind, KINDS))
    return chosen


def _read_weights(cells: pd.Series) -> Floats:
    weights = finite_numbers(cells)
    refuse_blanks(cells, np.isnan(weights))
    if (weights < 0).any():
        raise CqnbError(
            f"The weights in column {cells.name!r} must be at least 0, "
            f"not {found(cells, weights < 0)}."
        )
    if not weights.any():
        raise CqnbError(f"Column {cells.name!r} gives every row a weight of zero.")
    return weights
