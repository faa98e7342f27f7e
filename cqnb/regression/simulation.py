"""New cases from one draw of a fit."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cqnb.checks import whole
from cqnb.regression.estimator import Estimator
from cqnb.regression.preparation import MAX_CELLS


def simulate(estimator: Estimator, n: int, rng: np.random.Generator) -> pd.DataFrame:
    """Nodes without parents come from rows drawn at random, and the others from regressions."""
    graph = estimator.graph
    n = whole("n", n, minimum=1, limit=MAX_CELLS // len(graph.nodes))
    roots = [node for node in graph.nodes if not graph.parents_of[node]]
    samples = estimator.samples(roots)
    sample = samples[rng.integers(len(samples))]
    draw, bootstrap = int(rng.integers(sample.draws)), sample.bootstrap
    chances = bootstrap.shares * bootstrap.multipliers[draw, bootstrap.groups]
    rows = rng.choice(len(chances), n, p=chances)
    values = {node: sample.table.columns[node].values[rows] for node in roots}
    for node in graph.nodes:
        if node not in values:
            regression = estimator.regression(node, sample).take([draw])
            values[node] = regression.simulate(values, rng)[0]
    columns = sample.table.columns
    return pd.DataFrame({n: replace(columns[n], values=values[n]).series() for n in graph.nodes})
