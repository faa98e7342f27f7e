"""The log-likelihood case by case, which ArviZ needs to compare models."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from cqnb.arrays import Floats
from cqnb.tables import MISSING
from cqnb.types.circuits.circuit import Circuit
from cqnb.types.data.study import Study, likelihood, stacked
from cqnb.types.parameters.specification import Specification

MAX_TERMS = 5000
GROUPS = 2000
_MAX_URN = 10**9 - 1  # the most from which NumPy draws without replacement


def pointwise_log_likelihood(
    model: Specification, studies: Sequence[Study], evaluate: Callable[[Circuit], Floats]
) -> Floats:
    """Each case's log-likelihood at each draw, as (case, draw, chain).

    Past ``MAX_TERMS`` cases, each term holds one of ``GROUPS`` equal, random groups of them. The
    terms depend on the data alone, so those of different models can be compared.
    """
    from scipy.sparse import csr_array, vstack

    cases, factors = stacked(studies), likelihood(model, studies)
    rows = np.lexsort(cases.values[:, np.argsort(cases.nodes)].T)
    rows = rows[(cases.values[rows] != MISSING).any(axis=1)]
    counts = cases.counts[rows]
    if counts.sum() <= MAX_TERMS:
        terms = np.arange(counts.sum())
        members = csr_array((np.ones(len(terms)), (terms, np.arange(len(rows)).repeat(counts))))
    else:
        members = vstack(
            [csr_array(group.reshape(1, -1).astype(float)) for group in _groups(counts)]
        )
    sizes = list(map(len, factors.rows))
    places = np.concatenate(factors.rows), np.arange(len(sizes)).repeat(sizes)
    powers = csr_array((np.repeat(factors.signs, sizes), places), (factors.size, len(sizes)))
    logs = np.log(np.maximum(evaluate(factors.circuit), np.finfo(float).tiny))
    return (members @ powers[rows] @ logs.reshape(len(logs), -1)).reshape(-1, *logs.shape[1:])


def _groups(counts: NDArray[np.int64]) -> Iterator[NDArray[np.int64]]:
    """Deal the cases out at random, and give each group's counts."""
    rng, left = np.random.default_rng(0), counts.copy()
    for groups_left in range(GROUPS, 0, -1):
        size = int(left.sum()) // groups_left
        urn = left if left.sum() <= _MAX_URN else (left * (_MAX_URN / left.sum())).astype(np.int64)
        group = rng.multivariate_hypergeometric(urn, size)
        left -= group
        yield group
