"""The distribution of a district when its parents are set, whatever the nodes are called.

A formula for it takes the nodes in a causal order. Where probabilities do not quite obey the
graph, two orders give two values, so the value here is the mean over orders that only names
could choose between.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, groupby, islice, permutations, product

import numpy as np

from cqnb.graph.estimands.algebra import Formula
from cqnb.graph.estimands.arithmetic import Evaluator, Grid
from cqnb.graph.estimands.identification import descend, district_formula
from cqnb.graph.structure import Graph, reach

MAX_ORDERS = 120


@dataclass(frozen=True)
class DistrictKernel:
    """Formulas that are equal under the graph, in the ``variables``: a district and its parents."""

    variables: tuple[str, ...]
    formulas: tuple[Formula, ...]

    def value(self, evaluator: Evaluator) -> Grid:
        """The mean of those formulas that are defined."""
        shape = [evaluator.sizes[name] for name in self.variables]
        total, count = np.zeros([*shape, 1]), np.zeros(1)
        for formula in self.formulas:
            values = evaluator.value(formula).spread(self.variables)
            total = total + evaluator.where(values >= 0, values, 0.0)
            count = count + (values >= 0)
        return Grid(self.variables, total / evaluator.where(count > 0, count, np.nan))


def find_kernel(graph: Graph, district: Collection[str]) -> DistrictKernel | None:
    """The kernel of nodes that confounds link, if a graph without latent nodes identifies it."""
    descent = descend(graph, set(district), reach(graph.parents_of, district))
    if descent[-1] != set(district):
        return None
    variables = {*district, *(parent for node in district for parent in graph.parents_of[node])}
    orders = islice(_orders(graph, descent[0]), MAX_ORDERS)
    formulas = (district_formula(graph, descent, order, variables) for order in orders)
    return DistrictKernel(tuple(sorted(variables)), tuple(dict.fromkeys(formulas)))


def _orders(graph: Graph, nodes: set[str]) -> Iterator[tuple[str, ...]]:
    """Each causal order that sorts nodes by their place in the graph."""

    def place(node: str) -> tuple[int, ...]:
        links = (graph.spouses_of, graph.parents_of, graph.children_of)
        return len(reach(graph.parents_of, [node])), *(len(each[node]) for each in links)

    ties = [list(tied) for _, tied in groupby(sorted(graph.ordered(nodes), key=place), place)]
    shuffles = (islice(permutations(tied), MAX_ORDERS) for tied in ties)
    return (tuple(chain(*parts)) for parts in product(*shuffles))
