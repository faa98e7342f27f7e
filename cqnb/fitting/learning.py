"""From observations to a fitted surface: propensities, terms, coefficients and their draws."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from weakref import WeakValueDictionary

import numpy as np

from cqnb.arrays import Floats
from cqnb.fitting.links import Link
from cqnb.fitting.observations import Observations
from cqnb.fitting.predictors import FEW_LEVELS, Pieces
from cqnb.fitting.selection import TermChooser
from cqnb.fitting.solver import Solution, TermMatrix, recentre, solve, steadied
from cqnb.fitting.surface import Surface, with_propensities
from cqnb.fitting.terms import Levels, spans
from cqnb.fitting.uncertainty import ScoreSpread, deviations, score_spread

SEARCH_CELLS = 1_000_000  # rows times predictors from which the terms are chosen
CURVES, CURVES_TO_PREDICT = 10, 3  # predictors that get a curve without having to show one
ROUNDS = 8
PROPENSITY_ROUNDS = 3
LEAST_FOR_PROPENSITY = 100
CASES_PER_COVARIATE = 20  # with fewer, a plain propensity adds more noise than it removes bias

_PROPENSITIES: WeakValueDictionary[tuple[Link, bytes], Surface] = WeakValueDictionary()


@dataclass(frozen=True, eq=False)
class Learned:
    """A solution, with what turns it into a surface in the outcome's own units."""

    solution: Solution
    propensities: Mapping[str, Surface]
    treatments: tuple[str, ...]
    origin: float
    unit: float

    @property
    def noise_sd(self) -> float:
        return (self.unit or 1) * float(np.sqrt(self.solution.noise))

    def surface(self) -> Surface:
        """The best fit, as a surface with one draw."""
        best = self.unit * self.solution.coefficients
        best[0] += self.origin
        return Surface(self.solution.terms, self.solution.link, best[None], best, self.propensities)

    def refitted(self, data: Observations) -> "Learned":
        """The same terms, fitted to other observations."""
        values = with_propensities(data.values, self.propensities)
        outcome = (data.outcome - self.origin) / (self.unit or 1)
        data = replace(data, values=values, outcome=outcome)
        start, matrix = self.solution, TermMatrix(self.solution.terms, data)
        solution = solve(matrix, start.link, start, keep_scales=data.clusters is not None)
        return replace(self, solution=solution)

    def compact(self) -> "Learned":
        """The same without the matrix of columns, which is by far its largest part."""
        matrix = TermMatrix(self.solution.terms, self.solution.data)
        return replace(self, solution=replace(self.solution, matrix=matrix))

    def draw(self, draws: int, own: int, shared: int) -> Surface:
        moves = deviations(self.solution, self.spread(), draws, (own, shared))
        surface = self.surface()
        return replace(surface, coefficients=surface.best + self.unit * moves)

    def corrected(self, coefficients: Floats, own: int, shared: int) -> Surface:
        """Give the robust spread to draws that take the likelihood at its word."""
        solution, centre = self.solution, coefficients.mean(axis=0)
        precision = solution.information + np.diag(1 / solution.prior_variances)
        normals = (
            (coefficients - centre) @ np.linalg.cholesky(steadied(precision)) / (self.unit or 1)
        )
        moves = deviations(solution, self.spread(), len(normals), (own, shared), normals)
        return replace(self.surface(), coefficients=centre + self.unit * moves)

    def spread(self) -> ScoreSpread:
        """The spread, with the degrees of freedom of a treatment's effect, or else of the mean."""
        terms = self.solution.terms
        mains = [
            span.start
            for term, span in zip(terms, spans(terms), strict=True)
            if term.role == "fixed" and term.predictors & set(self.treatments)
        ]
        contrast = np.zeros(self.solution.matrix.width)
        contrast[mains[0] if mains else 0] = 1
        return score_spread(self.solution, contrast)


