"""Markov equivalence: the graphs that imply the same independencies among the observed nodes."""

from collections import deque
from collections.abc import Iterator
from itertools import combinations, permutations
from typing import Generic, TypeVar

from cqnb.errors import LimitError
from cqnb.graph.reasoning.paths import connected
from cqnb.graph.reasoning.separators import separators
from cqnb.graph.structure import CycleError, Graph, Pair, reach

G = TypeVar("G", bound=Graph)

MAX_SEARCHED_NODES = 100
MAX_DEAD_ENDS = 500


def members(graph: G) -> Iterator[G]:
    """The graph, then each equivalent one that differs by reversed arrows."""
    return _Search(graph).members() if _has_hidden_parts(graph) else _by_covered_arrows(graph)


def reversible_edges(graph: Graph) -> tuple[Pair, ...]:
    """The arrows that some equivalent graph reverses."""
    found = _Search(graph).reversible() if _has_hidden_parts(graph) else _not_compelled(graph)
    return tuple(edge for edge in graph.edges if edge in found)


def are_equivalent(graph: Graph, other: Graph) -> bool:
    """Whether two graphs have the same variables, and the same independencies among them."""
    return set(graph.variables) == set(other.variables) and _Separations(graph).hold_in(other)


def _has_hidden_parts(graph: Graph) -> bool:
    return bool(graph.confounds or graph.latent or graph.selected)


def _by_covered_arrows(graph: G) -> Iterator[G]:
    """Reversing arrows whose ends share their other parents reaches all (Chickering 1995)."""
    seen: set[frozenset[Pair]] = {frozenset()}
    queue = deque(seen)
    while queue:
        turned = queue.popleft()
        member = graph.replace(edges=[e[::-1] if e in turned else e for e in graph.edges])
        yield member
        for a, b in member.edges:
            if {a, *member.parents_of[a]} == set(member.parents_of[b]):
                following = turned - {(b, a)} if (b, a) in turned else turned | {(a, b)}
                if following not in seen:
                    seen.add(following)
                    queue.append(following)


def _not_compelled(graph: Graph) -> set[Pair]:
    """Chickering's labelling, which settles the arrows into each node from its last parent's."""
    compelled: dict[str, set[str]] = {}
    for node in graph.nodes:
        parents = compelled[node] = set(graph.parents_of[node])
        if parents:
            last = graph.parents_of[node][-1]
            if compelled[last] <= parents <= {last, *graph.parents_of[last]}:
                compelled[node] = compelled[last]
    return {(a, b) for a, b in graph.edges if a not in compelled[b]}


def _separator(graph: Graph, a: str, b: str) -> frozenset[str] | None:
    found = next(separators(graph, (a,), (b,), graph.latent, graph.selected), None)
    return None if found is None else found.difference(graph.selected)


class _Separations:
    """One separator for each pair that has any. The FCI algorithm shows that these fix the rest."""

    def __init__(self, graph: Graph) -> None:
        pairs = combinations(sorted(graph.variables), 2)
        self.separators = {pair: _separator(graph, *pair) for pair in pairs}

    def hold_in(self, graph: Graph) -> bool:
        joined = {tuple(sorted(pair)) for pair in graph.edges + graph.confounds}
        for (a, b), given in self.separators.items():
            if given is not None and connected(graph, [a], [b], [*given, *graph.selected]):
                return False
        apart = (pair for pair, given in self.separators.items() if given is None)
        return all(pair in joined or _separator(graph, *pair) is None for pair in apart)


class _Search(Generic[G]):
    """With hidden parts, directions are tried one by one, and each choice forces others."""

    def __init__(self, graph: G) -> None:
        if len(graph.variables) > MAX_SEARCHED_NODES:
            raise LimitError(
                f"With confounds, latent or selected nodes, equivalent graphs are sought for at "
                f"most {MAX_SEARCHED_NODES} observed nodes. Ask about a part, with dag.subgraph."
            )
        self.graph, self.separations, self.dead_ends = graph, _Separations(graph), 0
        variables = set(graph.variables)
        self.fixed = {edge for edge in graph.edges if not variables.issuperset(edge)}
        self.forces: dict[Pair, list[Pair]] = {
            arrow: [] for a, b in graph.edges for arrow in ((a, b), (b, a))
        }
        for node in graph.variables:
            self._constrain(node)

    def _constrain(self, middle: str) -> None:
        """Between two separable neighbours, a node stays a collider or stays none."""
        graph = self.graph
        drawn = {parent: (parent, middle) for parent in graph.parents_of[middle]}
        drawn |= {child: (middle, child) for child in graph.children_of[middle]}
        for a, b in permutations({*drawn, *graph.spouses_of[middle]}, 2):
            given = self.separations.separators.get((min(a, b), max(a, b)))
            if given is None or b not in drawn:
                continue
            if middle not in given or a in graph.spouses_of[middle]:
                self.fixed.add(drawn[b])
            else:
                self.forces[a, middle].append((middle, b))

    def members(self, *required: Pair) -> Iterator[G]:
        """The equivalent graphs that have the ``required`` arrows."""
        stack = [self._with_forced(set(), [*self.fixed, *required])]
        while stack:
            arrows = stack.pop()
            member = self._acyclic(arrows)
            undecided = (e for e in self.graph.edges if e not in arrows and e[::-1] not in arrows)
            if member is not None and (edge := next(undecided, None)):
                stack += [self._with_forced(arrows, [arrow]) for arrow in (edge[::-1], edge)]
            elif member is not None and self.separations.hold_in(member):
                self.dead_ends = 0
                yield member
            else:
                self._count_dead_end()

    def reversible(self) -> set[Pair]:
        found: set[Pair] = set()
        kept = self._with_forced(set(), list(self.fixed))
        for a, b in self.graph.edges:
            if (a, b) not in found and (a, b) not in kept:
                if (member := next(self.members((b, a)), None)) is None:
                    self.fixed.add((a, b))
                else:
                    found.update(set(self.graph.edges).difference(member.edges))
        return found

    def _with_forced(self, arrows: set[Pair], chosen: list[Pair]) -> set[Pair]:
        return arrows | reach(self.forces, chosen, arrows)

    def _acyclic(self, arrows: set[Pair]) -> G | None:
        try:
            return self.graph.replace(edges=arrows)
        except CycleError:
            return None

    def _count_dead_end(self) -> None:
        self.dead_ends += 1
        if self.dead_ends > MAX_DEAD_ENDS:
            raise LimitError(
                "Hidden causes leave too many ways to turn the arrows of this graph to try them "
                "all. Ask about a part, with dag.subgraph, or test one graph with is_equivalent."
            )
