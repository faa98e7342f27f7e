"""The editor as a notebook widget."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import traitlets

from cqnb.charts.style import BLUE
from cqnb.checks import whole
from cqnb.errors import CqnbError, unknown
from cqnb.graph import DAG, ROLES
from cqnb.graph.names import Names
from cqnb.graph.reasoning.paths import Edge
from cqnb.graph.structure import Pair
from cqnb.widgets.editor import cell, edits, exports, scene
from cqnb.widgets.editor.analysis import analyze
from cqnb.widgets.editor.document import Document
from cqnb.widgets.editor.examples import EXAMPLES
from cqnb.widgets.editor.history import History
from cqnb.widgets.editor.saving import SavedHistory
from cqnb.widgets.editor.storage import SavedFile, Upgrade, is_saved_drawing
from cqnb.widgets.editor.traits import Checked, View, column_names
from cqnb.widgets.editor.typed import Typing, pasted
from cqnb.widgets.live import LiveWidget, bundled
from cqnb.widgets.poster import Poster

Reconcile: TypeAlias = Callable[[Document, Document, Mapping[str, str]], Document]

_WRITABLE = ("dag", *ROLES, "signs", "settings")


class DagEditor(LiveWidget):
    """Draw a causal graph and see what follows from it.

    ``editor.dag`` is the drawing: read it, assign to it, or ``observe`` it. With ``path``, each
    edit is saved to that file, and a drawing found there takes the place of ``dag``. Without
    it, running the cell again offers to restore what was drawn.

    >>> editor = DagEditor("Z -> X -> Y", exposure="X", outcome="Y")
    >>> editor.dag = "Z -> X -> Y; X <-> Y"
    >>> editor.dag.confounds, editor.exposure
    ((('X', 'Y'),), ('X',))
    >>> editor.undo()
    >>> editor.dag.confounds
    ()
    """

    _esm, _css = bundled("editor.js"), bundled("editor.css")
    _scene = traitlets.Dict().tag(sync=True)
    _selected: Any = traitlets.Dict({"nodes": [], "edges": []}).tag(sync=True)
    _analysis = traitlets.Dict().tag(sync=True)
    _status = traitlets.Dict().tag(sync=True)
    _examples = traitlets.List(list(EXAMPLES)).tag(sync=True)

    height = Checked(partial(whole, "height", minimum=200, limit=4000), 420).tag(sync=True)
    compact = traitlets.Bool().tag(sync=True)
    signs_enabled = traitlets.Bool().tag(sync=True)
    suggestions = Checked(column_names, ()).tag(sync=True)
    max_parents = Checked(partial(whole, "max_parents"), None, allow_none=True)

    document = View(lambda self: self._saved.history.current, "_restore")
    dag = View(lambda self: self.document.dag)
    exposure = View(lambda self: self.dag.exposure)
    outcome = View(lambda self: self.dag.outcome)
    adjusted = View(lambda self: self.dag.adjusted)
    latent = View(lambda self: self.dag.latent)
    intervened = View(lambda self: self.dag.intervened)
    selected = View(lambda self: self.dag.selected)
    signs = View(lambda self: dict(self.document.signs))
    settings = View(lambda self: deepcopy(self.document.settings))
    selection = View(lambda self: tuple(self._selected["nodes"]), "select")
    selected_arrows = View(
        lambda self: tuple((a, b) for a, kind, b in self._selected["edges"] if kind == "->"),
        "select",
    )

    def __init__(
        self,
        dag: DAG | str | PathLike[str] | None = None,
        *,
        path: str | PathLike[str] | None = None,
        exposure: Names | None = None,
        outcome: Names | None = None,
        adjusted: Names | None = None,
        height: int = 420,
        compact: bool = False,
        signs: Mapping[Pair, str] | None = None,
        signs_enabled: bool = False,
        suggestions: Iterable[str] = (),
        max_parents: int | None = None,
        settings: Mapping[str, Any] | None = None,
        reconcile: Reconcile | None = None,
        upgrade: Upgrade | None = None,
        supplied: Mapping[str, Any] | None = None,
    ) -> None:
        if path is None and is_saved_drawing(dag):
            dag, path = None, dag
        roles = {"exposure": exposure, "outcome": outcome, "adjusted": adjusted}
        parts = {"dag": dag, **roles, "signs": signs, "settings": settings}
        given = {name: value for name, value in parts.items() if value is not None}
        file = None if path is None else SavedFile(path, upgrade)
        saved = file.news() if file else None
        start = saved or edits.updated(Document(DAG()), given)
        asked = cell.asked(given, supplied or {}, start.dag)
        self._saved: SavedHistory = SavedHistory(start, file, asked, opened=saved is not None)
        self._typing = Typing()
        self._lock = threading.RLock()  # some kernels handle messages beside a running cell
        self._analyzed: object = None
        self.reconcile = reconcile
        super().__init__(
            height=height,
            compact=compact,
            signs_enabled=signs_enabled,
            suggestions=suggestions,
            max_parents=max_parents,
        )
        self.observe(lambda _: self._show(), "max_parents")

    @property
    def path(self) -> Path | None:
        """The file that edits are saved to."""
        return self._saved.file.path if self._saved.file else None

    def update(self, **parts: Any) -> None:
        """Change any of ``dag``, the roles, ``signs`` and ``settings``, as one step to undo."""
        if strange := parts.keys() - _WRITABLE:
            raise CqnbError(unknown("part of a drawing called", min(strange), _WRITABLE))
        overwrites = not parts.keys() <= set(ROLES)
        self._edit(lambda document: edits.updated(document, parts), overwrites=overwrites)

    def undo(self) -> None:
        """Take back the last edit, whether it was drawn or came from Python."""
        with self._changing():
            self._saved.travel(History.undo)

    def redo(self) -> None:
        """Make the last undone edit again."""
        with self._changing():
            self._saved.travel(History.redo)

    def select(self, selection: Names = (), selected_arrows: Iterable[Pair] = ()) -> None:
        """Select these nodes and arrows, and nothing else."""
        arrows = [(a, "->", b) for a, b in selected_arrows]
        self._select(self.dag.select(selection), arrows)

    def tell(self, text: str) -> None:
        """Show a notice on the graph until the next edit."""
        self.send({"notice": text})

    def to_python(self) -> str:
        """Code that opens an editor on the same drawing."""
        return exports.python(self.document)

    def open(self) -> None:
        """Connect to the page. Its first message holds the whole drawing."""
        self._show()
        self._analyze()
        super().open()

    def poster(self) -> Poster:
        """The drawing as a still picture."""
        poster = Poster()
        poster.text("EDITOR (run the notebook to edit the graph)", size=11, color=BLUE)
        poster.drawing(exports.svg(self.document))
        return poster

    def _depicted(self) -> object:
        return self.document

    def _refusal(self, error: Exception) -> object:
        return scene.refusal(error)

    def _perform(self, arguments: dict[str, Any]) -> str | None:
        match kind := arguments.pop("type"):
            case "export":
                return exports.EXPORTS[arguments["format"]](self.document)
            case "select":
                self._select(**arguments)
            case "undo":
                self.undo()
            case "redo":
                self.redo()
            case "refresh":
                with self._changing(), suppress(CqnbError):  # it may be half written
                    self._saved.refresh()
            case "offer":
                self._answer_offer(**arguments)
            case "text":
                history = self._saved.history
                self._edit(lambda _: self._typing.apply(history, **arguments), arguments["step"])
            case "paste":
                self._edit(lambda document: pasted(document, **arguments))
            case _:
                step = arguments.pop("step", None)
                self._edit(
                    lambda document: edits.EDITS[kind](document, **arguments),
                    step,
                    renamed={arguments["old"]: arguments["name"]} if kind == "rename" else {},
                    overwrites=kind == "example",
                )
        return None

    def _answer_offer(self, key: str, taken: bool) -> None:
        with self._lock:
            if offer := self._saved.offers.get(key):  # another view may have answered it
                if taken:
                    self._edit(offer.change)
                with self._changing():
                    self._saved.offers.pop(key)
                    offer.answered(taken)

    def _restore(self, document: Document) -> None:
        self.update(dag=document.dag, signs=document.signs, settings=document.settings)

    def _edit(
        self,
        change: Callable[[Document], Document],
        step: str | None = None,
        *,
        overwrites: bool = False,
        renamed: Mapping[str, str] | None = None,
    ) -> None:
        def reconciled(old: Document) -> Document:
            new = change(old)
            return self.reconcile(old, new, renamed or {}) if self.reconcile else new

        with self._changing(renamed):
            self._saved.edit(reconciled, step, overwrites=overwrites)

    def _select(self, nodes: Iterable[str], edges: Iterable[Edge]) -> None:
        with self._changing():
            self._selected = self._existing(nodes, edges)

    def _existing(self, nodes: Iterable[str], edges: Iterable[Edge]) -> dict[str, Any]:
        drawn = {*scene.edges(self.dag), *((b, "<->", a) for a, b in self.dag.confounds)}
        return {
            "nodes": [node for node in nodes if node in self.dag],
            "edges": [edge for edge in edges if tuple(edge) in drawn],
        }

    @contextmanager
    def _changing(self, renamed: Mapping[str, str] | None = None) -> Iterator[None]:
        """After the block, redraw, then tell observers, then do the slower analysis."""
        with self._lock:
            before = self.trait_values(view=True)
            try:
                yield
            finally:  # a refused edit may still have taken in a change to the file
                with self.hold_sync():
                    if self.document is not before["document"]:
                        now = renamed or {}
                        nodes = [now.get(node, node) for node in self.selection]
                        self._selected = self._existing(nodes, self._selected["edges"])
                    self._show()
                try:
                    self._announce(before)
                finally:
                    self._analyze()

    def _announce(self, before: dict[str, Any]) -> None:
        for name, new in self.trait_values(view=True).items():
            if new != before[name]:
                change = {"name": name, "old": before[name], "new": new}
                self.notify_change(traitlets.Bunch(change, owner=self, type="change"))

    def _show(self) -> None:
        self._scene = scene.scene(self.document, self.max_parents)
        self._status = self._saved.describe()

    def _analyze(self) -> None:
        question = self.dag, [getattr(self.dag, role) for role in ROLES]
        if question != self._analyzed:
            self._analysis = analyze(self.dag)
            self._analyzed = question

    def __repr__(self) -> str:
        return f"<DagEditor of {self.dag!r}>"
