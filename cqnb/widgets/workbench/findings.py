"""A state together with what has been computed for it so far."""

from dataclasses import dataclass, field
from typing import Self

from cqnb.model.fit import Fit
from cqnb.widgets.workbench.curves import AnswerCurve
from cqnb.widgets.workbench.state import State
from cqnb.widgets.workbench.worker import Task

_PRIOR_VALUES = 4_000_000  # draws times parameters, so that a large model's prior stays quick


@dataclass(frozen=True, eq=False)
class Findings:
    """The tasks here all belong to this state's model and data, so none can be outdated."""

    state: State
    fit: Task = field(default_factory=Task)
    structure: Task = field(default_factory=Task)
    pymc: Task | None = None
    # By the text of the query: its answer now, and before the last change of model or data.
    answers: dict[str, AnswerCurve] = field(default_factory=dict)
    before: dict[str, AnswerCurve] = field(default_factory=dict)
    _curves: dict[tuple[str, str], AnswerCurve] = field(default_factory=dict)

    def outdated_by(self, state: State) -> Self:
        """A fresh start, which remembers only the answers last shown."""
        return type(self)(state, before=dict(self.answers or self.before))

    @property
    def fits(self) -> dict[str, Fit]:
        """The converged fits, as ``posterior`` and ``pymc``."""
        tasks = {"posterior": self.fit, "pymc": self.pymc}
        return {source: task.value for source, task in tasks.items() if task and task.value}

    def curve(self, source: str, query: str) -> AnswerCurve:
        """A query under the ``prior`` or one of the ``fits``."""
        if (source, query) not in self._curves:
            if source == "prior":
                model = self.state.model
                count = min(4000, max(100, _PRIOR_VALUES // model.specification.layout.size))
                draws = model.query_draws(query, draws=count, seed=self.state.start.seed)
            else:
                draws = self.fits[source].query_draws(query)
            self._curves[source, query] = AnswerCurve.of(draws)
        return self._curves[source, query]
