"""The pieces that suit a predictor, from the values that it takes."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from cqnb.arrays import Floats, Indices
from cqnb.fitting.observations import Observations
from cqnb.fitting.terms import Bends, Columns, Levels, Line, Piece, Threshold, kinks

KNOT_SHARES = np.linspace(0.04, 0.96, 10)
KNOT_SPACING = np.linspace(0.1, 0.9, 5)
CUT_SHARES = np.array([0.1, 0.25, 0.5, 0.75, 0.9])
CURVE_COLUMNS = 8
FEW_LEVELS = 8  # a category with more levels than this is pooled
MOST_CODES = 300  # whole numbers with more values than this are not tried as labels
MOST_CLUSTER_LEVELS = 100
CLUSTER = ""  # among the predictors, as no node has this name
LEAST_SIDE = 8  # cases on each side of a threshold


@dataclass(frozen=True, eq=False)
class Predictor:
    """What a regression may use of one predictor.

    ``main`` always enters. ``curve`` and ``codes`` enter if the data ask for them, and ``simple``
    are the single columns from which products are built. ``order`` sorts the rows, and a threshold
    may follow each of its places in ``gaps``, as in ``cuts``, with ``shares`` of the cases above.
    """

    name: str
    main: Line | Levels
    simple: tuple[Piece, ...]
    curve: Bends | None = None
    codes: Levels | None = None
    order: Indices | None = None
    gaps: Indices | None = None
    cuts: Floats | None = None
    shares: Floats | None = None

    def threshold(self, place: int) -> Threshold:
        assert self.cuts is not None and self.shares is not None
        return Threshold(self.name, float(self.cuts[place]), float(self.shares[place]))


class Pieces:
    """Describes and evaluates predictors once, for all the regressions on the same rows."""

    def __init__(self) -> None:
        self._values: dict[str, Floats] = {}
        self._described: dict[str, Predictor | None] = {}
        self.columns = Columns(self._values)

    def of(self, data: Observations, treatments: Collection[str]) -> dict[str, Predictor]:
        """The predictors that vary, less any covariate that repeats an earlier one."""
        found, covariates = {}, set()
        for name, values in data.values.items():
            if name not in self._values:
                self._values[name], self._described[name] = values, _describe(name, data)
            if name not in treatments:
                if (content := (values.tobytes(), data.labels.get(name))) in covariates:
                    continue
                covariates.add(content)
            if described := self._described[name]:
                found[name] = described
        return found

    def cluster_levels(self, data: Observations) -> list[Levels]:
        """A level for each cluster, unless there are none, or too many for any term to fit."""
        if data.clusters is None:
            return []
        codes = np.unique(data.clusters)
        if len(codes) > min(MOST_CLUSTER_LEVELS, data.size / 2):
            return []
        self._values[CLUSTER] = data.clusters.astype(float)
        return [
            Levels(CLUSTER, tuple(codes), (1 / len(codes),) * len(codes), tuple(map(str, codes)))
        ]


def _describe(name: str, data: Observations) -> Predictor | None:
    """The pieces for a predictor, or None if it has neither levels nor two different values."""
    x, labels = data.values[name], data.labels.get(name)
    if labels is not None and len(labels) == 2:
        line = Line(name, float(data.average(x)), 0.5)
        return Predictor(name, line, (line,))
    if labels is not None and name not in data.ordered:
        shares = np.bincount(x.astype(np.intp), data.mass, len(labels)) / data.size
        places = tuple(map(float, range(len(labels))))
        levels = Levels(name, places, tuple(shares), tuple(map(str, labels)))
        common = np.argsort(-shares, kind="stable")[:FEW_LEVELS]
        simple = [levels.only(k) for k in common if shares[k] * data.size >= LEAST_SIDE]
        return Predictor(name, levels, tuple(simple))
    if x.min() == x.max():
        return None
    return _numeric(name, data)


def _numeric(name: str, data: Observations) -> Predictor:
    x = data.values[name]
    line = Line(name, float(data.average(x)), data.spread(x))
    order = np.argsort(x)
    sorted_x = x[order]
    ends = np.append(np.flatnonzero(sorted_x[1:] > sorted_x[:-1]), len(x) - 1)
    distinct, below = sorted_x[ends], np.cumsum(data.mass[order])[ends] / data.size
    if len(distinct) == 2:
        line = replace(line, unit=float(distinct[1] - distinct[0]) / 2)
        return Predictor(name, line, (line,))

    shares = np.diff(below, prepend=0)
    curve = _curve(line, distinct, shares, below)
    allowed = np.flatnonzero(np.minimum(below, 1 - below) * data.size >= LEAST_SIDE)
    predictor = Predictor(
        name,
        line,
        (line, replace(curve, mixing=curve.mixing[:1], label=f"bend({name})")),
        curve,
        _codes(name, distinct, shares, data),
    )
    if not len(allowed):
        return predictor
    cuts = (distinct[allowed] + distinct[allowed + 1]) / 2
    predictor = replace(
        predictor, order=order, gaps=ends[allowed], cuts=cuts, shares=1 - below[allowed]
    )
    coarse = np.searchsorted(below[allowed], CUT_SHARES).clip(max=len(allowed) - 1)
    thresholds = tuple(predictor.threshold(k) for k in sorted(set(coarse.tolist())))
    return replace(predictor, simple=predictor.simple + thresholds)


def _curve(line: Line, distinct: Floats, shares: Floats, below: Floats) -> Bends:
    """A slope that takes a random walk over the knots, reduced to its main components."""
    z = line(distinct)[0]
    if len(z) <= len(KNOT_SHARES) + len(KNOT_SPACING):
        knots = z[1:-1]
    else:
        # Knots at quantiles follow the cases, and evenly spaced ones reach into a long tail.
        low, high = z[np.searchsorted(below, [0.005, 0.995])]
        even = np.searchsorted(z, low + (high - low) * KNOT_SPACING)
        places = np.concatenate([np.searchsorted(below, KNOT_SHARES), even]).clip(1, len(z) - 2)
        knots = z[sorted(set(places.tolist()))]
    columns = kinks(z, knots)
    moments = (columns * shares) @ columns.T
    on_line = moments[2:, :2]  # a constant and z are orthonormal
    variances, directions = np.linalg.eigh(moments[2:, 2:] - on_line @ on_line.T)
    main = directions[:, ::-1][:, :CURVE_COLUMNS].T / np.sqrt(max(variances.sum(), 1e-12))
    main *= np.where(main[:, :1] < 0, -1, 1)
    return Bends(line, knots, np.c_[-main @ on_line, main], f"curve({line.predictor})")


def _codes(name: str, distinct: Floats, shares: Floats, data: Observations) -> Levels | None:
    """A level for each value, if these are whole numbers that repeat and so may be labels."""
    if not 3 < len(distinct) <= min(MOST_CODES, data.size / 4) or np.any(distinct % 1):
        return None
    labels = data.labels.get(name)
    names = [f"{value:.0f}" if labels is None else str(labels[int(value)]) for value in distinct]
    return Levels(name, tuple(distinct), tuple(shares), tuple(names))
