"""The search for an allocation: solve with fractional sizes, round, then swap units.

A robust design minimises the largest risk over a few scenarios of bias. Whenever the true worst
case for its answer is missing from them, that case joins and the search goes on.
"""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from cqnb.arrays import Floats, Indices
from cqnb.checks import whole
from cqnb.shrinkage.optimize import minimize
from cqnb.shrinkage.problem import AllocationProblem
from cqnb.shrinkage.worst import worst_squared_bias

MAX_STRATA = 250
_FEW_STRATA = 8  # up to here the risk may have several valleys, so the search starts several times
_ROUNDS = 25  # of adding a scenario
_MARGINS = 6  # tries at keeping clear of the guardrails
_STEPS = 300  # of swapping
_TRIED = 1500  # moves whose risk is computed at each step, times the number of strata
_PAIRED = 200  # swaps that are tried two at a time
_GAIN = 1e-8  # the smallest relative gain that is worth a step


class AllocationSearch:
    """Looks for the best sizes under a given bias or, if ``robust``, any bias up to it."""

    def __init__(self, problem: AllocationProblem, squared_bias: Floats, *, robust: bool) -> None:
        self.problem, self.squared_bias, self.robust = problem, squared_bias, robust
        self.scenarios = squared_bias[None]
        self.small = (
            whole("The number of strata", len(squared_bias), limit=MAX_STRATA) <= _FEW_STRATA
        )

    def run(self, fallback: Indices) -> Indices:
        """The best sizes found, which are no worse than ``fallback``."""
        problem, found = self.problem, []
        self._covers(fallback, _GAIN)
        for start in (fallback, problem.leveled(), problem.equal()):
            found.append(self._descend(start))
            if not self.small and not problem.violation_of(found[-1]):
                break
        if all(map(problem.violation_of, found)):
            fallback = self._repeat(_swap_units, fallback, _GAIN)
        return _best(problem, self.scenarios, np.array([*found, fallback]))[0]

    def _descend(self, start: Indices) -> Indices:
        """Where rounding breaks a guardrail beyond repair, try again with room to spare."""
        margin = 0.0
        for _ in range(_MARGINS):
            relaxed = self._repeat(partial(_relax, margin=margin), start, 1e-5)
            sizes = self.problem.apportion(relaxed)
            infeasible = self.problem.violation_of(relaxed) > 1e-6
            if self.small or not infeasible:
                sizes = self._repeat(_swap_units, sizes, _GAIN)
            if infeasible or not (violation := self.problem.violation_of(sizes)):
                break
            margin = 2 * max(margin, violation)
        return sizes

    def _repeat(self, step: Callable, sizes: np.ndarray, tolerance: float) -> np.ndarray:
        for _ in range(_ROUNDS):
            sizes = step(self.problem, self.scenarios, sizes)
            if self._covers(sizes, tolerance):
                break
        return sizes

    def _covers(self, sizes: Floats | Indices, tolerance: float) -> bool:
        """Whether the scenarios hold the worst case for these sizes. If not, it is added."""
        if not self.robust:
            return True
        risk, var_rct = self.problem.risk, self.problem.var_rct(sizes)
        worst = worst_squared_bias(risk, var_rct, self.squared_bias)
        if risk(var_rct, worst) <= risk(var_rct, self.scenarios).max() * (1 + tolerance):
            return True
        self.scenarios = np.vstack([self.scenarios, worst])
        return False


def _relax(problem: AllocationProblem, scenarios: Floats, start: Floats, margin: float) -> Floats:
    """Fractional sizes that minimise a last variable, which bounds every scenario's risk."""
    unit = np.sqrt(start / 2 * problem.n)  # in these units the curvature is near 1
    scale = problem.objective(problem.var_rct(start), scenarios)
    lowest = problem.minimum / unit

    @lru_cache(maxsize=1)
    def slack(point: bytes) -> tuple[Floats, Floats]:
        x = np.frombuffer(point)
        sizes = np.maximum(x[:-1], lowest) * unit
        var_rct = problem.var_rct(sizes)
        risks, risk_slopes = problem.linearized(var_rct, scenarios)
        excesses, excess_slopes = problem.excesses(var_rct)
        by_stratum = np.vstack([risk_slopes / scale, excess_slopes])
        by_size = np.tile(by_stratum, 2) * problem.variances / sizes**2 * unit
        by_bound = np.arange(len(by_size)) < len(risks)
        room = np.append(x[-1] - risks / scale, -excesses - margin)
        return room, np.column_stack([by_size, by_bound])

    total, last = np.append(unit, 0) / problem.n, np.append(0 * unit, 1)
    result = minimize(
        lambda x: (x[-1], last),
        np.append(start / unit, 1),
        jac=True,
        method="SLSQP",
        bounds=[*((low, None) for low in lowest), (0, None)],
        constraints=[
            {"type": "eq", "fun": lambda x: total @ x - 1, "jac": lambda x: total},
            {
                "type": "ineq",
                "fun": lambda x: slack(x.tobytes())[0],
                "jac": lambda x: slack(x.tobytes())[1],
            },
        ],
        options={"ftol": 1e-8, "maxiter": 100},
    )
    sizes = np.maximum(result.x[:-1], lowest) * unit
    return sizes if np.isfinite(sizes).all() else start


