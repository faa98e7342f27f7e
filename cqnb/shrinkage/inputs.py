"""Arguments that hold one number for each stratum."""

from typing import Any

import numpy as np
import pandas as pd

from cqnb.arrays import Floats, numbers
from cqnb.errors import CqnbError, listing
from cqnb.tables import label_key

_LARGEST = 1e100  # so that squares and their sums stay finite


def per_stratum(**named: Any) -> tuple[pd.Index, list[Floats]]:
    """The strata's labels and each argument as an array over them.

    A single number serves all strata. Series and dicts are matched by label, lists by position.
    Arguments whose names start with ``var`` must not be negative.
    """
    labels, arrays = None, []
    for name, values in named.items():
        if isinstance(values, dict | pd.Series):
            values = pd.Series(values)
            if labels is None:
                labels, first = values.index, name
            values = values.iloc[_positions(labels, values.index, first, name)]
        array = numbers(name, values, minimum=0 if name.startswith("var") else -np.inf)
        if (np.abs(array) > _LARGEST).any():
            raise CqnbError(f"{name} has values beyond {_LARGEST:g}. Use a larger unit.")
        arrays.append(array if np.ndim(values) else array[0])
    lengths = {name: len(array) for name, array in zip(named, arrays, strict=True) if array.ndim}
    if len(set(lengths.values())) > 1 or not any(lengths.values()):
        found = listing(f"{name} has {length}" for name, length in lengths.items())
        raise CqnbError(f"Give one value for each stratum: {found or 'no list was given'}.")
    count = max(lengths.values())
    labels = pd.RangeIndex(count) if labels is None else labels
    return labels, [np.broadcast_to(array, count).copy() for array in arrays]


def need_three_strata(var_rct: Floats) -> None:
    """Refuse the cases in which the shrinkage formula has infinite risk."""
    if (count := np.count_nonzero(var_rct)) < 3:
        raise CqnbError(
            f"Shrinkage needs at least 3 strata with a variance above 0, not {count}: with fewer, "
            "its risk is infinite. Use finer strata, or the trial alone."
        )


def _positions(wanted: pd.Index, given: pd.Index, first: str, name: str) -> list[int]:
    """Where each wanted label stands among those given."""
    places = {_key(label): place for place, label in enumerate(given)}
    if len(places) < len(given):
        repeats = given[pd.Index(map(_key, given)).duplicated()]
        raise CqnbError(f"{name} lists a stratum twice: {listing(repeats)}. Keep one row each.")
    keys = dict(zip(map(_key, wanted), wanted, strict=True))
    for owner, other, labels in [
        (first, name, [label for key, label in keys.items() if key not in places]),
        (name, first, [given[place] for key, place in places.items() if key not in keys]),
    ]:
        if labels:
            raise CqnbError(
                f"{owner} has strata that {other} lacks: {listing(labels)}. "
                "Use the same strata, with the same labels, in both."
            )
    return [places[key] for key in keys]


def _key(label: object) -> tuple[str | float, ...]:
    """A label as it compares, part by part: 1, "1.0" and "yes" agree, as do "North" and "north"."""
    return tuple(map(label_key, str(label).split(", ")))
