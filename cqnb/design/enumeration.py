"""The posterior after every possible result, by reweighting draws from the current beliefs."""

from collections.abc import Sequence

import numpy as np

from cqnb.arrays import Floats
from cqnb.design.collection import TINY, CasePlan, Collection
from cqnb.progress import Report
from cqnb.types.answers import Answers


def moments(
    collection: Collection,
    answers: Answers,
    plans: Sequence[CasePlan],
    batches: Sequence[Floats],
    report: Report,
) -> tuple[list[Floats], Floats]:
    """For each plan, each batch's sums of a result's probability times a query's powers.

    They are laid out as (batch, result, power, query), for the powers 0, 1 and 2. Queries are
    measured from a typical value, also returned, so that their variances lose no digits.
    """
    listed = map(collection.every_result, plans)
    results = [(collection.factors.weights(changes).T, ways[:, None]) for changes, ways in listed]
    sums = [np.empty((len(batches), len(ways), 3, len(answers.questions))) for _, ways in results]
    for batch, logs in enumerate(batches):
        shares = np.exp(logs)
        values = answers.values(answers.circuit.evaluate(shares))
        if not batch:
            center = np.nanmean(values, axis=1)
        defined = np.isfinite(values)
        values = np.where(defined, values - center[:, None], 0)
        powers, factors = np.vstack([defined, values, values**2]).T, collection.log_factors(shares)
        for own, (weights, ways) in zip(sums, results, strict=True):
            own[batch] = (np.exp(ways + weights @ factors) @ powers).reshape(own.shape[1:])
        report((batch + 1) / len(batches))
    return sums, center


def beliefs_after(sums: Floats) -> tuple[Floats, Floats, Floats]:
    """Each result's probability, and the queries' means and variances after it."""
    mass, first, second = np.moveaxis(sums, -2, 0)
    mass = np.maximum(mass, TINY)
    mean = first / mass
    return mass / mass.sum(axis=-2, keepdims=True), mean, np.maximum(second / mass - mean**2, 0)


def replicates(sums: Floats) -> Floats:
    """The jackknife's estimate from each batch, as (batch, query). It undoes reweighting's bias."""

    def expected_variance(part: Floats) -> Floats:
        probability, _, variance = beliefs_after(part)
        return (probability * variance).sum(axis=-2)

    total, batches = sums.sum(axis=0), len(sums)
    return batches * expected_variance(total) - (batches - 1) * expected_variance(total - sums)
