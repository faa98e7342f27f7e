"""The two ways to pick a node's types: by a pattern of digits, and by a statement.

Each is a set of clauses, of which a type must meet all or one. A clause reads only a few
responses, so it can judge a type whose later responses are still to be chosen.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cqnb.arrays import Floats, Indices
from cqnb.errors import listing
from cqnb.graph import quote
from cqnb.query.binding import Binder
from cqnb.query.syntax import Expression, Number, Operation, Variable, evaluate, variables
from cqnb.types.circuits.mechanism import DIGITS, every_combination, strides
from cqnb.types.parameters.outline import Outline, Outlines

WILDCARD = "?"

Responses: TypeAlias = NDArray[np.uint8]  # (type, setting), perhaps for the first settings only
Mask: TypeAlias = NDArray[np.bool_]


@dataclass(frozen=True)
class Pattern:
    """A label, in which ``?`` stands for any digit."""

    text: str

    def possibilities(self, responses: Responses) -> tuple[Mask, Mask]:
        """Which types may yet match, and which may yet fail to."""
        known = responses.shape[1]
        fixed = [setting for setting, digit in enumerate(self.text[:known]) if digit != WILDCARD]
        agree = (responses[:, fixed] == [DIGITS.index(self.text[at]) for at in fixed]).all(axis=1)
        return agree, ~agree | bool(self.text[known:].strip(WILDCARD))

    def overlaps(self, other: Self) -> bool:
        return all(a == b or WILDCARD in (a, b) for a, b in zip(self.text, other.text, strict=True))


@dataclass(frozen=True)
class Statement:
    """A statement about one node at some values of its parents.

    A parent that is left out takes each value in turn, the same one across the whole statement.
    ``join`` says whether the statement must hold at all of those (``&``) or at one (``|``).
    """

    outline: Outline
    expression: Expression
    join: str

    @classmethod
    def read(cls, outlines: Outlines, binder: Binder, join: str) -> Self:
        expression = binder.statement()
        if not (readings := list(variables(expression))):
            binder.refuse("Say which node's types you mean, as in Y[X=1] < Y[X=0].", 0)
        outline = outlines[readings[0].name.text]
        for reading in readings:
            _check_reading(binder, outline, reading)
        return cls(outline, expression, join)

    def without_other_parents(self) -> Self:
        """The same statement about a node that has only the parents that it names."""
        named = {
            name.text for reading in variables(self.expression) for name, _ in reading.settings
        }
        outline = self.outline
        kept = {
            p: d for p, d in zip(outline.parents, outline.parent_domains, strict=True) if p in named
        }
        smaller = Outline(outline.node, outline.domain, tuple(kept), tuple(kept.values()))
        return replace(self, outline=smaller)

    def possibilities(self, responses: Responses) -> tuple[Mask, Mask]:
        """Which types may yet match, and which may yet fail to."""
        verdicts, undecided = [], False
        for part, settings in self._clauses:
            decided = np.max(list(settings.values()), axis=0) < responses.shape[1]
            undecided |= not decided.all()
            known = {reading: each[decided] for reading, each in settings.items()}
            verdicts.append(evaluate(part, partial(self._value, responses, known)) == 1)
        holds = np.hstack(verdicts)
        if self.join == "&":
            return holds.all(axis=1), ~holds.all(axis=1) | undecided
        return holds.any(axis=1) | undecided, ~holds.any(axis=1)

    def _value(
        self, responses: Responses, at: dict[Variable, Indices], reading: Variable
    ) -> Floats:
        return np.take(self.outline.domain.values, responses[:, at[reading]])

    @cached_property
    def _clauses(self) -> list[tuple[Expression, dict[Variable, Indices]]]:
        """Each part of the statement, with the settings that its readings stand for in turn."""
        outline, clauses = self.outline, []
        for part in _joined_parts(self.expression, self.join):
            fixed = {reading: self._places(reading) for reading in variables(part)}
            free = [
                j for j in range(len(outline.parents)) if any(j not in f for f in fixed.values())
            ]
            others = every_combination([outline.parent_sizes[j] for j in free])
            settings = {}
            for reading, own in fixed.items():
                places = np.zeros((len(others), len(outline.parents)), dtype=np.intp)
                places[:, free] = others
                places[:, list(own)] = list(own.values())
                settings[reading] = places @ np.array(strides(outline.parent_sizes), dtype=np.intp)
            clauses.append((part, settings))
        return clauses

    def _places(self, reading: Variable) -> dict[int, int]:
        """The place of the value that a reading gives to each parent, by the parent's number."""
        places = {}
        for name, setting in reading.settings:
            assert isinstance(setting, Number)
            parent = self.outline.parents.index(name.text)
            places[parent] = self.outline.parent_domains[parent].values.index(setting.value)
        return places


Criterion: TypeAlias = Pattern | Statement


def meets(criterion: Criterion, responses: Responses) -> Mask:
    """Which of some whole types meet a criterion."""
    return criterion.possibilities(responses)[0]


def _joined_parts(expression: Expression, join: str) -> Iterator[Expression]:
    """The parts that ``join`` joins, so long as each of them reads the node."""
    match expression:
        case Operation(operator, parts) if operator == join and all(
            map(any, map(variables, parts))
        ):
            for part in parts:
                yield from _joined_parts(part, join)
        case _:
            yield expression


def _check_reading(binder: Binder, outline: Outline, reading: Variable) -> None:
    node = quote(outline.node)
    if reading.name.text != outline.node:
        reason = f"A statement is about one node only, here {node}. Write one for each node."
        binder.refuse(reason, reading.start)
    for name, value in reading.settings:
        if name.text not in outline.parents:
            parents = listing(map(quote, outline.parents)) or "none"
            reason = f"{quote(name.text)} is not a parent of {node}. Its parents: {parents}."
            binder.refuse(reason, name.start)
        if not isinstance(value, Number):
            binder.refuse("In a statement about types, set each parent to one value.", value.start)
