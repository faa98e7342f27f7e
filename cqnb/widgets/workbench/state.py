"""What is on the bench at one moment: a drawing, with the model, data and queries it implies."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from cqnb.errors import CqnbError
from cqnb.graph import DAG
from cqnb.model.model import Model
from cqnb.types.data.cases import Cases
from cqnb.widgets.editor import Document
from cqnb.widgets.workbench import assumptions, questions
from cqnb.widgets.workbench.dataset import Dataset
from cqnb.widgets.workbench.questions import Entry, LabeledQuery


@dataclass(frozen=True, eq=False)
class Start:
    """What the cell supplied. Each part holds until the document's settings replace it."""

    data: Dataset
    model: assumptions.Stored | None = None
    queries: list[Entry] | None = None
    seed: int = 1


@dataclass(frozen=True, eq=False)
class State:
    """The editor's document, read as an analysis. Its settings may hold:

    - ``model``: restrictions and priors, see ``assumptions.store``;
    - ``queries``: a list of ``questions.Entry``;
    - ``counts``: typed or simulated data, see ``Dataset.store``, with the ``world`` simulated;
    - ``links``: the column that each renamed node keeps.
    """

    document: Document
    start: Start

    @property
    def dag(self) -> DAG:
        return self.document.dag

    @property
    def stored_model(self) -> assumptions.Stored | None:
        return self.document.settings.get("model", self.start.model)

    @property
    def counts(self) -> dict[str, Any] | None:
        return self.document.settings.get("counts")

    @cached_property
    def unsigned_model(self) -> Model:
        """The model before the arrows' signs restrict it."""
        return assumptions.restore(self.stored_model, self.dag)[0]

    @cached_property
    def model(self) -> Model:
        return assumptions.signed(self.unsigned_model, self.document.signs)

    @property
    def idle_signs(self) -> list[str]:
        """A note on each sign that the model cannot use."""
        return [
            f"The sign on {parent} → {child} has no effect while one of them is latent."
            for parent, child in self.document.signs
            if parent in self.dag.latent or child in self.dag.latent
        ]

    @cached_property
    def has_model(self) -> bool:
        return _succeeds(lambda: self.model.specification.layout)

    @cached_property
    def has_cases(self) -> bool:
        return _succeeds(lambda: self.cases) and self.cases.size > 0

    @cached_property
    def dataset(self) -> Dataset:
        return Dataset.restore(self.counts) if self.counts else self.start.data

    @cached_property
    def columns(self) -> dict[str, str]:
        """The column of each node that has one."""
        return self.dataset.match(self.dag.nodes, self.document.settings.get("links", {}))

    @property
    def spare_columns(self) -> list[str]:
        """The columns that could be drawn as nodes."""
        matched = self.columns.values() if _succeeds(lambda: self.columns) else ()
        taken = {*matched, *self.dag.nodes}
        return [name for name in self.dataset.columns if name not in taken]

    @cached_property
    def cases(self) -> Cases:
        return self.dataset.over(self.dag.projection().nodes, self.columns)

    @cached_property
    def world(self) -> Model | None:
        """The model, with its true parameter values, that the data were simulated from."""
        world = (self.counts or {}).get("world")
        return assumptions.simulated_world(world) if world else None

    @property
    def _asked(self) -> list[Entry] | None:
        return self.document.settings.get("queries", self.start.queries)

    @cached_property
    def roles(self) -> tuple[str, str] | None:
        return questions.roles(self.dag, self._asked or [])

    @property
    def entries(self) -> list[Entry]:
        """The queries asked or, until there are some, the exposure's average effect."""
        if self._asked is None and self.roles:
            return [{"kind": "ate", "nodes": list(self.roles)}]
        return self._asked or []

    @property
    def questions(self) -> list[LabeledQuery]:
        return list(map(questions.question, self.entries))

    def answerable(self) -> list[LabeledQuery]:
        """The questions that hold no mistake and are defined in this model."""
        return [q for q in self.questions if _succeeds(partial(self.at_prior_mean.query, q.text))]

    @cached_property
    def at_prior_mean(self) -> Model:
        """The model with each parameter at its prior mean."""
        return self.model.set_parameters(self.model.alphas)

    def reads_like(self, other: "State") -> bool:
        """Whether the panel would be the same for both."""
        return self.fits_like(other) and (self.roles, self.entries) == (other.roles, other.entries)

    def fits_like(self, other: "State") -> bool:
        """Whether the two have the same model and data, and so the same posterior."""
        return self._inputs == other._inputs

    @property
    def _inputs(self) -> tuple[object, ...]:
        links = self.document.settings.get("links")
        return self.dag, self.document.signs, self.stored_model, self.counts, links

    def differences_from_start(self) -> list[str]:
        """Notes on what a saved document changes in, or drops from, what the cell supplied."""
        parts = {"model": "assumptions", "queries": "queries", "counts": "counts"}
        saved = [words for name, words in parts.items() if self.document.settings.get(name)]
        notes = [f"Restored from the file: {', '.join(saved)}."] if saved else []
        if self.stored_model and self.has_model:
            notes += assumptions.restore(self.stored_model, self.dag)[1]
        return notes

    def following(self, new: Document, renamed: Mapping[str, str]) -> tuple[Document, list[str]]:
        """An edited document with its settings in step, and a note on each one that was lost."""
        if new.dag == self.dag:
            return new, []
        edited, settings = State(new, self.start), dict(new.settings)
        notes: list[str] = []
        if edited.stored_model:
            settings["model"], notes = assumptions.follow(edited.stored_model, new.dag, renamed)
        if renamed and self._asked:
            settings["queries"] = [questions.renamed(entry, renamed) for entry in self._asked]
        if renamed and self.counts:
            settings["counts"] = self.counts | {"world": None}  # it knows only the old names
        if renamed or "links" in settings:
            with suppress(CqnbError):  # a column that could be either of two nodes
                settings["links"] = self._links(new.dag, renamed)
        for (parent, child), sign in self.document.signs.items():
            arrow = renamed.get(parent, parent), renamed.get(child, child)
            if arrow not in new.signs:
                never = "negative" if sign == "+" else "positive"
                notes.append(f"Dropped “never {never}” along with the arrow {parent} → {child}.")
        return new.replace(settings=settings), notes

    def _links(self, dag: DAG, renamed: Mapping[str, str]) -> dict[str, str]:
        """A renamed node keeps its column, unless its new name is that of a spare one."""
        spare = self.dataset.match(list(renamed.values()), {})
        links = {renamed.get(node, node): name for node, name in self.columns.items()}
        links |= {node: name for node, name in spare.items() if name in self.spare_columns}
        return {node: name for node, name in links.items() if node in dag and node != name}

    def to_python(self) -> str:
        """A script that repeats the analysis with the same seed."""
        model = assumptions.with_steps(self.model, self.model.steps, assumptions.bare(self.dag))
        lines = ["import cqnb", "", f"model = {model.to_python()}"]
        subject, options = "model", f', using="priors", seed={self.start.seed}'
        if self.cases.size:
            lines += [f"data = {_literal(self._counts_for_script())}"]
            lines += [f"fit = model.update(data, method='types', seed={self.start.seed})"]
            subject, options = "fit", ""
        if queries := questions.by_label(self.answerable()):
            lines += [f"queries = {_literal(queries)}"]
            lines += [f"answers = {subject}.query(queries{options})", "print(answers.to_string())"]
        return "\n".join(lines) + "\n"

    def _counts_for_script(self) -> dict[str, Any]:
        """Counts by event or, where names such as X1 could make events ambiguous, by column."""
        cases = self.cases
        if all(node.isalpha() for node in cases.nodes):
            return dict(zip(cases.events, cases.counts.tolist(), strict=True))
        columns = [[None if v < 0 else v for v in values] for values in cases.values.T.tolist()]
        taken = {node.casefold() for node in cases.nodes}
        tally = next(name for name in ("count", "frequency", "n") if name not in taken)
        return dict(zip(cases.nodes, columns, strict=True)) | {tally: cases.counts.tolist()}


def _succeeds(call: Callable[[], object]) -> bool:
    try:
        call()
    except CqnbError:
        return False
    return True


def _literal(mapping: Mapping[str, object]) -> str:
    return "{\n" + "".join(f"    {key!r}: {value!r},\n" for key, value in mapping.items()) + "}"
