"""How a node's fitted mean depends on each of its predictors."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cqnb.arrays import Floats
from cqnb.fitting.observations import rows_of
from cqnb.fitting.regression import Regression
from cqnb.intervals import interval

ROWS, DRAWS = 200, 200
GRID_POINTS = 21
MOST_LEVELS = 30


def dependence_table(copies: Sequence[Regression], level: float) -> pd.DataFrame:
    """The node's mean, or each level's chance, with one predictor set and the rest as in the rows.

    ``copies`` are its regressions on the completed copies of one table.
    """
    first, rng = copies[0], np.random.default_rng(0)
    rows = rng.choice(len(first.data), ROWS, p=first.data.mass / first.data.size)
    some = [each.take(slice(DRAWS // len(copies))) for each in copies]
    outcomes, places = _outcomes(first)
    records = []
    for name in first.predictors:
        labels = first.data.labels.get(name)
        for value in _grid(first, name):
            averages = [
                each.average({**rows_of(each.data.values, rows), name: value}, np.ones(ROWS))
                for each in some
            ]
            draws = np.concatenate(averages).reshape(sum(map(len, averages)), -1)[:, places]
            lows, highs = interval(draws.T, level).values()
            shown = value if labels is None else labels[int(value)]
            for found in zip(outcomes, draws.mean(axis=0), lows, highs, strict=True):
                records.append((name, shown, *found))
    columns = ["predictor", "value", "outcome", "mean", "cred_low", "cred_high"]
    return pd.DataFrame(records, columns=columns, dtype=object).astype(
        dict.fromkeys(columns[3:], float)
    )


def _outcomes(regression: Regression) -> tuple[list[str], list[int]]:
    """What is averaged, and its places among the regression's averages."""
    levels = regression.column.levels
    if regression.kind == "number":
        return [regression.node], [0]
    places = [1] if len(levels) == 2 else list(range(len(levels)))
    return [f"{regression.node} = {levels[place]}" for place in places], places


def _grid(regression: Regression, name: str) -> Floats:
    """A discrete predictor's commonest levels, or points across all but a number's extremes."""
    values = regression.data.values[name]
    distinct, counts = np.unique(values, return_counts=True)
    if name in regression.data.labels or len(distinct) <= GRID_POINTS:
        return np.sort(distinct[np.argsort(-counts, kind="stable")[:MOST_LEVELS]])
    low, high = np.quantile(values, [0.01, 0.99])
    return np.linspace(low, high, GRID_POINTS)
