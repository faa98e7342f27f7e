"""What the editor edits."""

import dataclasses
import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

from cqnb.errors import CqnbError, LimitError
from cqnb.graph import DAG
from cqnb.graph.structure import Pair

MAX_NODES, MAX_EDGES = 1000, 3000


@dataclasses.dataclass(frozen=True, eq=False)
class Document:
    """A graph with roles and positions, signs on its arrows, and a host's own JSON settings."""

    dag: DAG
    signs: Mapping[Pair, str] = dataclasses.field(default_factory=dict)
    settings: Mapping[str, Any] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        check_size(self.dag)
        object.__setattr__(self, "signs", _checked_signs(self.signs, self.dag))
        object.__setattr__(self, "settings", _checked_settings(self.settings))

    def replace(self, **changes: Any) -> Self:
        """A copy with another ``dag``, ``signs`` or ``settings``. Signs go with their arrows."""
        if "dag" in changes and "signs" not in changes:
            arrows = set(changes["dag"].edges)
            changes["signs"] = {pair: sign for pair, sign in self.signs.items() if pair in arrows}
        return dataclasses.replace(self, **changes)

    @cached_property
    def contents(self) -> dict[str, Any]:
        """Everything in the document, ready for JSON."""
        signs = [[*arrow, sign] for arrow, sign in self.signs.items()]
        return {"graph": self.dag.to_dict(), "signs": signs, "settings": self.settings}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Document) and self.contents == other.contents


def check_size(dag: DAG) -> None:
    """Refuse a graph that is too large to edit."""
    nodes, edges = len(dag.nodes), len(dag.edges) + len(dag.confounds)
    if nodes > MAX_NODES or edges > MAX_EDGES:
        raise LimitError(
            f"The editor holds up to {MAX_NODES:,} nodes and {MAX_EDGES:,} edges, but this graph "
            f"has {nodes:,} and {edges:,}. Edit a part, with dag.subgraph(nodes)."
        )


def _checked_signs(signs: Mapping[Pair, str], dag: DAG) -> dict[Pair, str]:
    example = "Signs look like {('X', 'Y'): '+'}, with '+' or '-' for an arrow of the graph"
    if not isinstance(signs, Mapping):
        raise CqnbError(f"{example}, not {signs!r}.")
    arrows = set(dag.edges)
    for arrow, sign in signs.items():
        if arrow not in arrows or sign not in ("+", "-"):
            raise CqnbError(f"{example}, not {arrow!r}: {sign!r}.")
    return dict(sorted(signs.items()))


def _checked_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    try:
        return json.loads(json.dumps({**settings}, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise CqnbError(f"Settings must be a dict that JSON can hold: {error}.") from error
