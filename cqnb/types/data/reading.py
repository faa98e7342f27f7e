"""From data as people have it to ``Cases``. No row is dropped and no column is guessed at."""

import re
from collections.abc import Hashable, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cqnb.errors import CqnbError, LimitError, listing
from cqnb.graph import DAG
from cqnb.tables import MISSING, as_pandas, binary, column, find_column, fold, is_blank
from cqnb.types.data.cases import Cases
from cqnb.types.data.events import read_events

MAX_CASES = 10**9
_COUNT_COLUMNS = {"count", "counts", "freq", "frequency", "n"}
_LONE_COUNT_COLUMNS = {"0", "size", "cases"}  # counts, if no other column and no pattern repeats


def read_cases(dag: DAG, data: Any) -> Cases:
    """Read a table of cases, a table of counts, or a dict of event to count."""
    nodes = dag.projection().nodes
    if isinstance(data, Cases) and data.nodes == nodes:
        return data
    data = unindexed(data, nodes)
    if data is None or isinstance(data, pd.Series):
        data = {} if data is None else data
        return _from_events(dag, list(data.keys()), [count for _, count in data.items()])
    if isinstance(data, Mapping) and not any(map(np.ndim, data.values())):
        return _from_events(dag, list(data), list(data.values()))
    frame = as_pandas(data)
    if _is_compact(frame, nodes):
        events, counts = column(frame, "event"), column(frame, "count")
        filled = ~(is_blank(events) & is_blank(counts))
        # pandas reads the event "None" as a missing value.
        names = events.astype(object).where(events.notna(), "None")
        return _from_events(dag, names[filled].tolist(), counts[filled].tolist())
    values, others = read_columns(frame, nodes)
    return Cases.tally(nodes, values, _frequencies(others, nodes, values))


def read_columns(
    frame: pd.DataFrame, nodes: Sequence[str]
) -> tuple[NDArray[np.int8], pd.DataFrame]:
    """Each row's value for each node, and the columns that are no node's."""
    labels = match_columns(frame, nodes)
    others = frame.drop(columns=list(labels.values()))
    for node in nodes:
        if node not in labels:
            _refuse_near_miss(node, others)
    if not labels and frame.size:
        one = " Was the file read with the wrong separator?" * (len(frame.columns) == 1)
        raise CqnbError(
            f"No column matches a node. The columns are {listing(map(repr, frame.columns))}, "
            f"and the nodes are {listing(map(repr, nodes))}.{one}"
        )
    values = np.full((len(frame), len(nodes)), MISSING, dtype=np.int8, order="F")
    for place, node in enumerate(nodes):
        if node in labels:
            values[:, place] = binary(frame[labels[node]])
    return values, others


def match_columns(frame: pd.DataFrame, nodes: Sequence[str]) -> dict[str, Hashable]:
    """The label of each node's column. An exact name wins over one in another letter case."""
    alike: dict[str, list[Hashable]] = {fold(node): [] for node in nodes}
    for label in frame.columns:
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


def unindexed(data: Any, nodes: Sequence[str]) -> Any:
    """The data with a column for each node that pandas holds in the index.

    With no nodes yet, every named level of the index counts as one.
    """
    is_counts = isinstance(data, pd.Series) and data.name in (None, "count")  # as from groupby
    frame = data.to_frame("count") if is_counts else data
    if not isinstance(frame, pd.DataFrame):
        return data
    named = [name for name in frame.index.names if name is not None]
    wanted = set(map(fold, nodes or named)) - set(map(fold, frame.columns))
    levels = [name for name in named if fold(name) in wanted]
    return frame.reset_index(levels) if levels else data


def _refuse_near_miss(node: str, others: pd.DataFrame) -> None:
    wanted = re.sub(r"[\W_]", "", fold(node))
    for place, label in enumerate(others.columns):
        found = re.sub(r"[\W_]", "", fold(label))
        matcher = SequenceMatcher(None, wanted, found)
        shared = sum(block.size for block in matcher.get_matching_blocks())
        one_slip = shared >= max(len(wanted), len(found), 2) - 1 and (
            shared > 2 or len(wanted) != len(found)
        )
        if (one_slip or matcher.ratio() >= 0.8) and _has_two_values(others.iloc[:, place]):
            raise CqnbError(
                f"The node {node!r} has no column, but there is one called {label!r}. Rename it "
                f"to {node!r} or, if it is something else and {node!r} was not observed, drop it."
            )


def _has_two_values(values: pd.Series) -> bool:
    try:
        binary(values)
    except CqnbError:
        return values.nunique() <= 2
    return True


def _is_compact(frame: pd.DataFrame, nodes: Sequence[str]) -> bool:
    if find_column(frame, "event") is None or find_column(frame, "count") is None:
        return False
    named_event = any(fold(node) == "event" for node in nodes)
    events = column(frame, "event").astype(str)
    return not named_event and (
        not match_columns(frame, nodes) or bool(events.str.contains(r"\D[01]$").any())
    )


def _frequencies(
    others: pd.DataFrame, nodes: tuple[str, ...], values: NDArray[np.int8]
) -> NDArray[np.int64] | None:
    """The counts, where each row stands for all the cases that share its values."""
    label = next((label for label in others.columns if fold(label) in _COUNT_COLUMNS), None)
    lone = len(others.columns) == 1 and fold(others.columns[0]) in _LONE_COUNT_COLUMNS
    if lone and len(Cases.tally(nodes, values).counts) == len(values):
        label = others.columns[0]
    if label is None:
        return None
    counts = column(others, label)
    filled = ~is_blank(counts) | (values != MISSING).any(axis=1)
    if len(Cases.tally(nodes, values[filled]).counts) < filled.sum():  # some patterns repeat
        shown = pd.DataFrame(values, others.index)
        rest = pd.concat([shown, others.drop(columns=label)], axis=1)[filled]
        if rest.duplicated().any() or any(cells.is_unique for _, cells in rest.items()):
            return None  # cases, with or without an identifier, and not cells of a table
        raise CqnbError(
            f"Is each row one case, or as many as its {label!r} says? Drop that column, or add "
            "it up over the rows that agree on every node, as with DataFrame.groupby."
        )
    return _counts(others.index.tolist(), counts.astype(object).where(filled, 0).tolist(), "row")


def _from_events(dag: DAG, events: list[Any], counts: list[Any]) -> Cases:
    nodes = dag.projection().nodes
    values = read_events(nodes + dag.latent, events)[:, : len(nodes)]
    return Cases.tally(nodes, values, _counts(events, counts, "event"))


def _counts(labels: list[Any], counts: list[Any], kind: str) -> NDArray[np.int64]:
    numbers = []
    for label, count in zip(labels, counts, strict=True):
        try:
            number = float(count)
        except (TypeError, ValueError, OverflowError):
            number = np.nan
        if not (number >= 0 and number.is_integer()):
            raise CqnbError(
                f"The count of {kind} {label!r} is {count!r}. Counts are whole numbers, 0 or more."
            )
        numbers.append(number)
    if sum(numbers) > MAX_CASES:
        raise LimitError(f"The counts pass the limit of {MAX_CASES:,} cases. Use a sample.")
    return np.array(numbers, dtype=np.int64)
