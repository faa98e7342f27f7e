"""The adjustment set with the least asymptotic variance (Henckel, Perković and Maathuis 2022)."""

from collections.abc import Collection
from itertools import combinations

from cqnb.errors import LimitError
from cqnb.graph.answers import NodeSet
from cqnb.graph.reasoning.adjustment import adjustment_sets, back_door_graph
from cqnb.graph.reasoning.paths import Nodes, connected
from cqnb.graph.structure import Graph, reach, reach_within

MAX_COMPARED = 10  # covariates, when every set of them must be compared


def efficient_set(graph: Graph, xs: Nodes, ys: Nodes) -> NodeSet | None:
    """The valid set that is at least as precise as any other, whatever the effects' sizes."""
    if next(adjustment_sets(graph, xs, ys, "total"), None) is None:
        return None
    covariates = _Covariates(graph, xs, ys)
    best = covariates.predictors()
    if not covariates.is_surely_best(best):
        return covariates.best_of_all()
    return NodeSet(best)


class _Covariates:
    """The nodes that may be adjusted for, and how sets of them compare."""

    def __init__(self, graph: Graph, xs: Nodes, ys: Nodes) -> None:
        self.graph, self.xs, self.ys = graph, xs, ys
        self.back_doors, forbidden = back_door_graph(graph, xs, ys, "total")
        forbidden |= reach(graph.children_of, ys)
        self.allowed = set(graph.variables).difference(forbidden, xs)
        # With the mediators hidden, their causes become the outcome's own (Witte and others 2020).
        self.direct = graph.replace(
            latent=graph.rank.keys() - {*self.allowed, *xs, *ys}
        ).projection()

    def predictors(self) -> set[str]:
        """The outcome's parents, the nodes that confounds link it to, and their parents."""
        linked = reach_within(self.direct.spouses_of, self.ys, self.allowed)
        return linked.union(*(self.direct.parents_of[node] for node in linked)) & self.allowed

    def is_surely_best(self, nodes: set[str]) -> bool:
        """A quick proof, which never fails for ``predictors`` in a graph with no hidden cause."""
        return (
            self._is_valid(nodes)
            and not self._predicts(self.allowed - nodes, nodes)
            and all(map(self._costs_nothing, nodes))
        )

    def _costs_nothing(self, node: str) -> bool:
        """Whether each valid set either holds the node or separates it from the exposure."""
        direct, outcomes = self.direct, set(self.ys)
        if outcomes.intersection(direct.children_of[node]):
            return True
        if not direct.parents_of[node] and set() < set(direct.spouses_of[node]) <= outcomes:
            return True
        without = adjustment_sets(self.graph, self.xs, self.ys, "total", exclude=(node,))
        return next(without, None) is None

    def best_of_all(self) -> NodeSet | None:
        """Compare all valid sets; of two that are as good, take the smaller."""
        links = {node: self._neighbors(node) for node in self.direct.nodes}
        nodes = sorted(reach(links, self.ys, self.xs) & self.allowed)
        if len(nodes) > MAX_COMPARED:
            raise LimitError(
                f"Hidden causes mean that all sets of {len(nodes)} covariates must be compared, "
                f"but the limit is {MAX_COMPARED}. Choose among adjustment_sets() instead."
            )
        sizes = range(len(nodes), -1, -1)
        sets = (set(one) for size in sizes for one in combinations(nodes, size))
        valid = list(filter(self._is_valid, sets))
        best = None
        for one in valid:
            if best is None or self._is_as_good(one, best):
                best = one
        if best is None or not all(self._is_as_good(best, other) for other in valid):
            return None
        return NodeSet(best)

    def _neighbors(self, node: str) -> list[str]:
        direct = self.direct
        return [*direct.parents_of[node], *direct.children_of[node], *direct.spouses_of[node]]

    def _is_valid(self, nodes: Collection[str]) -> bool:
        return not connected(self.back_doors, self.xs, self.ys, [*nodes, *self.graph.selected])

    def _is_as_good(self, nodes: set[str], others: set[str]) -> bool:
        """The paper's Theorem 3.4: it explains no less of the outcome, no more of the exposure."""
        given = [*others, *self.graph.selected]
        explains_exposure = connected(self.graph, self.xs, nodes - others, given)
        return not explains_exposure and not self._predicts(others - nodes, nodes)

    def _predicts(self, nodes: set[str], known: set[str]) -> bool:
        return connected(self.graph, self.ys, nodes, [*known, *self.xs, *self.graph.selected])
