"""Choosing a regression's terms, with no formula from the user."""

from collections.abc import Collection, Iterable
from itertools import combinations

import numpy as np

from cqnb.regression.fitting.links import Link
from cqnb.regression.fitting.observations import Observations
from cqnb.regression.fitting.predictors import FEW_LEVELS, Predictor, describe
from cqnb.regression.fitting.search import ProductSearch
from cqnb.regression.fitting.solver import Solution, TermMatrix, solve
from cqnb.regression.fitting.terms import Columns, Levels, Line, Term, spans

CURVES = 10  # predictors that get a curve without having to show one
PAIRED = 7  # the strongest predictors, whose products all enter
VARYING_CURVES = 3  # the strongest curves, which may differ by treatment
MOST_FOUND = 250
CASES_FOR_A_COLUMN = 8  # the search stops when there are fewer


class TermChooser:
    """Grows a regression from its linear terms."""

    def __init__(
        self,
        data: Observations,
        link: Link,
        treatments: Collection[str] = (),
        propensities: Collection[str] = (),
    ) -> None:
        self.data, self.link, self.propensities = data, link, list(propensities)
        described = {name: describe(name, data) for name in data.values}
        self.predictors = {name: each for name, each in described.items() if each is not None}
        self.treatments = [name for name in self.predictors if name in treatments]
        self.columns = Columns(data.values)

    def linear(self, *, shrink: bool = False) -> Solution:
        """Fit the main terms. Shrinking them predicts better, but leaves confounding in."""
        terms = [Term(())] + [self._main(each, shrink) for each in self.predictors.values()]
        return self._solve(terms, None)

    def grow(self, solution: Solution, rounds: int) -> Solution:
        """Add curves, then the thresholds and products that the residuals show."""
        if not self.predictors:
            return solution
        terms = [*solution.terms, *self._shapes(solution, CURVES)]
        solution = self._solve(terms, solution)
        search = ProductSearch(self.predictors, frozenset(self.treatments), self.columns)
        for _ in range(rounds):
            found = sum(term.role == "found" for term in solution.terms)
            if found > min(MOST_FOUND, self.data.size / CASES_FOR_A_COLUMN):
                break
            added = search.next_terms(solution, self._strongest(solution))
            added += self._shapes(solution, 0)
            if not added:
                break
            solution = self._solve([*self._useful(solution), *added], solution)
        return solution

    def complete(self, solution: Solution) -> Solution:
        """Add the many small interactions that are too weak to find, under shared scales."""
        strongest = [self.predictors[name] for name in self._strongest(solution)]
        covariates = [each for each in strongest if each.name not in self.treatments]
        lines = [each.main for each in covariates if isinstance(each.main, Line)]
        paired = [line for line in lines if line.predictor not in self.propensities][:PAIRED]
        added = [Term(pair, "pooled", "products") for pair in combinations(paired, 2)]
        for place, name in enumerate(self.treatments):
            later = [self.predictors[other] for other in self.treatments[place + 1 :]]
            added += self._varying_effects(self.predictors[name], later + covariates, solution)
        terms = self._useful(solution)
        present = {frozenset(term.pieces) for term in terms}
        return self._solve(
            terms + [t for t in added if frozenset(t.pieces) not in present], solution
        )

    def _solve(self, terms: Iterable[Term], start: Solution | None) -> Solution:
        matrix = TermMatrix(tuple(terms), self.data, self.columns)
        if start is not None and matrix.terms == start.terms:
            return start
        return solve(matrix, self.link, start)

    def _main(self, predictor: Predictor, shrink: bool) -> Term:
        if predictor.name in self.treatments:
            return Term((predictor.main,))
        if predictor.main.width > FEW_LEVELS:
            return Term((predictor.main,), "pooled")
        return Term((predictor.main,), "pooled", "lines") if shrink else Term((predictor.main,))

    def _shapes(self, solution: Solution, unasked: int) -> list[Term]:
        """The curves and labels that the residuals ask for, and ``unasked`` more curves."""
        present = {term.pieces for term in solution.terms}
        curves, terms = {}, []
        for each in self.predictors.values():
            if each.curve is not None and (each.curve,) not in present:
                columns = self.columns.of_piece(each.curve)[:4]
                statistics = (columns @ solution.row_scores) ** 2
                statistics /= columns**2 @ solution.row_information + 1e-12
                evidence = np.max(np.cumsum(statistics) - 2 * np.arange(len(statistics)))
                favoured = each.name in self.treatments or each.name in self.propensities
                curves[each.curve] = np.inf if favoured else evidence
            codes = None if unasked else each.codes
            if codes and (codes,) not in present and self._differ(codes, solution):
                terms.append(Term((codes,), "pooled"))
        ranked = sorted(curves, key=lambda curve: -curves[curve])
        chosen = [curve for k, curve in enumerate(ranked) if k < unasked or curves[curve] > 7]
        return [Term((curve,), "pooled") for curve in chosen] + terms

    def _differ(self, codes: Levels, solution: Solution) -> bool:
        """Whether the residuals differ between the values by more than chance."""
        places = np.searchsorted(codes.values, self.data.values[codes.predictor])
        sizes = np.bincount(places, solution.row_information) + 1e-12
        statistic = np.sum(np.bincount(places, solution.row_scores) ** 2 / sizes)
        return bool(statistic > codes.width + 2.5 * np.sqrt(2 * codes.width))

    def _varying_effects(
        self, treatment: Predictor, others: list[Predictor], solution: Solution
    ) -> list[Term]:
        """Let a treatment's effect vary with every other predictor."""
        arms = treatment.simple if isinstance(treatment.main, Levels) else (treatment.main,)
        curved = {term.pieces[0] for term in solution.terms if len(term.pieces) == 1}
        curves = [each.curve for each in others if each.curve and each.curve in curved]
        name, terms = treatment.name, []
        for arm in arms:
            for other in others:
                if other.main.width <= FEW_LEVELS:
                    terms.append(Term((arm, other.main), "pooled", f"{name}:lines"))
                elif len(arms) == 1 and other.main.width <= 200:
                    terms.append(Term((arm, other.main), "pooled"))
            terms += [Term((arm, c), "pooled", f"{name}:curves") for c in curves[:VARYING_CURVES]]
        return terms

    def _strongest(self, solution: Solution) -> list[str]:
        """The predictors, by how much of the outcome their terms explain."""
        strength = dict.fromkeys(self.predictors, 0.0)
        explained = solution.coefficients**2 * np.diag(solution.information)
        sums = np.add.reduceat(explained, [span.start for span in spans(solution.terms)])
        for term, amount in zip(solution.terms, sums.tolist(), strict=True):
            for piece in term.pieces:
                strength[piece.predictor] += amount
        return sorted(strength, key=lambda name: -strength[name])

    @staticmethod
    def _useful(solution: Solution) -> list[Term]:
        """The terms, less the found ones that turned out to explain nothing."""
        statistics = solution.coefficients**2 / np.diag(solution.covariance)
        return [
            term
            for term, span in zip(solution.terms, spans(solution.terms), strict=True)
            if term.role != "found" or statistics[span.start] > 0.5
        ]
