"""Choosing parameters by statement, label, name, node, set or condition."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial, reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cqnb.checks import texts
from cqnb.errors import CqnbError, listing, unknown
from cqnb.graph import quote
from cqnb.query.binding import Binder, joiner
from cqnb.query.syntax import Number, Variable, evaluate, variables
from cqnb.types.circuits.mechanism import Mechanism
from cqnb.types.parameters.layout import Layout, ParameterSet


class Match(NamedTuple):
    """The parameters that one item of a selector picks, and those among which it picked."""

    item: str
    chosen: NDArray[np.intp]
    among: NDArray[np.intp]


def selectors(**given: Any) -> dict[str, Any]:
    """The selectors that were used, as plain lists of text. Labels are listed by node."""
    used = {name: value for name, value in given.items() if value is not None}
    if "labels" in used and not isinstance(used["labels"], Mapping):
        if "node" not in used:
            raise CqnbError("Say whose labels these are, as in labels={'Y': ['01']}.")
        used["labels"] = dict.fromkeys(texts("node", used.pop("node")), used["labels"])
    if len(used.keys() & {"statement", "labels", "names"}) > 1:
        raise CqnbError("Choose types in one way only: by statement, by labels or by names.")
    for name, value in used.items():
        if name == "labels":
            used[name] = {node: texts(name, labels) for node, labels in value.items()}
        else:
            used[name] = joiner(value) if name == "join_by" else texts(name, value)
    return used


def select(
    layout: Layout,
    *,
    statement: Sequence[str] | None = None,
    labels: Mapping[str, Sequence[str]] | None = None,
    names: Sequence[str] | None = None,
    node: Sequence[str] | None = None,
    param_set: Sequence[str] | None = None,
    given: Sequence[str] | None = None,
    join_by: str = "|",
) -> list[Match]:
    """One match for each item, in the order listed. An item that matches nothing is an error."""
    filters = [
        [Match(item, found := rule(layout, item), found) for item in items]
        for rule, items in ((_in_set, param_set), (_given, given), (_of_node, node))
        if items is not None
    ]
    if statement is not None:
        matches = [_by_statement(layout, text, join_by) for text in statement]
    elif labels is not None:
        matches = [_by_label(layout, name, text) for name in labels for text in labels[name]]
    elif names is not None:
        matches = _by_names(layout, names)
    else:
        everything = np.arange(layout.size)
        matches = filters.pop(0) if filters else [Match("all", everything, everything)]
    for others in filters:
        allowed = joined(other.chosen for other in others)
        matches = [
            Match(item, chosen[np.isin(chosen, allowed)], np.intersect1d(among, allowed))
            for item, chosen, among in matches
        ]
    for match in matches:
        if not len(match.chosen):
            raise CqnbError(f"No type matches {match.item!r}. See model.parameters for the types.")
    return matches


def joined(numbers: Iterable[NDArray[np.intp]]) -> NDArray[np.intp]:
    return np.concatenate([np.empty(0, dtype=np.intp), *numbers])


def types_meeting(layout: Layout, text: str, join_by: str) -> tuple[Mechanism, NDArray[np.bool_]]:
    """The node that a statement is about, and which of its types meet it.

    A parent that is left out takes each value in turn, the same one across the whole statement.
    """
    binder = Binder(text, layout.domains)
    statement = binder.statement()
    if not (readings := list(variables(statement))):
        binder.refuse("Say which node's types you mean, as in Y[X=1] < Y[X=0].", 0)
    mechanism = layout.mechanisms[readings[0].name.text]
    for reading in readings:
        _check_reading(binder, mechanism, reading)
    always_set = set.intersection(*({name.text for name, _ in r.settings} for r in readings))
    free = [parent for parent in mechanism.parents if parent not in always_set]

    def responses(others: dict[str, int], reading: Variable) -> NDArray[np.float64]:
        values = others | {name.text: int(value == Number(1)) for name, value in reading.settings}
        parents = [values[parent] for parent in mechanism.parents]
        return mechanism.respond(np.arange(len(mechanism.responses)), parents).astype(float)

    verdicts = (
        evaluate(statement, partial(responses, dict(zip(free, values, strict=True)))) == 1
        for values in product((0, 1), repeat=len(free))
    )
    return mechanism, reduce(np.logical_or if join_by == "|" else np.logical_and, verdicts)


def _check_reading(binder: Binder, mechanism: Mechanism, reading: Variable) -> None:
    node = quote(mechanism.node)
    if reading.name.text != mechanism.node:
        reason = f"A statement is about one node only, here {node}. Write one for each node."
        binder.refuse(reason, reading.start)
    for name, value in reading.settings:
        if name.text not in mechanism.parents:
            parents = listing(map(quote, mechanism.parents)) or "none"
            reason = f"{quote(name.text)} is not a parent of {node}. Its parents: {parents}."
            binder.refuse(reason, name.start)
        if not isinstance(value, Number):
            binder.refuse("In a statement about types, set each parent to 0 or 1.", value.start)


def _with_types(item: str, mechanism: Mechanism, types: Any) -> Match:
    return Match(item, np.sort(mechanism.index[..., types], axis=None), mechanism.index.ravel())


def _by_statement(layout: Layout, text: str, join_by: str) -> Match:
    return _with_types(text, *types_meeting(layout, text, join_by))


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(re.escape(text.strip()).replace(r"\?", "[01?]"))


def _by_label(layout: Layout, node: str, text: str) -> Match:
    mechanism, pattern = layout.mechanism(node), _pattern(text)
    types = np.array([bool(pattern.fullmatch(label)) for label in mechanism.labels])
    if not types.any():
        raise CqnbError(unknown(f"type of {node} labelled", text, mechanism.labels[:256]))
    return _with_types(f"{node}.{text}", mechanism, types)


def _by_names(layout: Layout, names: Sequence[str]) -> list[Match]:
    exact = {name: number for number, name in enumerate(layout.names)}
    matches = []
    for name in names:
        chosen = np.array([exact[name]]) if name in exact else _by_loose_name(layout, name)
        bounds = [layout.starts[group : group + 2] for group in np.unique(layout.set_of[chosen])]
        matches.append(Match(name, chosen, joined(np.arange(*pair) for pair in bounds)))
    return matches


def _by_loose_name(layout: Layout, name: str) -> NDArray[np.intp]:
    """A name with wildcards, or with its conditions in another order or left out."""
    for node in layout.mechanisms:
        if found := re.fullmatch(re.escape(node) + r"\.([01?]+)((?:_.+)?)", name.strip()):
            chosen = _by_label(layout, node, found[1]).chosen
            for condition in re.findall(r"_(.+?\.[01?]+)(?=_|$)", found[2]):
                chosen = np.intersect1d(chosen, _given(layout, condition))
            if len(chosen) and re.fullmatch(r"(_.+\.[01?]+)?", found[2]):
                return chosen
    raise CqnbError(unknown("parameter", name, layout.names[:5000]))


def _of_sets(layout: Layout, wanted: Iterable[bool]) -> NDArray[np.intp]:
    return np.flatnonzero(np.fromiter(wanted, dtype=bool)[layout.set_of])


def _of_node(layout: Layout, node: str) -> NDArray[np.intp]:
    return np.sort(layout.mechanism(node).index, axis=None)


def _in_set(layout: Layout, name: str) -> NDArray[np.intp]:
    pattern = _pattern(name)
    found = _of_sets(layout, (bool(pattern.fullmatch(group.name)) for group in layout.sets))
    if not len(found):
        raise CqnbError(unknown("parameter set", name, (group.name for group in layout.sets)))
    return found


def _given(layout: Layout, text: str) -> NDArray[np.intp]:
    patterns = list(map(_pattern, re.split(r"(?<=[01?])\s*,", text)))

    def meets(group: ParameterSet) -> bool:
        return all(any(map(pattern.fullmatch, group.conditions)) for pattern in patterns)

    if not len(found := _of_sets(layout, map(meets, layout.sets))):
        known = dict.fromkeys(", ".join(group.conditions) for group in layout.sets if group.given)
        raise CqnbError(unknown("parameter set given", text, known))
    return found
