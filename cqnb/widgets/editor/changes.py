"""The change between two versions of a document, made again on a third.

This is how edits that started from different versions are all kept: those of two editors on one
file, typed text and a drawing, or a cell and the file that it opens.
"""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, TypeAlias

from cqnb.errors import listing
from cqnb.graph import DAG, ROLES
from cqnb.widgets.editor.document import Document
from cqnb.widgets.editor.edits import assign
from cqnb.widgets.editor.placing import placed

Contents: TypeAlias = Mapping[str, Any]  # as Document.contents, but any part may be missing
Facts: TypeAlias = dict[tuple[str, ...], Any]  # by a part's name and the nodes concerned

_SETS = {"nodes", "edges", "confounds", *ROLES} - {"exposure", "outcome"}
_LINKS = {"edges": " → ", "confounds": " ↔ ", "nodes": ""}


def carried(before: Contents, after: Contents, onto: Document, *, insist: bool = True) -> Document:
    """``onto`` with what changed from ``before`` to ``after``.

    What ``onto`` has changed in its own way stays so, unless we ``insist``.
    """
    old, new, facts = _facts(before), _facts(after), _facts(onto.contents)
    changed = [key for key in _differing(old, new) if insist or facts.get(key) == old.get(key)]
    for key in changed:
        if key in new:
            facts[key] = new[key]
        else:
            facts.pop(key, None)
    document = _document(facts, onto.dag)
    for role in {key[0] for key in changed if key in new}.intersection(ROLES):
        document = assign(document, role, getattr(document.dag, role))
    return document


def loses_something(before: Document, after: Document) -> bool:
    """Whether a change removes or replaces anything more than a position."""
    old, new = _facts(before.contents), _facts(after.contents)
    return any(key in old and key[0] != "positions" for key in _differing(old, new))


def in_words(before: Document, after: Document) -> str:
    """A change as a list, such as "add A → B; exposure: A"."""
    old, new = _facts(before.contents), _facts(after.contents)
    groups = defaultdict(list)
    for key in _differing(old, new):
        part, *names = key
        if part in _LINKS:
            groups["add" if key in new else "remove"].append(_LINKS[part].join(names))
        elif part in ROLES:
            groups[f"{part}:"] = list(getattr(after.dag, part)) or ["none"]
        elif part == "signs":
            groups["its own sign on"].append(" → ".join(names))
        elif part == "settings":
            groups["its own"] += names
    return "; ".join(f"{verb} {listing(names, 4)}" for verb, names in groups.items())


def _differing(old: Facts, new: Facts) -> list[tuple[str, ...]]:
    return [key for key in new | old if old.get(key, ...) != new.get(key, ...)]


def _facts(contents: Contents) -> Facts:
    contents = json.loads(json.dumps(contents))  # so that tuples equal the lists of a file
    facts: Facts = {("signs", a, b): sign for a, b, sign in contents.get("signs", [])}
    facts |= {("settings", name): value for name, value in contents.get("settings", {}).items()}
    for part, value in contents.get("graph", {}).items():
        if part in ("positions", "attributes"):
            facts |= {(part, item): own for item, own in value.items()}
        elif part == "confounds":
            facts |= {(part, *sorted(pair)): True for pair in value}
        elif part in _SETS:
            facts |= {(part, *(item if part == "edges" else [item])): True for item in value}
        elif value:
            facts[(part,)] = value
    return facts


def _document(facts: Facts, earlier: DAG) -> Document:
    """The document that the facts describe, less those about nodes or arrows that have gone."""
    nodes = {key[1] for key in facts if key[0] == "nodes"}
    parts: dict[str, Any] = defaultdict(list, positions={}, attributes={}, signs={}, settings={})
    for (part, *names), value in facts.items():
        if part in ("settings", "attributes"):
            parts[part][names[0]] = value
        elif not nodes.issuperset(names):
            continue
        elif part == "positions":
            parts[part][names[0]] = tuple(value)
        elif part == "signs":
            parts[part][tuple(names)] = value
        elif part in _SETS:
            parts[part].append(tuple(names) if len(names) == 2 else names[0])
        else:
            parts[part] = [node for node in value if node in nodes] if part in ROLES else value
    signs = {arrow: sign for arrow, sign in parts.pop("signs").items() if arrow in parts["edges"]}
    settings = parts.pop("settings")
    if parts["positions"].items() <= earlier.positions.items():
        del parts["positions"]  # so that a graph that was never moved is arranged afresh
    return Document(placed(DAG.from_edges(**parts), earlier), signs, settings)
