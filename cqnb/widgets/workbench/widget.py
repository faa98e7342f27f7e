"""The workbench as a notebook widget."""

import threading
from collections.abc import Mapping
from functools import partial
from os import PathLike
from typing import Any

import anywidget
import pandas as pd
import traitlets
import xarray  # noqa: F401  Loaded here, as two threads that import one library can clash.

import cqnb.types.updating  # noqa: F401  Likewise.
from cqnb.charts.rendering import picture
from cqnb.charts.style import BLUE
from cqnb.checks import Seed, generator, one_of, whole
from cqnb.errors import CqnbError
from cqnb.graph import DAG
from cqnb.model.fit import Fit
from cqnb.model.model import Model
from cqnb.query.questions import Queries
from cqnb.tables import Counts
from cqnb.types.data.cases import Cases
from cqnb.widgets.chart_view import ChartWidget
from cqnb.widgets.editor import DagEditor, Document
from cqnb.widgets.live import bundled
from cqnb.widgets.poster import Poster
from cqnb.widgets.workbench import assumptions, questions
from cqnb.widgets.workbench.actions import ACTIONS
from cqnb.widgets.workbench.dataset import Dataset
from cqnb.widgets.workbench.session import Session
from cqnb.widgets.workbench.state import Start, State
from cqnb.widgets.workbench.tabs import TABS
from cqnb.widgets.workbench.tabs.queries import card
from cqnb.widgets.workbench.upgrading import with_legacy_prior
from cqnb.widgets.workbench.worker import Task

_MAX_PARENTS = 4  # of a binary node whose types can all be listed


