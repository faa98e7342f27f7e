"""Minimal d-separating sets, found as cuts in the moral graph of the ancestors."""

from collections import deque
from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from cqnb.graph.answers import NodeSet
from cqnb.graph.names import quote
from cqnb.graph.reasoning.paths import Nodes
from cqnb.graph.structure import Graph, Wiring, reach, reach_within

_SORTED = 20


class Independence(NamedTuple):
    """The claim that ``x`` and ``y`` are independent once ``given`` is known."""

    x: str
    y: str
    given: NodeSet

    def __repr__(self) -> str:
        condition = f" | {', '.join(map(quote, self.given))}" if self.given else ""
        return f"{quote(self.x)} ⊥ {quote(self.y)}{condition}"


class MoralGraph:
    """The ancestors of some nodes, with every family married, in linear space.

    A family is a set of nodes linked by confounds, with their parents. Two nodes are neighbours
    when they share a family. Nodes that are always conditioned on are left out.
    """

    def __init__(self, wiring: Wiring, nodes: Nodes, conditioned: Nodes = ()) -> None:
        self.nodes = reach(wiring.parents_of, nodes + conditioned)
        self._members: list[set[str]] = []
        self._families: dict[str, list[int]] = {node: [] for node in self.nodes}
        placed: set[str] = set()
        for node in self.nodes:
            if node not in placed:
                district = reach_within(wiring.spouses_of, [node], self.nodes)
                placed |= district
                family = district.union(*map(wiring.parents_of.__getitem__, district))
                family.difference_update(conditioned)
                for member in family:
                    self._families[member].append(len(self._members))
                self._members.append(family)

    def border(self, start: Nodes, stops: Collection[str]) -> frozenset[str]:
        """The ``stops`` that can be reached from ``start`` without passing another."""
        seen, crossed = set(start), set()
        queue = list(start)
        border: list[str] = []
        for node in queue:
            for family in self._families[node]:
                if family not in crossed:
                    crossed.add(family)
                    for member in self._members[family]:
                        if member not in seen:
                            seen.add(member)
                            (border if member in stops else queue).append(member)
        return frozenset(border)


def separators(
    wiring: Wiring, near: Nodes, far: Nodes, excluded: Collection[str], included: Nodes = ()
) -> Iterator[NodeSet]:
    """Every minimal d-separator that holds ``included``, the first being closest to ``near``.

    Each leads to the next by moving one of its nodes to the near side (Kloks and Kratsch 1998).
    """
    moral = MoralGraph(wiring, near + far, included)
    stops = moral.nodes.difference(excluded, near, included).union(far)
    if not (closest := moral.border(near, stops)).isdisjoint(far):
        return
    queue = deque([moral.border(far, closest) if closest else closest])
    seen = set(queue)
    neighbors: dict[str, frozenset[str]] = {}
    yield NodeSet(queue[0].union(included))
    while queue:
        separator = queue.popleft()
        for node in sorted(separator):
            if node not in neighbors:
                neighbors[node] = moral.border((node,), stops)
            if neighbors[node].isdisjoint(far):
                moved = moral.border(far, separator | neighbors[node])
                if moved not in seen:
                    seen.add(moved)
                    queue.append(moved)
                    yield NodeSet(moved.union(included))


def inseparable(
    wiring: Wiring, node: str, excluded: Collection[str], conditioned: Nodes = ()
) -> frozenset[str]:
    """The ancestors of a node that no set without ``excluded`` can separate from it."""
    moral = MoralGraph(wiring, (node,), conditioned)
    return moral.border((node,), moral.nodes.difference(excluded))


def smallest_first(sets: Iterator[NodeSet]) -> Iterator[NodeSet]:
    """Sort the first few sets by size and name, which on most graphs is all of them."""
    yield from sorted(islice(sets, _SORTED), key=lambda nodes: (len(nodes), list(nodes)))
    yield from sets


def implied_independencies(graph: Graph, *, one_per_pair: bool = False) -> Iterator[Independence]:
    """For each pair of observed nodes, every minimal observed set that separates them.

    Selected nodes are always conditioned on, and so are never named.
    """
    latent = set(graph.latent)
    for place, later in enumerate(graph.variables):
        adjacent = inseparable(graph, later, latent, graph.selected)
        for earlier in islice(graph.variables, place):
            if earlier not in adjacent:
                sets = separators(graph, (later,), (earlier,), latent, graph.selected)
                found = smallest_first(NodeSet(one.difference(graph.selected)) for one in sets)
                for given in islice(found, 1 if one_per_pair else None):
                    yield Independence(min(earlier, later), max(earlier, later), given)


def markov_blanket(graph: Graph, node: str) -> NodeSet:
    """The smallest set of observed nodes that separates a node from all other observed ones."""
    selected = tuple(other for other in graph.selected if other != node)
    moral = MoralGraph(graph, (node, *graph.observed), selected)
    return NodeSet(moral.border((node,), set(graph.observed)))
