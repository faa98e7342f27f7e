"""Carrying a model's steps over to an edited graph, wherever they keep their meaning."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import isnan
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from cqnb.errors import CqnbError
from cqnb.graph import DAG
from cqnb.query.parser import rename
from cqnb.types.parameters.selection import joined, select, types_meeting
from cqnb.types.parameters.specification import Specification, Step

ModelT = TypeVar("ModelT", bound=Specification)
Type = tuple[tuple[str, str], ...]  # a node and its label, then those of its conditions

_KINDS = {"set_restrictions": "restriction", "set_priors": "prior", "set_parameters": "values"}
_BY_TYPE = {"labels", "names", "given", "param_set"}


def carry_over(old: ModelT, dag: DAG, renamed: Mapping[str, str]) -> tuple[ModelT, list[str]]:
    """The model on another graph, and a note on each part that could not follow."""
    before = type(old).of(old.dag, old.listed_types)
    translator = _Translator(before, dag.projection(), renamed)
    notes, listed = [], {}
    for node, labels in old.listed_types.items():
        try:
            listed[translator.node(node)] = [translator.label(node, label) for label in labels]
        except CqnbError as error:
            notes.append(f"Dropped the list of {node}'s types. {error}")
    new = type(old).of(dag, listed)
    for step in old.steps:
        for node, part in _by_node(before, step):
            try:
                new = new.apply([translator.step(part)])
            except CqnbError as error:
                reason = getattr(error, "reason", error)
                notes.append(f"Dropped the {_KINDS[step.method]} on {node}. {reason}")
        before = before.apply([step])
    return new, notes


def _by_node(model: Specification, step: Step) -> Iterator[tuple[str, Step]]:
    """Split a step by node. Types that it picks one by one are listed as ``Type``s."""
    method, arguments = step
    layout = model.unrestricted
    key = next((key for key in ("alphas", "values") if key in arguments), None)
    numbers = arguments.get(key or "", 1)
    if not (isinstance(numbers, list | dict) or arguments.keys() & _BY_TYPE):
        if "statement" in arguments:
            for text in arguments["statement"]:
                node = types_meeting(layout, text, "|")[0].node
                yield node, Step(method, arguments | {"statement": [text]})
        elif "node" in arguments:
            yield from ((n, Step(method, arguments | {"node": [n]})) for n in arguments["node"])
        else:
            yield "all nodes", step
        return
    if method == "set_restrictions":
        options = {name: arguments[name] for name in arguments if name != "keep"}
        among = joined(match.among for match in select(layout, **options))
        dropped = np.setdiff1d(
            np.intersect1d(among, model.survivors), model.apply([step]).survivors
        )
        chosen, values = dropped, np.zeros(len(dropped))
    else:
        chosen, values = model.assign(numbers, arguments)
    rest: dict[str, Any] = {
        name: arguments[name] for name in ("distribution", "normalize") if name in arguments
    }
    value_of = np.full(layout.size, np.nan)
    value_of[chosen] = values
    for node, types in _types(model, value_of).items():
        yield node, Step(method, {key or "names": types, **rest})


def _types(model: Specification, value_of: NDArray[np.float64]) -> dict[str, dict[Type, float]]:
    """Each node's types that have a value. Conditions that make no difference are left out."""
    layout = model.layout
    cells: dict[tuple[str, str], dict[Type, float]] = defaultdict(dict)
    values = iter(value_of[model.survivors].tolist())
    for group in layout.sets:
        for kind, value in zip(group.types, values, strict=False):
            own = (group.node, layout.mechanisms[group.node].labels[kind])
            cells[own][(own, *group.given)] = value
    by_node: dict[str, dict[Type, float]] = defaultdict(dict)
    for own, by_set in cells.items():
        if chosen := {kind: value for kind, value in by_set.items() if not isnan(value)}:
            first, *others = chosen.values()
            everywhere = len(chosen) == len(by_set) and all(first == other for other in others)
            by_node[own[0]] |= {(own,): first} if everywhere else chosen
    return by_node


@dataclass(frozen=True)
class _Translator:
    """Says in the new graph's names what something meant in the old model."""

    old: Specification
    dag: DAG
    renamed: Mapping[str, str]

    def node(self, node: str) -> str:
        if (name := self.renamed.get(node, node)) not in self.dag.nodes:
            raise CqnbError(f"{name} is now latent or gone.")
        return name

    def label(self, node: str, label: str) -> str:
        """The same type's label, which changes when a new name reorders the parents."""
        before = [self.renamed.get(parent, parent) for parent in self.old.parents(node)]
        after = self.dag.parents(self.node(node))
        if set(before) != set(after):
            raise CqnbError(f"{self.node(node)} now has other parents, and so other types.")
        places = [before.index(parent) for parent in after]
        return "".join(
            label[sum((setting >> j & 1) << place for j, place in enumerate(places))]
            for setting in range(len(label))
        )

    def parameter(self, kind: Type) -> str:
        return "_".join(f"{self.node(node)}.{self.label(node, label)}" for node, label in kind)

    def step(self, step: Step) -> Step:
        arguments: dict[str, Any] = {}
        for name, value in step.arguments.items():
            if name == "statement":
                value = [rename(text, self.renamed) for text in value]
            elif name == "node":
                value = list(map(self.node, value))
            elif name == "names":
                value = list(map(self.parameter, value))
            elif isinstance(value, dict):
                value = {self.parameter(kind): each for kind, each in value.items()}
            arguments[name] = value
        return Step(step.method, arguments)
