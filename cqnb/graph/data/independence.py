"""Tests of a graph's implied independencies against a table."""

from collections.abc import Mapping
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from cqnb.arrays import Floats, Indices, proportion
from cqnb.errors import CqnbError, LimitError, listing
from cqnb.graph.reasoning.separators import Independence, implied_independencies
from cqnb.graph.structure import Graph
from cqnb.tables import Column, Counts, read_frame, read_table

MAX_TESTS, MAX_LABELS = 10_000, 100


class _TestResult(NamedTuple):
    test: str
    n: int
    strength: float = np.nan
    statistic: float = np.nan
    df: int = 0
    p_value: float = np.nan


def independence_tests(
    graph: Graph,
    data: Any,
    alpha: float,
    one_per_pair: bool,
    counts: Counts,
    kinds: Mapping[str, str] | None,
) -> pd.DataFrame:
    """Test each independence among the nodes that have a column, on its complete rows."""
    alpha = proportion("alpha", alpha)
    table = read_table(data, graph.observed, counts=counts, kinds=kinds)
    if len(table.columns) < min(2, len(graph.observed)):
        raise CqnbError(
            f"The nodes {listing(graph.observed)} need a column each, "
            f"but the columns are {listing(read_frame(data).columns)}."
        )
    table.require_cases()
    columns = {node: _testable(column) for node, column in table.columns.items()}
    weights = table.row_weights
    measured = graph.replace(latent=graph.rank.keys() - columns)
    claims = list(
        islice(implied_independencies(measured, one_per_pair=one_per_pair), MAX_TESTS + 1)
    )
    if len(claims) > MAX_TESTS:
        raise LimitError(
            f"The graph implies over {MAX_TESTS:,} independencies. "
            "Pass one_per_pair=True, or test fewer columns."
        )
    rows = [(repr(claim), *claim, *_test(claim, columns, weights)) for claim in claims]
    result = pd.DataFrame(
        rows, columns=["independence", *Independence._fields, *_TestResult._fields]
    )
    result["given"] = [", ".join(given) for given in result["given"]]
    result["p_adjusted"] = holm(result["p_value"].to_numpy(dtype=float))
    result["rejected"] = result["p_adjusted"] < alpha
    result.attrs["alpha"] = alpha
    return result


def holm(p_values: Floats) -> Floats:
    """Holm's step-down correction. A test that could not be made (NaN) does not count."""
    order = np.argsort(p_values)
    scale = np.isfinite(p_values).sum() - np.arange(len(order))
    return np.minimum(1, np.maximum.accumulate(p_values[order] * scale))[np.argsort(order)]


def _testable(column: Column) -> Column:
    """Many numbers as they are, and anything else as levels."""
    if column.is_continuous:
        return column
    column = column.discrete()
    if len(column.levels) > MAX_LABELS:
        raise LimitError(
            f"Column {column.name!r} has {len(column.levels):,} distinct labels, but the limit is "
            f"{MAX_LABELS}. Group them first."
        )
    return column


def _test(claim: Independence, columns: dict[str, Column], weights: Floats) -> _TestResult:
    used = [columns[node] for node in (claim.x, claim.y, *claim.given)]
    complete = ~np.any([np.isnan(column.values) for column in used], axis=0)
    x, y, *given = used if complete.all() else [column.take(complete) for column in used]
    test = _linear if any(column.kind == "number" for column in used) else _chi_squared
    return test(x, y, given, weights[complete])


def _cross(groups: Indices, column: Column) -> Indices:
    """Number the combinations of a grouping and a column that occur."""
    return pd.factorize(groups * len(column.levels) + column.codes)[0]


def _strata(columns: list[Column], rows: int) -> Indices:
    strata = np.zeros(rows, dtype=np.intp)
    for column in columns:
        strata = _cross(strata, column)
    return strata


def _chi_squared(x: Column, y: Column, given: list[Column], weights: Floats) -> _TestResult:
    """Pearson's statistic, summed over strata, counting only the rows and columns that occur."""
    strata, n = _strata(given, len(weights)), int(weights.sum())
    rows, columns = _cross(strata, x), _cross(strata, y)
    sizes = np.bincount(strata, weights)
    in_row, in_column, in_cell = (
        np.bincount(g, weights)[g] for g in (rows, columns, _cross(rows, y))
    )
    phi2 = np.bincount(strata, weights * in_cell / (in_row * in_column)) - 1
    free_rows, free_columns = (
        np.bincount(strata, weights / margin).round() - 1 for margin in (in_row, in_column)
    )
    if not (df := int(free_rows @ free_columns)):
        return _TestResult("chi-squared", n)
    # With size - 1 for size, the statistic's mean is exactly df, however small the strata.
    statistic = max(0.0, float((sizes - 1) @ phi2))
    cramers_v = np.sqrt(
        max(0.0, float(sizes @ phi2)) / (sizes @ np.minimum(free_rows, free_columns))
    )
    p_value = float(special.chdtrc(df, statistic))
    return _TestResult("chi-squared", n, float(cramers_v), statistic, df, p_value)


def _linear(x: Column, y: Column, given: list[Column], weights: Floats) -> _TestResult:
    """Pillai's trace of the residuals: for two numeric columns, the partial correlation's test."""
    n, root = int(weights.sum()), np.sqrt(weights)[:, None]
    if not n:
        return _TestResult("linear", n)
    # Each combination of the discrete conditions has its own mean.
    strata = _strata([column for column in given if column.kind != "number"], len(weights))
    sizes = np.bincount(strata, weights)

    def centered(columns: list[Column]) -> Floats:
        blocks = [np.empty((len(weights), 0)), *map(_regressors, columns)]
        matrix = np.hstack(blocks)
        for values in matrix.T:
            values -= (np.bincount(strata, weights * values) / sizes)[strata]
        return matrix * root

    controls = _basis(centered([column for column in given if column.kind == "number"]), n)
    left, right = (
        _basis(block - controls @ (controls.T @ block), n)
        for block in (centered([x]), centered([y]))
    )
    fewer, more = sorted([left.shape[1], right.shape[1]])
    df, residual_df = fewer * more, fewer * (n - len(sizes) - controls.shape[1] - more)
    if not df or residual_df < 1:
        return _TestResult("linear", n)
    share = min(np.square(left.T @ right).sum() / fewer, 1 - 1e-15)
    statistic = share / (1 - share) * residual_df / df
    p_value = special.fdtrc(df, residual_df, statistic)
    return _TestResult("linear", n, np.sqrt(share), statistic, df, p_value)


def _regressors(column: Column) -> Floats:
    if column.kind != "number":
        return np.eye(len(column.levels))[column.codes, 1:]
    return ((column.values - column.values.mean()) / (column.values.std() or 1))[:, None]


def _basis(matrix: Floats, n: int) -> Floats:
    """Orthonormal columns with the same span, given columns whose entries are of order one."""
    vectors, lengths, _ = np.linalg.svd(matrix, full_matrices=False)
    return vectors[:, lengths > 1e-9 * np.sqrt(n)]
