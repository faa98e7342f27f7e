"""Numbers such as -99 and 999, which surveys write where a value is missing."""

import numpy as np

from cqnb.arrays import Floats

_NINES = [10.0**digits - 1 for digits in range(2, 10)]
_COMMON = [*_NINES, *(-code for code in _NINES), 999.9, 999.99, 9999.9, 9999.99, -99.9, -999.9]
# Also written for "refused" and "don't know", but more often real.
_RARER = [
    *(sign * (code - less) for code in _NINES for less in (1, 2) for sign in (1, -1)),
    *(sign * code / 9 * digit for code in _NINES for digit in (7, 8) for sign in (1, -1)),
    *[99.9, 99.99, -9, -8, -7, -1, 9],
]
# A column may have been stored in single precision.
_CODES = np.union1d(_COMMON + _RARER, [np.float32(code) for code in _COMMON + _RARER if code % 1])
_NEIGHBORS = 10


def missing_codes(distinct: Floats, cases: Floats) -> Floats:
    """Those of a column's sorted values that look like codes, given the cases that have each.

    A code has a customary value, and stands apart from the rest or towers over its neighbours.

    >>> missing_codes(np.array([-99.0, 18, 40, 99, 101]), np.ones(5)).tolist()
    [-99.0]
    """
    nearest = np.searchsorted(_CODES, distinct).clip(max=len(_CODES) - 1)
    places = np.flatnonzero(_CODES[nearest] == distinct)
    if len(places) in (0, len(distinct)):
        return distinct[:0]
    real, real_cases = np.delete(distinct, places), np.delete(cases, places)
    return distinct[[p for p in places if _is_code(distinct[p], cases[p], real, real_cases)]]


def _is_code(value: float, cases: float, real: Floats, real_cases: Floats) -> bool:
    if value == 9:  # after the answers 0, 1 or 1, 2, ... 5
        is_scale = real[0] in (0, 1) and 1 <= real[-1] <= 5 and bool((np.diff(real) == 1).all())
        return (
            is_scale and len(real) > 1 and (real[-1] <= 2 or cases >= max(3, real_cases[-1] / 20))
        )
    if value == -1:  # below ages, say, or amounts; but not one step of a scale
        is_amount = len(real) > 30 and (cases >= 3 and real[-1] > 100)
        return bool(real[0] >= 0 and (is_amount or (real[0] > 5 and len(real) > 2)))
    if value < 0 <= real[0]:
        return value < -9 or cases >= 3 or -value > real[-1]
    common = round(value, 2) in _COMMON
    at = int(np.searchsorted(real, value))
    near = slice(max(0, at - _NEIGHBORS), at + _NEIGHBORS)
    if common and cases >= 5 * real_cases[near].max() and len(real) > _NEIGHBORS:
        return True
    gap = max(real[0] - value, value - real[-1])
    if gap > real[-1] - real[0] and (common or (cases >= 2 and len(real) > 1)):
        return True
    widest_step = np.diff(real[near]).max(initial=0)
    return bool(len(real) > _NEIGHBORS and cases >= 3 and gap > 3 * widest_step)