class Workbench(ChartWidget):
    """A graph editor beside the results: every edit refits the model and redraws the answers.

    ``model`` is a model, a graph, a statement, or a fit, which brings its data; ``data``,
    ``counts`` and ``queries`` are as for ``model.update`` and ``fit.query``. With ``path``, each
    edit is saved to that file, and what is found there takes the place of the arguments.

    >>> bench = Workbench("X -> Y", {"X0Y0": 20, "X1Y1": 20})
    >>> bench.editor.dag = "X -> Y; X <-> Y"
    >>> print(bench.fit.query("Y[X=1] - Y[X=0]")["mean"].round(1).item())
    0.4
    """

    _esm, _css = bundled("workbench.js"), bundled("workbench.css")
    editor = anywidget.WidgetTrait().tag(sync=True)
    _status = traitlets.Dict().tag(sync=True)
    _panel = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        model: Model | Fit | DAG | str | None = None,
        data: Any = None,
        queries: Queries | None = None,
        *,
        counts: Counts = None,
        path: str | PathLike[str] | None = None,
        height: int = 320,
        seed: Seed = 1,
    ) -> None:
        by_regression = isinstance(model, Fit) and model.method == "regression"
        if isinstance(model, Fit):
            data, model = _cases_of(model, data), model.model
        if isinstance(model, Model):
            dag, (stored, signs) = model.dag, assumptions.take_apart(model)
        else:
            dag, stored, signs = _graph(model, data), None, {}
        start = Start(
            Dataset.read(data, dag, counts),
            stored,
            None if queries is None else questions.entries(queries, dag),
            whole("seed", seed) if isinstance(seed, int) else int(generator(seed).integers(2**31)),
        )
        if not (dag.exposure or dag.outcome or dag.adjusted) and (
            roles := questions.roles(dag, start.queries or [])
        ):
            dag = dag.replace(exposure=roles[0], outcome=roles[1])
        editor = DagEditor(
            dag, path=path, height=height, signs=signs, reconcile=self._reconcile,
            upgrade=partial(with_legacy_prior, start.model),
            supplied={"model": start.model, "queries": start.queries},
            compact=True, signs_enabled=True, max_parents=_MAX_PARENTS,
        )  # fmt: skip
        self._start = start
        self._following = threading.RLock()  # some kernels handle messages beside a running cell
        self._session = Session(State(editor.document, start), self._publish)
        super().__init__(editor=editor)
        notes = self._session.findings.state.differences_from_start()
        if by_regression:
            notes.append("Your fit was by regression. The answers here are by types.")
        self._notes = editor.document, notes
        editor.observe(self._follow_document, "document")
        editor.observe(self._follow_selection, ["selection", "selected_arrows"])
        self._refresh(self._session.findings.state)

    @property
    def model(self) -> Model | None:
        """The drawing with its restrictions and priors, or None if it allows no model."""
        return self._state.model if self._state.has_model else None

    @property
    def fit(self) -> Fit | None:
        """The posterior for the newest edit, waited for. None without data, or after an error."""
        return self._fitted().value

    @property
    def error(self) -> Exception | None:
        """Why the newest edit has no fit, if it failed."""
        return self._fitted().error

    @property
    def data(self) -> pd.DataFrame:
        """The counts of events that the model is fitted to, as a DataFrame."""
        return self._state.cases.compact()

    @property
    def queries(self) -> dict[str, str]:
        """The queries in the panel, by label."""
        return questions.by_label(self._state.questions)

    def wait(self, timeout: float | None = None) -> Fit | None:
        """Wait until the panel shows the newest edit, and return its ``fit``."""
        self._follow_document()
        if not self._session.wait(timeout):
            raise TimeoutError(f"The workbench is still working after {timeout:g} seconds.")
        self.deliver()
        return self.fit

    def to_python(self) -> str:
        """A script that repeats the analysis without the workbench."""
        return self._state.to_python()

    def poster(self) -> Poster:
        """The graph beside the first answers."""
        findings, poster = self._session.findings, Poster()
        poster.text("WORKBENCH (run the notebook to edit the graph)", size=11, color=BLUE)
        poster.drawing(findings.state.dag.picture().svg)
        for question in findings.state.questions[:3]:
            shown = card(findings, question)
            poster.text(question.label or question.text, size=15)
            if "chart" in shown:
                poster.text(" · ".join(f"{c['label']} {c['mean']}" for c in shown["legend"]))
                poster.picture(picture(shown["chart"] | {"width": 560}))
        return poster

    def close(self) -> None:
        """Stop any fit, and remove the workbench and its editor from the page."""
        if self.comm is not None:
            self._session.cancel()
            self.editor.unobserve_all()
            self.editor.close()
        super().close()

    @property
    def _state(self) -> State:
        self._follow_document()  # another observer of the editor may be asking ahead of ours
        return self._session.findings.state

    def _fitted(self) -> Task:
        self._follow_document()
        self._session.wait(only_fit=True)
        return self._session.findings.fit

    def _reconcile(self, old: Document, new: Document, renamed: Mapping[str, str]) -> Document:
        document, notes = State(old, self._start).following(new, renamed)
        if notes:
            self._notes = document, [*notes, "Undo brings it back."]
        return document

    def _follow_document(self, _change: object = None) -> None:
        with self._following:
            known, state = self._session.findings.state, State(self.editor.document, self._start)
            if state.document is known.document:
                return
            if state.reads_like(known):  # only nodes have moved
                self._session.move(state)
            else:
                self._refresh(state)

    def _refresh(self, state: State) -> None:
        noted, notes = self._notes
        current = notes if noted is state.document else []
        self._session.change(state, " ".join(current + state.idle_signs))
        self.editor.suggestions = state.spare_columns
        self.deliver()

    def _follow_selection(self, _change: object) -> None:
        chosen = [*self.editor.selection, *(child for _, child in self.editor.selected_arrows)]
        if len(chosen) == 1:
            self._session.show(node=chosen[0])
            self.deliver()

    def _publish(self, status: dict[str, Any], panel: dict[str, Any] | None = None) -> None:
        status = status | {"tab": self._session.tab, "notice": self._session.notice}
        self.post(_status=status, **({} if panel is None else {"_panel": panel}))

    def _idle(self, timeout: float) -> bool:
        return self._session.wait(timeout)

    def _depicted(self) -> object:
        return self.editor.document, self._session.findings.fit

    def _perform(self, details: dict[str, Any]) -> str | None:
        match action := details.pop("action"):
            case "script":
                return self.to_python()
            case "show_tab":
                self._session.show(tab=one_of("tab", details["tab"], TABS))
            case "undo":
                self.editor.undo()
            case "redo":
                self.editor.redo()
            case "choose_node":
                self.editor.select(details["name"])
            case "refit_with_pymc":
                self._session.refit_with_pymc()
            case _:
                self.editor.update(**ACTIONS[action](self._state, **details))
        return None


def _cases_of(fit: Fit, data: object) -> Cases:
    if data is not None:
        raise CqnbError("A fit brings its own data. To use other data, pass fit.model instead.")
    if fit.method == "regression":
        table = fit.result.table  # type: ignore[attr-defined]
        binary = set(table.kinds.values()) == {"binary"}
        if not binary or table.weights is not None or table.clusters is not None:
            raise CqnbError(
                "A workbench fits by types, which need binary nodes and take no weights or "
                "clusters. Explore this fit with fit.query and cqnb.charts instead."
            )
        return fit.model.read(table)
    if fit.censored:
        raise CqnbError(
            "This fit's data are censored, which a workbench cannot allow for. "
            "Use fit.query and cqnb.charts instead."
        )
    return fit.cases


def _graph(model: object, data: object) -> DAG:
    """The graph to start from: with data, a blank page on which to draw its columns."""
    if model is None:
        return DAG("X -> Y" if data is None else "")
    if isinstance(model, DAG | str):
        return DAG(model)
    raise CqnbError(
        f"A workbench starts from a model, a fit, a DAG or a statement such as 'X -> Y', not a "
        f"{type(model).__name__}. Give data as data=, and an editor's drawing as editor.dag."
    )
