"""Ratios whose divisor could be zero. Their posterior has no mean and no standard deviation."""

from collections.abc import Iterator

import numpy as np

from cqnb.arrays import Floats
from cqnb.query.binding import possible_values
from cqnb.query.domains import Domains
from cqnb.query.questions import Question
from cqnb.query.syntax import Expression, Mean, Operation, evaluate

_CLEAR_OF_ZERO = 5  # standard deviations
_ONE_SD = [0.158655, 0.841345]  # the quantiles of a normal distribution at its mean ± sd


def centre_and_spread(
    question: Question, domains: Domains, above: Floats, below: Floats
) -> tuple[float, float]:
    """The mean and sd of a question's answer, from its means' fractions at each draw.

    If it has none, they are its median and half the width of its central 68%.
    """
    answers = question.at_each_draw(above, below)
    answers = answers[np.isfinite(answers)]
    if len(answers) == 1:
        return float(answers[0]), np.nan
    with np.errstate(invalid="ignore"):
        values = dict(zip(question.means, above / below, strict=True))
    for divisor in _divisors(question.formula):
        draws = evaluate(divisor, values.get)
        is_near_zero = abs(np.nanmean(draws)) < _CLEAR_OF_ZERO * np.nanstd(draws)
        if is_near_zero and _may_be_negative(divisor, domains):
            low, high = np.quantile(answers, _ONE_SD)
            return float(np.median(answers)), float(high - low) / 2
    return float(answers.mean()), float(answers.std(ddof=1))


def _divisors(formula: Expression) -> Iterator[Expression]:
    if isinstance(formula, Operation):
        if formula.operator == "/":
            yield formula.operands[1]
        for operand in formula.operands:
            yield from _divisors(operand)


def _may_be_negative(formula: Expression, domains: Domains) -> bool:
    if isinstance(formula, Operation):
        signed = formula.operator in ("-", "log")
        return signed or any(_may_be_negative(part, domains) for part in formula.operands)
    values = possible_values(formula.expression if isinstance(formula, Mean) else formula, domains)
    return values is None or min(values) < 0
