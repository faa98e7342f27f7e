"""Sequential strategies, in which the next clue depends on the findings so far."""

from collections.abc import Mapping
from functools import cache
from itertools import product
from math import inf
from typing import NamedTuple

import pandas as pd

from cqnb.arrays import number
from cqnb.design.clues import gather, prices
from cqnb.design.evidence import UNSEEN, Evidence
from cqnb.design.subject import Subject
from cqnb.errors import LimitError
from cqnb.model.fit import Fit
from cqnb.model.model import Model
from cqnb.query.questions import Conditions, Queries

MAX_COMPARED = 3_000_000  # strategies
_ROUNDING = 1e-12


class _Strategy(NamedTuple):
    """Its cost and variance are weighted by the chance of the findings that lead to it."""

    cost: float
    variance: float
    most: float = 0
    clue: str | None = None
    after: tuple["_Strategy | None", ...] = ()  # for each finding, unless that cannot occur

    def __str__(self) -> str:
        if self.clue is None:
            return "None"
        steps = {value: str(then) for value, then in enumerate(self.after) if then is not None}
        if len(set(steps.values())) == 1:
            then = next(then for then in self.after if then is not None)
            return self.clue if then.clue is None else f"{self.clue}, then {then}"
        branches = [
            f"{steps[value] if steps[value] == then.clue else f'({then})'} if {self.clue}={value}"
            for value, then in enumerate(self.after)
            if then is not None and then.clue is not None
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
    return _table(Subject.of(beliefs, queries, given), costs, using, inf, whole_frontier=True)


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
    subject = Subject.of(beliefs, queries, given)
    table = _table(subject, costs, using, inf if on_average else limit, whole_frontier=on_average)
    affordable = table[table["expected_cost"] <= limit]
    return affordable.drop_duplicates("label", keep="last").reset_index(drop=True)


def _table(
    subject: Subject,
    costs: Mapping[str, float],
    using: str | None,
    cap: float,
    whole_frontier: bool,
) -> pd.DataFrame:
    rows = [
        (label, str(s), s.cost, s.most, s.variance, evidence.reduction(s.variance))
        for label, evidence in gather(subject, costs, using)
        for s in _search(evidence, prices(subject, evidence, costs), cap, whole_frontier)
    ]
    columns = ["label", "strategy", "expected_cost", "max_cost", "expected_variance", "reduction"]
    return pd.DataFrame(rows, columns=columns)


def _search(
    evidence: Evidence, price: Mapping[str, float], cap: float, whole_frontier: bool
) -> list[_Strategy]:
    """Backward induction. A strategy on the frontier continues only with others that are."""
    compared = 0

    @cache
    def onward(state: tuple[int, ...]) -> list[_Strategy] | list[None]:
        nonlocal compared
        if not (chance := float(evidence.probability[state])):
            return [None]
        options = [_Strategy(0.0, chance * float(evidence.variance[state]), 0.0)]
        spent = sum(price[c] for c, at in zip(evidence.clues, state, strict=True) if at != UNSEEN)
        for place, clue in enumerate(evidence.clues):
            if state[place] != UNSEEN or spent + price[clue] > cap or not options[0].variance:
                continue
            low, high = (onward((*state[:place], value, *state[place + 1 :])) for value in (0, 1))
            if (compared := compared + len(low) * len(high)) > MAX_COMPARED:
                raise LimitError(
                    "These clues allow too many strategies to compare. Drop some clues, or ask "
                    "best_strategy for the best one that never passes a budget."
                )
            options += (_joined(clue, price[clue], chance, after) for after in product(low, high))
        unbeaten = _unbeaten(options, _ROUNDING * chance)
        return unbeaten if whole_frontier else unbeaten[-1:]

    return [strategy for strategy in onward(evidence.start) if strategy]


def _joined(
    clue: str, price: float, chance: float, after: tuple[_Strategy | None, ...]
) -> _Strategy:
    low, high = (then or _Strategy(0.0, 0.0) for then in after)
    cost, most = chance * price + low.cost + high.cost, price + max(low.most, high.most)
    return _Strategy(cost, low.variance + high.variance, most, clue, after)


def _unbeaten(options: list[_Strategy], rounding: float) -> list[_Strategy]:
    """The frontier, from the cheapest on."""
    kept: list[_Strategy] = []
    for option in sorted(options, key=lambda option: option.cost):
        if not kept or option.variance < kept[-1].variance - rounding:
            if kept and option.cost <= kept[-1].cost * (1 + _ROUNDING):
                kept.pop()
            kept.append(option)
    return kept
