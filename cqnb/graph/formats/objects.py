"""Graphs as other libraries' objects, and GML, which networkx reads."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from cqnb.errors import CqnbError
from cqnb.graph.formats import marks
from cqnb.graph.formats.draft import PartialGraph
from cqnb.graph.formats.writing import dot_lines, roles_by_node
from cqnb.graph.names import quote
from cqnb.graph.structure import Graph

if TYPE_CHECKING:
    import graphviz
    import networkx

GML = re.compile(
    r"(?:\s|#.*+|(?:Creator|Version)\s.*+)*+graph\s*+\[(?=[^=]*?\b(?:node\s*+\[|directed\s++\d))"
)

_EDGE_KINDS = {"bidirected": "<->", "bidirectional": "<->", "<->": "<->", "undirected": "--"}


def to_graphviz(graph: Graph) -> "graphviz.Digraph":
    """A ``graphviz.Digraph`` whose source is the graph's DOT."""
    import graphviz

    return graphviz.Digraph(body=dot_lines(graph))


def to_networkx(graph: Graph) -> "networkx.DiGraph":
    """A DiGraph of the arrows; roles and ``pos`` are on nodes and ``confounds`` on the graph."""
    import networkx

    result: networkx.DiGraph = networkx.DiGraph(confounds=list(graph.confounds))
    for node, roles in roles_by_node(graph).items():
        position = {"pos": graph.positions[node]} if node in graph.positions else {}
        result.add_node(node, **dict.fromkeys(roles, True), **position)
    result.add_edges_from(graph.edges)
    if graph.confounds:  # the one place from which networkx hands a graph's attributes to pydot
        result.graph["graph"] = {"confounds": repr(list(graph.confounds))}
    return result


def from_networkx(graph: "networkx.Graph") -> Graph:
    """Read a DiGraph or a MultiDiGraph. Nodes that are not text become text."""
    return _draft(graph).graph()


def from_gml(text: str) -> Graph:
    """Read GML. A node is called by its label, or else by its id."""
    import networkx

    try:
        graph = networkx.parse_gml(text, label="id")
    except (networkx.NetworkXError, TypeError, AttributeError, RecursionError) as error:
        raise CqnbError(f"The text looks like GML, but cannot be read as that: {error}") from None
    if not graph.is_directed():
        raise CqnbError(
            "The edges of this GML have no direction. Put 'directed 1' after 'graph ['."
        )
    labels = {
        node: str(own.get("label", own.get("name", node))) for node, own in graph.nodes.items()
    }
    ids = {label: str(node) for node, label in labels.items()}
    pairs = marks.confounds(graph.graph.get("confounds"))
    graph.graph["confounds"] = [(ids.get(a, a), ids.get(b, b)) for a, b in pairs]
    draft = _draft(graph)
    draft.name_by_labels({str(node): label for node, label in labels.items()})
    return draft.graph()


def _draft(graph: Any) -> PartialGraph:
    import networkx

    if not isinstance(graph, networkx.DiGraph):
        raise CqnbError(
            f"Edges need a direction. Pass a networkx.DiGraph, not {type(graph).__name__}."
        )
    if getattr(graph, "undirected_edges", None):  # pgmpy's PDAG
        raise CqnbError("A PDAG has undirected edges. Give each a direction first.")
    draft = PartialGraph(nodes=set(map(str, graph)))
    if len(draft.nodes) < len(graph):
        raise CqnbError("Two nodes are spelt alike as text, such as 1 and '1'. Rename one.")
    # Graphviz leaves the graph's own attributes and its defaults in dictionaries of their own.
    whole = {**graph.graph.get("graph", {}), **graph.graph}
    for node, own in graph.nodes(data=True):
        try:
            _mark(draft, str(node), {**whole.get("node", {}), **own})
        except CqnbError as error:
            raise CqnbError(f"Node {quote(str(node))}: {error}") from None
    for a, b, own in graph.edges(data=True):
        try:
            draft.link([str(a)], _arrow({**whole.get("edge", {}), **own}), [str(b)])
        except CqnbError as error:
            raise CqnbError(f"Edge {quote(str(a))} -> {quote(str(b))}: {error}") from None
    draft.confounds += marks.confounds(whole.get("confounds"))
    for latents in (
        getattr(graph, "latents", ()),
        whole.get("latents", ()),
        whole.get("latent", ()),
    ):
        draft.roles["latent"].update([latents] if isinstance(latents, str) else map(str, latents))
    return draft


def _mark(draft: PartialGraph, node: str, attributes: Mapping[Any, Any]) -> None:
    for key, value in attributes.items():
        if key == "pos" and isinstance(value, str):
            if value:
                draft.positions[node] = marks.flipped(marks.position(_text(value)))
        elif key == "pos":
            draft.positions[node] = value
        elif key == "graphics" and isinstance(value, Mapping) and {"x", "y"} <= value.keys():
            draft.positions[node] = value["x"], value["y"]
        elif key in ("role", "roles"):
            for word in re.findall(r"\w+", str(value).lower()):
                if word in marks.ROLE_OF:
                    draft.assign(node, marks.ROLE_OF[word])
        elif key == marks.SPELLING and value:
            draft.names[node] = marks.spelt(_text(value))
        elif role := marks.role(str(key).lower(), _text(value)):
            draft.assign(node, *role)


def _arrow(attributes: Mapping[Any, Any]) -> str:
    drawn = attributes.get("graphics")  # GML's place for arrowheads
    both = {**attributes, **drawn} if isinstance(drawn, Mapping) else attributes
    look = {str(key).lower(): _text(value).lower() for key, value in both.items()}
    for key in ("type", "kind", "edge_type"):
        if look.get(key) in _EDGE_KINDS:
            return _EDGE_KINDS[look[key]]
    if look.get("bidirected") in ("true", "yes", "1") or look.get("arrow") == "both":
        return "<->"
    if look.get("sourcearrow", "none") != "none":
        return "<-" if look.get("targetarrow", "none") == "none" else "<->"
    return marks.direction(look)


def _text(value: object) -> str:
    """An attribute's value as text, without the quotes that pydot leaves on it."""
    if value is None:
        return ""
    return f"{value:g}" if isinstance(value, float) else str(value).strip('"')
