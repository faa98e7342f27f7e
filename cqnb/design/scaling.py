"""What more cases would teach a fit by regression, whose variance falls as 1 over their number."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cqnb.query.questions import Conditions, Queries, Question, distinct_labels, questions
from cqnb.query.ratios import centre_and_spread
from cqnb.regression.result import RegressionResult


def scaled_variances(
    result: RegressionResult,
    queries: Queries,
    given: Conditions,
    widths: Sequence[int],
    baseline: int,
) -> pd.DataFrame:
    """A row for each number of new cases like those in hand, and each query, in that order."""
    asked = questions(result.domains, queries, given)
    sampling, lasting = np.transpose([_variances(result, question) for question in asked])
    cases, draws = result.estimator.table.size, result.estimator.draws
    left = cases / (cases + np.array([baseline, *widths]))[:, None]
    before, *after = lasting + sampling * left
    variance = np.array(after)
    before = np.where(before > 0, before, np.nan)
    error = np.sqrt(4 / draws)  # of a variance, from draws in mirrored pairs
    labels = distinct_labels([(question.label, question.given) for question in asked])
    slope = sampling * lasting * np.abs(left[1:] - left[0]) / before**2
    return pd.DataFrame(
        {
            "label": labels * len(widths),
            "expected_variance": variance.ravel(),
            "mcse": error * variance.ravel(),
            "reduction": 1 - (variance / before).ravel(),
            "reduction_mcse": error * slope.ravel(),
            "method": "scaled",
        }
    )


def _variances(result: RegressionResult, question: Question) -> tuple[float, float]:
    """The part of the variance that more cases remove, and the part within the bounds."""
    answer = result.answer(question)
    whole = centre_and_spread(question, result.domains, answer.above, answer.below)[1] ** 2
    if answer.doubt is None:
        return whole, 0.0
    middle = (answer.lower + answer.upper) / 2
    sampling = centre_and_spread(question, result.domains, middle, np.ones_like(middle))[1] ** 2
    return sampling, max(whole - sampling, 0.0)
