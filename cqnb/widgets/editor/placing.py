"""Positions for a graph that replaces another, so that the drawing changes as little as it can."""

import cmath
from collections.abc import Mapping
from itertools import count
from statistics import fmean

from cqnb.graph import DAG
from cqnb.graph.drawing.layout import node_size
from cqnb.graph.structure import Point
from cqnb.widgets.editor.document import check_size

_GAP, _LEAST_GAP = 50, 26
_ROOM = (85, 105)  # pixels for each node of a square grid, across beside its label, and down
_MOST_STRETCH = (3, 1.5)  # of one axis against the other
_GOLDEN_ANGLE = 2.4
_MOST_INSERTED = 20  # with more new nodes than this, the graph is arranged afresh


def arranged(dag: DAG) -> DAG:
    """The graph in its automatic layout."""
    return dag.replace(positions=dag.replace(positions={}).layout())


def placed(dag: DAG, before: DAG | None = None) -> DAG:
    """The graph with a position for each node: its own, or the one it had ``before``."""
    check_size(dag)
    known = {} if before is None else before.positions
    kept = {node: known[node] for node in dag.nodes if node in known}
    if any(kept.get(node) != at for node, at in dag.positions.items()):
        kept = own_positions(dag)
    new = [node for node in dag.nodes if node not in kept]
    if dag.positions and len(new) > _MOST_INSERTED:
        return dag.replace(positions=dag.replace(positions=kept).layout())
    untouched = before is None or known == arranged(before).positions
    if not dag.positions and (untouched or len(new) > min(len(kept), _MOST_INSERTED)):
        return arranged(dag)
    for node in new:
        kept[node] = _free_spot(node, _among_neighbours(dag, node, kept), kept, _GAP)
    return dag.replace(positions=kept)


def own_positions(dag: DAG) -> dict[str, Point]:
    """The positions that a graph brings, in pixels. DAGitty's small units fill a wide canvas."""
    own = dict(dag.positions)
    if len(own) < 2 or dag.subgraph(own).layout() == own:
        return own
    (left, right), (top, bottom) = (
        (min(side), max(side)) for side in zip(*own.values(), strict=True)
    )
    label = fmean(node_size(node)[0] for node in own)
    across = len(own) ** 0.5 * (label + _ROOM[0]) / (right - left or 1e-9)
    down = len(own) ** 0.5 * _ROOM[1] / (bottom - top or 1e-9)
    across, down = min(across, _MOST_STRETCH[0] * down), min(down, _MOST_STRETCH[1] * across)
    spots: dict[str, Point] = {}
    for node, (x, y) in own.items():
        wanted = complex((x - left) * across, (y - top) * down)
        spots[node] = _free_spot(node, wanted, spots, _LEAST_GAP)
    return spots


def _among_neighbours(dag: DAG, node: str, taken: Mapping[str, Point]) -> complex:
    linked = [*dag.parents_of[node], *dag.children_of[node], *dag.spouses_of[node]]
    anchors = [complex(*taken[other]) for other in [n for n in linked if n in taken] or taken]
    return sum(anchors) / len(anchors)


def _free_spot(node: str, middle: complex, taken: Mapping[str, Point], gap: float) -> Point:
    """The nearest spot to ``middle`` that leaves a gap round the node."""
    width, height = node_size(node)
    boxes = [(complex(*at), *node_size(other)) for other, at in taken.items()]
    spiral = (middle + cmath.rect(30 * turn**0.5, _GOLDEN_ANGLE * turn) for turn in count())
    spot = next(
        spot
        for spot in spiral
        if all(
            abs((spot - at).real) > (width + w) / 2 + gap
            or abs((spot - at).imag) > (height + h) / 2 + gap
            for at, w, h in boxes
        )
    )
    return round(spot.real), round(spot.imag)
