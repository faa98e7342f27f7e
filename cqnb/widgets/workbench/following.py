"""Keeping a document's settings and roles in step with an edit of its graph."""

from collections.abc import Mapping
from contextlib import suppress

from cqnb.errors import CqnbError
from cqnb.graph import DAG
from cqnb.widgets.editor import Document
from cqnb.widgets.workbench import assumptions, questions
from cqnb.widgets.workbench.state import State
from cqnb.widgets.workbench.wording import SIGNS

_SAVED = {
    "assumptions": ["model"],
    "queries": ["queries"],
    "counts": ["counts", "edits"],
    "method": ["method"],
    "choices about columns": ["kinds", "blanked", "weights", "cluster"],
}


def following(old: State, new: Document, renamed: Mapping[str, str]) -> tuple[Document, list[str]]:
    """An edited document with its settings in step, and a note on each one that was lost."""
    if new.dag == old.dag:
        return new, []
    edited, settings = State(new, old.start), dict(new.settings)
    notes: list[str] = []
    if stored := edited.setting("model"):
        settings["model"], notes = assumptions.follow(stored, new.dag, renamed)
    if renamed:
        settings |= _renamed(old, renamed)
    if renamed or "links" in settings:
        with suppress(CqnbError):  # a column that could be either of two nodes
            settings["links"] = _links(old, new.dag, renamed)
    for (parent, child), sign in old.document.signs.items():
        if (renamed.get(parent, parent), renamed.get(child, child)) not in new.signs:
            notes.append(f"Dropped “{SIGNS[sign]}” along with the arrow {parent} → {child}.")
    # A first arrow, or a wholly new graph, gets the roles that it lacks. After that they stay put.
    is_fresh = not old.dag.edges or not any(node in new.dag for node in old.dag.nodes)
    dag = questions.with_roles(new.dag, edited.entries) if is_fresh else new.dag
    return new.replace(dag=dag, settings=settings), notes


def differences_from_start(state: State) -> list[str]:
    """Notes on what a saved document changes in, or drops from, what the cell supplied."""
    settings = state.document.settings
    saved = [words for words, names in _SAVED.items() if any(map(settings.get, names))]
    notes = [f"Restored from the file: {', '.join(saved)}."] if saved else []
    if state.setting("model") and state.has_model:
        notes += assumptions.restore(state.setting("model"), state.dag)[1]
    return notes


def _renamed(old: State, names: Mapping[str, str]) -> dict[str, object]:
    """The settings that name nodes."""
    settings: dict[str, object] = {}
    if asked := old.setting("queries"):
        settings["queries"] = [questions.renamed(entry, names) for entry in asked]
    if (counts := old.setting("counts")) and "world" in counts:
        settings["counts"] = counts | {"world": None}  # still simulated, but under the old names
    for name in ("values", "outcomes"):
        if by_node := old.setting(name):
            settings[name] = {names.get(node, node): value for node, value in by_node.items()}
    if old.setting("split") in names:
        settings["split"] = names[old.setting("split")]
    return settings


def _links(old: State, dag: DAG, renamed: Mapping[str, str]) -> dict[str, str]:
    """A renamed node keeps its column, unless its new name is that of a spare one."""
    spare = old.dataset.match(list(renamed.values()), {})
    links = {renamed.get(node, node): name for node, name in old.columns.items()}
    links |= {node: name for node, name in spare.items() if name in old.spare_columns}
    return {node: name for node, name in links.items() if node in dag and node != name}
