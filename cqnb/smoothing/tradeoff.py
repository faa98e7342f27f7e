"""Bias, variance and mean squared error of the methods against a known truth."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cqnb.arrays import Floats, number, numbers
from cqnb.checks import Seed, generator, whole
from cqnb.errors import CqnbError
from cqnb.smoothing.base import DoseSample, FittedMeans, Method, UndeterminedError
from cqnb.smoothing.names import Methods, distinct, labeled
from cqnb.smoothing.scores import tune

Truth = Callable[[Floats], ArrayLike]


def bias_variance(
    truth: Truth,
    methods: Methods,
    *,
    doses: ArrayLike,
    noise: float,
    n: ArrayLike | None = None,
    at: ArrayLike | None = None,
    simulations: int = 200,
    seed: Seed = None,
) -> pd.DataFrame:
    """How far each method's estimate falls from the truth, over repeated studies.

    Every estimate is a weighted sum of outcomes, so for given doses its bias and variance are
    exact. Only the drawing of doses, and the tuning of open methods, are simulated.

    Parameters
    ----------
    truth
        The true mean outcome, as a function of an array of doses.
    methods
        A method, a list of them, or a dict from label to method.
    doses
        The doses that every study gives. With ``n``, the pool from which each study draws its own.
    noise
        The standard deviation of outcomes about the truth.
    n
        One or more sample sizes.
    at
        The doses to report on; by default 51 evenly spaced ones.

    Returns
    -------
    One row for each method, sample size and dose. ``defined`` is the share of studies that give
    an estimate; the other columns describe those studies. ``mcse`` is the Monte Carlo error of
    ``mse``.

    Examples
    --------
    >>> table = bias_variance(lambda a: a**2, "linear", doses=[0, 1, 2], noise=3, at=1)
    >>> table[["bias", "variance", "mse"]].round(3)
        bias  variance    mse
    0  0.667       3.0  3.444
    """
    pool, noise = numbers("doses", doses), number("noise", noise, minimum=0)
    if not len(pool):
        raise CqnbError("doses is empty. List the doses that a study gives, such as range(101).")
    points = np.linspace(pool.min(), pool.max(), 51) if at is None else numbers("at", at)
    simulations = whole("simulations", simulations, minimum=2, limit=100_000)
    sizes = [len(pool)] if n is None else numbers("n", n).tolist()
    if not sizes:
        raise CqnbError("n is empty. List at least one sample size, or leave n out.")
    sizes = [whole("n", size, minimum=1, limit=10**9) for size in sizes]
    pairs, rng = labeled(methods), generator(seed)
    labels = distinct(label or method.label for label, method in pairs)
    population, target = DoseSample.of(pool, evaluate(truth, pool)), evaluate(truth, points)
    tables = []
    for size in sizes:
        shared_seed = rng.integers(2**63)  # all methods meet the same doses
        for label, (_, method) in zip(labels, pairs, strict=True):
            exact = n is None and not method.needs_tuning
            dose_rng, noise_rng = np.random.default_rng(shared_seed).spawn(2)
            studies = np.empty((1 if exact else simulations, 2, len(points)))
            for study in studies:
                sample = population if n is None else _recruit(population, size, dose_rng)
                study[:] = _study(method, sample, noise, points, noise_rng)
            summary = _summarize(studies[:, 0] - target, studies[:, 1], exact)
            head = {"method": label, "n": size, "dose": points, "truth": target}
            tables.append(pd.DataFrame(head | {"expected": target + summary["bias"]} | summary))
    return pd.concat(tables, ignore_index=True)


def evaluate(truth: Truth, doses: Floats) -> Floats:
    """The true mean outcome at each dose."""
    if not callable(truth):
        raise CqnbError("truth must be a function of the dose, such as lambda a: 20 + 2 * a.")
    try:
        values = np.broadcast_to(truth(doses.copy()), doses.shape)
    except (TypeError, ValueError):  # written for one dose at a time, with math or an `if`
        values = np.array([truth(dose) for dose in doses])
    return numbers("The values of truth", values)


def _recruit(population: DoseSample, n: int, rng: np.random.Generator) -> DoseSample:
    counts = rng.multinomial(n, population.counts / population.n)
    given = np.flatnonzero(counts)
    scatter = np.zeros(len(given))
    return DoseSample(population.doses[given], counts[given], population.means[given], scatter)


def _study(
    method: Method, sample: DoseSample, noise: float, at: Floats, rng: np.random.Generator
) -> FittedMeans:
    """The estimate's mean and variance given the study; an open method's study includes noise."""
    if method.needs_tuning:
        means = rng.normal(sample.means, noise / np.sqrt(sample.counts))
        scatter = rng.gamma((sample.counts - 1) / 2, 2 * noise**2)
        sample, noise = DoseSample(sample.doses, sample.counts, means, scatter), 0
    try:
        mean, variance = tune(method, sample, "loocv").smooth(sample).estimate(at)
    except UndeterminedError:
        mean = variance = np.full(len(at), np.nan)
    return FittedMeans(mean, variance * noise**2)


def _summarize(errors: Floats, variances: Floats, exact: bool) -> dict[str, Floats]:
    count = np.isfinite(errors).sum(axis=0)

    def average(values: Floats) -> Floats:
        return np.nansum(values, axis=0) / np.where(count, count, np.nan)

    bias = average(errors)
    variance = average(variances + (errors - bias) ** 2)
    mse = bias**2 + variance
    spare = 1 if exact else np.where(count > 1, count - 1, np.nan)
    mcse = np.sqrt(average((errors**2 + variances - mse) ** 2) / spare)
    defined = count / len(errors)
    return {"bias": bias, "variance": variance, "mse": mse, "mcse": mcse, "defined": defined}
