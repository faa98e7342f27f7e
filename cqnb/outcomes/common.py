"""The array types, argument checks and result display that this package's modules share."""

from collections.abc import Hashable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cqnb.display import card, plain
from cqnb.errors import CqnbError
from cqnb.tables import column, fold, indicator

Flags: TypeAlias = NDArray[np.bool_]

MAX_UNITS = 10_000_000
_ARM_NAMES = {
    **dict.fromkeys(["control", "c", "untreated", "placebo"], "0"),
    **dict.fromkeys(["treatment", "treated", "treat", "intervention"], "1"),
}


class TooFewError(CqnbError):
    """Too few units for an estimate. A randomisation distribution counts it as undefined."""


class Result:
    """Shows itself as a card in a notebook and as text in a terminal."""

    def _summary(self) -> tuple[str, dict[str, object], pd.DataFrame | None]:
        raise NotImplementedError

    def __repr__(self) -> str:
        title, facts, table = self._summary()
        text = plain(title, facts)
        return text if table is None else f"{text}\n{_shown(table).to_string(index=False)}"

    def _repr_html_(self) -> str:
        title, facts, table = self._summary()
        return card(title, facts, None if table is None else _shown(table))


def figure(value: float, beside: float = 0.0) -> str:
    """Four significant digits, with rounding error that is tiny ``beside`` a scale shown as 0."""
    if abs(value) <= 1e-12 * abs(beside):
        return "0"
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e15 else f"{value:.4g}"


def span(low: float, high: float) -> str:
    """An interval in words, or one number if its ends look alike."""
    return " to ".join(dict.fromkeys([figure(low, high), figure(high, low)]))


def two(name: str, value: Any, meaning: str) -> tuple[Any, Any]:
    """Return the two items of a tuple or list."""
    if not isinstance(value, tuple | list | np.ndarray) or len(value) != 2:
        raise CqnbError(f"{name} must be a pair, ({meaning}), not {value!r}.")
    return value[0], value[1]


def is_treated(frame: pd.DataFrame, name: Hashable) -> Flags:
    """Read a treatment column: 0/1, yes/no, or the usual names of the two arms."""
    values = column(frame, name)
    if values.dtype.kind not in "biuf":
        codes, distinct = pd.factorize(values.astype("string"))
        words = np.array([*(_ARM_NAMES.get(fold(word), word) for word in distinct), ""], object)
        frame = pd.DataFrame({values.name: words[codes]}, frame.index)
    return indicator(frame, name)


def _shown(table: pd.DataFrame) -> pd.DataFrame:
    def cell(value: object) -> object:
        if isinstance(value, float):
            return "?" if np.isnan(value) else figure(value)
        return value

    if len(table) <= 20:
        return table.map(cell)
    gap = pd.DataFrame("...", index=[0], columns=table.columns)
    return pd.concat([table.head(8).map(cell), gap, table.tail(8).map(cell)])
