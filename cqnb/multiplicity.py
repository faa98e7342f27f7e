"""Correcting p-values for the number of tests."""

import numpy as np

from cqnb.arrays import Floats


def holm(p_values: Floats) -> Floats:
    """Holm's step-down correction. A test that could not be made (NaN) does not count."""
    order = np.argsort(p_values)
    scale = np.isfinite(p_values).sum() - np.arange(len(order))
    return np.minimum(1, np.maximum.accumulate(p_values[order] * scale))[np.argsort(order)]
