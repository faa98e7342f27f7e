"""The range of a question, from a way to minimise any weighted sum of its totals.

A mean is one total over another. Whatever arithmetic leaves a ratio of two weighted sums is solved
exactly, by Dinkelbach's method. The rest is joined by the arithmetic of intervals.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import product
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from cqnb.arrays import Floats
from cqnb.query.questions import Question
from cqnb.query.syntax import OPERATORS, Expression, Mean, Number, evaluate

_ZERO = 1e-13  # a total below this is rounding error
_MAX_STEPS, _MAX_PARTS = 50, 3


class Range(NamedTuple):
    """Bounds at each draw, NaN where there are none, and whether both are known to be reached."""

    lower: Floats
    upper: Floats
    sharp: bool


class Region(Protocol):
    """The values that some totals can take together, at each of some draws."""

    @property
    def constants(self) -> Floats:
        """As (total, draw), with NaN for the totals that can vary."""

    def lowest(self, weights: Floats) -> Floats:
        """The totals where their weighted sum is least. Both are (total, draw)."""


def totals_of(question: Question) -> list[Mean]:
    """The constant 1, then what stands above and below the line in each mean."""
    pairs = ((mean, Mean(Number(1), mean.conditions)) for mean in question.means)
    return list(dict.fromkeys([Mean(Number(1)), *(total for pair in pairs for total in pair)]))


def question_range(question: Question, region: Region, part: Mean | None = None) -> Range:
    """The least and greatest answer, or value of a ``part``, over ``totals_of(question)``."""
    with np.errstate(all="ignore"):
        return _Solver(totals_of(question), region, part or question.formula).solve()


class _Ratio(NamedTuple):
    """Weights on the totals, above and below a line."""

    above: Floats
    below: Floats


class _Interval(NamedTuple):
    lower: Floats
    upper: Floats


_Value = float | Floats | _Ratio | _Interval


class _Solver:
    def __init__(self, totals: list[Mean], region: Region, formula: Expression) -> None:
        self.totals, self.region, self.formula = totals, region, formula
        self.varies: NDArray[np.bool_] = np.isnan(region.constants).all(axis=1)
        self.constants = np.where(self.varies[:, None], 0, region.constants)
        self.one = self._unit(Mean(Number(1)))
        self.parts: list[tuple[_Ratio, _Interval]] = []  # the ratios that were solved apart

    def solve(self) -> Range:
        lower, upper = self._interval(evaluate(self.formula, self._mean, self._apply))
        return Range(lower, upper, len(self.parts) < 2 or self._corners_are_reached())

    def _unit(self, total: Mean) -> Floats:
        weights = np.zeros(self.constants.shape)
        weights[self.totals.index(total)] = 1
        return weights

    def _mean(self, mean: Mean) -> _Value:
        return self._simplest(self._unit(mean), self._unit(Mean(Number(1), mean.conditions)))

    def _simplest(self, above: Floats, below: Floats) -> _Value:
        """A number if the ratio cannot vary; or else with 1 below the line if that cannot."""
        if np.nan_to_num(below[self.varies]).any():
            return _Ratio(above, below)
        if np.nan_to_num(above[self.varies]).any():
            return _Ratio(above / _weighted(below, self.constants), self.one)
        return _weighted(above, self.constants) / _weighted(below, self.constants)

    def _apply(self, operator: str, operands: list[_Value]) -> _Value:
        if len(operands) > 2:
            return reduce(lambda a, b: self._apply(operator, [a, b]), operands)
        if not any(isinstance(operand, tuple) for operand in operands):
            return _operate(operator, operands)
        if (ratio := _join_ratios(operator, operands)) is not None:
            return self._simplest(*ratio)
        return _join_intervals(operator, [self._interval(operand) for operand in operands])

    def _interval(self, value: _Value) -> _Interval:
        if isinstance(value, _Interval):
            return value
        if not isinstance(value, _Ratio):
            return _Interval(value * self.one[0], value * self.one[0])
        above, below = value
        crosses = np.zeros(above.shape[1], dtype=bool)
        if not isinstance(self.formula, Mean) and below is not self.one:
            least, most = (_weighted(below, self.region.lowest(s * below)) for s in (1, -1))
            crosses = (least < 0) & (most > 0)
            above, below = (np.where(most > 0, part, -part) for part in value)
        lower, upper = self._least(above, below), -self._least(-above, below)
        found = _Interval(np.where(crosses, -np.inf, lower), np.where(crosses, np.inf, upper))
        self.parts.append((_Ratio(above, below), found))
        return found

    def _least(self, above: Floats, below: Floats) -> Floats:
        """The least ratio, where what is below the line is never negative."""
        if below is self.one:
            return _weighted(above, self.region.lowest(above))
        totals = self.region.lowest(-below)
        scale = _weighted(below, totals)
        ratio = _weighted(above, totals) / scale
        for _ in range(_MAX_STEPS):
            gap = above - np.where(np.isfinite(ratio), ratio, np.nan) * below
            totals = self.region.lowest(gap)
            if not (better := _weighted(gap, totals) < -1e-11 * scale).any():
                break
            ratio = np.where(better, _weighted(above, totals) / _weighted(below, totals), ratio)
        return ratio

    def _corners_are_reached(self) -> bool:
        """Whether the parts can take any combination of their own bounds at once."""
        if len(self.parts) > _MAX_PARTS:
            return False
        for corner in product((1, -1), repeat=len(self.parts)):
            gaps, wanted = np.zeros(self.constants.shape), []
            for ((above, below), (lower, upper)), sign in zip(self.parts, corner, strict=True):
                wanted.append(end := lower if sign == 1 else upper)
                gaps += np.where(np.isinf(end), below, sign * (above - end * below))
            totals = self.region.lowest(gaps)
            reached = [_weighted(a, totals) / _weighted(b, totals) for (a, b), _ in self.parts]
            if not np.allclose(reached, wanted, rtol=1e-6, atol=1e-8, equal_nan=True):
                return False
        return True


def _operate(operator: str, operands: Sequence[Any]) -> Floats:
    """Unlike ``syntax.operate``, this takes infinity for a number."""
    return np.asarray(OPERATORS[operator](*operands), dtype=float)


def _weighted(weights: Floats, totals: Floats) -> Floats:
    sums = (weights * totals).sum(axis=0)
    return np.where(np.abs(sums) < _ZERO, 0.0, sums)


def _join_ratios(operator: str, operands: list[_Value]) -> tuple[Floats, Floats] | None:
    """What stands above and below the line in the result, if that is one ratio."""
    match operator, operands:
        case _, [_Interval(), *_] | [_, _Interval()]:
            return None
        case "-", [_Ratio(above, below)]:
            return -above, below
        case "+" | "/", [_Ratio(a, below), _Ratio(b, other)] if np.array_equal(below, other):
            return (a + b, below) if operator == "+" else (a, b)
        case _, [_Ratio(), _Ratio()]:
            return None
        case "+", [_Ratio(above, below), number] | [number, _Ratio(above, below)]:
            return above + number * below, below
        case "*", [_Ratio(above, below), number] | [number, _Ratio(above, below)]:
            return above * number, below
        case "/", [_Ratio(above, below), number]:
            return above / number, below
        case "/", [number, _Ratio(above, below)]:
            return number * below, above
    return None


def _join_intervals(operator: str, intervals: list[_Interval]) -> _Interval:
    """Each operator's extremes lie at ends, beside zero, or where its operands are equal."""
    tiny = np.finfo(float).smallest_subnormal
    marks: list[Floats | np.float64] = [
        -tiny,
        tiny,
        *(end for interval in intervals for end in interval),
    ]
    points = ([np.clip(mark, low, high) for mark in marks] for low, high in intervals)
    values = np.array([_operate(operator, own) for own in product(*points)])
    return _Interval(np.fmin.reduce(values), np.fmax.reduce(values))
