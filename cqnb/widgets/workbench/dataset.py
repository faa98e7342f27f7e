"""Data that outlives the graph: every binary column, whichever of them are drawn just now."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from cqnb import tables
from cqnb.errors import CqnbError, listing
from cqnb.graph import DAG
from cqnb.graph.names import as_name
from cqnb.query.domains import BINARY
from cqnb.tables import MISSING, Counts, match_columns
from cqnb.types.data.cases import Cases
from cqnb.types.data.reading import counted_events, read_cases

_NAME_IN_EVENT = re.compile(r"[\s,;&]*(.+?)[\s=]*[01](?!\d)")


@dataclass(frozen=True, eq=False)
class Dataset:
    """Counted cases over named columns. ``unreadable`` says what is wrong with the others."""

    cases: Cases
    unreadable: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, data: Any, dag: DAG, counts: Counts = None) -> Self:
        """Read data in any form that ``model.update`` takes, refusing what types would refuse."""
        if isinstance(data, Cases):
            return cls(data)
        if (events := counted_events(data, dag.observed, counts)) is not None:
            if dag.observed:
                read_cases(dag, data, counts=counts)
            found = [name for event in events.index for name in _NAME_IN_EVENT.findall(str(event))]
            return cls(read_cases(DAG.from_edges(nodes=dag.nodes or found), events))
        frame = tables.read_frame(data, dag.nodes)
        drawn = {label: node for node, label in match_columns(frame, dag.nodes).items()}
        offered, unreadable = _binary_columns(frame, drawn)
        if refused := [node for node in dag.observed if node in unreadable]:
            raise CqnbError(unreadable[refused[0]])
        if dag.observed:
            read_cases(dag, data, counts=counts)
        if not offered and frame.size and not drawn:
            raise CqnbError(
                f"None of the columns {listing(map(repr, frame.columns))} holds only 0/1, yes/no "
                "or true/false. Recode them, and check the separator if they came from a file."
            )
        used = [label for label in drawn if drawn[label] in dag.observed] or [
            label for label in offered if label != counts and tables.fold(label) != "count"
        ]
        rest, cases = tables.count_rows(data, frame, used, counts)
        columns = {
            name: tables.read_column(name, rest[label], kind="binary")
            for label, name in offered.items()
            if label in rest
        }
        table = tables.Table(columns, None if cases is None else cases.astype(np.int64))
        counted = set(map(_name, frame.columns.difference(rest.columns)))
        unreadable = {name: why for name, why in unreadable.items() if name not in counted}
        return cls(
            read_cases(DAG.from_edges(nodes=list(columns)), table if columns else None), unreadable
        )

    @classmethod
    def restore(cls, stored: Mapping[str, Any]) -> Self:
        """The opposite of ``store``."""
        table = np.array(stored["rows"], dtype=np.int64).reshape(-1, len(stored["columns"]) + 1)
        domains = dict.fromkeys(stored["columns"], BINARY)
        return cls(Cases(domains, table[:, :-1].astype(np.int8), table[:, -1]))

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
        return Cases.tally(dict.fromkeys(nodes, BINARY), values[seen], self.cases.counts[seen])


def _binary_columns(
    frame: pd.DataFrame, drawn: Mapping[Hashable, str]
) -> tuple[dict[Hashable, str], dict[str, str]]:
    """The name of each column that can be a node, and why each of the others cannot."""
    offered, unreadable = {}, {}
    for label, values in frame.items():
        name = drawn.get(label) or _name(label)
        try:
            if name and (tables.binary(values) != MISSING).any():
                offered[label] = name
        except CqnbError as error:
            unreadable[name] = (
                f"{error} A workbench needs binary nodes, while model.update also takes numbers "
                "and categories."
            )
    return offered, unreadable


def _name(label: Hashable) -> str:
    return str(label).replace("\ufeff", "").strip()
