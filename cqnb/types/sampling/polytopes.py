"""The polytopes on which a group of confounded nodes gives its events the same probabilities.

A group's nodes form a tree: each is conditioned on the joint types of the nodes just below it,
which are independent of each other. That independence is linear in one branch while the others are
held, so there is a polytope for each path from the top node down to a leaf.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from cqnb.arrays import Floats, Indices
from cqnb.tables import MISSING
from cqnb.types.circuits.mechanism import ABSENT, Mechanism
from cqnb.types.parameters.layout import Layout
from cqnb.types.sampling.sweeps import TypePolytope


@dataclass(frozen=True, eq=False)
class NodeGroup:
    """The node ``top``, and all those on whose types it is conditioned."""

    layout: Layout
    alphas: Floats
    top: str

    @cached_property
    def mechanisms(self) -> dict[str, Mechanism]:
        """The top node's first."""
        every = self.layout.mechanisms
        return {node: every[node] for node in (self.top, *every[self.top].conditions)}

    @cached_property
    def inputs(self) -> list[str]:
        """The parents that lie outside the group."""
        parents = {parent for each in self.mechanisms.values() for parent in each.parents}
        return sorted(parents - set(self.mechanisms))

    @property
    def columns(self) -> list[str]:
        return [*self.inputs, *self.mechanisms]

    @property
    def weights(self) -> dict[str, float]:
        """The sum of each node's alphas."""
        return {node: self.alphas[self.parameters(node)].sum() for node in self.mechanisms}

    def parameters(self, node: str) -> Indices:
        index = self.mechanisms[node].index
        return index[index != ABSENT]

    @cached_property
    def paths(self) -> list[list[str]]:
        return list(self._paths(self.top))

    @property
    def types(self) -> dict[str, Indices]:
        """Each node's type in each possible joint type."""
        return self._joint_types[0]

    def factors(self, active: Indices) -> Indices:
        """The parameters whose product is each joint type's share, by place among the active."""
        return np.searchsorted(active, np.column_stack(list(self._joint_types[1].values())))

    def events(self, rows: Indices) -> NDArray[np.bool_]:
        """Which joint types give each event that rows of ``columns`` allow, as (event, type)."""
        for place, node in enumerate(self.columns):
            blank, size = rows[:, place] == MISSING, self.layout.mechanisms[node].size
            filled = rows[blank].repeat(size, axis=0)
            filled[:, place] = np.arange(len(filled)) % size
            rows = np.unique(np.vstack([rows[~blank], filled]), axis=0) if len(filled) else rows
        values = dict(zip(self.columns, np.unique(rows, axis=0).T[:, :, None], strict=True))
        agrees = [
            each.respond(self.types[node], [values[p] for p in each.parents]) == values[node]
            for node, each in self.mechanisms.items()
        ]
        return np.all(agrees, axis=0)

    def polytopes(self, events: NDArray[np.bool_], active: Indices) -> list[TypePolytope]:
        """For each path, the polytope on which the events keep their probabilities, if any."""
        from scipy.linalg import qr

        triangle, order = qr(events.T.astype(float), mode="r", pivoting=True)
        held = events[order[: (np.abs(triangle.diagonal()) > 1e-9).sum()]]  # these fix the rest
        if len(held) == events.shape[1]:
            return []
        factors = self.factors(active)
        own = np.unique(self.layout.set_of[active[factors]])
        sets = np.searchsorted(active, self.layout.starts[np.column_stack([own, own + 1])])
        return [TypePolytope(factors, sets, *self._system(path, held)) for path in self.paths]

    @cached_property
    def _joint_types(self) -> tuple[dict[str, Indices], dict[str, Indices]]:
        """Each node's type and its parameter, in the order of the top node's parameters."""
        top = self.mechanisms[self.top]
        grid = np.unravel_index(top.index.argsort(axis=None), top.index.shape)
        types = dict(zip((*top.conditions, self.top), grid, strict=True))
        numbers = {
            node: each.index[tuple(types[other] for other in (*each.conditions, node))]
            for node, each in self.mechanisms.items()
        }
        possible = np.all([(n != ABSENT) & (self.alphas[n] > 0) for n in numbers.values()], axis=0)
        return (
            {node: kinds[possible] for node, kinds in types.items()},
            {node: each[possible] for node, each in numbers.items()},
        )

    def _below(self, node: str) -> list[str]:
        conditions = self.mechanisms[node].conditions
        deeper = {other for each in conditions for other in self.mechanisms[each].conditions}
        return [other for other in conditions if other not in deeper]

    def _paths(self, node: str) -> Iterator[list[str]]:
        if not (below := self._below(node)):
            yield [node]
        for other in below:
            yield from ([node, *path] for path in self._paths(other))

    def _system(
        self, path: list[str], held: NDArray[np.bool_]
    ) -> tuple[Floats, Floats, Indices, Floats]:
        """The margins, equations, tied variables and shapes of one path."""
        parameters, set_weights = self._joint_types[1], self.layout.set_totals(self.alphas)
        size = len(parameters[self.top])
        # The lowest variables so far, and a joint type that lies within each.
        lowest = examples = np.arange(size)
        margins, shapes = [np.empty((0, size))], [self.alphas[parameters[self.top]]]
        rows = []
        for upper, lower in pairwise(path):
            cells, first, cell_of = np.unique(
                parameters[lower], return_index=True, return_inverse=True
            )
            sets = self.layout.set_of[parameters[upper]]
            one_each = np.unique(sets, return_index=True)[1]
            # A set's shares are joint ones over their sum, which is in proportion to one cell.
            divided = 1 - set_weights[parameters[upper][one_each]]
            shape = self.alphas[cells] + np.bincount(cell_of[one_each], divided)
            if len(self._below(upper)) == 1 and np.abs(shape - 1).max() < 1e-9:
                continue  # this margin neither weighs nor constrains anything
            rows += [(lowest[sets[examples] == sets[k]], size + cell_of[k]) for k in one_each]
            margins.append(cell_of == np.arange(len(cells))[:, None])
            shapes.append(shape)
            lowest, examples = size + np.arange(len(cells)), first
            size += len(cells)
        rows += [(lowest, -1), *((np.flatnonzero(row), -1) for row in held)]
        equations = np.zeros((len(rows), size))
        for equation, (terms, _) in zip(equations, rows, strict=True):
            equation[terms] = 1
        tied = np.array([variable for _, variable in rows], dtype=np.intp)
        return np.vstack(margins), equations, tied, np.concatenate(shapes)
