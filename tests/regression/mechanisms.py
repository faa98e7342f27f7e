"""Random models of binary nodes in which every hidden cause is listed, so any query is exact."""

from itertools import combinations, product

import numpy as np

from cqnb import DAG
from cqnb.query.syntax import evaluate


class Mechanisms:
    """Each row is one state of all the hidden causes. A signed arrow never lowers its child."""

    def __init__(self, graph, rng, signs=()):
        self.graph = graph
        causes = {**dict.fromkeys(graph.nodes, 4), **dict.fromkeys(graph.confounds, 2)}
        states = np.array(list(product(*map(range, causes.values())))).T
        self.states = dict(zip(causes, states, strict=True))
        self.chances = np.prod(
            [rng.dirichlet([4] * size)[self.states[cause]] for cause, size in causes.items()], 0
        )
        self.responses = {}
        for node in graph.nodes:
            parents, shared = graph.parents(node), [c for c in graph.confounds if node in c]
            table = rng.integers(2, size=[2] * len(parents) + [2] * len(shared) + [4])
            table[..., 0], table[..., 1] = 0, 1  # so that every event can occur
            for axis, parent in enumerate(parents):
                if (parent, node) in signs:
                    table = np.maximum.accumulate(table, axis)
            self.responses[node] = table, [self.states[cause] for cause in [*shared, node]]

    def value(self, expression):
        def read(variable):
            world = {name.text: self.value(term) for name, term in variable.settings}
            return self.world(world)[variable.name.text]

        return evaluate(expression, read) + np.zeros(len(self.chances))

    def world(self, settings):
        values = dict(settings)
        for node, (table, hidden) in self.responses.items():
            if node not in values:
                parents = [values[parent].astype(int) for parent in self.graph.parents(node)]
                values[node] = table[*parents, *hidden].astype(float)
        return values

    def mean(self, expressions):
        return self.chances @ np.prod([1 + 0 * self.chances, *map(self.value, expressions)], 0)


def random_graph(rng, nodes=tuple("ABCDE")):
    pairs = list(combinations(nodes, 2))
    confounds = [pairs[place] for place in rng.permutation(len(pairs))[: rng.integers(4)]]
    return DAG.from_edges([pair for pair in pairs if rng.random() < 0.5], confounds, nodes)
