"""The ways to read a study as linear constraints. Each gives valid bounds, and one may be exact."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from cqnb.arrays import Floats
from cqnb.bounds.relaxation import Relaxation
from cqnb.bounds.responses import AllowedTypes
from cqnb.errors import LimitError
from cqnb.graph.estimands.arithmetic import Evaluator, Grid
from cqnb.graph.structure import Graph, reach
from cqnb.query.domains import Domains
from cqnb.types.bounds.probabilities import Probabilities
from cqnb.types.circuits.mechanism import ABSENT
from cqnb.types.data.recording import Recording, Window
from cqnb.types.parameters.specification import Specification

_MAX_WINDOWS = 4  # of each kind, the widest


class StudyView(NamedTuple):
    """A relaxation, and whether it has all that the graph and the data say."""

    relaxation: Relaxation
    is_whole: bool


@dataclass(frozen=True, eq=False)
class Knowledge:
    """A model, and the probabilities of the recorded events. Those obey the graph ``obeyed``."""

    model: Specification
    recording: Recording
    probabilities: Probabilities
    obeyed: Graph

    @cached_property
    def views(self) -> list[StudyView]:
        windows, views = self.recording.windows, []
        for nodes in self.recording.whole[:_MAX_WINDOWS]:
            wider = [w for w in windows if w.only and {*nodes} <= {*w.nodes}][:_MAX_WINDOWS]
            clues = [clue for window in wider if (clue := self._clue(window))]
            relaxation = self._relaxation(nodes, self.evaluator, clues)
            views.append(StudyView(relaxation, len(windows) == 1 + len(clues)))
        if len(plain := [window for window in windows if not window.censored]) > 1:
            shown = tuple({node for window in plain for node in window.nodes})
            views.append(StudyView(self._relaxation(shown, self.evaluator, []), False))
        for window in [window for window in windows if window.censored][:_MAX_WINDOWS]:
            evaluator = Evaluator(self.evaluator.sizes, partial(self._uncensored, window))
            views.append(StudyView(self._relaxation(window.nodes, evaluator, []), False))
        return views or [StudyView(self._relaxation((), self.evaluator, []), True)]

    def among_causes(self, nodes: set[str]) -> Iterator[StudyView]:
        """The views again, on the drawn graph of some nodes' causes, where fewer nodes are tied."""
        graph = self.model.dag.projection()
        graph = graph.subgraph(reach(graph.parents_of, nodes or graph.nodes[:1]))
        if graph != self.obeyed:
            for relaxation, _ in self.views:
                seen = relaxation.seen.intersection(graph.nodes)
                yield StudyView(replace(relaxation, graph=graph, seen=seen, clues=()), False)

    @cached_property
    def evaluator(self) -> Evaluator:
        """Of the probabilities, with NaN for those that are not recorded."""
        sizes = {node: len(domain.values) for node, domain in self._domains.items()}
        return Evaluator(sizes, self._recorded)

    @property
    def _domains(self) -> Domains:
        return self.model.domains

    def _recorded(self, nodes: tuple[str, ...]) -> Floats:
        known = self.recording.known(self._domains, nodes)[..., None]
        if not known.any():
            return np.full(known.shape, np.nan)
        return np.where(known, self.probabilities.marginal(nodes), np.nan)

    def _uncensored(self, window: Window, nodes: tuple[str, ...]) -> Floats:
        weights = self.probabilities.uncensored(window)
        weights = np.where(window.recorded(self._domains)[..., None], weights, np.nan)
        return weights.sum(tuple(a for a, node in enumerate(window.nodes) if node not in nodes))

    def _clue(self, window: Window) -> Grid | None:
        try:
            return self.evaluator.joint(window.nodes)
        except LimitError:
            return None

    def _relaxation(
        self, seen: tuple[str, ...], evaluator: Evaluator, clues: list[Grid]
    ) -> Relaxation:
        draws, allowed = self.probabilities.draws, self._allowed
        return Relaxation(
            self.obeyed, self._domains, allowed, frozenset(seen), evaluator, draws, clues
        )

    @cached_property
    def _allowed(self) -> list[AllowedTypes]:
        """What the restrictions leave of each node's types, with others' where those matter."""
        if not (self.model.rules or self.model.listed_types or self.model.listed_table):
            return []  # and the types, which may be too many, stay unlisted
        mechanisms, found = self.model.compiler().mechanisms, []
        for node, mechanism in mechanisms.items():
            present, nodes = mechanism.index != ABSENT, (*mechanism.conditions, node)
            by_set = present.reshape(-1, present.shape[-1])
            if (by_set == by_set[0]).all():
                present, nodes = by_set[0], (node,)
            width = mechanism.responses.shape[1]
            if len(nodes) > 1 or int(present.sum()) < len(self._domains[node].values) ** width:
                kinds = zip(nodes, np.nonzero(present), strict=True)
                parts = [mechanisms[each].responses[types] for each, types in kinds]
                owners = np.repeat(nodes, [part.shape[1] for part in parts]).tolist()
                found.append(AllowedTypes(tuple(owners), np.hstack(parts).astype(np.int8)))
        return found