def learn(
    data: Observations,
    link: Link,
    treatments: Collection[str] = (),
    modifiers: Collection[str] = (),
    *,
    propensity: bool = True,
) -> Learned:
    """Choose the terms and fit them. On many rows, a sample of them chooses the terms."""
    standardised, origin, unit = _standardised(data, link)
    sample = _search_sample(standardised, link)
    pieces = Pieces()
    propensities = _propensities(sample, treatments, pieces) if propensity else {}
    extended = replace(sample, values=with_propensities(sample.values, propensities))
    chooser = TermChooser(extended, link, pieces, treatments, propensities)
    solution = chooser.grow(chooser.linear(), ROUNDS, CURVES)
    solution = chooser.finish(chooser.complete(solution, modifiers))
    learned = Learned(solution, propensities, tuple(treatments), origin, unit)
    if len(sample) < len(data):
        learned = learned.refitted(data)
    return replace(learned, solution=recentre(learned.solution))


def learn_to_predict(
    data: Observations, link: Link, rounds: int, pieces: Pieces | None = None
) -> Learned:
    """A lighter fit, for a surface whose coefficients no query reads."""
    data, origin, unit = _standardised(data, link)
    sample = data if pieces else _search_sample(data, link)
    chooser = TermChooser(sample, link, pieces or Pieces())
    solution = chooser.grow(chooser.linear(shrink=True), rounds, CURVES_TO_PREDICT)
    return Learned(chooser.finish(solution), {}, (), origin, unit)


def learn_propensity(data: Observations, link: Link, pieces: Pieces | None = None) -> Surface:
    """A treatment's fitted value. An outcome's regression and the check of overlap share one."""
    sample = data if pieces else _search_sample(data, link)
    key = link, sample.digest()
    if (surface := _PROPENSITIES.get(key)) is None:
        learned = learn_to_predict(sample, link, PROPENSITY_ROUNDS, pieces or Pieces())
        surface = _PROPENSITIES[key] = learned.surface()
    return surface


def _standardised(data: Observations, link: Link) -> tuple[Observations, float, float]:
    if link is Link.LOGIT:
        return data, 0.0, 1.0
    origin = float(data.average(data.outcome))
    unit = data.spread(data.outcome) if np.ptp(data.outcome) else 0.0
    return data.explaining((data.outcome - origin) / (unit or 1)), origin, unit


def _search_sample(data: Observations, link: Link) -> Observations:
    """At most so many rows. A rare answer keeps all its rows, which only moves the intercept."""
    most = int(np.clip(SEARCH_CELLS // (len(data.values) + 1), 10_000, 40_000))
    if len(data) <= most:
        return data
    order = np.random.default_rng(0).permutation(len(data))
    if link is Link.IDENTITY:
        return data.select(np.sort(order[:most]))
    rarer, commoner = sorted((order[data.outcome[order] == y] for y in (0, 1)), key=len)
    rarer = rarer[: max(most // 10, len(rarer) * most // len(data))]
    return data.select(np.sort(np.r_[rarer, commoner[: most - len(rarer)]]))


def _propensities(
    data: Observations, treatments: Collection[str], pieces: Pieces
) -> dict[str, Surface]:
    """Each treatment's fitted value given the other predictors, by a name that no node has.

    As a predictor it carries, unshrunk, the one direction in which shrinkage would confound.
    """
    covariates = {name: x for name, x in data.values.items() if name not in treatments}
    if not covariates:
        return {}
    targets: dict[str, tuple[Floats, Link]] = {}
    for name in treatments:
        x, labels = data.values[name], data.labels.get(name)
        if data.independent_cases(x) < LEAST_FOR_PROPENSITY:
            continue
        if labels is not None and len(labels) == 2:
            targets[f"propensity({name})"] = x, Link.LOGIT
        elif labels is None or name in data.ordered:
            targets[f"expected({name})"] = x, Link.IDENTITY
        elif len(labels) <= FEW_LEVELS:
            for place, label in enumerate(labels):
                targets[f"propensity({name} = {label})"] = x == place, Link.LOGIT
    found = {}
    for name, (x, link) in targets.items():
        inputs = replace(data, values=covariates).explaining(x)
        while name in data.values:
            name += "'"
        surface = learn_propensity(inputs, link, pieces)
        if data.size >= CASES_PER_COVARIATE * len(covariates) or _has_structure(surface):
            found[name] = surface
    return found


def _has_structure(propensity: Surface) -> bool:
    """Whether it has pooled levels, steps or products, which an outcome's regression may shrink."""
    return any(
        term.role == "found" or (isinstance(term.pieces[0], Levels) and term.width > FEW_LEVELS)
        for term in propensity.terms[1:]
    )
