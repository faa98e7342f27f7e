"""Data that outlives the graph: every binary column, whichever of them are drawn just now."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from cqnb.errors import CqnbError, listing
from cqnb.graph import DAG
from cqnb.graph.names import as_name
from cqnb.tables import MISSING, as_pandas, binary, column, find_column, fold, is_blank
from cqnb.types.data.cases import Cases
from cqnb.types.data.reading import match_columns, read_cases, unindexed

_NAME_IN_EVENT = re.compile(r"[\s,;&]*(.+?)[\s=]*[01](?!\d)")


@dataclass(frozen=True, eq=False)
class Dataset:
    """Counted cases over named columns. ``unreadable`` says what is wrong with the others."""

    cases: Cases
    unreadable: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, data: Any, dag: DAG) -> Self:
        """Read data in any form that ``model.update`` takes, refusing what it would refuse."""
        if isinstance(data, Cases):
            return cls(data)
        data = unindexed(data, dag.nodes)
        if dag.observed:
            read_cases(dag, data)
        if (events := _events(data)) is not None:
            found = [name for event in events for name in _NAME_IN_EVENT.findall(str(event))]
            return cls(read_cases(DAG.from_edges(nodes=dag.nodes or found), data))
        frame = as_pandas(data)
        drawn = {label: node for node, label in match_columns(frame, dag.nodes).items()}
        names, unreadable = [], {}
        for label, values in frame.items():
            name = drawn.get(label) or str(label).replace("\ufeff", "").strip()
            try:
                if name and (label in drawn or fold(name) != "count"):
                    names += [name] if (binary(values) != MISSING).any() else []
            except CqnbError as error:
                unreadable[name] = str(error)
        if not names and frame.size and not drawn:
            raise CqnbError(
                f"None of the columns {listing(map(repr, frame.columns))} holds only 0/1, yes/no "
                "or true/false. Recode them, and check the separator if they came from a file."
            )
        weighted = frame.drop(columns=[label for label in drawn if drawn[label] not in names])
        return cls(read_cases(DAG.from_edges(nodes=names), weighted if names else None), unreadable)

    @classmethod
    def restore(cls, stored: Mapping[str, Any]) -> Self:
        """The opposite of ``store``."""
        table = np.array(stored["rows"], dtype=np.int64).reshape(-1, len(stored["columns"]) + 1)
        return cls(Cases(tuple(stored["columns"]), table[:, :-1].astype(np.int8), table[:, -1]))

    def store(self) -> dict[str, Any]:
        """The counts, ready for JSON."""
        rows = np.column_stack([self.cases.values, self.cases.counts]).tolist()
        return {"columns": list(self.cases.nodes), "rows": rows}

    @property
    def columns(self) -> list[str]:
        """The columns that hold at least one value."""
        empty = set(self.cases.unobserved)
        return [name for name in self.cases.nodes if name not in empty]

    def match(self, nodes: Sequence[str], links: Mapping[str, str]) -> dict[str, str]:
        """Each node's column: the one that it kept through a rename, or the one of its name."""
        known = dict.fromkeys([*self.columns, *map(as_name, self.unreadable)])
        linked = {node: links[node] for node in nodes if links.get(node) in known}
        free = pd.DataFrame(columns=[name for name in known if name not in linked.values()])
        by_name = match_columns(free, [node for node in nodes if node not in linked])
        return linked | {node: str(name) for node, name in by_name.items()}

    def over(self, nodes: tuple[str, ...], columns: Mapping[str, str]) -> Cases:
        """The cases as a model of these nodes sees them, summed over the other columns."""
        values = np.full((len(self.cases.counts), len(nodes)), MISSING, dtype=np.int8)
        for place, node in enumerate(nodes):
            if name := columns.get(node):
                if name in self.unreadable:
                    raise CqnbError(self.unreadable[name])
                values[:, place] = self.cases.values[:, self.cases.nodes.index(name)]
        seen = (values != MISSING).any(axis=1)
        return Cases.tally(nodes, values[seen], self.cases.counts[seen])


def _events(data: Any) -> list[Any] | None:
    """The names of the events, if the data are counts of events."""
    if data is None:
        return []
    if isinstance(data, pd.Series) or (
        isinstance(data, Mapping) and not any(map(np.ndim, data.values()))
    ):
        return list(data.keys())
    frame = as_pandas(data)
    if find_column(frame, "event") is None or find_column(frame, "count") is None:
        return None
    events = column(frame, "event")
    filled = events[~is_blank(events)].astype(str)
    return filled.tolist() if filled.str.contains(r"\D[01]\s*$").any() else None
