"""The two likelihoods: least squares for amounts, and logistic for yes or no."""

from enum import Enum
from typing import Any

import numpy as np

from cqnb.arrays import Floats


class Link(Enum):
    IDENTITY = "identity"
    LOGIT = "logit"

    def mean(self, score: Any) -> Any:
        """The mean at each score. The scores' array is overwritten."""
        return score if self is Link.IDENTITY else chance(score)

    def slope(self, mean: Floats) -> Floats:
        """The derivative of the mean by the score."""
        return np.ones_like(mean) if self is Link.IDENTITY else mean * (1 - mean)


def chance(log_odds: Any) -> Any:
    """The logistic function, in place: several times faster than SciPy's on large arrays."""
    odds_against = np.negative(log_odds, out=log_odds)
    np.exp(np.minimum(odds_against, 700, out=odds_against), out=odds_against)
    odds_against += 1
    return np.reciprocal(odds_against, out=odds_against)
