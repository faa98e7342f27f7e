"""A document and its refusals as the front end draws them: see ``js/src/editor/protocol.ts``."""

from itertools import pairwise
from typing import Any

from cqnb.errors import ParseError
from cqnb.graph import DAG, CycleError
from cqnb.graph.formats.writing import roles_by_node
from cqnb.graph.reasoning.paths import Edge
from cqnb.widgets.editor.document import Document
from cqnb.widgets.editor.edits import DuplicateName
from cqnb.widgets.live import explained

_MOST_PARENTS_COUNTED = 5
_LOOP_SHOWN = 12


def scene(document: Document, max_parents: int | None) -> dict[str, Any]:
    """The nodes with their places, roles and warnings, then the edges and their signs."""
    dag = document.dag
    nodes = [
        {"name": node, "at": dag.positions[node], "roles": roles} | _warning(dag, node, max_parents)
        for node, roles in roles_by_node(dag).items()
    ]
    return {"nodes": nodes, "edges": edges(dag), "signs": document.contents["signs"]}


def edges(dag: DAG) -> list[Edge]:
    """The arrows and then the confounds."""
    return [(a, "->", b) for a, b in dag.edges] + [(a, "<->", b) for a, b in dag.confounds]


def refusal(error: Exception) -> dict[str, Any]:
    """Why an edit was refused, with the part of the graph that is to blame."""
    if isinstance(error, CycleError):
        loop = " → ".join(error.loop[:_LOOP_SHOWN])
        if len(error.loop) > _LOOP_SHOWN:
            loop += " → …"
        text = f"That would make a cycle: {loop}. Nothing can be its own cause."
        arrows = [(a, "->", b) for a, b in pairwise(error.loop)]
        return {"text": text, "nodes": error.loop, "edges": arrows}
    text = explained(error)
    if isinstance(error, ParseError):
        text = f"Line {error.line}, column {error.column}: {error.reason}"
    nodes = [error.name] if isinstance(error, DuplicateName) else []
    return {"text": text, "nodes": nodes, "edges": []}


def _warning(dag: DAG, node: str, max_parents: int | None) -> dict[str, str]:
    parents = len(dag.parents_of[node])
    if max_parents is None or parents <= max_parents or node in dag.latent:
        return {}
    types = f"{2**2**parents:,}" if parents <= _MOST_PARENTS_COUNTED else f"2^(2^{parents})"
    return {
        "warning": f"{node} has {parents} parents, and so {types} types. "
        f"Keep to {max_parents} if you want to fit it by types."
    }
