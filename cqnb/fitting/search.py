"""Finding the thresholds and products that a fit still lacks, from its residuals."""

import math
from collections.abc import Mapping
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from cqnb.arrays import Floats
from cqnb.fitting.predictors import LEAST_SIDE, Predictor
from cqnb.fitting.solver import Solution
from cqnb.fitting.terms import Columns, Line, Piece, Regressor, Threshold

Product = tuple[Piece, ...]
MOST_PIECES = 3  # in one product, besides treatments
MOST_PARENTS = 80
SHORTLIST = 50
SINGLE_THRESHOLDS = 20  # the strongest predictors, each of which is tried with its best cut
MOST_PICKS = 20  # in one round
LEAST_STATISTIC = 6.0
THRESHOLD_PENALTY = 5.0  # added to the bar for each cut that was chosen to fit


class ProductSearch:
    """Forward selection among products of simple pieces.

    Each round scores every parent (a term already found, or a predictor's line) times every simple
    piece with one matrix product. It tunes the cuts of the best, and keeps those whose score
    statistic, given all other terms, is beyond what so many tries would give by chance.
    """

    def __init__(
        self, predictors: Mapping[str, Predictor], treatments: frozenset[str], columns: Columns
    ) -> None:
        self.predictors, self.treatments, self.columns = predictors, treatments, columns
        self.pieces = [piece for each in predictors.values() for piece in each.simple]
        sizes = [len(each.simple) for each in predictors.values()]
        self.starts = np.cumsum([0, *filter(None, sizes)])
        self.table = self._stack([(piece,) for piece in self.pieces])
        self.squares = self.table**2

    def next_terms(self, solution: Solution, strongest: list[str]) -> list[Regressor]:
        """New terms worth adding, each with the smaller products that it contains."""
        if not self.pieces:
            return []
        present = {frozenset(term.pieces) for term in solution.terms if term.role != "pooled"}
        settled = {piece for term in solution.terms for piece in term.pieces}
        tuned = [self._tune(p, solution, settled) for p in self._shortlist(solution, strongest)]
        candidates = list({frozenset(p): p for p in tuned if frozenset(p) not in present}.values())
        if not candidates:
            return []
        terms = []
        bars = np.array([self._bar(product, settled, strongest) for product in candidates])
        for product in self._pick(candidates, bars, solution):
            for size in range(1, len(product) + 1):
                for part in combinations(product, size):
                    if frozenset(part) not in present:
                        present.add(frozenset(part))
                        terms.append(Regressor(part, "found"))
        return terms

    def _stack(self, products: list[Product]) -> NDArray[np.float32]:
        rows = len(next(iter(self.columns.values.values()), ()))
        stacked = np.empty((len(products), rows), dtype=np.float32)
        for place, product in enumerate(products):
            stacked[place] = self.columns.of(product)[0]
        return stacked

    def _parents(self, solution: Solution, strongest: list[str]) -> list[Product]:
        ranked = [self.predictors[name] for name in strongest]
        parents: list[Product] = [
            (piece,) for name in self.treatments for piece in self.predictors[name].simple[:4]
        ]
        parents += [
            term.pieces
            for term in solution.terms
            if term.role == "found" and len(term.predictors - self.treatments) < MOST_PIECES
        ]
        parents += [(piece,) for each in ranked[:4] for piece in each.simple[1::3]]
        parents += [each.simple[:1] for each in ranked if each.simple]
        return list(dict.fromkeys(parents))[:MOST_PARENTS]

    def _shortlist(self, solution: Solution, strongest: list[str]) -> list[Product]:
        """The products that best match the residuals, and a threshold on each predictor."""
        parents = self._parents(solution, strongest)
        stacked = self._stack(parents)
        scores = (stacked * solution.row_scores.astype(np.float32)) @ self.table.T
        variances = (stacked**2 * solution.row_spread.astype(np.float32)) @ self.squares.T
        gains = scores**2 / (variances + 1e-3)
        best = np.maximum.reduceat(gains, self.starts[:-1], axis=1)
        products: list[Product] = []
        for place in np.argsort(-best, axis=None)[: 3 * SHORTLIST]:
            row, owner = divmod(int(place), best.shape[1])
            if best[row, owner] < 5 or len(products) >= SHORTLIST:
                break
            first, last = self.starts[owner : owner + 2]
            piece = self.pieces[first + gains[row, first:last].argmax()]
            if all(piece.predictor != other.predictor for other in parents[row]):
                products.append((*parents[row], piece))
                line = self.pieces[first]
                if isinstance(line, Line) and line != piece and gains[row, first] > 4:
                    products.append((*parents[row], line))
        ranked = [self.predictors[name] for name in strongest]
        ordered = [each for each in ranked if each.order is not None][:SINGLE_THRESHOLDS]
        return products + [(self._best_cut(each, solution, 1.0),) for each in ordered]

    def _tune(self, product: Product, solution: Solution, settled: set[Piece]) -> Product:
        """Move each new threshold of a product to where it best matches the residuals."""
        for place in reversed(range(len(product))):
            piece, others = product[place], product[:place] + product[place + 1 :]
            if others and isinstance(piece, Threshold) and piece not in settled:
                predictor = self.predictors[piece.predictor]
                cut = self._best_cut(predictor, solution, self.columns.of(others)[0])
                product = (*product[:place], cut, *product[place + 1 :])
        return product

    @staticmethod
    def _best_cut(predictor: Predictor, solution: Solution, times: Floats | float) -> Threshold:
        assert predictor.order is not None and predictor.gaps is not None
        sums = np.empty(len(solution.data), dtype=complex)  # two running sums in one pass
        sums.real, sums.imag = solution.row_scores * times, solution.row_information * times**2
        sums = sums.take(predictor.order).cumsum()
        total, sums = sums[-1], sums.take(predictor.gaps)
        below = sums.imag / (total.imag + 1e-300)
        excess = sums.real - below * total.real
        floor = LEAST_SIDE / solution.data.size
        return predictor.threshold(int(np.argmax(excess**2 / (below * (1 - below) + floor))))

    def _bar(self, product: Product, settled: set[Piece], strongest: list[str]) -> float:
        """The statistic that a product must pass: higher, the more like it there are to try.

        Predictors that matter alone are the likeliest to interact, so they are tried first.
        """
        covariates = [piece for piece in product if piece.predictor not in self.treatments]
        ranks = [strongest.index(piece.predictor) + 1.5 for piece in covariates]
        cuts = sum(isinstance(piece, Threshold) and piece not in settled for piece in product)
        tries = 2 * math.log(math.prod(sorted(ranks)[-2:]))
        return LEAST_STATISTIC + tries + THRESHOLD_PENALTY * cuts + (2 if len(product) > 2 else 0)

    def _pick(self, candidates: list[Product], bars: Floats, solution: Solution) -> list[Product]:
        """Take the best candidate in turn, each time given the terms and the earlier picks."""
        matrix, weights = solution.matrix.single, solution.row_information
        columns = self._stack(candidates)
        weighted = columns * weights.astype(np.float32)
        overlap = (weighted @ matrix.T).astype(float)
        explained = overlap @ solution.covariance
        gram = (weighted @ columns.T).astype(float)
        floors = 1e-4 * np.diag(gram) + 1
        gram -= explained @ overlap.T
        row_scores = solution.row_scores
        scores = (columns @ row_scores.astype(np.float32)).astype(float)
        mixing = np.eye(len(candidates))
        picks: list[Product] = []
        while len(picks) < MOST_PICKS:
            gains = scores**2 / (np.diag(gram).clip(min=0) + floors)
            best = int(np.argmax(gains - bars))
            if gains[best] < bars[best]:
                break
            bar, bars[best] = bars[best], np.inf
            new_part = mixing[best].astype(np.float32) @ columns
            new_part -= (mixing[best] @ explained).astype(np.float32) @ matrix
            size = max(gram[best, best], weights @ new_part**2) + floors[best]
            left = row_scores - weights * new_part * scores[best] / size
            # An outlier or a cluster can mimic a term, so a jackknife's statistic must pass too.
            leverages = weights * new_part**2 / size
            variance = solution.data.jackknife_variance(new_part * left, leverages)
            if scores[best] ** 2 < 0.7 * bar * variance:
                continue
            picks.append(candidates[best])
            row_scores, shares = left, gram[best] / size
            scores = scores - shares * scores[best]
            gram = gram - np.outer(shares, gram[best])
            mixing = mixing - np.outer(shares, mixing[best])
        return picks
