"""From a graph and a table as the user gave them to the ones that regression works on."""

from dataclasses import replace

import numpy as np

from cqnb.errors import CqnbError, LimitError
from cqnb.fitting.regression import LEAST_CLUSTERS
from cqnb.graph.structure import Graph
from cqnb.query.domains import Domains
from cqnb.regression.bootstrap import MAX_GROUPS
from cqnb.regression.identification import Signs
from cqnb.tables import Table

MAX_CELLS = 45_000_000  # rows times columns
ALWAYS_APART = 100_000  # cases, up to which counts give the very draws that their cases would
MIN_CASES = 4


def usable_table(table: Table) -> Table:
    """The rows that have a weight, and the columns that show anything, within the limits."""
    table.require_cases()
    if table.weights is not None and not table.weights.all():
        table = table.take(table.weights > 0)
    blanks = {name: np.isnan(column.values) for name, column in table.columns.items()}
    columns = {name: column for name, column in table.columns.items() if not blanks[name].all()}
    # A row's cases must be apart if each is to be filled in, or drawn into a group, on its own.
    has_blanks = any(blanks[name].any() for name in columns)
    apart = has_blanks or table.clusters is not None or len(table) > MAX_GROUPS
    apart = apart or table.size <= ALWAYS_APART
    rows = table.size if apart else len(table)
    if rows * len(columns) > MAX_CELLS:
        raise LimitError(
            f"The data have {rows:,} cases of {len(columns):,} nodes, but regression takes "
            f"{MAX_CELLS:,} values at most. Use a sample of the rows."
        )
    if table.size < MIN_CASES:
        raise CqnbError(f"Regression needs at least {MIN_CASES} cases. The data have {table.size}.")
    table = replace(table, columns=columns)
    if table.clusters is not None:
        distinct, codes = np.unique(table.clusters, return_inverse=True)
        if len(distinct) < LEAST_CLUSTERS:
            raise CqnbError(
                f"Column {table.reading.cluster!r} has only {len(distinct)} clusters, and an "
                f"interval needs at least {LEAST_CLUSTERS}. Make the column a node instead."
            )
        table = replace(table, clusters=codes)
    return table.expanded() if apart else table


def observed_graph(graph: Graph, table: Table, signs: Signs) -> Graph:
    """The graph of the nodes that have data, without the arrows that are said to do nothing."""
    hidden = [node for node in graph.nodes if node not in table.columns]
    edges = [edge for edge in graph.edges if signs.get(edge) != 0]
    if len(edges) < len(graph.edges) or set(hidden) != set(graph.latent):
        graph = graph.replace(edges=edges, latent=hidden, exposure=(), outcome=(), adjusted=())
    return graph.projection()


def check_signs(signs: Signs, domains: Domains) -> None:
    for (parent, child), sign in signs.items():
        for node in (parent, child):
            if sign and not domains[node].ordered:
                raise CqnbError(
                    f"The arrow from {parent} to {child} has a sign, but the labels of {node} "
                    f"({domains[node]}) have no order. List them from low to high, as in "
                    f"make_model(..., values={{{node!r}: [...]}})."
                )
