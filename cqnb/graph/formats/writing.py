"""Graphs as text that reads back to the same graph, whatever their names hold."""

import re
from decimal import Decimal

from cqnb.graph.names import quote
from cqnb.graph.structure import ROLES, Graph

_DAGITTY_BARE = re.compile(r"(?!(?i:(?:di|sub)?graph|node|edge|strict)$)[A-Za-z_][\w.]*", re.ASCII)


def statement(graph: Graph) -> str:
    """The graph on one line, with chains joined up, and roles but no positions."""
    chains: list[list[str]] = []
    ending_at: dict[str, list[str]] = {}
    for parent, child in graph.edges:
        if (chain := ending_at.pop(parent, None)) is None:
            chains.append(chain := [parent])
        chain.append(child)
        ending_at.setdefault(child, chain)
    items = [" -> ".join(map(quote, chain)) for chain in chains]
    items += [" <-> ".join(map(quote, graph.ordered(pair))) for pair in graph.confounds]
    for node, roles in roles_by_node(graph).items():
        if roles or not (
            graph.parents_of[node] or graph.children_of[node] or graph.spouses_of[node]
        ):
            items.append(quote(node) + _bracketed(roles))
    return "; ".join(items)


def dagitty(graph: Graph) -> str:
    """The graph as dagitty.net and the R package read it."""
    names = {
        node: quote(node, '"', always=not _DAGITTY_BARE.fullmatch(node)) for node in graph.nodes
    }
    lines = [
        names[node] + _bracketed([*roles, *_position(graph, node)])
        for node, roles in roles_by_node(graph).items()
    ]
    lines += [f"{names[a]} -> {names[b]}" for a, b in graph.edges]
    lines += [f"{names[a]} <-> {names[b]}" for a, b in graph.confounds]
    return "\n".join(["dag {", *lines, "}\n"])


def dot(graph: Graph) -> str:
    """The graph in Graphviz's language, with ``dir=both`` for confounds."""
    return "".join(["digraph {\n", *dot_lines(graph), "}\n"])


def dot_lines(graph: Graph) -> list[str]:
    """The lines between the braces of ``dot``."""
    names = {node: quote(node, '"', always=True) for node in graph.nodes}
    lines = ["rankdir=LR"]
    for node, roles in roles_by_node(graph).items():
        attributes = [f"{role}=true" for role in roles] + _position(graph, node)
        if "latent" in roles:
            attributes.append("style=dashed")
        lines.append(names[node] + _bracketed(attributes))
    lines += [f"{names[a]} -> {names[b]}" for a, b in graph.edges]
    lines += [
        f"{names[a]} -> {names[b]} [dir=both,style=dashed,constraint=false]"
        for a, b in graph.confounds
    ]
    return [f"\t{line}\n" for line in lines]


def roles_by_node(graph: Graph) -> dict[str, list[str]]:
    """The roles of every node, in node order."""
    roles: dict[str, list[str]] = {node: [] for node in graph.nodes}
    for role in ROLES:
        for node in getattr(graph, role):
            roles[node].append(role)
    return roles


def _position(graph: Graph, node: str) -> list[str]:
    # Never with an exponent: DAGitty reads 1e-07 as -7.
    at = [format(Decimal(repr(value)), "f") for value in graph.positions.get(node, ())]
    return [f'pos="{",".join(at)}"'] if at else []


def _bracketed(attributes: list[str]) -> str:
    return f" [{','.join(attributes)}]" if attributes else ""
