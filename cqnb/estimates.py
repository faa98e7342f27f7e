"""One table for a paper, from the estimates and bounds of any modules."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cqnb.errors import CqnbError

# Each column of the stacked table, and the names that it has in the modules' own tables.
_COLUMNS = {
    "estimate": ["estimate", "mean"],
    "se": ["se", "sd"],
    "lower": ["lower", "low", "effect_low"],
    "upper": ["upper", "high", "effect_high"],
    "ci_low": ["ci_low", "cred_low"],
    "ci_high": ["ci_high", "cred_high"],
    "identified": ["identified"],
}
_OPTIONAL = ["lower", "upper", "identified"]
_WORDS = ["model", "label", "method", "quantity", "term"]  # columns that name a row by themselves
_DETAIL = re.compile(r"query|meaning|trial(_se)?|observational|weight|\w+_(treated|control)")


def stack_estimates(results: Mapping[str, Any]) -> pd.DataFrame:
    """Put results from different modules in one table, given a dict of name to result.

    The columns are ``source`` (the name), ``label`` (which row of it), ``estimate``, ``se``,
    ``ci_low``, ``ci_high`` and ``interval``. Where that is "credible", the numbers are a
    posterior's mean, standard deviation and interval. Results that have them add the bounds
    ``lower`` and ``upper``, and ``identified``.

    >>> data = {"y": [5, 7, 9, 1, 2, 3], "z": [1, 1, 1, 0, 0, 0]}
    >>> means = cqnb.outcomes.difference_in_means(data, "y", "z")
    >>> line = cqnb.smoothing.fit(data, "y", "z", "linear").coefficients()
    >>> stack_estimates({"Means": means, "Line": line}).round(1)
      source      label  estimate   se  ci_low  ci_high    interval
    0  Means                  5.0  1.3     0.8      9.2  confidence
    1   Line  intercept       2.0  0.9    -0.5      4.5  confidence
    2   Line          z       5.0  1.3     1.4      8.6  confidence
    """
    if not isinstance(results, Mapping) or not results:
        raise CqnbError("Give a dict of name to result, such as {'Types': fit.query(...)}.")
    rows = [row for name, result in results.items() for row in _rows(str(name), result)]
    table = pd.DataFrame(rows, columns=["source", "label", *_COLUMNS, "interval"])
    return table.drop(columns=[name for name in _OPTIONAL if table[name].isna().all()])


def _rows(source: str, result: Any) -> list[dict[str, Any]]:
    table = _table_of(result)
    renames = {own: common for common, names in _COLUMNS.items() for own in names if own in table}
    if not {"estimate", "lower"} & set(renames.values()):
        raise CqnbError(
            f"{source!r} holds no estimate and no bounds. Pass a result such as fit.query(...), "
            "difference_in_means(...) or curve.predict(...)."
        )
    numbers = table[list(renames)].rename(columns=renames)
    if "variance" in table and "se" not in numbers:
        numbers["se"] = np.sqrt(table["variance"])
    if "ci_low" in numbers:
        kind = "credible" if "cred_low" in table else "confidence"
        numbers["interval"] = pd.Series(kind, table.index).where(numbers["ci_low"].notna())
    first_number = min(map(list(table).index, renames))
    keys = [key for key in table.columns[:first_number] if not _DETAIL.fullmatch(str(key))]
    if "using" in keys and table["using"].nunique() == 1:
        keys.remove("using")
    labels = [_label(row, keys) for row in table.to_dict("records")]
    return numbers.assign(source=source, label=labels).to_dict("records")  # type: ignore[return-value]


def _table_of(result: Any) -> pd.DataFrame:
    if not isinstance(result, pd.DataFrame):
        if hasattr(result, "to_frame"):
            result = result.to_frame()
        else:
            result = getattr(result, "table", pd.DataFrame())
    return result.reset_index(drop=not any(result.index.names))


def _label(row: Mapping[Any, Any], keys: list[str]) -> str:
    """What tells a row from the others of its table, such as "ATE, given X==1" or "dose = 90"."""
    parts = []
    for key in keys:
        if key == "case_level":
            parts.append("one case" if row[key] else "")
        elif key == "given":
            parts.append(f"given {row[key]}" if row[key] else "")
        elif key in _WORDS:
            parts.append(str(row[key]))
        else:
            value = f"{row[key]:.10g}" if isinstance(row[key], float) else row[key]
            parts.append(f"{key} = {value}")
    return ", ".join(filter(None, parts))
