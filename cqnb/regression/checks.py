"""How well a fit by regression accounts for its data: likelihoods, predictions and terms."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cqnb.arrays import Floats
from cqnb.errors import CqnbError, LimitError, listing
from cqnb.fitting.checks import predictive_counts
from cqnb.fitting.dependence import dependence_table
from cqnb.fitting.observations import rows_of
from cqnb.regression.estimator import Estimator

MAX_LIKELIHOODS = 100_000_000  # draws times cases
_LEVEL = 0.05


def log_likelihood(estimator: Estimator) -> Floats:
    """For each case and draw, the sum over the modelled nodes that the case shows."""
    table = estimator.table
    if table.size * estimator.draws > MAX_LIKELIHOODS:
        raise LimitError(
            f"The log likelihoods of {table.size:,} cases at {estimator.draws:,} draws are over "
            f"the limit of {MAX_LIKELIHOODS:,}. Use fewer draws, or fit.posterior, which has none."
        )
    parts, informative = [], np.zeros(len(table), dtype=bool)
    for sample in estimator.samples():
        total = np.zeros((sample.draws, len(table)))
        values = {name: column.values for name, column in sample.table.columns.items()}
        for node in estimator.modelled:
            shown = ~np.isnan(table.columns[node].values)
            regression = estimator.regression(node, sample)
            total[:, shown] += regression.log_likelihood(
                rows_of(values, shown), values[node][shown]
            )
            informative |= shown
        parts.append(total)
    cases = np.repeat(np.arange(len(table)), 1 if table.counts is None else table.counts)
    cases = cases[informative[cases]]
    found = np.concatenate(parts).T[cases]
    if table.weights is None:
        return found
    return found * (table.weights[cases] / table.weights[cases].mean())[:, None]


def predictive_check(
    estimator: Estimator, nodes: Sequence[str], rng: np.random.Generator
) -> pd.DataFrame:
    sample, tables = estimator.samples()[0], []
    for node in _modelled(estimator, nodes):
        tables.append(predictive_counts(estimator.regression(node, sample), rng))
        tables[-1].insert(0, "node", node)
    table = pd.concat(tables, ignore_index=True)
    return table.assign(surprising=table["p_value"] < _LEVEL / len(table))


def fitted_terms(estimator: Estimator, node: str, level: float) -> pd.DataFrame:
    _modelled(estimator, [node])
    copies = [estimator.regression(node, sample) for sample in estimator.samples()]
    return dependence_table(copies, level)


def _modelled(estimator: Estimator, nodes: Sequence[str]) -> list[str]:
    if found := [node for node in estimator.modelled if node in nodes]:
        return found
    raise CqnbError(
        f"There is no regression for {listing(nodes)}: a node without parents keeps the values of "
        f"the rows. Choose from {listing(estimator.modelled) or 'the nodes that have parents'}."
    )
