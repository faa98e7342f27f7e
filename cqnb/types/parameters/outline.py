"""What is known of each node before any type is listed."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from math import isfinite, prod
from numbers import Real
from typing import Any

import numpy as np

from cqnb.checks import mapping, texts, whole
from cqnb.errors import CqnbError, listing, unknown
from cqnb.graph import DAG
from cqnb.query.domains import Domain, Domains
from cqnb.types.circuits.mechanism import DIGITS

MAX_VALUES = 10_000


@dataclass(frozen=True)
class Outline:
    """A node with its values and its parents'. ``listed`` holds its only types, if it has a list.

    The shares of its types depend on the types of the nodes in ``conditions``.
    """

    node: str
    domain: Domain
    parents: tuple[str, ...]
    parent_domains: tuple[Domain, ...]
    listed: tuple[str, ...] | None = None
    conditions: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        """The number of values."""
        return len(self.domain.levels)

    @cached_property
    def parent_sizes(self) -> tuple[int, ...]:
        return tuple(len(domain.levels) for domain in self.parent_domains)

    @cached_property
    def width(self) -> int:
        """The number of settings, and so of digits in a label."""
        return prod(self.parent_sizes)

    def is_label(self, text: str, wildcard: str = "") -> bool:
        return len(text) == self.width and not text.strip(DIGITS[: self.size] + wildcard)


Outlines = Mapping[str, Outline]


def outline_of(outlines: Outlines, node: str) -> Outline:
    if not isinstance(node, str) or node not in outlines:
        raise CqnbError(unknown("node", node, outlines))
    return outlines[node]


def read_values(values: Any, nodes: Sequence[str]) -> Domains:
    """The domains that a ``values=`` argument declares."""
    given = _by_node("values", values, nodes, "{'Z': 3, 'X': ['none', 'half', 'full']}")
    return {node: _domain(node, levels) for node, levels in given.items()}


def read_nodal_types(nodal_types: Any, dag: DAG, domains: Domains) -> dict[str, tuple[str, ...]]:
    """The labels that a ``nodal_types=`` argument lists."""
    listed = {}
    for node, given in _by_node("nodal_types", nodal_types, dag.nodes, "{'Y': ['01']}").items():
        labels, parents = texts("nodal_types", given), dag.parents(node)
        outline = Outline(node, domains[node], parents, tuple(domains[p] for p in parents))
        wrong = [text for text in labels if not outline.is_label(text)]
        if wrong or not labels or len(set(labels)) < len(labels):
            found = f", not {listing(map(repr, wrong))}" if wrong else ""
            raise CqnbError(
                f"{node!r} needs distinct labels of {outline.width} digits, each from 0 to "
                f"{DIGITS[: outline.size][-1]}{found}."
            )
        listed[node] = tuple(labels)
    return listed


def conditions_of(dag: DAG, legacy: bool = False) -> dict[str, tuple[str, ...]]:
    """The nodes on whose types each node's are conditioned, in an order that has no cycle.

    Nodes with fewer confounds come first. Each is conditioned on the earlier nodes that it reaches
    along confounds through nodes with no more confounds than itself. Nodes that tie then share one
    joint distribution, so their order cannot matter. ``legacy`` is the rule of files in format 1,
    which reached through earlier nodes only.
    """
    confounds = {node: len(dag.spouses_of[node]) for node in dag.nodes}
    conditions: dict[str, tuple[str, ...]] = {}
    reach: dict[str, set[str]] = {}
    for node in sorted(dag.nodes, key=confounds.__getitem__):
        reached, waiting = (reach[node], []) if node in reach else ({node}, [node])
        while waiting:
            for other in set(dag.spouses_of[waiting.pop()]) - reached:
                ties = not legacy and confounds[other] == confounds[node]
                if ties:
                    reach[other] = reached  # so that each block is searched once
                if ties or other in conditions:
                    reached.add(other)
                    waiting.append(other)
        conditions[node] = tuple(sorted(reached & conditions.keys()))
    return conditions


def _by_node(name: str, value: Any, nodes: Sequence[str], example: str) -> Mapping[str, Any]:
    given = mapping(name, value, example)
    if strangers := [node for node in given if node not in nodes]:
        raise CqnbError(unknown("node", strangers[0], nodes))
    return given


def _domain(node: str, given: Any) -> Domain:
    """A count stands for 0, 1, 2 and so on. Numbers are sorted, and words keep their order."""
    if isinstance(given, Real):
        given = range(whole(f"The number of {node}'s values", given, minimum=2, limit=MAX_VALUES))
    is_list = isinstance(given, Iterable) and not isinstance(given, str | Mapping | Set)
    levels = (
        [each.item() if isinstance(each, np.generic) else each for each in given] if is_list else []
    )
    words = all(isinstance(level, str) and level.strip() for level in levels)
    numbers = all(isinstance(level, int | float) and isfinite(level) for level in levels)
    if not (words or numbers) or not 2 <= len(set(levels)) == len(levels):
        raise CqnbError(
            f"The values of {node!r} must be a count, or a list of two or more distinct numbers or "
            f"of words, such as 3 or ['none', 'half', 'full'], not {given!r:.80}."
        )
    if numbers:
        return Domain(tuple(sorted(level if level % 1 else int(level) for level in levels)))
    is_truth = [level.casefold() for level in levels] in (["no", "yes"], ["false", "true"])
    return Domain(tuple(levels), labelled=not is_truth)
