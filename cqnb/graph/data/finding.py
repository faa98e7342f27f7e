"""What one test of independence finds."""

from typing import NamedTuple

import numpy as np


class Finding(NamedTuple):
    """The name of the test and its number of cases. With no p-value, it could not be made."""

    test: str
    n: int
    strength: float = np.nan
    statistic: float = np.nan
    df: int = 0
    p_value: float = np.nan
