"""Numbers of cases, as users give them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from cqnb.checks import whole
from cqnb.errors import CqnbError

MAX_CASES = 1_000_000
MAX_DESIGNS = 1000


class Sizes(NamedTuple):
    """``wide`` new cases, and ``deep`` cases traced."""

    wide: int
    deep: int

    def __str__(self) -> str:
        return f"{self.wide}/{self.deep}"


def counts(name: str, values: Any) -> list[int]:
    """One or more numbers of cases, without repeats."""
    return list(dict.fromkeys(whole(name, v, limit=MAX_CASES) for v in several(name, values)))


def pairs(name: str, values: Any) -> list[Sizes]:
    """One or more pairs of wide and deep, without repeats."""
    designs = []
    for pair in several(name, values):
        if len(sizes := several(name, pair)) != 2:
            raise CqnbError(f"{name} needs wide and deep in pairs like (400, 50), not {pair!r}.")
        wide, deep = (
            whole(*named, limit=MAX_CASES) for named in zip(Sizes._fields, sizes, strict=True)
        )
        designs.append(Sizes(wide, deep))
    return list(dict.fromkeys(designs))


def several(name: str, values: Any) -> list[Any]:
    """The items of a list, or one value as a list."""
    many = isinstance(values, Iterable) and not isinstance(values, str | dict)
    if not (items := list(values) if many else [values]):
        raise CqnbError(f"{name} is empty. Give at least one value.")
    whole(f"The length of {name}", len(items), limit=MAX_DESIGNS)
    return items
