"""A graph while it is being read."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import product

from cqnb.errors import CqnbError
from cqnb.graph.structure import ROLES, CycleError, Graph, Pair, Point, check_size, item_key


@dataclass
class PartialGraph:
    """The parts found so far. ``names`` holds the name of each node that is known by an id."""

    nodes: set[str] = field(default_factory=set)
    edges: list[Pair] = field(default_factory=list)
    confounds: list[Pair] = field(default_factory=list)
    roles: dict[str, set[str]] = field(default_factory=lambda: {role: set() for role in ROLES})
    positions: dict[str, Point] = field(default_factory=dict)
    attributes: dict[str, dict[str, str | bool]] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)

    def link(
        self,
        left: Collection[str],
        arrow: str,
        right: Collection[str],
        attributes: Mapping[str, str | bool] | None = None,
    ) -> None:
        """Join each node on the left to each on the right."""
        if arrow not in ("->", "<-", "<->"):
            raise CqnbError("An edge needs a direction: ->, <- or <-> for a hidden cause.")
        if arrow == "<-":
            left, arrow, right = right, "->", left
        check_size(len(self.edges) + len(self.confounds) + len(left) * len(right))
        (self.confounds if arrow == "<->" else self.edges).extend(product(left, right))
        if attributes:
            for pair in product(left, right):
                self.attributes.setdefault(item_key(pair, arrow), {}).update(attributes)

    def assign(self, node: str, role: str, holds: bool = True) -> None:
        """Give a node a role, or take it away."""
        if holds:
            self.roles[role].add(node)
        else:
            self.roles[role].discard(node)

    def name_by_labels(self, labels: Mapping[str, str]) -> None:
        """Call nodes by their labels. One whose label is blank or not its alone keeps its id."""
        uses = Counter(labels.get(node, node) for node in self.nodes)
        self.names |= {
            n: label for n, label in labels.items() if label.strip() and uses[label] == 1
        }

    def graph(self) -> Graph:
        """The finished graph."""
        try:
            graph = Graph.from_edges(
                self.edges,
                self.confounds,
                self.nodes,
                positions=self.positions,
                attributes=self.attributes,
                **self.roles,
            )
        except CycleError as error:
            raise CycleError([self.names.get(node, node) for node in error.loop]) from None
        return graph.rename(self.names) if self.names else graph
