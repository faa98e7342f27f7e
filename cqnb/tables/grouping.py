"""Rows grouped by the labels in one column or several."""

from collections.abc import Hashable
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cqnb.errors import CqnbError
from cqnb.tables.cells import is_blank, refuse_blanks
from cqnb.tables.names import column, fold


class Groups(NamedTuple):
    """Row ``i`` belongs to the group ``labels[codes[i]]``. The labels are sorted."""

    codes: NDArray[np.intp]
    labels: pd.Index


def groups(frame: pd.DataFrame, names: Hashable | list[Hashable]) -> Groups:
    """Group rows by one column or a list of them, ignoring letter case and outer spaces.

    >>> codes, labels = groups(pd.DataFrame({"site": ["South", "North", "north "]}), "site")
    >>> codes.tolist(), labels.tolist()
    ([1, 0, 0], ['North', 'South'])
    """
    if not isinstance(names, list):
        return grouped(column(frame, names))
    if not names:
        raise CqnbError("The list of grouping columns is empty. Name at least one.")
    parts = [groups(frame, name) for name in names]
    if len(parts) == 1:
        return parts[0]
    codes = parts[0].codes
    for part in parts[1:]:
        crossed = codes * len(part.labels) + part.codes
        _, first, codes = np.unique(crossed, return_index=True, return_inverse=True)
    return Groups(codes, pd.MultiIndex.from_arrays([p.labels[p.codes[first]] for p in parts]))


def grouped(values: pd.Series) -> Groups:
    """Group by a column that has no blanks. Each label takes its commonest spelling."""
    refuse_blanks(values, is_blank(values))
    codes, labels = pd.factorize(values, sort=True)
    if isinstance(labels, pd.CategoricalIndex):
        labels = pd.Index(labels.tolist())
    if labels.dtype.kind not in "biufmM":
        spellings = [
            normalize("NFC", label.strip()) if isinstance(label, str) else label for label in labels
        ]
        commonest = np.argsort(-np.bincount(codes), kind="stable")
        chosen = {fold(labels[i]): spellings[i] for i in commonest[::-1]}
        merged, labels = pd.factorize(
            pd.Index([chosen[fold(label)] for label in labels]),
            sort=not isinstance(values.dtype, pd.CategoricalDtype),
        )
        codes = merged[codes]
    return Groups(codes, labels.rename(values.name))
