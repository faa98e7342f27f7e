"""Types for people to read: nodal types in words, and causal types listed on request."""

from collections.abc import Mapping
from functools import partial
from math import prod

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from cqnb.errors import LimitError
from cqnb.query.syntax import Expression, Variable, evaluate
from cqnb.types.circuits.mechanism import ABSENT, Mechanism
from cqnb.types.parameters.layout import Layout

MAX_CAUSAL_TYPES = 1_000_000

Types = dict[str, NDArray[np.intp]]  # for each node, the type of each case


def describe_types(mechanism: Mechanism) -> pd.DataFrame:
    """Each label with its meaning, and the node's value under each setting of its parents."""
    settings = [
        ", ".join(f"{parent}={setting >> j & 1}" for j, parent in enumerate(mechanism.parents))
        or "value"
        for setting in range(mechanism.responses.shape[1])
    ]
    index = pd.Index(mechanism.labels, name="nodal_type")
    table = pd.DataFrame(mechanism.responses.astype(int), index, settings)
    table.insert(0, "meaning", [_meaning(mechanism, label) for label in mechanism.labels])
    return table


def _meaning(mechanism: Mechanism, label: str) -> str:
    node, parents = mechanism.node, mechanism.parents
    if len(set(label)) == 1:
        return f"{node} is {'always ' if parents else ''}{label[0]}"
    if len(parents) == 1:
        return f"{parents[0]} {'causes' if label == '01' else 'prevents'} {node}"
    clauses = [
        " and ".join(f"{p}={values >> j & 1}" for j, p in enumerate(parents) if mask >> j & 1)
        for mask, values in _cover(label)
    ]
    return f"{node} is 1 if {', or if '.join(clauses)}"


def _cover(label: str) -> list[tuple[int, int]]:
    """Short conditions, as (parents read, their values), that together give the label's 1s."""
    zeros = [setting for setting, digit in enumerate(label) if digit == "0"]
    cover: list[tuple[int, int]] = []
    for setting, digit in enumerate(label):
        if digit == "1" and not any(setting & mask == values for mask, values in cover):
            mask = len(label) - 1
            for bit in (1 << j for j in range(mask.bit_length())):
                if all((zero ^ setting) & mask & ~bit for zero in zeros):
                    mask &= ~bit
            cover.append((mask, setting & mask))
    return cover


def count_causal_types(layout: Layout) -> int:
    """The number of ways to combine one type of each node."""
    return prod(len(mechanism.responses) for mechanism in layout.mechanisms.values())


def list_causal_types(layout: Layout) -> Types:
    """Every combination that the restrictions allow. The first node varies fastest."""
    if (count := count_causal_types(layout)) > MAX_CAUSAL_TYPES:
        raise LimitError(
            f"There are too many causal types to list; the limit is {MAX_CAUSAL_TYPES:,}. "
            "query() needs no list, and describe_types() shows one node's types."
        )
    shape = [len(mechanism.responses) for mechanism in layout.mechanisms.values()]
    grid = np.unravel_index(np.arange(count), shape, order="F")
    types = dict(zip(layout.mechanisms, grid, strict=True))
    allowed = (parameters_of(layout, types) != ABSENT).all(axis=0)
    return {node: kinds[allowed] for node, kinds in types.items()}


def parameters_of(layout: Layout, types: Types) -> NDArray[np.intp]:
    """The parameters whose product is each case's probability, a node to a row."""
    return np.array(
        [
            mechanism.index[tuple(types[other] for other in (*mechanism.conditions, node))]
            for node, mechanism in layout.mechanisms.items()
        ]
    )


def label_types(layout: Layout, types: Types) -> pd.DataFrame:
    """The labels of each case's types, indexed by names such as ``X0.Y01``."""
    labels = {
        node: np.array(mechanism.labels, dtype=object)[types[node]]
        for node, mechanism in layout.mechanisms.items()
    }
    names = map(".".join, zip(*(node + column for node, column in labels.items()), strict=True))
    return pd.DataFrame(labels, pd.Index(list(names), name="causal_type"))


def realize(layout: Layout, types: Types, settings: Mapping[str, ArrayLike]) -> Types:
    """The value of each node in each case, when some nodes are set."""
    values: Types = {}
    for node, mechanism in layout.mechanisms.items():
        if node in settings:
            values[node] = np.broadcast_to(settings[node], types[node].shape).astype(np.intp)
        else:
            values[node] = mechanism.respond(types[node], [values[p] for p in mechanism.parents])
    return values


def value_in_cases(layout: Layout, types: Types, expression: Expression) -> NDArray[np.float64]:
    """An expression's value in each case."""

    def read(variable: Variable) -> NDArray[np.float64]:
        inner = partial(value_in_cases, layout, types)
        settings = {name.text: inner(value) for name, value in variable.settings}
        return realize(layout, types, settings)[variable.name.text].astype(float)

    return evaluate(expression, read) + np.zeros(len(next(iter(types.values()))))
