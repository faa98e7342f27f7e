"""Swapping what the values mean at a node that is rarely observed.

The data can hardly tell the two labellings apart, so each is a mode of the posterior, and no small
step leads from one to the other. The swap permutes the parameters, which makes it a cheap move.
"""

from collections.abc import Collection, Iterator

import numpy as np
from numpy.typing import NDArray

from cqnb.types.circuits.mechanism import ABSENT, Mechanism, strides
from cqnb.types.parameters.layout import Layout

Permutation = NDArray[np.intp]
Swaps = dict[str, Permutation]  # for some nodes, the new place of each value


def relabelings(layout: Layout, hidden: Collection[str], active: NDArray[np.intp]) -> Permutation:
    """Permutations of the ``active`` parameters: for hidden nodes, alone and together."""
    number = np.full(layout.size + 1, ABSENT)
    number[active] = unmoved = np.arange(len(active))
    sets = layout.set_of[active]
    same_set = sets[1:] == sets[:-1]
    moves = {}
    for swaps in _swaps(layout, hidden):
        order = number[_permutation(layout, swaps)[active]]
        order = np.where(order == ABSENT, unmoved, order)
        # Restrictions can leave two sets with different types, and then they cannot trade places.
        if (order != unmoved).any() and np.array_equal(np.diff(sets[order]) == 0, same_set):
            moves[order.tobytes()] = order
    return np.array(list(moves.values()), dtype=np.intp).reshape(len(moves), len(active))


def _swaps(layout: Layout, hidden: Collection[str]) -> Iterator[Swaps]:
    """Neighbouring values of one node trade places, or several nodes' values are reversed."""
    reversal = {node: np.arange(layout.mechanisms[node].size)[::-1] for node in hidden}
    for node in hidden:
        for value in range(len(reversal[node]) - 1):
            order = np.arange(len(reversal[node]))
            order[[value, value + 1]] = value + 1, value
            yield {node: order}
        for parent in layout.mechanisms[node].parents:
            if parent in reversal:
                yield {node: reversal[node], parent: reversal[parent]}
    yield reversal


def _permutation(layout: Layout, swaps: Swaps) -> Permutation:
    """Each parameter's counterpart once the nodes are relabelled, or ``ABSENT`` if it has none."""
    changed = set(swaps).union(*(layout.children[node] for node in swaps))
    mirrors = {node: _mirror(layout.mechanisms[node], swaps) for node in changed}
    order = np.arange(layout.size)
    for node in changed.union(*(layout.partners[node] for node in changed)):
        mechanism = layout.mechanisms[node]
        index, axes = mechanism.index, [*mechanism.conditions, node]
        maps = [
            mirrors.get(other, np.arange(n)) for other, n in zip(axes, index.shape, strict=True)
        ]
        order[index[index != ABSENT]] = index[np.ix_(*maps)][index != ABSENT]
    return order


def _mirror(mechanism: Mechanism, swaps: Swaps) -> Permutation:
    """Each type's counterpart. A type whose counterpart is ruled out stays as it is."""
    places = mechanism.settings.copy()
    for column, parent in zip(places.T, mechanism.parents, strict=True):
        if parent in swaps:
            column[:] = swaps[parent][column]
    steps = np.array(strides(mechanism.parent_sizes), dtype=np.intp)
    mirrored = mechanism.responses[:, places @ steps]
    if mechanism.node in swaps:
        mirrored = swaps[mechanism.node][mirrored].astype(mirrored.dtype)
    kinds = {row.tobytes(): kind for kind, row in enumerate(mechanism.responses)}
    return np.array([kinds.get(row.tobytes(), kind) for kind, row in enumerate(mirrored)])
