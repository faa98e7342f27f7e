"""What every finding about one case would say about one query."""

from dataclasses import dataclass
from itertools import combinations
from math import prod
from typing import Self

import numpy as np

from cqnb.arrays import Floats
from cqnb.checks import whole
from cqnb.design.inquiry import Inquiry
from cqnb.design.relevance import known_nodes
from cqnb.errors import CqnbError
from cqnb.graph.names import Names
from cqnb.query.domains import Level
from cqnb.query.questions import Question, UndefinedError
from cqnb.query.syntax import Name, Variable
from cqnb.types.circuits.compiler import UNDEFINED
from cqnb.types.draws import TypeDraws

MAX_CLUES = 10
MAX_STATES = 4**8
UNSEEN = -1  # the last place on a clue's axis


@dataclass(frozen=True, eq=False)
class ClueTable:
    """Arrays with an axis for each clue, which has a place for each finding and then ``UNSEEN``."""

    clues: tuple[str, ...]
    levels: dict[str, tuple[Level, ...]]  # each clue's findings
    probability: Floats
    mean: Floats
    variance: Floats

    @classmethod
    def of(
        cls, inquiry: Inquiry, question: Question, clues: Names | None, draws: TypeDraws
    ) -> Self:
        """By default, the clues are all the nodes whose values the condition leaves open."""
        model = inquiry.model
        unknown = [node for node in model.nodes if node not in known_nodes(question, model.domains)]
        names = inquiry.nodes(unknown if clues is None else clues)
        if not names:
            raise CqnbError("There is no clue to look for. Name some nodes in clues=.")
        whole("The number of clues", len(names), limit=MAX_CLUES)
        domains = [model.domains[node] for node in names]
        sizes = [len(domain.levels) for domain in domains]
        whole(
            "The number of findings of all sets of clues",
            prod(n + 1 for n in sizes),
            limit=MAX_STATES,
        )
        compiler, asked = model.compiler(), [Variable(Name(node)) for node in names]
        slots = compiler.distribution([question.expression, *asked], question.conditions)
        chances = draws.chances(compiler.builder.finish(list(slots.values())))
        if not chances.any():
            raise UndefinedError(
                f"No case has {question.given}: that condition has probability 0. Change it."
            )
        values, *seen = np.array(list(slots)).T
        if UNDEFINED in values:
            raise UndefinedError(f"{question.query} divides by zero in some cases. Reword it.")
        levels, level = np.unique(values, return_inverse=True)
        places = [np.searchsorted(d.values, each) for d, each in zip(domains, seen, strict=True)]
        joint = np.zeros((*sizes, len(levels)))
        joint[*places, level] = chances / chances.sum()
        for axis in range(len(names)):
            joint = np.concatenate([joint, joint.sum(axis=axis, keepdims=True)], axis=axis)
        probability = joint.sum(axis=-1)
        belief = joint / np.where(probability, probability, 1)[..., None]
        mean = belief @ levels
        variance = (belief * (levels - mean[..., None]) ** 2).sum(-1)
        findings = {node: model.domains[node].levels for node in names}
        return cls(names, findings, probability, mean, variance)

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
