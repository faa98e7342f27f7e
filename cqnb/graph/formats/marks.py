"""What the attributes of nodes and edges mean, in whichever format they come."""

import ast
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from cqnb.errors import CqnbError, unknown
from cqnb.graph.structure import ROLES, Pair, Point

ROLE_OF = {
    **{role: role for role in ROLES},
    **dict.fromkeys(["unobserved", "unobservable", "unmeasured", "hidden", "latents"], "latent"),
    "exposures": "exposure",  # the plurals are pgmpy's
    "outcomes": "outcome",
    "adjustment": "adjusted",
}
FLAGS = ROLE_OF | {
    **dict.fromkeys(["e", "source"], "exposure"),
    **dict.fromkeys(["o", "target"], "outcome"),
    **dict.fromkeys(["u", "l"], "latent"),
    "a": "adjusted",
    "s": "selected",
}
SPELLING = "spelling"  # the attribute that holds a name, percent-encoded, if its format cannot

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_DIRECTIONS = {"forward": "->", "back": "<-", "both": "<->", "none": "--"}
_COORDINATE = r"\s*([-+]?(?:\d{1,9}(?:\.\d*)?|\.\d+)(?:[eE](?:-\d+|\+?0?\d))?)\s*"
_POSITION = re.compile(f"{_COORDINATE},{_COORDINATE}(?:,{_COORDINATE})?!?")


def role(key: str, value: str | None) -> tuple[str, bool] | None:
    """The role that an attribute gives or denies. ``value`` is None for a flag, as in [latent]."""
    if value is None:
        return (FLAGS[key], True) if key in FLAGS else None
    if key == "label" and value.lower() == "unobserved confounders":  # DoWhy's name for them
        return "latent", True
    if not value or (key not in ROLE_OF and key != "observed"):  # Graphviz blanks what is not set
        return None
    if (truth := _TRUTH.get(value.lower())) is None:
        raise CqnbError(f"{key} is either true or false, not {value!r}.")
    return ("latent", not truth) if key == "observed" else (ROLE_OF[key], truth)


def spelt(spelling: str) -> str:
    """The name in the attribute ``SPELLING``."""
    try:
        return unquote(spelling, errors="surrogatepass")
    except UnicodeDecodeError:
        raise CqnbError(f"{SPELLING} must be a name in percent-encoded UTF-8.") from None


def position(text: str) -> Point:
    """A position that is written as "x,y"."""
    if not (found := _POSITION.fullmatch(text)):
        raise CqnbError('A position is two numbers, as in pos="1,2.5".')
    return float(found[1]), float(found[2])


def flipped(at: Point) -> Point:
    """From a y that grows upwards, as in Graphviz, to one that grows downwards; or back."""
    return at[0], 0 - at[1]


def direction(look: Mapping[str, str]) -> str:
    """The arrow that Graphviz would draw for an edge with these attributes."""
    if "invis" in look.get("style", ""):
        raise CqnbError("An invisible edge may or may not be a cause. Remove it.")
    if (given := look.get("dir") or "forward") not in _DIRECTIONS:
        raise CqnbError(unknown("direction", given, _DIRECTIONS))
    arrow = _DIRECTIONS[given]
    if look.get("arrowhead") == "none":
        arrow = arrow.rstrip(">")
    if look.get("arrowtail") == "none":
        arrow = arrow.lstrip("<")
    return arrow


def confounds(value: Any) -> list[Pair]:
    """A graph's attribute ``confounds``: pairs, which Graphviz and GML keep as text."""
    try:
        found = _literal(value or ())
        if isinstance(found, tuple) and found and all(isinstance(end, str) for end in found):
            found = [found]
        return [(str(a), str(b)) for a, b in map(_literal, found)]
    except (ValueError, TypeError, SyntaxError, RecursionError):
        raise CqnbError(f"confounds must be pairs of nodes, not {value!r}.") from None


def _literal(value: Any) -> Any:
    while isinstance(value, str):  # pydot adds quotes of its own
        value = ast.literal_eval(value)
    return value
