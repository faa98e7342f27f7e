"""What every finding about one case would say about one query."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from cqnb.arrays import Floats
from cqnb.checks import whole
from cqnb.design.relevance import known_nodes
from cqnb.design.subject import Subject
from cqnb.errors import CqnbError
from cqnb.graph.names import Names
from cqnb.query.questions import Question, UndefinedError
from cqnb.query.syntax import Name, Variable
from cqnb.types.circuits.circuit import Circuit
from cqnb.types.circuits.compiler import UNDEFINED

MAX_CLUES = 10
UNSEEN = 2


@dataclass(frozen=True, eq=False)
class Evidence:
    """Arrays with an axis for each clue, which is 0, 1 or ``UNSEEN``."""

    clues: tuple[str, ...]
    probability: Floats
    mean: Floats
    variance: Floats

    @classmethod
    def of(cls, subject: Subject, question: Question, clues: Names | None, source: str) -> Self:
        """By default, the clues are all the nodes whose values the condition leaves open."""
        model = subject.model
        unknown = [node for node in model.nodes if node not in known_nodes(question)]
        names = subject.nodes(unknown if clues is None else clues)
        if not names:
            raise CqnbError("There is no clue to look for. Name some nodes in clues=.")
        whole("The number of clues", len(names), limit=MAX_CLUES)
        compiler, asked = model.compiler(), [Variable(Name(node)) for node in names]
        slots = compiler.distribution([question.expression, *asked], question.conditions)
        chances = _expected(subject, compiler.builder.finish(list(slots.values())), source)
        if not chances.any():
            raise UndefinedError(
                f"No case has {question.given}: that condition has probability 0. Change it."
            )
        values, *seen = np.array(list(slots)).T
        if UNDEFINED in values:
            raise UndefinedError(f"{question.query} divides by zero in some cases. Reword it.")
        levels, level = np.unique(values, return_inverse=True)
        joint = np.zeros((2,) * len(names) + levels.shape)
        joint[*np.array(seen, dtype=np.intp), level] = chances / chances.sum()
        for axis in range(len(names)):
            joint = np.concatenate([joint, joint.sum(axis=axis, keepdims=True)], axis=axis)
        probability = joint.sum(axis=-1)
        belief = joint / np.where(probability, probability, 1)[..., None]
        mean = belief @ levels
        return cls(names, probability, mean, (belief * (levels - mean[..., None]) ** 2).sum(-1))

    @property
    def start(self) -> tuple[int, ...]:
        """The state before any clue is seen."""
        return (UNSEEN,) * len(self.clues)

    def subsets(self) -> list[tuple[str, ...]]:
        """Every set of clues, the smallest first."""
        sizes = range(len(self.clues) + 1)
        return [subset for size in sizes for subset in combinations(self.clues, size)]

    def expected_variance(self, subset: tuple[str, ...]) -> float:
        findings = tuple(slice(UNSEEN) if clue in subset else UNSEEN for clue in self.clues)
        return float((self.probability[findings] * self.variance[findings]).sum())

    def reduction(self, variance: float) -> float:
        """The share of the current variance that is gone. Undefined if there is none."""
        now = float(self.variance[self.start])
        return max(round(1 - variance / now, 12), 0.0) if now else np.nan


def _expected(subject: Subject, circuit: Circuit, source: str) -> Floats:
    """The mean of each probability about one case."""
    model = subject.model
    if subject.fit is not None and source == "posteriors":
        chains = subject.fit.draws.transpose(2, 0, 1)
        return np.mean([circuit.evaluate(chain).mean(axis=1) for chain in chains], axis=0)
    # The prior's sets are independent, and such a probability is linear in each of them.
    prior = model.alphas / model.layout.set_totals(model.alphas)
    return circuit.evaluate((prior if source == "priors" else model.values)[:, None])[:, 0]
