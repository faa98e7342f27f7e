"""Queries compiled for one model, their values over draws, and the table that sums them up."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from cqnb.arrays import Floats
from cqnb.errors import LimitError
from cqnb.query.questions import Question, UndefinedError
from cqnb.query.syntax import Expression, Mean, Number, Operation
from cqnb.types.circuits.circuit import Circuit
from cqnb.types.circuits.compiler import UNDEFINED
from cqnb.types.parameters.specification import Specification

MAX_VALUE = 1e100  # so that sums of squares over draws stay finite


@dataclass(frozen=True, eq=False)
class Answers:
    """A circuit, and the weights that turn its outputs into each question's answer."""

    questions: Sequence[Question]
    circuit: Circuit
    # For each mean of each question: outputs and weights above the line, and the output below.
    terms: Sequence[tuple[list[int], Floats, int]]

    @classmethod
    def compile(cls, model: Specification, questions: Sequence[Question]) -> Self:
        compiler = model.compiler()
        outputs: dict[int, int] = defaultdict(lambda: len(outputs))
        terms = []
        for question, mean in _means(questions):
            weights: dict[int, float] = defaultdict(float)
            for scale, part in _summands(mean.expression):
                for (value,), slot in compiler.distribution([part], mean.conditions).items():
                    if value == UNDEFINED:
                        raise UndefinedError(
                            f"{question.query} is undefined: it divides by zero for some types. "
                            "For a ratio of averages, write mean(...) / mean(...)."
                        )
                    weights[slot] += scale * value
            if not all(abs(weight) <= MAX_VALUE for weight in weights.values()):
                raise LimitError(f"{question.query} can pass {MAX_VALUE:g}. Use smaller numbers.")
            used = {outputs[slot]: weight for slot, weight in weights.items() if weight}
            whole = outputs[compiler.probability(mean.conditions)]
            terms.append((list(used), np.array(list(used.values())), whole))
        return cls(questions, compiler.builder.finish(list(outputs)), terms)

    def fractions(self, outputs: Floats) -> tuple[Floats, Floats]:
        """E[query, condition] and Pr(condition), a question to a row, from the outputs.

        For a question that compares averages they are its answer and 1, or 0 and 0 if undefined.
        """
        above = np.array([np.tensordot(w, outputs[rows], 1) for rows, w, _ in self.terms])
        below = outputs[[row for _, _, row in self.terms]]
        for (question, _), probability in zip(_means(self.questions), below, strict=True):
            if not probability.any():
                raise UndefinedError(
                    f"{question.query} is undefined given {question.given or 'its condition'}: "
                    "that condition has probability 0. Change or remove it."
                )
        if all(question.is_plain for question in self.questions):
            return above, below
        ends = np.cumsum([len(question.means) for question in self.questions])[:-1]
        pairs = map(_fraction, self.questions, np.split(above, ends), np.split(below, ends))
        above, below = map(np.array, zip(*pairs, strict=True))
        return above, below

    def values(self, outputs: Floats) -> Floats:
        """Each question's answer at each draw. It is NaN where Pr(condition) underflows."""
        with np.errstate(invalid="ignore"):
            return np.divide(*self.fractions(outputs))


def _means(questions: Sequence[Question]) -> list[tuple[Question, Mean]]:
    return [(question, mean) for question in questions for mean in question.means]


def _fraction(question: Question, above: Floats, below: Floats) -> tuple[Floats, Floats]:
    """A question's fraction, from those of its means."""
    if question.is_plain:
        return above[0], below[0]
    with np.errstate(invalid="ignore"):
        values = question.answer(above / below)
    defined = np.isfinite(values)
    return np.where(defined, values, 0), defined.astype(float)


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
