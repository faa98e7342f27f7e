"""Worlds with a hidden cause for each confound, in which any counterfactual can be read off."""

from itertools import combinations

import numpy as np
import pandas as pd

import cqnb
from cqnb.query.domains import Domain
from cqnb.query.questions import questions
from cqnb.query.syntax import evaluate


class World:
    """Each node is a random function of its parents, its hidden causes and a noise of its own."""

    def __init__(self, dag, rng, values=None, noise=3):
        self.dag = dag = cqnb.DAG(dag) if isinstance(dag, str) else dag
        self.sizes = dict.fromkeys(dag.nodes, 2) | (values or {})
        shape = [2] * len(dag.confounds) + [max(noise, size) for size in self.sizes.values()]
        states = np.indices(shape).reshape(len(shape), -1)
        chances = [rng.dirichlet(np.full(size, 4)) for size in shape]
        self.weights = np.prod([p[state] for p, state in zip(chances, states, strict=True)], 0)
        self.inputs, self.tables = {}, {}
        for place, node in enumerate(dag.nodes, len(dag.confounds)):
            hidden = [n for n, pair in enumerate(dag.confounds) if node in pair]
            self.inputs[node] = tuple(states[[*hidden, place]])
            sizes = [*(self.sizes[p] for p in dag.parents(node)), *[2] * len(hidden), shape[place]]
            every_value = np.broadcast_to(np.arange(shape[place]) % self.sizes[node], sizes)
            self.tables[node] = rng.permuted(every_value, axis=-1)

    def values(self, do=None):
        found = {}
        for node in self.dag.nodes:
            parents = [found[parent] for parent in self.dag.parents(node)]
            found[node] = (do or {}).get(node, self.tables[node][*parents, *self.inputs[node]])
        return found

    def answer(self, query):
        def read(variable):
            do = {name.text: np.int64(evaluate(to, read)) for name, to in variable.settings}
            return self.values(do)[variable.name.text] + 0.0

        def average(mean):
            kept = np.prod(
                [self.weights, *(evaluate(c, read) + 0 * self.weights for c in mean.conditions)], 0
            )
            return (kept * evaluate(mean.expression, read)).sum() / kept.sum()

        domains = {node: Domain(tuple(range(size))) for node, size in self.sizes.items()}
        (question,) = questions(domains, query)
        return float(question.combine(map(average, question.means)))

    def counts(self, n=10**8, nodes=None):
        """The expected table of ``n`` cases."""
        table = pd.DataFrame(self.values()).assign(count=n * self.weights)
        table = table.groupby(list(nodes or self.dag.nodes), as_index=False)["count"].sum()
        return table.round().astype(int)


def random_graph(rng, size, *, arrows=0.5, confounds=0.25, chain=0, max_parents=2):
    """Nodes A, B, ... in a random causal order. ``chain`` of them lie on a path of confounds."""
    order = [str(node) for node in rng.permutation(list("ABCDEFG"[:size]))]
    edges = [
        (str(parent), child)
        for place, child in enumerate(order)
        for parent in rng.permutation(order[:place])[:max_parents]
        if rng.random() < arrows
    ]
    linked = [str(node) for node in rng.permutation(order)[:chain]]
    pairs = list(zip(linked, linked[1:] + linked[: rng.integers(2)], strict=False))
    pairs += [pair for pair in combinations(order, 2) if rng.random() < confounds]
    return cqnb.DAG.from_edges(edges, pairs, order)
