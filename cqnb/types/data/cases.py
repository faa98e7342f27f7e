"""Data as the model sees it: distinct patterns of values, each with its count."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cqnb.checks import whole
from cqnb.errors import LimitError
from cqnb.tables import MISSING

MAX_EVENTS = 2**16
MAX_CELLS = 100_000_000
NOTHING_SEEN = "None"


@dataclass(frozen=True, eq=False)
class Cases:
    """``values[pattern, node]`` is 0, 1 or ``MISSING``."""

    nodes: tuple[str, ...]
    values: NDArray[np.int8]
    counts: NDArray[np.int64]

    @classmethod
    def tally(
        cls,
        nodes: tuple[str, ...],
        values: NDArray[np.int8],
        counts: NDArray[np.int64] | None = None,
    ) -> Self:
        """Merge equal rows and sort them, so that the order of the data cannot matter."""
        keys = _sort_keys(values)
        codes, distinct = pd.factorize(keys, sort=True)
        totals = np.bincount(codes, counts, len(distinct)).astype(np.int64)
        example = np.empty(len(distinct), dtype=np.intp)
        example[codes] = np.arange(len(codes))
        return cls(nodes, values[example[totals > 0]], totals[totals > 0])

    @property
    def size(self) -> int:
        return int(self.counts.sum())

    @property
    def events(self) -> list[str]:
        return event_names(self.nodes, self.values)

    @property
    def unobserved(self) -> list[str]:
        """The nodes that no case shows."""
        hidden = (self.values == MISSING).all(axis=0)
        return [node for node, never_seen in zip(self.nodes, hidden, strict=True) if never_seen]

    def __add__(self, other: Self) -> Self:
        values = np.vstack([self.values, other.values])
        return self.tally(self.nodes, values, np.concatenate([self.counts, other.counts]))

    def where(self, rows: NDArray[np.bool_]) -> Self:
        return type(self)(self.nodes, self.values[rows], self.counts[rows])

    def strategies(self) -> list[Self]:
        """The cases, split by which nodes were observed."""
        codes, distinct = pd.factorize(_sort_keys(-(self.values == MISSING).astype(np.int8)))
        return [self.where(codes == code) for code in range(len(distinct))]

    def completed(self) -> Self:
        """The cases of one strategy, with a count of 0 for each event that did not occur."""
        seen = self.values[0] != MISSING
        events = all_events(seen)
        counts = np.zeros(len(events), dtype=np.int64)
        counts[self.values[:, seen] @ (1 << np.arange(seen.sum()))] = self.counts
        return type(self)(self.nodes, events, counts)

    def compact(self) -> pd.DataFrame:
        """A table of ``event``, ``strategy`` and ``count``."""
        seen = (self.values != MISSING).tolist()
        strategies = [
            "".join(node for node, shown in zip(self.nodes, row, strict=True) if shown)
            for row in seen
        ]
        return pd.DataFrame({"event": self.events, "strategy": strategies, "count": self.counts})

    def long(self) -> pd.DataFrame:
        """A table with one row for each case."""
        whole("The number of values", self.size * len(self.nodes), limit=MAX_CELLS)
        return as_frame(self.nodes, np.repeat(self.values, self.counts, axis=0))


def as_frame(nodes: Sequence[str], values: NDArray[np.int8]) -> pd.DataFrame:
    """Columns of integers or, where some are missing, of floats with NaN."""
    return pd.DataFrame(
        {
            node: np.where(row == MISSING, np.nan, row) if MISSING in row else row.astype(np.int64)
            for node, row in zip(nodes, values.T, strict=True)
        }
    )


def event_names(nodes: Sequence[str], values: NDArray[np.int8]) -> list[str]:
    """Names such as ``X0Y1``, which leave out the nodes that were not observed."""
    return [
        "".join(
            f"{node}{value}" for node, value in zip(nodes, row, strict=True) if value != MISSING
        )
        or NOTHING_SEEN
        for row in values.tolist()
    ]


def all_events(seen: NDArray[np.bool_]) -> NDArray[np.int8]:
    """Every pattern of the nodes marked as seen. The first node varies fastest."""
    if 2 ** (width := int(seen.sum())) > MAX_EVENTS:
        raise LimitError(
            f"{width} nodes have too many events to list; the limit is {MAX_EVENTS:,}. "
            "Ask about fewer nodes, or for one event with query()."
        )
    events = np.full((2**width, len(seen)), MISSING, dtype=np.int8)
    events[:, seen] = np.arange(2**width)[:, None] >> np.arange(width) & 1
    return events


def _sort_keys(values: NDArray[np.int8]) -> NDArray[np.int64]:
    """One integer for each row, equal for equal rows only."""
    keys = np.zeros(len(values), dtype=np.int64)
    room = 2**62
    for column in values.T[::-1]:
        if room < 4:
            keys, room = pd.factorize(keys, sort=True)[0], 2**62 // (len(values) + 1)
        keys <<= 2
        keys |= column & 3
        room //= 4
    return keys
