"""Simulated cases, and the steps by which a study comes to observe them."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from cqnb.checks import texts, whole
from cqnb.errors import CqnbError, LimitError
from cqnb.query.binding import Binder
from cqnb.query.domains import BINARY
from cqnb.query.questions import questions
from cqnb.query.syntax import evaluate, variables
from cqnb.tables import MISSING
from cqnb.types.answers import Answers
from cqnb.types.circuits.mechanism import ABSENT
from cqnb.types.data.cases import MAX_CELLS
from cqnb.types.parameters.layout import Layout
from cqnb.types.parameters.listing import Types, realize, value_in_cases
from cqnb.types.parameters.specification import Specification

_BATCH = 1 << 22  # values simulated at once


@dataclass(frozen=True)
class Reveal:
    """One step of a study: observe ``nodes`` in ``n`` random cases, or in a ``share`` of them.

    With neither, it observes them in all. ``where`` limits the step to the cases whose values
    revealed so far meet a condition.

    >>> import cqnb
    >>> steps = [cqnb.Reveal(["X", "Y"]), cqnb.Reveal("M", n=5, where="X==1 & Y==1")]
    >>> cqnb.make_model("X -> M -> Y").make_data(100, reveal=steps, seed=1).count().to_dict()
    {'X': 100, 'M': 5, 'Y': 100}
    """

    nodes: str | Sequence[str]
    _: KW_ONLY
    n: int | None = None
    share: float | None = None
    where: str | None = None

    def __post_init__(self) -> None:
        if self.n is not None and self.share is not None:
            raise CqnbError("Give a step either n or share, not both.")
        if self.n is not None:
            whole("n", self.n)
        if self.share is not None and not (isinstance(self.share, Real) and 0 <= self.share <= 1):
            raise CqnbError(f"share must lie from 0 to 1, not {self.share!r}.")


def draw_types(model: Specification, n: int, rng: np.random.Generator) -> Types:
    """The nodal types of ``n`` cases at the model's parameter values."""
    layout, values = model.layout, model.values
    types: Types = {}
    for node in layout.conditioning_order:
        mechanism = layout.mechanisms[node]
        shares = np.where(mechanism.index == ABSENT, 0, values[mechanism.index])
        # Lay the conditional sets end to end, so that set s spans s to s + 1.
        ends = shares.reshape(-1, shares.shape[-1]).cumsum(axis=1)
        ends = ends / ends[:, -1:] + np.arange(len(ends))[:, None]
        given = [types[other] for other in mechanism.conditions]
        group = np.ravel_multi_index(given, shares.shape[:-1]) if given else 0
        places = np.searchsorted(ends.ravel(), group + 1 - rng.random(n))
        types[node] = places - group * shares.shape[-1]
    return types


def simulate(
    model: Specification, n: int, given: str | None, rng: np.random.Generator
) -> NDArray[np.int8]:
    """The values of ``n`` cases that meet the condition, a case to a row."""
    layout, width = model.layout, len(model.nodes)
    n = whole("n", n, limit=MAX_CELLS // width)
    (question,) = questions(model.layout.domains, "1", given)
    answers = Answers.compile(model, [question])
    chance = answers.circuit.evaluate(model.values[:, None])[answers.terms[0][2]].item()
    if chance == 0:
        raise CqnbError(f"No case can meet the condition {given}: it has probability 0.")
    if n * width / chance > MAX_CELLS:
        raise LimitError(
            f"Only {chance:.2g} of cases meet {given}, too few to find {n:,}. Ask for fewer."
        )
    batches, found = [np.empty((0, width), dtype=np.int8)], 0
    while found < n:
        size = min(int((n - found) / chance) + 16, _BATCH // width + 1)
        types = draw_types(model, size, rng)
        cases = np.array(list(realize(layout, types, {}).values()), dtype=np.int8).T
        for condition in question.conditions:
            cases = cases[value_in_cases(layout, types, condition) == 1]
        batches.append(cases)
        found += len(cases)
    return np.vstack(batches)[:n]


def reveal(
    layout: Layout, values: NDArray[np.int8], steps: Sequence[Reveal], rng: np.random.Generator
) -> NDArray[np.int8]:
    """The values that the steps observe, with all others missing."""
    place = {node: number for number, node in enumerate(layout.mechanisms)}
    seen = np.full_like(values, MISSING)
    for step in [steps] if isinstance(steps, Reveal) else steps:
        if not isinstance(step, Reveal):
            raise CqnbError(f"Each step must be a Reveal, such as Reveal('M', n=10), not {step!r}.")
        rows = np.flatnonzero(_meets(seen, place, step.where))
        if step.share is not None:
            rows = rng.choice(rows, int(step.share * len(rows) + rng.random()), replace=False)
        elif step.n is not None:
            if step.n > len(rows):
                which = f"meet {step.where} so far" if step.where else "exist"
                raise CqnbError(f"A step asks for {step.n} cases, but only {len(rows)} {which}.")
            rows = rng.choice(rows, int(step.n), replace=False)
        for node in texts("nodes", step.nodes):
            column = place[layout.mechanism(node).node]
            seen[rows, column] = values[rows, column]
    return seen


def _meets(seen: NDArray[np.int8], place: dict[str, int], where: str | None) -> NDArray[np.bool_]:
    if where is None:
        return np.ones(len(seen), dtype=bool)
    binder = Binder(where, dict.fromkeys(place, BINARY))
    condition = binder.condition()
    for variable in variables(condition):
        if variable.settings:
            binder.refuse("A step can only depend on observed values.", variable.start)
    known = np.where(seen == MISSING, np.nan, seen)
    return evaluate(condition, lambda v: known[:, place[v.name.text]]) == np.ones(len(seen))
