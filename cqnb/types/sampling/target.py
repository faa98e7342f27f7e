"""A model's posterior in the form that the compiled sampler takes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from cqnb.arrays import Floats
from cqnb.errors import LimitError
from cqnb.tables import MISSING
from cqnb.types.data.likelihood import Factors
from cqnb.types.parameters.dirichlet import dirichlet
from cqnb.types.parameters.specification import MAX_SAMPLED, Specification
from cqnb.types.sampling.kernel import Problem, advance
from cqnb.types.sampling.relabeling import relabelings

STEP = 0.5  # accepted about 95% of the time in small models
_LEAST_ALPHA = 1e-3  # smaller ones do not lengthen trajectories further


def check_size(model: Specification) -> None:
    if model.layout.size > MAX_SAMPLED:
        largest = max(model.layout.mechanisms.values(), key=lambda mechanism: mechanism.index.size)
        raise LimitError(
            f"Updating takes up to {MAX_SAMPLED:,} parameters, and this model has "
            f"{model.layout.size:,}, most of them at {largest.node!r}. Use method='regression', "
            "which needs no types."
        )


@dataclass(frozen=True, eq=False)
class Target:
    """The ``active`` parameters are those that the data bear on. The others keep their prior."""

    model: Specification
    active: NDArray[np.intp]
    hidden: list[str]  # the nodes that some rows do not show
    problem: Problem

    @classmethod
    def of(cls, model: Specification, factors: Factors, values: NDArray[np.int8]) -> Self:
        """The target for any counts of the rows ``values``, which compiled to ``factors``."""
        check_size(model)
        layout, circuit, alphas = model.layout, factors.circuit, model.alphas
        read = np.zeros(circuit.slots)
        read[circuit.operands] = read[circuit.outputs] = 1
        active = np.flatnonzero((layout.set_totals(read[: layout.size]) > 0) & (alphas > 0))
        slot = np.arange(circuit.slots) - layout.size + len(active)
        slot[active] = np.arange(len(active))
        unseen = (values == MISSING).any(axis=0)
        hidden = [node for node, sometimes in zip(model.nodes, unseen, strict=True) if sometimes]
        problem = Problem(
            starts=circuit.starts.astype(np.uint32),
            operands=slot[circuit.operands].astype(np.uint32),
            paired=circuit.paired,
            outputs=slot[circuit.outputs].astype(np.uint32),
            alpha=alphas[active],
            sets=np.unique(np.searchsorted(active, layout.starts)).astype(np.uint32),
            relabelings=relabelings(layout, hidden, active).astype(np.uint32),
        )
        return cls(model, active, hidden, problem)

    @property
    def work(self) -> int:
        """Roughly the number of vector operations in one step."""
        problem = self.problem
        return 12 * len(problem.alpha) + len(problem.operands) + 4 * len(problem.paired) + 30

    def length(self, cases: float) -> float:
        """How long a trajectory must be to cross what that many cases leave undetermined."""
        alpha, firsts = self.problem.alpha, self.problem.sets[:-1]
        lightest = np.add.reduceat(alpha, firsts).min()
        return 1.5 * np.sqrt(1 + cases / max(lightest, 4)) + 1 / max(alpha.min(), _LEAST_ALPHA)

    def advance(
        self,
        logs: Floats,
        weights: Floats,
        cases: float,
        rounds: int,
        rng: np.random.Generator,
        *,
        step: float = STEP,
        stretch: float = 1,
        draws: Floats | None = None,
    ) -> float:
        """Move the chains ``logs`` in place, as ``kernel.advance`` does. Returns the acceptance."""
        steps = stretch * self.length(cases) / step
        draws = np.empty((0, *logs.shape)) if draws is None else draws
        return advance(self.problem, weights, float(cases), logs, step, steps, rounds, draws, rng)

    def complete(self, draws: Floats, rng: np.random.Generator) -> Floats:
        """Draws of all parameters, from those of the active ones along the first axis."""
        layout = self.model.layout
        if len(self.active) == layout.size:
            return draws
        result = np.zeros((layout.size, *draws.shape[1:]))
        result[self.active] = draws
        idle = np.flatnonzero(~np.isin(layout.set_of, layout.set_of[self.active]))
        starts = np.unique(np.searchsorted(idle, layout.starts))
        prior = dirichlet(self.model.alphas[idle], starts, result[0].size, rng)
        result[idle] = prior.reshape(len(idle), *draws.shape[1:])
        return result
