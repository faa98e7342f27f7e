"""Many linear programmes that differ only in their costs and right-hand sides.

HiGHS solves a few. Each of their optimal bases is then tried on all the others by two matrix
products, and it settles those for which it is feasible and leaves no cheaper column.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize, sparse

from cqnb.arrays import Floats, Indices

_PENALTY = 1e3  # for missing a constraint, where the largest cost is 1
_VIOLATION = 1e-9  # the most by which a solution may miss the constraints
_FEASIBLE, _OPTIMAL = 1e-13, 1e-10
_OPTIONS = {
    "presolve": False,
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
}
_FIRST_BATCH, _MAX_BATCH_COLUMNS = 6, 8000


class _Basis(NamedTuple):
    inverse: Floats  # from right-hand sides to the shares of its columns
    features: Floats  # of its columns
    reduced: Floats  # each column's features, less those of the mix that it would replace


class Polytope:
    """The shares of some columns with ``constraints @ shares == target``, seen as ``features``.

    The constraints are independent, and one of their combinations is the sum of the shares.
    ``work`` counts what has been done so far, in units of roughly a nanosecond.
    """

    def __init__(self, constraints: Floats, features: Floats) -> None:
        # Slack columns make every programme feasible. A last feature adds them up.
        slack = np.eye(len(constraints))
        self._constraints = np.hstack([constraints, slack, -slack])
        self._features = linalg.block_diag(features, np.ones(2 * len(slack)))
        self._bases: dict[bytes, _Basis] = {}
        self.work = 0.0

    @property
    def work_to_solve(self) -> float:
        """The work of one programme that no known basis settles."""
        return 2e5 + 400 * self._constraints.size

    def minimize(self, costs: Floats, targets: Floats) -> Floats:
        """The features at each optimum, or NaN if there is none. Each column is one programme."""
        scale = np.abs(costs).max(axis=0, initial=0)
        costs = np.vstack([costs / np.where(scale > 0, scale, 1), np.full(len(scale), _PENALTY)])
        found = np.full(costs.shape, np.nan)
        waiting = np.flatnonzero(np.isfinite(scale) & np.isfinite(targets).all(axis=0))
        untried, batch = list(self._bases.values()), _FIRST_BATCH
        while True:
            for basis in untried:
                waiting = self._settle(basis, costs, targets, waiting, found)
            if not len(waiting):
                return np.where(found[-1] <= _VIOLATION, found[:-1], np.nan)
            most = max(1, min(batch, _MAX_BATCH_COLUMNS // self._constraints.shape[1]))
            picked = slice(None, None, -(-len(waiting) // most))
            chosen, waiting, batch = waiting[picked], np.delete(waiting, picked), 2 * batch
            found[:, chosen], untried = self._solve(costs[:, chosen], targets[:, chosen])

    def _settle(
        self, basis: _Basis, costs: Floats, targets: Floats, waiting: Indices, found: Floats
    ) -> Indices:
        """Fill in the programmes for which a basis is optimal, and return the others."""
        if not len(waiting):
            return waiting
        shares = basis.inverse @ targets.take(waiting, axis=1)
        fits = np.flatnonzero(shares.min(axis=0) >= -_FEASIBLE)
        self.work += 2e4 + 5 * shares.size + 3 * len(fits) * basis.reduced.shape[1]
        if not len(fits):
            return waiting
        fits = fits[(basis.reduced.T @ costs.take(waiting[fits], axis=1)).min(axis=0) >= -_OPTIMAL]
        found[:, waiting[fits]] = basis.features @ shares[:, fits]
        return np.delete(waiting, fits)

    def _solve(self, costs: Floats, targets: Floats) -> tuple[Floats, list[_Basis]]:
        """Solve some programmes as one. Returns their features, and the bases that are new."""
        count = costs.shape[1]
        self.work += 2e6 + count * self.work_to_solve
        result = optimize.linprog(
            (costs.T @ self._features).ravel(),
            A_eq=sparse.kron(sparse.eye_array(count), sparse.coo_array(self._constraints), "coo"),
            b_eq=targets.T.ravel(),
            method="highs-ds",
            options=_OPTIONS,
        )
        if not result.success:
            raise ArithmeticError(f"HiGHS failed on a feasible programme: {result.message}")
        shares, known = result.x.reshape(count, -1), len(self._bases)
        for own, reduced in zip(shares, result.lower.marginals.reshape(count, -1), strict=True):
            self._remember(own, reduced)
        return self._features @ shares.T, list(self._bases.values())[known:]

    def _remember(self, shares: Floats, reduced_costs: Floats) -> None:
        """Keep a solution's basis: the columns that it uses, then those that cost no more."""
        columns, rank = np.flatnonzero(shares > 0), len(self._constraints)
        if len(columns) != rank:
            priority = np.where(shares > 0, 1e8, np.where(reduced_costs <= _OPTIMAL, 1e4, 1))
            columns = np.sort(independent_columns(self._constraints * priority)[:rank])
        if columns.tobytes() not in self._bases:
            inverse, features = np.linalg.inv(self._constraints[:, columns]), self._features
            reduced = features - features[:, columns] @ inverse @ self._constraints
            self._bases[columns.tobytes()] = _Basis(inverse, features[:, columns], reduced)


def independent_columns(matrix: Floats) -> Indices:
    """Columns that span the others, the largest first."""
    triangle, order = linalg.qr(matrix, mode="r", pivoting=True, check_finite=False)
    sizes = np.abs(np.diagonal(triangle))
    return order[: np.count_nonzero(sizes > 1e-11 * sizes.max())].astype(np.intp)
