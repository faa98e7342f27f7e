"""The pieces that suit a predictor, from the values that it takes."""

from dataclasses import dataclass, replace

import numpy as np

from cqnb.arrays import Floats, Indices
from cqnb.regression.fitting.observations import Observations
from cqnb.regression.fitting.terms import Bends, Levels, Line, Piece, Threshold, kinks

KNOT_SHARES = np.r_[0.025, np.linspace(0.07, 0.93, 12), 0.975]
CUT_SHARES = np.array([0.1, 0.25, 0.5, 0.75, 0.9])
CURVE_COLUMNS = 8
FEW_LEVELS = 8  # a category with more levels than this is pooled
MOST_CODES = 300  # whole numbers with more values than this are not tried as labels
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


def describe(name: str, data: Observations) -> Predictor | None:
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
    if len(z) <= len(KNOT_SHARES) + 2:
        knots = z[1:-1]
    else:
        knots = z[sorted(set(np.searchsorted(below, KNOT_SHARES).clip(1, len(z) - 2).tolist()))]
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
