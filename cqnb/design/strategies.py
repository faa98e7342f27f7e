"""Sequential strategies, in which the next clue depends on the findings so far."""

from collections.abc import Mapping
from functools import cache
from itertools import product
from math import inf, prod
from typing import NamedTuple

import pandas as pd

from cqnb.arrays import number
from cqnb.design.clues import gather, prices
from cqnb.design.evidence import UNSEEN, ClueTable
from cqnb.design.inquiry import Inquiry
from cqnb.errors import LimitError
from cqnb.model.fit import Fit
from cqnb.model.model import Model
from cqnb.query.domains import Level
from cqnb.query.questions import Conditions, Queries

MAX_COMPARED = 3_000_000  # strategies
_ROUNDING = 1e-12


class _Strategy(NamedTuple):
    """Its cost and variance are weighted by the chance of the findings that lead to it."""

    cost: float
    variance: float
    most: float = 0
    clue: str | None = None
    after: tuple[tuple[Level, "_Strategy"], ...] = ()  # for each finding that can occur

    def __str__(self) -> str:
        if self.clue is None:
            return "None"
        if len({str(then) for _, then in self.after}) == 1:
            then = self.after[0][1]
            return self.clue if then.clue is None else f"{self.clue}, then {then}"
        branches = [
            f"{then if str(then) == then.clue else f'({then})'} if {self.clue}={finding}"
            for finding, then in self.after
            if then.clue is not None
        ]
        return f"{self.clue}, then {' or '.join(branches)}"


def clue_strategies(
    beliefs: Model | Fit,
    queries: Queries,
    given: Conditions = None,
    *,
    costs: Mapping[str, float],
    using: str | None = None,
) -> pd.DataFrame:
    """Every sequential strategy that no other beats on both expected cost and expected variance.

    ``costs`` names the clues and their prices. The other arguments are those of ``select_clues``.

    >>> model = cqnb.make_model("X -> M -> Y").set_restrictions(cqnb.decreasing("X", "M"))
    >>> table = clue_strategies(model, "Y[X=1] > Y[X=0]", "Y==1", costs={"X": 1, "M": 2})
    >>> table["strategy"].tolist()
    ['None', 'X', 'X, then M if X=1']
    """
    return _table(Inquiry.of(beliefs, queries, given), costs, using, inf, whole_frontier=True)


def best_strategy(
    beliefs: Model | Fit,
    queries: Queries,
    given: Conditions = None,
    *,
    costs: Mapping[str, float],
    budget: float | None = None,
    on_average: bool = False,
    using: str | None = None,
) -> pd.DataFrame:
    """For each query, the cheapest of the sequential strategies that leave the least variance.

    It never spends more than ``budget`` or, with ``on_average``, is not expected to.
    """
    limit = inf if budget is None else number("budget", budget, minimum=0) * (1 + _ROUNDING)
    inquiry = Inquiry.of(beliefs, queries, given)
    table = _table(inquiry, costs, using, inf if on_average else limit, whole_frontier=on_average)
    affordable = table[table["expected_cost"] <= limit]
    return affordable.drop_duplicates("label", keep="last").reset_index(drop=True)


def _table(
    inquiry: Inquiry,
    costs: Mapping[str, float],
    using: str | None,
    cap: float,
    whole_frontier: bool,
) -> pd.DataFrame:
    rows = [
        (label, str(s), s.cost, s.most, s.variance, evidence.reduction(s.variance))
        for label, evidence in gather(inquiry, costs, using)
        for s in _search(evidence, prices(inquiry, evidence, costs), cap, whole_frontier)
    ]
    columns = ["label", "strategy", "expected_cost", "max_cost", "expected_variance", "reduction"]
    return pd.DataFrame(rows, columns=columns)


def _search(
    evidence: ClueTable, price: Mapping[str, float], cap: float, whole_frontier: bool
) -> list[_Strategy]:
    """Backward induction. A strategy on the frontier continues only with others that are."""
    compared = 0

    @cache
    def onward(state: tuple[int, ...]) -> list[_Strategy]:
        nonlocal compared
        chance = float(evidence.probability[state])
        options = [_Strategy(0.0, chance * float(evidence.variance[state]), 0.0)]
        spent = sum(price[c] for c, at in zip(evidence.clues, state, strict=True) if at != UNSEEN)
        for axis, clue in enumerate(evidence.clues):
            if state[axis] != UNSEEN or spent + price[clue] > cap or not options[0].variance:
                continue
            branches = []
            for place, finding in enumerate(evidence.levels[clue]):
                if evidence.probability[found := (*state[:axis], place, *state[axis + 1 :])]:
                    branches.append([(finding, then) for then in onward(found)])
            if (compared := compared + prod(map(len, branches))) > MAX_COMPARED:
                raise LimitError(
                    "These clues allow too many strategies to compare. Drop some clues, or ask "
                    "best_strategy for the best one that never passes a budget."
                )
            options += (_joined(clue, price[clue], chance, after) for after in product(*branches))
        unbeaten = _unbeaten(options, _ROUNDING * chance)
        return unbeaten if whole_frontier else unbeaten[-1:]

    return onward(evidence.start)


def _joined(
    clue: str, price: float, chance: float, after: tuple[tuple[Level, _Strategy], ...]
) -> _Strategy:
    cost, variance, most = chance * price, 0.0, 0.0
    for _, then in after:
        cost, variance, most = cost + then.cost, variance + then.variance, max(most, then.most)
    return _Strategy(cost, variance, price + most, clue, after)


def _unbeaten(options: list[_Strategy], rounding: float) -> list[_Strategy]:
    """The frontier, from the cheapest on."""
    kept: list[_Strategy] = []
    for option in sorted(options, key=lambda option: option.cost):
        if not kept or option.variance < kept[-1].variance - rounding:
            if kept and option.cost <= kept[-1].cost * (1 + _ROUNDING):
                kept.pop()
            kept.append(option)
    return kept
