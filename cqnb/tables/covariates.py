"""A covariate of a linear model: numbers, or categories."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from cqnb.arrays import Floats
from cqnb.errors import CqnbError, LimitError
from cqnb.tables.cells import MISSING, is_blank, numeric, refuse_blanks
from cqnb.tables.grouping import Groups, grouped
from cqnb.tables.names import column

MAX_CATEGORIES = 200


def covariate(frame: pd.DataFrame, name: Hashable, *, missing: bool = False) -> Floats | Groups:
    """Read numbers, or else categories. With ``missing``, blanks become NaN or ``MISSING``."""
    values = column(frame, name)
    blank = is_blank(values)
    if not missing:
        refuse_blanks(values, blank)
    if not isinstance(values.dtype, pd.CategoricalDtype):
        try:
            return numeric(frame, name, missing=True)
        except CqnbError as error:
            # Words among numbers are more often a fault in the data than a set of categories.
            if pd.to_numeric(values, errors="coerce").notna().any():
                hint = "If the values are categories, convert them with astype('category')."
                raise CqnbError(f"{error} {hint}") from None
    codes = np.full(len(values), MISSING, np.intp)
    codes[~blank], labels = grouped(values[~blank])
    if len(labels) > MAX_CATEGORIES:
        raise LimitError(
            f"Covariate {name!r} has {len(labels):,} categories, but the limit is "
            f"{MAX_CATEGORIES}. Merge some."
        )
    return Groups(codes, labels)
