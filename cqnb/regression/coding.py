"""Between a column's places and the values that queries see."""

from typing import Any

import numpy as np

from cqnb.query.domains import Domain
from cqnb.tables import Column


def domain_of(column: Column, declared: bool) -> Domain:
    """A category's levels are labels, and so are words.

    They have an order if they were ``declared`` in one, or are two numbers.
    """
    has_words = any(isinstance(level, str) for level in column.levels)
    if column.kind != "category":
        return Domain(column.levels, labelled=has_words)
    is_pair = len(column.levels) == 2 and not has_words
    return Domain(column.levels, labelled=True, ordered=declared or is_pair)


def to_values(domain: Domain, places: Any) -> Any:
    """The values of a column's entries. Blanks stay blank."""
    if _is_same(domain):
        return places
    values = np.array([*domain.values, np.nan])
    return values[np.nan_to_num(places, nan=-1).astype(np.intp)]


def to_places(domain: Domain, values: Any) -> Any:
    """The column's entries for values that lie in the domain."""
    if _is_same(domain):
        return values
    order = np.argsort(domain.values)
    return order[np.searchsorted(domain.values, values, sorter=order)].astype(float)


def _is_same(domain: Domain) -> bool:
    return domain.values == tuple(range(len(domain.values)))
