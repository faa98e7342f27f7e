"""Queries as weighted lists of the responses that a case may give.

A *response* is a node's value at one setting of its parents, and a type has one for each setting.
A *pattern* fixes some responses and leaves the others ``OPEN``. Settings are numbered with the
first parent varying fastest.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cqnb.arrays import Floats, Indices
from cqnb.errors import LimitError
from cqnb.graph.structure import Graph, reach
from cqnb.query.domains import Domains
from cqnb.query.questions import UndefinedError
from cqnb.query.syntax import Expression, Mean, Variable, evaluate, summands, variables

OPEN = -1
MAX_PATTERNS = 100_000
MAX_RESPONSES = 20_000_000  # in one table of patterns or types

Patterns: TypeAlias = NDArray[np.int8]  # (pattern, response)


class AllowedTypes(NamedTuple):
    """The joint types that restrictions leave, as rows of responses, and each column's node."""

    owners: tuple[str, ...]
    types: Patterns


@dataclass(frozen=True, eq=False)
class Responses:
    """The numbering of all the responses of some nodes."""

    graph: Graph
    domains: Domains
    nodes: tuple[str, ...]

    def size(self, node: str) -> int:
        """The number of a node's values."""
        return len(self.domains[node].values)

    def settings(self, node: str) -> int:
        return prod(map(self.size, self.graph.parents_of[node]))

    @cached_property
    def starts(self) -> dict[str, int]:
        check_table(1, self.count)
        ends = np.cumsum([0, *map(self.settings, self.nodes)]).tolist()
        return dict(zip(self.nodes, ends, strict=False))

    @cached_property
    def count(self) -> int:
        return sum(map(self.settings, self.nodes))

    @cached_property
    def sizes(self) -> Indices:
        """The number of values of each response."""
        return np.repeat(list(map(self.size, self.nodes)), list(map(self.settings, self.nodes)))

    def of(self, nodes: Iterable[str]) -> Indices:
        """The numbers of these nodes' responses."""
        return np.concatenate([self.starts[n] + np.arange(self.settings(n)) for n in nodes])

    def at(self, node: str, places: Mapping[str, Indices]) -> Indices:
        """The number of a node's response when its parents are at these places."""
        setting = np.zeros(1, dtype=np.intp)
        for parent in reversed(self.graph.parents_of[node]):
            setting = setting * self.size(parent) + places[parent]
        return self.starts[node] + setting


def expand(responses: Responses, totals: Sequence[Mean]) -> tuple[Patterns, Floats]:
    """Patterns, and the weights (pattern, total) of their probabilities in each total.

    A total is E[expression, conditions]: a mean times the probability of its conditions.
    """
    patterns, weights = [], []
    for place, total in enumerate(totals):
        for scale, part in summands(total.expression):
            listed, values = _Branches(responses).weigh(part, total.conditions)
            patterns.append(listed)
            weights.append(np.outer(scale * values, np.arange(len(totals)) == place))
    return np.vstack(patterns), np.vstack(weights)


def distinct_rows(table: NDArray[np.integer]) -> tuple[Indices, Indices]:
    """Where each distinct row first occurs, and which of them each row is."""
    padded = np.ascontiguousarray(np.column_stack([table, np.zeros(len(table), table.dtype)]))
    keys = padded.view(f"V{padded.shape[1] * padded.itemsize}").ravel()
    _, first, kind = np.unique(keys, return_index=True, return_inverse=True)
    return first, kind


def check_table(rows: int, width: int, limit: int = MAX_PATTERNS) -> None:
    if rows > limit or rows * width > MAX_RESPONSES:
        raise LimitError(
            f"These bounds would list over {min(limit, MAX_RESPONSES // max(width, 1)):,} ways "
            "for nodes to respond. Ask about fewer worlds, or mark some nodes as latent."
        )


class _Branches:
    """Kinds of case, which split in several whenever a query reads an open response."""

    def __init__(self, responses: Responses) -> None:
        self.responses = responses
        self.patterns = np.full((1, responses.count), OPEN, dtype=np.int8)
        self.places: dict[tuple[object, str], Indices] = {}  # of each node in each world

    def weigh(self, part: Expression, conditions: Sequence[Expression]) -> tuple[Patterns, Floats]:
        """The patterns that meet the conditions, each with the part's value unless that is 0."""
        for condition in conditions:
            self._keep(np.flatnonzero(self._values(condition) == 1))
        values = self._values(part)
        if not np.isfinite(values).all():
            raise UndefinedError(
                "The query is undefined: it divides by zero for some types. "
                "For a ratio of averages, write mean(...) / mean(...)."
            )
        return self.patterns[values != 0], values[values != 0]

    def _values(self, expression: Expression) -> Floats:
        for variable in reversed(list(variables(expression))):  # settings come first
            self._read(variable)
        return evaluate(expression, self._value_of) + np.zeros(len(self.patterns))

    def _value_of(self, variable: Variable) -> Floats:
        node = variable.name.text
        return np.array(self.responses.domains[node].values)[self.places[variable.settings, node]]

    def _read(self, variable: Variable) -> None:
        graph, world = self.responses.graph, variable.settings
        forced = {name.text: value for name, value in world}
        for node, value in forced.items():
            values = evaluate(value, self._value_of) + np.zeros(len(self.patterns))
            matches = values[:, None] == self.responses.domains[node].values
            self.places[world, node] = matches.argmax(axis=1)
        if variable.name.text not in forced:
            for node in graph.ordered(reach(graph.parents_of, [variable.name.text], forced)):
                self._respond(world, node)

    def _respond(self, world: object, node: str) -> None:
        parents = {p: self.places[world, p] for p in self.responses.graph.parents_of[node]}
        response = np.broadcast_to(self.responses.at(node, parents), len(self.patterns))
        given = self.patterns[np.arange(len(response)), response]
        copies = np.where(given == OPEN, self.responses.size(node), 1)
        check_table(int(copies.sum()), self.responses.count)
        self._keep(source := np.repeat(np.arange(len(copies)), copies))
        rows = np.arange(len(source))
        places = np.maximum(given[source], rows - np.searchsorted(source, source))
        self.places[world, node] = self.patterns[rows, response[source]] = places

    def _keep(self, rows: Indices) -> None:
        self.patterns = self.patterns[rows]
        self.places = {key: places[rows] for key, places in self.places.items()}
