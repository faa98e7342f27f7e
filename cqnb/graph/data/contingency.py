"""Whether two discrete columns are independent within strata, however few cases a cell has."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc, xlogy

from cqnb.arrays import Floats, Indices
from cqnb.graph.data.finding import Finding
from cqnb.tables import Column

# The cases that each cell must expect for the chi-squared distribution to hold: in its body, which
# ends at a p-value of _TAIL, and as far out as a correction for many tests reaches.
_LEAST_FOR_BODY, _LEAST_FOR_TAIL, _TAIL = 5, 100, 0.05
_STAGES = (400, 4_000, 40_000)  # numbers of shuffles
_ENOUGH_EXTREME = 40  # shuffles that match the data settle a p-value
_MOST_CELLS, _LEAST_SHUFFLES = 3_000_000, 40  # cells times shuffles, in one stage
_CERTAIN = 1e-10
_MOST_SHUFFLED = 1e9 - 1  # cases in a stratum, as NumPy's hypergeometric draws allow


@dataclass(frozen=True, eq=False)
class _Crosstabs:
    """Strata of one shape, as ``counts[stratum, row, column]``, without levels that they lack.

    ``x`` and ``y`` give the level of each stratum's rows and columns.
    """

    counts: Floats
    x: Indices
    y: Indices

    @cached_property
    def sizes(self) -> Floats:
        return self.counts.sum(axis=(1, 2))

    @cached_property
    def expected(self) -> Floats:
        rows, columns = self.counts.sum(axis=2), self.counts.sum(axis=1)
        return rows[:, :, None] * columns[:, None, :] / self.sizes[:, None, None]

    def shuffled(self, draws: int, rng: np.random.Generator) -> Floats:
        """Random tables with the same margins, along a new first axis."""
        strata, height, width = self.counts.shape
        whole = self.counts.astype(np.int64)
        tables = np.empty((draws, strata, height, width))
        left = np.tile(whole.sum(axis=1).T[:, None], (1, draws, 1))  # of each column
        for row in range(height - 1):
            wanted, later = np.tile(whole[:, row].sum(axis=1), (draws, 1)), left.sum(axis=0)
            for place in range(width):
                later -= left[place]
                last = place == width - 1
                taken = wanted if last else rng.hypergeometric(left[place], later, wanted)
                tables[:, :, row, place] = taken
                left[place] -= taken
                wanted = wanted - taken
        tables[:, :, -1] = np.moveaxis(left, 0, -1)
        return tables


def contingency_test(x: Column, y: Column, strata: Indices, counts: Floats) -> Finding:
    """Pearson's test, summed over strata, or a permutation test if any cell expects few cases."""
    n, parts = int(counts.sum()), list(_crosstabs(x.codes, y.codes, strata, counts))
    if not parts:
        return Finding("chi-squared", n)
    df, pearson, statistic, most = 0, 0.0, 0.0, 0.0
    for part in parts:
        free = np.array(part.counts.shape[1:]) - 1
        each = np.sum((part.counts - part.expected) ** 2 / part.expected, axis=(1, 2))
        df, pearson = df + int(len(each) * free.prod()), pearson + each.sum()
        # With size - 1 for size, the statistic's mean is exactly df, however small the strata.
        statistic += float(each @ (1 - 1 / part.sizes))
        most += part.sizes.sum() * free.min()
    found = n, float(np.sqrt(pearson / most)), float(statistic), df
    p_value, least = float(chdtrc(df, statistic)), min(part.expected.min() for part in parts)
    holds = least >= (_LEAST_FOR_BODY if p_value > _TAIL else _LEAST_FOR_TAIL)
    if holds or max(part.sizes.max() for part in parts) > _MOST_SHUFFLED:
        return Finding("chi-squared", *found, p_value)
    return Finding("permutation", *found, _Shuffler(x, y, parts).p_value())


