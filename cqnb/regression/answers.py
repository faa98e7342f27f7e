"""A question's answer at each draw, whether or not the data settle it."""

from typing import NamedTuple

import numpy as np

from cqnb.arrays import Floats
from cqnb.query.binding import possible_values
from cqnb.query.questions import Question, UndefinedError
from cqnb.query.syntax import Mean
from cqnb.regression.estimator import Estimate, Estimator
from cqnb.regression.plans import NotIdentifiedError
from cqnb.threads import one_blas_thread


class Answer(NamedTuple):
    """Each of a question's means, as arrays of (mean, draw).

    A mean is ``above / below``, and is undefined where ``below`` is 0. If the data cannot settle
    it, ``doubt`` says why, and it is uniform between ``lower`` and ``upper``.
    """

    above: Floats
    below: Floats
    lower: Floats
    upper: Floats
    doubt: str | None


@one_blas_thread()
def answer(estimator: Estimator, question: Question) -> Answer:
    try:
        estimates, doubt = estimator.estimate(question)
    except NotIdentifiedError as error:
        return _without_identification(estimator, question, str(error))
    ranges = [
        _range(estimator, question, *pair) for pair in zip(question.means, estimates, strict=True)
    ]
    lower, upper = np.swapaxes(ranges, 0, 1)
    return between(estimator, lower, upper, np.array([each.below for each in estimates]), doubt)


def between(
    estimator: Estimator, lower: Floats, upper: Floats, below: Floats, doubt: str | None
) -> Answer:
    """The answer that is uniform between each draw's bounds, which are NaN where undefined."""
    share = np.random.default_rng([estimator.seed, 3]).random(lower.shape)
    values = lower + share * (upper - lower)
    below = np.where(np.isfinite(values), below, 0)
    return Answer(np.nan_to_num(values) * below, below, lower, upper, doubt)


def _without_identification(estimator: Estimator, question: Question, doubt: str) -> Answer:
    raise NotIdentifiedError(f"The graph does not identify {question.query}. {doubt}")


def _range(
    estimator: Estimator, question: Question, mean: Mean, estimate: Estimate
) -> tuple[Floats, Floats]:
    """The least and greatest value of a mean at each draw, within what its expression can be."""
    above, below, above_slack, below_slack = estimate
    least = below - below_slack
    if np.median(least) <= 0:
        raise UndefinedError(
            f"{question.query} is undefined given {question.given or 'its condition'}: the data "
            "show no cases that meet that condition. Change or remove it."
        )
    belows = np.where(least > 0, [least, below + below_slack], np.nan)
    lower, upper = ((above - above_slack) / belows).min(0), ((above + above_slack) / belows).max(0)
    if values := possible_values(mean.expression, estimator.domains):
        limits = np.nanmin(values), np.nanmax(values)
        return lower.clip(*limits), upper.clip(*limits)
    return lower, upper
