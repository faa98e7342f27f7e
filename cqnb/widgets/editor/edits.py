"""The edits that the front end can ask for. Each takes a document and returns the next.

Their names and arguments are the ``Request`` of ``js/src/editor/protocol.ts``.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from cqnb.checks import one_of
from cqnb.errors import CqnbError
from cqnb.graph import DAG, ROLES
from cqnb.graph.names import Names, as_name
from cqnb.graph.reasoning.paths import Edge
from cqnb.graph.structure import Pair, Point
from cqnb.widgets.editor.document import Document
from cqnb.widgets.editor.examples import EXAMPLES
from cqnb.widgets.editor.placing import arranged, placed

_ONE_PER_NODE = ("exposure", "outcome", "adjusted", "latent", "selected")
_PARTS = {"->": "edges", "<->": "confounds"}


class DuplicateName(CqnbError):
    """A name that another node already has."""

    def __init__(self, name: str) -> None:
        super().__init__(f"There is already a node called “{name}”. Choose another name.")
        self.name = name


def add(document: Document, name: str, at: Point, edge: Edge | None = None) -> Document:
    """Add a node, with an edge to it if one was being drawn."""
    dag, name = document.dag, _unused(document.dag, name)
    dag = dag.replace(nodes=[*dag.nodes, name], positions={**dag.positions, name: at})
    return link(document.replace(dag=dag), edge) if edge else document.replace(dag=dag)


def rename(document: Document, old: str, name: str) -> Document:
    """Rename a node, keeping its edges, roles, signs and place."""
    dag = document.dag
    now = dict(zip(dag.nodes, dag.nodes, strict=True)) | {dag.node(old): _unused(dag, name)}
    signs = {(now[a], now[b]): sign for (a, b), sign in document.signs.items()}
    return document.replace(dag=dag.rename(now), signs=signs)


def move(document: Document, places: Iterable[tuple[str, Point]]) -> Document:
    """Put nodes in new places."""
    dag = document.dag
    return document.replace(dag=dag.replace(positions={**dag.positions, **dict(places)}))


def link(document: Document, edge: Edge, replacing: Edge | None = None) -> Document:
    """Draw an arrow or a confound, perhaps in place of another."""
    dag, (a, kind, b) = document.dag, edge
    parts = _without(dag, [replacing] if replacing else [])
    parts[_PARTS[kind]].append((dag.node(a), dag.node(b)))
    return document.replace(dag=dag.replace(**parts))


def delete(document: Document, nodes: Iterable[str], edges: Iterable[Edge]) -> Document:
    """Remove edges, and nodes with all their edges."""
    dag = document.dag.replace(**_without(document.dag, edges))
    return document.replace(dag=dag.subgraph(set(dag.nodes).difference(nodes)))


def assign(document: Document, role: str, nodes: Names | None) -> Document:
    """Give a role to exactly these nodes. They lose any role that clashes with it."""
    dag = document.dag
    chosen = dag.select(nodes)
    clashing = _ONE_PER_NODE if role in _ONE_PER_NODE else ()
    roles: dict[str, Any] = {other: set(getattr(dag, other)) - {*chosen} for other in clashing}
    return document.replace(dag=dag.replace(**roles | {one_of("role", role, ROLES): chosen}))


def toggle(document: Document, role: str, nodes: Sequence[str]) -> Document:
    """Switch a role on or off. A new exposure or outcome takes the place of the old."""
    holders = set(getattr(document.dag, one_of("role", role, ROLES)))
    if holders.issuperset(nodes):
        return assign(document, role, holders.difference(nodes))
    return assign(document, role, nodes if role in ("exposure", "outcome") else {*holders, *nodes})


def sign(document: Document, edges: Iterable[Edge], sign: str) -> Document:
    """Put a sign on arrows, or take it off if they all have it."""
    marks = {(a, b): sign for a, _, b in edges}
    if marks.items() <= document.signs.items():
        return document.replace(signs=dict(document.signs.items() - marks.items()))
    return document.replace(signs={**document.signs, **marks})


def example(document: Document, name: str) -> Document:
    """Replace the graph by an example."""
    dag = placed(DAG(EXAMPLES[one_of("example", name, EXAMPLES)]))
    return document.replace(dag=dag, signs={})


def layout(document: Document) -> Document:
    """Arrange the graph automatically."""
    return document.replace(dag=arranged(document.dag))


def replace_graph(document: Document, graph: DAG | str | None) -> Document:
    """Replace the graph from Python. A bare statement keeps the question that was being asked."""
    old, dag = document.dag, DAG("" if graph is None else getattr(graph, "dag", graph))
    asked = ("exposure", "outcome", "adjusted")
    if not dag.positions and not any(getattr(dag, role) for role in asked):
        dag = dag.replace(**{role: {*getattr(old, role)} & {*dag.variables} for role in asked})
    return document.replace(dag=placed(dag, old))


def updated(document: Document, parts: Mapping[str, Any]) -> Document:
    """Replace any of ``dag``, the roles, ``signs`` and ``settings`` from Python."""
    if "dag" in parts:
        document = replace_graph(document, parts["dag"])
    for role in ROLES:
        if role in parts:
            document = assign(document, role, parts[role])
    return document.replace(**{name: parts[name] for name in parts.keys() & {"signs", "settings"}})


EDITS: dict[str, Callable[..., Document]] = {
    edit.__name__: edit
    for edit in (add, rename, move, link, delete, assign, toggle, sign, example, layout)
}


def _unused(dag: DAG, name: str) -> str:
    if (name := as_name(name)) in dag:
        raise DuplicateName(name)
    return name


def _without(dag: DAG, edges: Iterable[Edge]) -> dict[str, list[Pair]]:
    gone = {(a, kind, b) for a, kind, b in edges}
    gone |= {(b, kind, a) for a, kind, b in gone if kind == "<->"}
    return {
        part: [(a, b) for a, b in getattr(dag, part) if (a, kind, b) not in gone]
        for kind, part in _PARTS.items()
    }
