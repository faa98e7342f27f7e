"""Which column a name means, however loosely either was typed."""

import re
import unicodedata
from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher

import pandas as pd

from cqnb.errors import CqnbError, listing, unknown


def fold(name: object) -> str:
    """The form in which names compare: no outer spaces, byte-order mark or letter case."""
    text = str(name)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\ufeff", "")
    return text.strip().casefold()


def find_column(frame: pd.DataFrame, name: Hashable) -> Hashable | None:
    """Return the label of the one column that ``name`` means, or None."""
    if not isinstance(name, Hashable):
        raise CqnbError(f"Give a column's name, such as 'age', not a {type(name).__name__}.")
    matches = [label for label in frame.columns if label == name]
    matches = matches or [label for label in frame.columns if fold(label) == fold(name)]
    if len(matches) > 1:
        raise CqnbError(
            f"The columns {listing(map(repr, matches))} could each be {name!r}. Keep only one."
        )
    return matches[0] if matches else None


def label_of(frame: pd.DataFrame, name: Hashable) -> Hashable:
    """Return the label of the column that ``name`` means, or say which ones exist."""
    if (label := find_column(frame, name)) is None:
        raise CqnbError(unknown("column", name, map(str, frame.columns)))
    return label


def column(frame: pd.DataFrame, name: Hashable) -> pd.Series:
    """Return the column that ``name`` means, or say which ones exist."""
    return frame[label_of(frame, name)]


def match_columns(frame: pd.DataFrame, nodes: Sequence[str]) -> dict[str, Hashable]:
    """The label of each node's column. An exact name wins over one in another letter case."""
    alike: dict[str, list[Hashable]] = {fold(node): [] for node in nodes}
    for label in frame.columns.tolist() if nodes else ():
        alike.get(fold(label), []).append(label)
    labels: dict[str, Hashable] = {}
    for node in nodes:
        options = [label for label in alike[fold(node)] if label == node or label not in nodes]
        if len(options) > 1:
            options = [find_column(frame, node)]
        if options and options[0] in labels.values():
            raise CqnbError(f"The column {options[0]!r} could be either of two nodes. Rename it.")
        if options:
            labels[node] = options[0]
    return labels


def node_columns(
    frame: pd.DataFrame, nodes: Sequence[str], claimed: Sequence[Hashable] = ()
) -> dict[str, Hashable]:
    """As ``match_columns``, but refusing a column, unless ``claimed``, that looks misnamed."""
    labels = match_columns(frame, nodes)
    for node in nodes:
        if node not in labels:
            _refuse_near_miss(node, frame.drop(columns=[*labels.values(), *claimed]))
    if not labels and frame.size:
        hint = " Was the file read with the wrong separator?" if frame.shape[1] == 1 else ""
        raise CqnbError(
            f"No column matches a node. The nodes {listing(map(repr, nodes))} need a column each, "
            f"but the columns are {listing(map(repr, frame.columns))}.{hint}"
        )
    return labels


def _refuse_near_miss(node: str, spare: pd.DataFrame) -> None:
    wanted = _letters(node)
    for label, cells in spare.items():
        found = _letters(label)
        matcher = SequenceMatcher(None, wanted, found)
        shared = sum(block.size for block in matcher.get_matching_blocks())
        one_slip = shared >= max(len(wanted), len(found), 2) - 1
        # Short names are often one letter apart by chance, so the values must look alike too.
        short = one_slip and len(wanted) != len(found) and cells.astype("string").nunique() <= 2
        if matcher.ratio() >= 0.8 or (one_slip and shared > 2) or short:
            raise CqnbError(
                f"The node {node!r} has no column, but there is one called {label!r}. Rename it "
                f"to {node!r} or, if it is something else and {node!r} was not observed, drop it."
            )


def _letters(name: object) -> str:
    return re.sub(r"[\W_]", "", fold(name))
