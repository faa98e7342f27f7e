"""What every design starts from: a model or a fit, and some queries."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cqnb.design.collection import Look
from cqnb.errors import CqnbError
from cqnb.graph.names import Names
from cqnb.model.fit import Fit
from cqnb.model.model import Model
from cqnb.progress import Progress, Report, portion, reporting
from cqnb.query.questions import Conditions, Queries, Question, questions
from cqnb.tables import MISSING
from cqnb.types.data.study import Study

Subjects: TypeAlias = Model | Fit | Mapping[str, Model | Fit]


@dataclass(frozen=True, eq=False)
class Subject:
    model: Model
    fit: Fit | None
    questions: list[Question]

    @classmethod
    def of(cls, beliefs: Any, queries: Queries, given: Conditions) -> Self:
        if not isinstance(beliefs, Model | Fit):
            raise CqnbError(
                f"Pass a model or a fit first, not {type(beliefs).__name__}. "
                "cqnb.make_model('X -> M -> Y') makes a model."
            )
        model, fit = (beliefs.model, beliefs) if isinstance(beliefs, Fit) else (beliefs, None)
        return cls(model, fit, questions(model.layout.domains, queries, given))

    @property
    def labels(self) -> list[str]:
        """Each question's label, with its condition where that is needed to tell them apart."""
        uses = Counter(question.label for question in self.questions)
        return [
            f"{q.label}, given {q.given}" if uses[q.label] > 1 and q.given else q.label
            for q in self.questions
        ]

    @property
    def studies(self) -> tuple[Study, ...]:
        return () if self.fit is None else self.fit.studies

    def source(self, using: str | None) -> str:
        """``"parameters"``, ``"priors"`` or ``"posteriors"``, as for a query."""
        return (self.fit or self.model)._source(using)

    def nodes(self, names: Names | None) -> tuple[str, ...]:
        """Nodes that can be observed, in the model's order."""
        chosen = self.model.dag.select(names)
        for node in set(chosen) - set(self.model.nodes):
            raise CqnbError(f"{node!r} is latent, so it cannot be observed. Make it a plain node.")
        return tuple(node for node in self.model.nodes if node in chosen)

    def marks(self, names: Names | None) -> NDArray[np.bool_]:
        chosen = self.nodes(names)
        return np.array([node in chosen for node in self.model.nodes])

    def traceable(self, clues: NDArray[np.bool_]) -> list[Look]:
        """A look for each kind of case in hand that lacks some of the clues."""
        if self.fit is None:
            return []
        cases = self.fit.cases
        cases = cases.where(((cases.values == MISSING) & clues).any(axis=1))
        return [Look(row, clues, int(n)) for row, n in zip(cases.values, cases.counts, strict=True)]


def for_each(
    subjects: Subjects, table: Callable[[Any, Report], pd.DataFrame], progress: Progress
) -> pd.DataFrame:
    """The table of one model or fit, or of several named ones with a ``model`` column."""
    with reporting(progress, "Comparing designs") as report:
        if not isinstance(subjects, Mapping) or not subjects:
            return table(subjects, report)
        tables = {}
        for place, (name, subject) in enumerate(subjects.items()):
            try:
                part = portion(report, place / len(subjects), (place + 1) / len(subjects))
                tables[name] = table(subject, part)
            except CqnbError as error:
                error.add_note(f"This concerns the model {name!r}.")
                raise
    return pd.concat(tables, names=["model"]).reset_index("model").reset_index(drop=True)
