"""The statistics of one node's regression, and of blanks. It knows no graph and no query."""

from cqnb.fitting.blanks import fill_blanks
from cqnb.fitting.observations import Values
from cqnb.fitting.regression import Regression, fit_regression

__all__ = ["Regression", "Values", "fill_blanks", "fit_regression"]
