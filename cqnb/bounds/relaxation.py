"""From a graph and its observed probabilities to the programme that bounds a query.

Nodes that confounds or unseen parents tie together form a group, whose joint types may have any
shares that give the observed kernels. That is exact if all of a group's nodes are confounded with
each other. Otherwise it forgets some independences, so the bounds are valid but may be wide.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, combinations

import numpy as np

from cqnb.bounds.blocks import Block, Evidence, split_blocks
from cqnb.bounds.polynomial import PatternPolynomial
from cqnb.bounds.region import GroupShares, Programme
from cqnb.bounds.responses import OPEN, AllowedTypes, Patterns, Responses, distinct_rows, expand
from cqnb.graph.estimands.arithmetic import Evaluator, Grid
from cqnb.graph.estimands.identification import districts
from cqnb.graph.estimands.kernels import find_kernel
from cqnb.graph.structure import Graph, reach, reach_within
from cqnb.query.domains import Domains
from cqnb.query.identification import mentioned, seen_graph
from cqnb.query.syntax import Mean

_MAX_SEARCHED = 6  # nodes in a group whose every subset is searched for a kernel


@dataclass(frozen=True, eq=False)
class Relaxation:
    """``evaluator`` has the probabilities of the ``seen`` nodes, at each of some ``draws``.

    Each of the ``clues`` holds joint probabilities of those and further nodes, NaN if not known.
    If ``lenient``, probabilities that break an inequality still get bounds, fit for averaging.
    """

    graph: Graph
    domains: Domains
    restrictions: Sequence[AllowedTypes]
    seen: frozenset[str]
    evaluator: Evaluator
    draws: int
    clues: Sequence[Grid] = ()
    lenient: bool = False

    @cached_property
    def groups(self) -> list[tuple[str, ...]]:
        links = {node: list(others) for node, others in self.graph.spouses_of.items()}
        for parent, child in self.graph.arrows_from(self.graph.rank.keys() - self.seen):
            links[parent].append(child)
            links[child].append(parent)
        for restriction in self.restrictions:
            tied = links.keys() & restriction.owners
            for node in tied:
                links[node] += tied
        return list(dict.fromkeys(self.graph.ordered(reach(links, [node])) for node in links))

    def programme(self, totals: Sequence[Mean]) -> Programme:
        causes = reach(self.graph.parents_of, set().union(*map(mentioned, totals)))
        groups = [group for group in self.groups if not causes.isdisjoint(group)] or self.groups[:1]
        responses = Responses(self.graph, self.domains, tuple(chain(*groups)))
        patterns, weights = expand(responses, totals)
        factors, shares = [], []
        for group in groups:
            own = patterns[:, responses.of(group)]
            first, kind = distinct_rows(own)
            blocks = self.blocks(group, own[first]) if (own != OPEN).any() else []
            factors.append(kind)
            shares.append(GroupShares(group, len(first), [b for b in blocks if len(b.patterns)]))
        return Programme(
            PatternPolynomial(np.column_stack(factors), weights[:, :, None, None]), shares
        )

    def is_exact(self, programme: Programme, drawn: Graph) -> bool:
        """Whether nothing was forgotten about the groups that can move a programme's totals."""
        free = [programme.groups[number].nodes for number in programme.freedom]
        pairs = (pair for group in free for pair in combinations(group, 2))
        further = [{*clue.variables} - self.seen for clue in self.clues]
        return all(a in drawn.spouses_of[b] for a, b in pairs) and all(
            any(nodes <= {*group} for group in self.groups) for nodes in further
        )

    def blocks(self, group: tuple[str, ...], patterns: Patterns | None = None) -> list[Block]:
        """A group's blocks, which keep together the responses of each of some patterns."""
        responses = Responses(self.graph, self.domains, group)
        if patterns is None:
            patterns = np.empty((0, responses.count), dtype=np.int8)
        own = [each for each in self.restrictions if not {*each.owners}.isdisjoint(group)]
        blocks = split_blocks(responses, patterns, list(self._evidence(group)), own, self.draws)
        return [replace(block, lenient=self.lenient) for block in blocks]

    def _evidence(self, group: tuple[str, ...]) -> Iterator[Evidence]:
        graph, kernels = seen_graph(self.graph, self.seen), {}
        seen = [node for node in group if node in self.seen]
        sizes = range(1, len(seen) + 1)
        if len(seen) <= _MAX_SEARCHED:
            subsets = [subset for size in sizes for subset in combinations(seen, size)]
        else:
            subsets = [tuple(seen[:size]) for size in sizes]
        found = (graph.ordered(each) for subset in subsets for each in districts(graph, subset))
        for district in dict.fromkeys(found):
            if kernel := find_kernel(graph, district):
                kernels[district] = kernel.value(self.evaluator)
                yield Evidence(self._with_unseen_causes(district), kernels[district])
        for clue in self.clues:
            if further := [node for node in group if node in {*clue.variables} - self.seen]:
                elsewhere = {*clue.variables} - self.seen - {*further}
                joint = self.evaluator.total([clue], sorted(elsewhere))
                parts = [kernels[graph.ordered(district)] for district in districts(graph, seen)]
                parts.append(self.evaluator.divide(joint, self.evaluator.total([joint], further)))
                nodes = self._with_unseen_causes([*seen, *further])
                yield Evidence(nodes, self.evaluator.total(parts, []))

    def _with_unseen_causes(self, nodes: Sequence[str]) -> tuple[str, ...]:
        hidden = self.graph.rank.keys() - self.seen
        return self.graph.ordered(reach_within(self.graph.parents_of, nodes, hidden))
