"""The value of a formula when each probability is the observed share."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cqnb.arrays import Floats
from cqnb.errors import CqnbError, LimitError, listing, unknown
from cqnb.graph.estimands.algebra import Factor, Formula, Term
from cqnb.graph.estimands.notation import Equation
from cqnb.graph.names import quote
from cqnb.tables import Column, Counts, read_frame, read_table

MAX_CELLS, MAX_LEVELS = 10_000_000, 100


class _Table(NamedTuple):
    """An array with one axis per variable, in name order. NaN marks what is undefined."""

    variables: list[str]
    values: Floats

    def spread(self, variables: list[str]) -> Floats:
        axes = [axis for axis, name in enumerate(variables) if name not in self.variables]
        return np.expand_dims(self.values, tuple(axes))


def evaluate(
    equation: Equation,
    data: Any,
    counts: Counts,
    weights: str | None,
    kinds: Mapping[str, str] | None,
) -> pd.DataFrame:
    """The right side's value for every combination of the values on the left."""
    target = equation.left
    shown = [*target.do, *target.given, *target.nodes]
    names = sorted(_variables(equation.right).union(shown))
    table = read_table(data, names, counts=counts, weights=weights, kinds=kinds, shares=True)
    for name in names:
        if name not in table.columns:
            raise CqnbError(unknown("column", name, map(str, read_frame(data, names).columns)))
    table.require_cases()
    columns = {name: _discrete(column) for name, column in table.columns.items()}
    evaluator = _Evaluator(columns, table.row_weights)

    cells = np.indices(evaluator.shape(shown)).reshape(len(shown), -1)
    codes = dict(zip(shown, cells, strict=True))

    def by_row(table: _Table) -> Floats:
        picked = table.values[tuple(codes[name] for name in table.variables)]
        return np.broadcast_to(picked, cells.shape[1:])

    probability = by_row(evaluator.value(equation.right))
    occurs = by_row(evaluator.counts(target.given)) > 0
    if np.isnan(probability[occurs]).any():
        raise CqnbError(
            f"The formula needs cases that the data lack: {listing(evaluator.gaps, 3)}. "
            "Merge rare values, or keep to the groups in which every exposure occurs."
        )
    result = pd.DataFrame({name: pd.Index(columns[name].levels)[codes[name]] for name in shown})
    result.insert(len(shown), "probability", probability, allow_duplicates=True)
    return result[occurs].reset_index(drop=True)


def _variables(factor: Factor) -> set[str]:
    if isinstance(factor, Term):
        return set(factor.free)
    return set().union(*map(_variables, factor.above + factor.below))


def _discrete(column: Column) -> Column:
    column, name, rows = column.discrete(), column.name, len(column.values)
    if blanks := np.isnan(column.values).sum():
        raise CqnbError(
            f"Column {name!r} is blank in {blanks:,} of {rows:,} rows. Leaving those out "
            "can bias the answer: do so yourself with data.dropna(), or update a model on all rows."
        )
    if len(column.levels) > MAX_LEVELS:
        raise LimitError(
            f"Column {name!r} has {len(column.levels):,} distinct values, but the limit is "
            f"{MAX_LEVELS}. Group them first, for example with pandas.qcut."
        )
    return column.without_unused_levels()


class _Evaluator:
    def __init__(self, columns: dict[str, Column], weights: Floats) -> None:
        self.columns, self.weights = columns, weights
        self.gaps: dict[str, None] = {}  # conditions with no cases, for the error message

    def shape(self, variables: list[str]) -> list[int]:
        shape = [len(self.columns[name].levels) for name in variables]
        if math.prod(max(2, size) for size in shape) > MAX_CELLS:
            raise LimitError(
                f"A table of {listing(map(quote, variables))} has over {MAX_CELLS:,} cells. "
                "Use fewer variables, or group their values."
            )
        return shape

    def counts(self, names: Iterable[str]) -> _Table:
        shape = self.shape(variables := sorted(names))
        cells = np.zeros(len(self.weights), dtype=np.intp)
        for name, size in zip(variables, shape, strict=True):
            cells = cells * size + self.columns[name].codes
        counts = np.bincount(cells, self.weights, math.prod(shape))
        return _Table(variables, counts.astype(float).reshape(shape))

    def value(self, factor: Factor) -> _Table:
        return self.sum(factor) if isinstance(factor, Formula) else self.term(factor)

    def term(self, term: Term) -> _Table:
        condition = self.counts(term.given)
        if not condition.values.all():
            cell = np.unravel_index(condition.values.argmin(), condition.values.shape)
            values = zip(condition.variables, cell, strict=True)
            gap = " & ".join(
                f"{quote(n)}={self.columns[n].levels[int(code)]}" for n, code in values
            )
            self.gaps[f"none has {gap}"] = None
        return self.divide(self.counts(term.free), condition)

    def sum(self, formula: Formula) -> _Table:
        parts = [self.value(factor) for factor in formula.above]
        if formula.below:
            parts = [self.divide(self.product(parts), self.product(map(self.value, formula.below)))]
        # Variable elimination: always take the sum that needs the smallest table.
        waiting = list(formula.over)
        while waiting:
            scopes: dict[str, set[str]] = defaultdict(set)
            for part in parts:
                for variable in part.variables:
                    scopes[variable].update(part.variables)
            name = min(waiting, key=lambda variable: len(scopes[variable]))
            waiting.remove(name)
            variables, values = self.product(part for part in parts if name in part.variables)
            summed = _Table([v for v in variables if v != name], values.sum(variables.index(name)))
            parts = [part for part in parts if name not in part.variables] + [summed]
        return self.product(parts)

    def product(self, parts: Iterable[_Table]) -> _Table:
        def times(first: _Table, second: _Table) -> _Table:
            variables, a, b = self.align(first, second)
            # A term that is undefined does no harm where its weight is zero.
            return _Table(variables, np.where((a == 0) | (b == 0), 0.0, a * b))

        return reduce(times, parts, _Table([], np.array(1.0)))

    def divide(self, first: _Table, second: _Table) -> _Table:
        variables, a, b = self.align(first, second)
        return _Table(variables, a / np.where(b == 0, np.nan, b))

    def align(self, first: _Table, second: _Table) -> tuple[list[str], Floats, Floats]:
        self.shape(variables := sorted({*first.variables, *second.variables}))
        return variables, first.spread(variables), second.spread(variables)
