"""A picture of a graph: which paths, nodes and arrows stand out, and how."""

from base64 import b64encode
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path as FilePath
from typing import Any

from cqnb.checks import one_of
from cqnb.errors import LimitError
from cqnb.files import replacing
from cqnb.graph.drawing.canvas import (
    BIASING,
    BLOCKED,
    CAUSAL,
    CUT,
    EXPOSURE,
    FORCED,
    GIVEN,
    ORDINARY,
    OUTCOME,
    PLAIN,
    Canvas,
    LineStyle,
)
from cqnb.graph.drawing.geometry import Bezier, Box, route
from cqnb.graph.drawing.layout import (
    layout,
    node_size,
)
from cqnb.graph.reasoning.paths import Edge, Nodes, Path, under
from cqnb.graph.structure import Graph, Pair

MAX_DRAWN = 5000

_ROUTED_NODES = 80  # beyond this, edges are not bent round nodes


@dataclass(frozen=True, repr=False)
class Picture:
    """A drawing of a graph. It shows in a notebook, with or without a kernel."""

    svg: str

    @property
    def png(self) -> bytes:
        """The picture as a PNG file's contents."""
        import vl_convert

        return vl_convert.svg_to_png(self.svg)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a .svg, .png or .pdf file."""
        import vl_convert

        render: dict[str, Any] = {
            ".svg": str.encode,
            ".png": lambda svg: vl_convert.svg_to_png(svg, scale=2),
            ".pdf": vl_convert.svg_to_pdf,
        }
        content = render[one_of("picture format", FilePath(path).suffix, render)](self.svg)
        with replacing(path) as scratch:
            scratch.write_bytes(content)

    def __repr__(self) -> str:
        return "<Picture>"

    def _repr_mimebundle_(self, *args: Any, **options: Any) -> dict[str, str]:
        return {"image/svg+xml": self.svg, "image/png": b64encode(self.png).decode()}


def draw(
    graph: Graph,
    paths: Sequence[Path],
    given: Nodes,
    do: Nodes = (),
    title: str = "",
    *,
    marks: Mapping[Edge, LineStyle] | None = None,
    signs: Mapping[Pair, str] | None = None,
) -> Picture:
    """Draw a graph, marking paths, conditioned nodes and the arrows that interventions cut.

    ``marks`` styles single edges, and ``signs`` puts a + or - on arrows.
    """
    if len(graph.nodes) + len(graph.edges) + len(graph.confounds) > MAX_DRAWN:
        raise LimitError(
            f"A picture holds at most {MAX_DRAWN:,} nodes and edges. "
            "Draw a part, with dag.subgraph(nodes)."
        )
    conditioned = {*given, *graph.selected, *(node for path in paths for node in path.given)}
    forced = {*do, *graph.intervened}
    # Each path is judged by what the picture shows as given, so that the two cannot disagree.
    paths = [under(graph, path, _apart_from_ends(conditioned, path)) for path in paths]
    paths.sort(key=lambda path: (path.is_open, not path.is_causal))
    labels = {node: f"do({node})" if node in forced else node for node in graph.nodes}
    boxes = {}
    for node, at in layout(graph).items():
        width, height = node_size(labels[node])
        boxes[node] = Box(complex(*at), width, height, 3 if node in conditioned else 19)

    canvas = Canvas()
    styles = {**(marks or {}), **_edge_styles(graph, paths, forced)}
    for edge, curve in curves(graph, boxes).items():
        a, arrow, b = edge
        canvas.edge(curve, boxes[a], boxes[b], styles.get(edge, PLAIN), both_ways=arrow == "<->")
        if signs and arrow == "->" and (a, b) in signs:
            canvas.sign(curve.between(boxes[a], boxes[b]).at(0.45), signs[a, b])
    notes = _notes(graph, paths, conditioned)
    roles = {FORCED: forced, GIVEN: conditioned, EXPOSURE: graph.exposure, OUTCOME: graph.outcome}
    for node, box in boxes.items():
        style = next((style for style, nodes in roles.items() if node in nodes), ORDINARY)
        canvas.node(box, labels[node], style, ", ".join(notes[node]), latent=node in graph.latent)
    canvas.legend([style for style in (CAUSAL, BIASING, BLOCKED, CUT) if style in styles.values()])
    canvas.title(title)
    return Picture(canvas.finish(f"Causal graph of {', '.join(graph.nodes[:30])}"))


def _apart_from_ends(nodes: set[str], path: Path) -> Nodes:
    return tuple(sorted(nodes - {path.nodes[0], path.nodes[-1]}))


def _edge_styles(graph: Graph, paths: list[Path], forced: set[str]) -> dict[Edge, LineStyle]:
    styles = {
        edge: BLOCKED if not path.is_open else CAUSAL if path.is_causal else BIASING
        for path in paths
        for edge in path.edges
    }
    styles |= {(a, "->", b): CUT for a, b in graph.edges if b in forced}
    return styles | {(a, "<->", b): CUT for a, b in graph.confounds if forced & {a, b}}


def _notes(graph: Graph, paths: list[Path], conditioned: set[str]) -> dict[str, list[str]]:
    """The small words under each node."""
    junctions = [junction for path in paths for junction in path.junctions]
    opened = [junction for path in paths if path.is_open for junction in path.junctions]
    groups: dict[str, Collection[str | None]] = {
        "exposure": set(graph.exposure),
        "outcome": set(graph.outcome),
        "latent": set(graph.latent),
        "selected": set(graph.selected),
        "given": conditioned.difference(graph.selected),
        "blocks": {junction.node for junction in junctions if junction.blocks},
        "opens": {junction.opened_by for junction in opened},
    }
    return {node: [word for word in groups if node in groups[word]] for node in graph.nodes}


def curves(graph: Graph, boxes: dict[str, Box]) -> dict[Edge, Bezier]:
    """The course of each edge from centre to centre, bent round the nodes in its way."""
    middle = sum(box.center for box in boxes.values()) / max(1, len(boxes))
    edges = [(a, "->", b) for a, b in graph.edges] + [(a, "<->", b) for a, b in graph.confounds]
    found: dict[Edge, Bezier] = {}
    for a, arrow, b in edges:
        start, end = boxes[a].center, boxes[b].center
        nearby = boxes.items() if len(boxes) <= _ROUTED_NODES else ()
        others = [box for node, box in nearby if node not in (a, b)]
        # Bend away from the middle of the picture; in a tie, confounds arch over and arrows under.
        bias = middle + (1j if arrow == "<->" else -1j)
        outward = 1 if ((bias - start) * (end - start).conjugate()).imag >= 0 else -1
        bends = [side * size for size in (16.0, 32, 48, 70, 95) for side in (outward, -outward)]
        if arrow == "<->":
            least = 20 + min(40, 0.12 * abs(end - start))
            bends = [side * (least + more) for more in (0, 22, 50) for side in (outward, -outward)]
            twin = found.get((a, "->", b)) or found.get((b, "->", a))
            others += [Box(twin.at(0.5), 14, 14, 7)] if twin else []
        found[a, arrow, b] = route(start, end, bends if arrow == "<->" else [0, *bends], others)
    return found
