"""What a cell asks of an editor. A saved file records it, so that a later change is noticed."""

from collections.abc import Mapping
from typing import Any

from cqnb.graph import DAG, ROLES
from cqnb.widgets.editor.changes import Contents, carried
from cqnb.widgets.editor.document import Document
from cqnb.widgets.editor.drafts import digest
from cqnb.widgets.editor.edits import updated


def asked(given: Mapping[str, Any], supplied: Mapping[str, Any], saved: DAG) -> Contents:
    """The cell's arguments, whose roles may name nodes that only the ``saved`` graph has."""
    drawn = updated(Document(DAG()), {part: given[part] for part in given.keys() - ROLES})
    known = DAG.from_edges(nodes={*drawn.dag.nodes, *saved.nodes})
    roles = {role: known.select(given[role]) for role in given.keys() & ROLES}
    graph: dict[str, Any] = drawn.dag.to_dict() | roles | {"positions": {}}
    prints = {name: digest(value) for name, value in supplied.items() if value is not None}
    parts = {**drawn.contents, "graph": _filled(graph), "supplied": prints}
    return _filled(parts)


def completed(before: Contents, now: Contents) -> Contents:
    """A cell without a graph only opens the file, so it takes back nothing that was asked."""
    if "nodes" in now.get("graph", {}):
        return now
    parts = ("graph", "settings", "supplied")
    return _filled({**before, **now} | {p: before.get(p, {}) | now.get(p, {}) for p in parts})


def following(before: Contents, now: Contents, document: Document) -> Document:
    """The document with whatever has changed in the cell."""
    document = carried(before, now, document)
    old, new = before.get("supplied", {}), now.get("supplied", {})
    settings = document.settings.items()
    return document.replace(settings={k: v for k, v in settings if old.get(k) == new.get(k)})


def _filled(parts: Mapping[str, Any]) -> dict[str, Any]:
    return {name: part for name, part in parts.items() if part}
