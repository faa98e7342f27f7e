"""Values of a question's means at which its answer is uniform between its bounds."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from cqnb.arrays import Floats
from cqnb.bounds.ranges import Range, question_range, totals_of
from cqnb.query.questions import Question

_HALVINGS = 40
_MAX_MEANS = 8  # whose corners are compared


def uniform_means(
    question: Question, lower: Floats, upper: Floats, whole: Range, rng: np.random.Generator
) -> Floats:
    """From each mean's bounds as (mean, draw), and the question's own."""
    if question.is_plain or len(lower) > _MAX_MEANS or (lower == upper).all():
        return lower + rng.random(lower.shape) * (upper - lower)
    wanted = whole.lower + rng.random(len(whole.lower)) * (whole.upper - whole.lower)
    # The line from the means' lowest corner to their highest passes every answer between.
    corners = np.array(list(product(*zip(lower, upper, strict=True))))
    answers = np.nan_to_num(question.combine(corners.swapaxes(0, 1)), nan=np.inf)
    draws = np.arange(len(wanted))
    low, high = (corners[end, :, draws].T for end in (answers.argmin(0), answers.argmax(0)))
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        is_below = question.combine(middle) < wanted
        low, high = np.where(is_below, middle, low), np.where(is_below, high, middle)
    return high


def box_range(question: Question, lower: Floats, upper: Floats) -> Range:
    """A question's range, if each mean may lie anywhere between its own bounds."""
    totals = totals_of(question)
    ends = np.ones((2, len(totals), lower.shape[1]))
    ends[:, list(map(totals.index, question.means))] = lower, upper
    return question_range(question, _IndependentMeans(*ends))._replace(sharp=False)


@dataclass(frozen=True, eq=False)
class _IndependentMeans:
    lower: Floats
    upper: Floats

    @property
    def constants(self) -> Floats:
        return np.where((self.lower < self.upper).any(axis=1, keepdims=True), np.nan, self.lower)

    def lowest(self, weights: Floats) -> Floats:
        return np.where(weights > 0, self.lower, self.upper)