@dataclass(frozen=True, eq=False)
class _Shuffler:
    """Compares the tables with shuffles of ``y`` within strata, by up to three statistics.

    The strata's own deviances find any dependence. That of their sum finds one that is too weak
    to show in any of them, and the trend one that follows the order of the levels.
    """

    x: Column
    y: Column
    parts: list[_Crosstabs]

    def p_value(self) -> float:
        """The least of the statistics' p-values, times their number."""
        rng = np.random.default_rng(0)
        seen = self._statistics([part.counts[None] for part in self.parts])
        cells = sum(part.counts.size for part in self.parts)
        most = max(_LEAST_SHUFFLES, _MOST_CELLS // cells)
        for draws in sorted({min(stage, most) for stage in _STAGES}):
            null = self._statistics([part.shuffled(draws, rng) for part in self.parts])
            extreme = np.sum(null >= seen - 1e-9 * (1 + np.abs(seen)), axis=1)
            p_values, tails = (extreme + 1) / (draws + 1), _tails(seen[:, 0], null)
            if extreme.min() >= _ENOUGH_EXTREME or (not extreme[0] and tails[0] < _CERTAIN):
                break
        # Beyond the most extreme shuffle, a fitted tail takes over.
        p_values = np.where(extreme == 0, np.minimum(p_values, tails), p_values)
        return min(1.0, len(p_values) * float(p_values.min()))

    def _statistics(self, tables: list[Floats]) -> Floats:
        """Each statistic, on the scale of a chi-squared, for each draw."""
        own = sum(
            _deviance(each, part.expected) for each, part in zip(tables, self.parts, strict=True)
        )
        found, pooled = [own], self._pooled(tables)
        if sum(len(part.counts) for part in self.parts) > 1:
            found.append(_deviance(pooled, self._pooled_expected))
        if self._has_trend:
            scores = (self._cells // len(self.y.levels)) * (self._cells % len(self.y.levels))
            found.append(((pooled - self._pooled_expected) @ scores) ** 2 / self._trend_variance)
        return np.array(found)

    @cached_property
    def _has_trend(self) -> bool:
        sizes = [len(column.levels) for column in (self.x, self.y)]
        kinds = zip(sizes, (self.x.kind, self.y.kind), strict=True)
        return max(sizes) > 2 and all(size == 2 or kind == "ordered" for size, kind in kinds)

    @cached_property
    def _trend_variance(self) -> float:
        variance = 0.0
        for part in self.parts:
            x_squares = _squares(part.x, part.counts.sum(axis=2))
            y_squares = _squares(part.y, part.counts.sum(axis=1))
            variance += np.sum(x_squares * y_squares / (part.sizes - 1))
        return variance

    @cached_property
    def _pairs(self) -> Indices:
        """A number for the pair of levels in each cell of each stratum."""
        pairs = [p.x[:, :, None] * len(self.y.levels) + p.y[:, None, :] for p in self.parts]
        return np.concatenate([each.ravel() for each in pairs])

    @cached_property
    def _cells(self) -> Indices:
        return np.unique(self._pairs)

    @cached_property
    def _pooled_expected(self) -> Floats:
        return self._pooled([part.expected[None] for part in self.parts])[0]

    def _pooled(self, tables: list[Floats]) -> Floats:
        """The strata's sum, as (draw, cell)."""
        flat = np.hstack([each.reshape(len(each), -1) for each in tables])
        order = self._pairs.argsort(kind="stable")
        return np.add.reduceat(flat[:, order], self._pairs[order].searchsorted(self._cells), axis=1)


def _deviance(tables: Floats, expected: Floats) -> Any:
    return 2 * xlogy(tables, tables / expected).reshape(len(tables), -1).sum(axis=1)


def _squares(levels: Indices, counts: Floats) -> Floats:
    means = np.average(levels, axis=1, weights=counts, keepdims=True)
    return np.sum(counts * (levels - means) ** 2, axis=1)


def _tails(seen: Floats, null: Floats) -> Floats:
    """The tail of a shifted chi-squared with the shuffles' mean, and at least their variance."""
    df = np.maximum(1, null.var(axis=1) / 2 * (1 + 5 / np.sqrt(null.shape[1])))
    return chdtrc(df, np.maximum(0, seen - null.mean(axis=1) + df))


def _crosstabs(x: Indices, y: Indices, strata: Indices, counts: Floats) -> Iterator[_Crosstabs]:
    """The strata in which both columns vary, by shape."""
    (rows, heights, x_levels), (columns, widths, y_levels) = (_ranks(c, strata) for c in (x, y))
    for height, width in sorted(set(zip(heights.tolist(), widths.tolist(), strict=True))):
        if min(height, width) < 2:
            continue
        chosen = (heights == height) & (widths == width)
        inside, shape = chosen[strata], (int(chosen.sum()), height, width)
        places = (chosen.cumsum() - 1)[strata[inside]], rows[inside], columns[inside]
        table = np.bincount(np.ravel_multi_index(places, shape), counts[inside], np.prod(shape))
        yield _Crosstabs(
            table.reshape(shape).astype(float),
            x_levels[chosen.repeat(heights)].reshape(-1, height),
            y_levels[chosen.repeat(widths)].reshape(-1, width),
        )


def _ranks(codes: Indices, strata: Indices) -> tuple[Indices, Indices, Indices]:
    """Each row's place among its stratum's levels; how many each stratum has; and those levels."""
    base = codes.max() + 1
    places, pairs = pd.factorize(strata * base + codes, sort=True)
    numbers = np.bincount(pairs // base)
    return places - (numbers.cumsum() - numbers)[strata], numbers, pairs % base
