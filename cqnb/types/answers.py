"""Queries compiled for one model, their values over draws, and the table that sums them up."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from cqnb.arrays import Floats
from cqnb.errors import CqnbError, LimitError
from cqnb.query.binding import Binder
from cqnb.query.parser import split
from cqnb.query.syntax import Expression, Number, Operation
from cqnb.types.circuits.circuit import Circuit
from cqnb.types.circuits.compiler import UNDEFINED
from cqnb.types.parameters.selection import texts
from cqnb.types.parameters.specification import Specification

MAX_VALUE = 1e100  # so that sums of squares over draws stay finite

Queries: TypeAlias = str | Sequence[str] | Mapping[str, str]
Conditions: TypeAlias = str | Sequence[str | None] | None


class UndefinedError(CqnbError):
    """A query that has no value, such as one whose condition has probability 0."""


class Question(NamedTuple):
    """A labelled query, as text and as trees."""

    label: str
    query: str
    given: str
    expression: Expression
    conditions: tuple[Expression, ...]


def questions(
    model: Specification, queries: Queries, given: Conditions = None, join_by: str = "|"
) -> list[Question]:
    """Each query under each condition."""
    if isinstance(queries, Mapping):
        labelled = list(zip(map(str, queries), texts("queries", queries.values()), strict=True))
    else:
        several = isinstance(queries, Iterable) and not isinstance(queries, str)
        items = list(queries) if several else [queries]
        plain = texts("queries", items)
        labelled = [(getattr(q, "label", text), text) for q, text in zip(items, plain, strict=True)]
    conditions = given if isinstance(given, list | tuple) else [given]
    if not labelled or not conditions:
        raise CqnbError("There is no query to answer. Try one such as 'Y[X=1] - Y[X=0]'.")
    return [
        _question(model, label, text, condition, join_by)
        for label, text in labelled
        for condition in conditions
    ]


def _question(model: Specification, label: str, text: str, given: Any, join_by: str) -> Question:
    nodes = model.layout.mechanisms
    expression, own = Binder(text, nodes, join_by).query()
    conditions = {}
    if own:
        text, wording = split(text)
        conditions[wording] = own
    blank = given is None or given is True or str(given).strip().lower() in ("", "all", "none")
    if not blank or str(given) in nodes:
        conditions[given] = Binder(given, nodes, join_by).condition()
    wording = " & ".join(f"({part})" if len(conditions) > 1 else part for part in conditions)
    return Question(label, text, wording, expression, tuple(conditions.values()))


@dataclass(frozen=True, eq=False)
class Answers:
    """A circuit, and the weights that turn its outputs into each question's answer."""

    questions: Sequence[Question]
    circuit: Circuit
    # For each question: outputs and their weights in the numerator, and the denominator's output.
    terms: Sequence[tuple[list[int], Floats, int]]

    @classmethod
    def compile(cls, model: Specification, questions: Sequence[Question]) -> Self:
        compiler = model.compiler()
        outputs: dict[int, int] = defaultdict(lambda: len(outputs))
        terms = []
        for question in questions:
            weights: dict[int, float] = defaultdict(float)
            for scale, part in _summands(question.expression):
                for (value,), slot in compiler.distribution([part], question.conditions).items():
                    if value == UNDEFINED:
                        raise UndefinedError(
                            f"{question.query} is undefined: it divides by zero for some types. "
                            "For a ratio of averages, divide the results of query_draws."
                        )
                    weights[slot] += scale * value
            if not all(abs(weight) <= MAX_VALUE for weight in weights.values()):
                raise LimitError(f"{question.query} can pass {MAX_VALUE:g}. Use smaller numbers.")
            used = {outputs[slot]: weight for slot, weight in weights.items() if weight}
            whole = outputs[compiler.probability(question.conditions)]
            terms.append((list(used), np.array(list(used.values())), whole))
        return cls(questions, compiler.builder.finish(list(outputs)), terms)

    def fractions(self, outputs: Floats) -> tuple[Floats, Floats]:
        """E[query, condition] and Pr(condition), a question to a row, from the outputs."""
        above = np.array([np.tensordot(w, outputs[rows], 1) for rows, w, _ in self.terms])
        below = outputs[[row for _, _, row in self.terms]]
        for question, probability in zip(self.questions, below, strict=True):
            if not probability.any():
                raise UndefinedError(
                    f"{question.query} is undefined given {question.given}: "
                    "that condition has probability 0. Change or remove it."
                )
        return above, below

    def values(self, outputs: Floats) -> Floats:
        """Each question's answer at each draw. It is NaN where Pr(condition) underflows."""
        with np.errstate(invalid="ignore"):
            return np.divide(*self.fractions(outputs))


def _summands(expression: Expression, scale: float = 1) -> list[tuple[float, Expression]]:
    """Split a sum into its terms. Each needs fewer worlds than all of them together."""
    match expression:
        case Operation("+", operands):
            return [term for operand in operands for term in _summands(operand, scale)]
        case Operation("-", (operand,)):
            return _summands(operand, -scale)
        case Operation("*", (Number(factor), operand) | (operand, Number(factor))):
            return _summands(operand, scale * factor)
    return [(scale, expression)]


def summary(
    above: Floats, below: Floats, case_level: bool, tail: float, ess: Callable[[Floats], float]
) -> dict[str, float]:
    """Mean, spread and Monte Carlo error of one question, from its fractions over draws."""
    spread = dict.fromkeys(["sd", "cred_low", "cred_high"], np.nan)
    if case_level or above.size == 1:
        mean = above.mean() / below.mean()
        errors = (above - mean * below) / below.mean()  # the ratio's error, to first order
    else:
        defined = below > 0
        values = above[defined] / below[defined]
        mean = values.mean()
        bounds = np.quantile(values, [1 - tail, tail])
        spread = dict(zip(spread, [values.std(ddof=1), *bounds], strict=True))
        errors = np.zeros_like(above)
        errors[defined] = values - mean
    result = {"mean": float(mean), **spread}
    if above.size > 1:
        result["mcse"] = float(errors.std() / np.sqrt(ess(errors))) if errors.any() else 0.0
    return result
