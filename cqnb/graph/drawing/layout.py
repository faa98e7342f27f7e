"""Where the nodes go, in pixels with y growing downwards."""

import math
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from itertools import chain, combinations

from cqnb.graph.drawing.ring import core_of, surround
from cqnb.graph.names import printable
from cqnb.graph.structure import Graph, Point

FONT_SIZE, LINE_HEIGHT = 15, 18

_COLUMN_GAP, _ROW_GAP = 70, 44
_POINTS_PER_INCH = 72
_ABSTRACT_SPAN = 40  # positions that span less than this are in DAGitty's units or in inches
_GRAPHVIZ_EFFORT = 1500  # columns crossed by all arrows together; more takes Graphviz seconds


def label_lines(name: str) -> list[str]:
    """A name wrapped to fit in a node."""
    text = printable(name)[:200]
    width = min(32, max([20, *map(len, text.split())]))
    return textwrap.wrap(text, width, max_lines=4, placeholder="…") or [" "]


def text_width(text: str) -> float:
    """A generous guess at the width of text, which no font is at hand to measure."""
    wide = sum(unicodedata.east_asian_width(sign) in "WF" or sign in "MWmw@" for sign in text)
    capitals, narrow = sum(map(str.isupper, text)), sum(sign in "iljtfr.,' " for sign in text)
    return FONT_SIZE * (0.6 * len(text) + 0.35 * wide + 0.1 * capitals - 0.25 * narrow)


def node_size(label: str) -> Point:
    """The width and height of the node that holds a label."""
    lines = label_lines(label)
    return max(38, max(map(text_width, lines)) + 22), 20 + LINE_HEIGHT * len(lines)


def layout(graph: Graph) -> dict[str, Point]:
    """A position for every node. Those that the graph stores keep their arrangement."""
    placed = dict(graph.positions)
    span = max((max(side) - min(side) for side in zip(*placed.values(), strict=True)), default=0)
    abstract = 1e-6 < span < _ABSTRACT_SPAN
    if not placed or (abstract and len(placed) < len(graph.nodes)):
        return dict(_automatic(graph))
    if abstract:
        return _in_pixels(placed, span)
    if rest := [node for node in graph.nodes if node not in placed]:
        left = min(x for x, _ in placed.values())
        top = max(y for _, y in placed.values()) + 2 * _ROW_GAP
        below = _automatic(graph.subgraph(rest))
        start = min(x for x, _ in below.values())
        placed |= {node: (left + x - start, top + y) for node, (x, y) in below.items()}
    return {node: placed[node] for node in graph.nodes}


def _in_pixels(positions: Mapping[str, Point], span: float) -> dict[str, Point]:
    left, top = map(min, zip(*positions.values(), strict=True))
    # Stretch until the closest two nodes have room for an arrow between them.
    boxes = [(at, node_size(node)) for node, at in list(positions.items())[:300]]
    tightest = min(
        max(
            abs(a[0] - b[0]) / ((size_a[0] + size_b[0]) / 2 + _COLUMN_GAP),
            abs(a[1] - b[1]) / ((size_a[1] + size_b[1]) / 2 + _ROW_GAP),
        )
        for (a, size_a), (b, size_b) in combinations(boxes, 2)
    )
    scale = 1 / max(tightest, span / (260 * math.sqrt(len(positions))))
    return {
        node: (round((x - left) * scale + 60, 1), round((y - top) * scale + 40, 1))
        for node, (x, y) in positions.items()
    }


@lru_cache(maxsize=32)
def _automatic(graph: Graph) -> dict[str, Point]:
    if core := core_of(graph):
        sizes = {node: node_size(node) for node in graph.nodes}
        spots = surround(_automatic(graph.subgraph(core)), sizes)
        left, top = map(min, zip(*spots.values(), strict=True))
        return {node: (round(x - left + 60), round(y - top + 40)) for node, (x, y) in spots.items()}
    depth: dict[str, int] = {}
    for node in graph.nodes:
        depth[node] = 1 + max((depth[parent] for parent in graph.parents_of[node]), default=-1)
    effort = len(depth) + sum(abs(depth[a] - depth[b]) for a, b in graph.edges + graph.confounds)
    if 0 < effort + len(graph.confounds) <= _GRAPHVIZ_EFFORT:
        return _by_graphviz(graph)
    return _by_columns(depth)


def _by_graphviz(graph: Graph) -> dict[str, Point]:
    import pygraphviz

    # Graphviz sees numbered boxes only, so that no name can be mistaken for its syntax.
    lines = [
        "rankdir=LR splines=false nslimit=20",
        f"ranksep={_COLUMN_GAP / _POINTS_PER_INCH} nodesep={_ROW_GAP / _POINTS_PER_INCH}",
        'node [shape=box fixedsize=true label=""]',
    ]
    for node, place in graph.rank.items():
        width, height = (side / _POINTS_PER_INCH for side in node_size(node))
        lines.append(f"{place} [width={width:.2f} height={height:.2f}]")
    # A node without arrows is placed by its confounds instead.
    placed = set(chain(*graph.edges))
    ties = [graph.ordered(pair) for pair in graph.confounds if not placed.issuperset(pair)]
    lines += [f"{graph.rank[a]} -> {graph.rank[b]}" for a, b in [*graph.edges, *ties]]
    drawing = pygraphviz.AGraph(string="digraph {" + "\n".join(lines) + "}")
    drawing.layout("dot")
    found = {
        node: tuple(map(float, drawing.get_node(place).attr["pos"].split(",")))
        for node, place in graph.rank.items()
    }
    top = max(y for _, y in found.values())
    return {node: (round(x + 20.0, 0), round(top - y + 40, 0)) for node, (x, y) in found.items()}


def _by_columns(depth: dict[str, int]) -> dict[str, Point]:
    sizes = [node_size(node) for node in depth]
    width, height = (max((size[side] for size in sizes), default=0) for side in (0, 1))
    filled: Counter[int] = Counter()
    positions = {}
    for node, column in depth.items():
        row = filled[column] + column % 2 / 2
        positions[node] = (width + column * (width + _COLUMN_GAP), 40 + row * (height + _ROW_GAP))
        filled[column] += 1
    return positions
