"""The allocation problem: arm sizes, the variances that they give, and the guardrails.

Arrays over arms list the treated arm of every stratum, then the control arms.
"""

import heapq
from dataclasses import dataclass
from functools import reduce

import numpy as np

from cqnb.arrays import Floats, Indices
from cqnb.shrinkage.estimators import POWERS, ROUNDING, largest_share
from cqnb.shrinkage.integral import Risk


@dataclass(frozen=True, eq=False)
class AllocationProblem:
    """Share ``n`` units among arms with the given per-person variances."""

    variances: Floats
    n: int
    minimum: int
    risk: Risk
    shrinks: bool  # whether the aim is the estimator's risk, or the trial's own
    ceiling: float | None = None  # on the trial's own risk
    dominance: bool = False

    def var_rct(self, sizes: Floats | Indices) -> Floats:
        """The variance of each stratum's difference in means."""
        by_arm, strata = self.variances / sizes, len(self.variances) // 2
        return by_arm[..., :strata] + by_arm[..., strata:]

    def objective(self, var_rct: Floats, scenarios: Floats) -> Floats:
        """The largest risk over the scenarios, which are rows of squared biases."""
        if not self.shrinks:
            return var_rct.sum(axis=-1)
        return reduce(np.maximum, (self.risk(var_rct, scenario) for scenario in scenarios))

    def linearized(self, var_rct: Floats, scenarios: Floats) -> tuple[Floats, Floats]:
        """The risk in each scenario, and its derivatives by the strata's variances."""
        if not self.shrinks:
            return var_rct.sum(keepdims=True), np.ones((1, len(var_rct)))
        return self.risk.with_slopes(var_rct, scenarios)[:2]

    def excesses(self, var_rct: Floats) -> tuple[Floats, Floats]:
        """By what share each guardrail is overstepped, and the derivatives of that."""
        count = len(var_rct)
        values, slopes = [np.empty(0)], [np.empty((0, count))]
        if self.ceiling is not None:
            values.append(var_rct.sum(keepdims=True) / self.ceiling - 1)
            slopes.append(np.full((1, count), 1 / self.ceiling))
        if self.dominance:
            power = POWERS[self.risk.estimator]
            terms, growth = var_rct ** (power + 1), (power + 1) * var_rct**power
            shares = terms / terms.sum()
            values.append(4 * shares - 1)
            slopes.append(4 * (np.eye(count) - shares[:, None]) * growth / terms.sum())
        return np.concatenate(values), np.vstack(slopes)

    def violation(self, var_rct: Floats) -> Floats:
        """The worst of ``excesses``, or 0 if every guardrail holds, for many designs at once."""
        worst = np.zeros(var_rct.shape[:-1])
        if self.ceiling is not None:
            worst = np.maximum(worst, var_rct.sum(axis=-1) / self.ceiling - 1)
        if self.dominance:
            worst = np.maximum(worst, 4 * largest_share(var_rct, self.risk.estimator) - 1)
        return np.where(worst > ROUNDING, worst, 0)

    def violation_of(self, sizes: Floats | Indices) -> float:
        """``violation`` for one allocation."""
        return float(self.violation(self.var_rct(sizes)))

    def apportion(self, targets: Floats) -> Indices:
        """The whole sizes that minimise Σ target² / size: nearly proportional to the targets.

        Handing out each unit where it gains most is exact. All but the last few are given at once.
        """
        arms = len(targets)
        budgets = self.n - arms - self.minimum * np.arange(arms)[::-1]
        rate = (budgets / np.sort(targets)[::-1].cumsum()).min()
        sizes = np.maximum(self.minimum, rate * targets).astype(np.intp)
        squares = targets**2
        queue = list(zip((-squares / (sizes * (sizes + 1.0))).tolist(), range(arms), strict=True))
        heapq.heapify(queue)
        for _ in range(self.n - sizes.sum()):
            arm = queue[0][1]
            sizes[arm] += 1
            heapq.heapreplace(queue, (-squares[arm] / (sizes[arm] * (sizes[arm] + 1.0)), arm))
        return sizes

    def neyman(self) -> Indices:
        """The sizes that minimise the trial's own risk."""
        return self.apportion(np.sqrt(self.variances))

    def equal(self) -> Indices:
        """Sizes that differ by at most one."""
        return self.apportion(np.ones(len(self.variances)))

    def leveled(self) -> Indices:
        """Sizes that give every stratum about the same variance."""
        spread = np.sqrt(self.variances).reshape(2, -1)
        return self.apportion((spread * spread.sum(axis=0)).ravel())
