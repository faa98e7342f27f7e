"""Swapping what 0 and 1 mean at a node that is rarely observed.

The data can hardly tell the two labellings apart, so each is a mode of the posterior, and no small
step leads from one to the other. The swap permutes the parameters, which makes it a cheap move.
"""

from collections.abc import Collection, Iterator

import numpy as np
from numpy.typing import NDArray

from cqnb.types.circuits.mechanism import ABSENT, Mechanism, strides
from cqnb.types.parameters.layout import Layout

Permutation = NDArray[np.intp]


def relabelings(layout: Layout, hidden: Collection[str], active: NDArray[np.intp]) -> Permutation:
    """Permutations of the ``active`` parameters: for hidden nodes, alone and together."""
    number = np.full(layout.size + 1, ABSENT)
    number[active] = unmoved = np.arange(len(active))
    sets = layout.set_of[active]
    same_set = sets[1:] == sets[:-1]
    moves = {}
    for nodes in _groups(layout, hidden):
        order = number[_permutation(layout, nodes)[active]]
        order = np.where(order == ABSENT, unmoved, order)
        # Restrictions can leave two sets with different types, and then they cannot trade places.
        if (order != unmoved).any() and np.array_equal(np.diff(sets[order]) == 0, same_set):
            moves[order.tobytes()] = order
    return np.array(list(moves.values()), dtype=np.intp).reshape(len(moves), len(active))


def _groups(layout: Layout, hidden: Collection[str]) -> Iterator[set[str]]:
    members = set(hidden)
    for node in hidden:
        yield {node}
        yield from (
            {node, parent} for parent in layout.mechanisms[node].parents if parent in members
        )
    yield members


def _permutation(layout: Layout, nodes: set[str]) -> Permutation:
    """Each parameter's counterpart once the nodes are relabelled, or ``ABSENT`` if it has none."""
    changed = nodes.union(*(layout.children[node] for node in nodes))
    mirrors = {node: _mirror(layout.mechanisms[node], nodes) for node in changed}
    order = np.arange(layout.size)
    for node in changed.union(*(layout.partners[node] for node in changed)):
        mechanism = layout.mechanisms[node]
        index, axes = mechanism.index, [*mechanism.conditions, node]
        maps = [
            mirrors.get(other, np.arange(n)) for other, n in zip(axes, index.shape, strict=True)
        ]
        order[index[index != ABSENT]] = index[np.ix_(*maps)][index != ABSENT]
    return order


def _mirror(mechanism: Mechanism, nodes: set[str]) -> Permutation:
    """Each type's counterpart. A type whose counterpart is ruled out stays as it is."""
    places, sizes = mechanism.settings, np.array(mechanism.parent_sizes, dtype=np.intp)
    flipped = np.array([parent in nodes for parent in mechanism.parents], dtype=bool)
    steps = np.array(strides(mechanism.parent_sizes), dtype=np.intp)
    mirrored = mechanism.responses[:, np.where(flipped, sizes - 1 - places, places) @ steps]
    if mechanism.node in nodes:
        mirrored = mechanism.size - 1 - mirrored
    kinds = {row.tobytes(): kind for kind, row in enumerate(mechanism.responses)}
    return np.array([kinds.get(row.tobytes(), kind) for kind, row in enumerate(mirrored)])