def _swap_units(problem: AllocationProblem, scenarios: Floats, sizes: Indices) -> Indices:
    """Move single units, or two at once, while that mends a guardrail or lowers the risk."""
    _, violation, value = _best(problem, scenarios, sizes[None])
    for _ in range(_STEPS):
        for paired in (False, True):
            options = np.vstack([_neighbors(problem, scenarios, sizes, paired), sizes])
            best, new_violation, new_value = _best(problem, scenarios, options)
            if (new_violation, new_value) < (violation, value * (1 - _GAIN)):
                sizes, violation, value = best, new_violation, new_value
                break
        else:
            break
    return sizes


def _best(
    problem: AllocationProblem, scenarios: Floats, options: Indices
) -> tuple[Indices, float, float]:
    """The option that breaks the guardrails least and then has least risk, with both figures."""
    var_rct = problem.var_rct(options)
    violation = problem.violation(var_rct)
    allowed = np.flatnonzero(violation == violation.min())
    values = problem.objective(var_rct[allowed], scenarios)
    return options[allowed[values.argmin()]], float(violation.min()), float(values.min())


def _neighbors(
    problem: AllocationProblem, scenarios: Floats, sizes: Indices, paired: bool
) -> Indices:
    """The most promising allocations one swap away, or two, by a forecast linear in variances."""
    var_rct = problem.var_rct(sizes)
    risks, risk_slopes = problem.linearized(var_rct, scenarios)
    excesses, excess_slopes = problem.excesses(var_rct)
    worst, tightest = np.argsort(-risks)[:4], np.argsort(-excesses)[:5]
    now = np.append(risks[worst] / risks.max(), excesses[tightest])
    slopes = np.tile(np.vstack([risk_slopes[worst] / risks.max(), excess_slopes[tightest]]), 2)

    donor, taker = np.nonzero((sizes > problem.minimum)[:, None] & ~np.eye(len(sizes), dtype=bool))
    giving = slopes * problem.variances / (sizes * np.maximum(sizes - 1.0, 1))
    taking = slopes * problem.variances / (sizes * (sizes + 1.0))
    change = giving[:, donor] - taking[:, taker]
    swaps = np.arange(len(donor))[None]
    if paired and len(donor):
        mildest = _lowest(_extra_cost(change, len(worst), now), _PAIRED)
        swaps = mildest[np.array(np.triu_indices(len(mildest)))]
        change = change[:, swaps[0]] + change[:, swaps[1]]
    value, excess = np.split(now[:, None] + change, [len(worst)])
    forecast = value.max(axis=0) + 1e3 * excess.max(axis=0, initial=0)
    chosen = swaps[:, _lowest(forecast, max(_TRIED // len(var_rct), 20))]

    options = np.tile(sizes, (chosen.shape[1], 1))
    for swap in chosen:
        options[np.arange(len(options)), donor[swap]] -= 1
        options[np.arange(len(options)), taker[swap]] += 1
    return options[(options >= problem.minimum).all(axis=1)]


def _extra_cost(change: Floats, risks: int, now: Floats) -> Floats:
    """What each swap costs beyond the usual trade between the risk and a tight guardrail."""
    tight = change[risks:][now[risks:] + np.abs(change[risks:]).max(axis=1) > 0]
    prices = np.linalg.lstsq(tight.T, -change[0], rcond=None)[0].clip(min=0)
    return change[0] + prices @ tight


def _lowest(values: Floats, count: int) -> Indices:
    return np.argpartition(values, count)[:count] if len(values) > count else np.arange(len(values))
