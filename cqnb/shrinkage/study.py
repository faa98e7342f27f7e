"""A simulated population with a hidden confounder, and the designs compared on it.

The sizes follow Rosenman and Miratrix's study. The way in which people are generated is cqnb's.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, ndtri

from cqnb.arrays import Floats, numbers
from cqnb.checks import Seed, generator, one_of, whole
from cqnb.display import Displayed, Summary
from cqnb.errors import CqnbError
from cqnb.shrinkage.allocation import Allocation, allocate
from cqnb.shrinkage.bounds import sensitivity
from cqnb.shrinkage.estimators import weights
from cqnb.shrinkage.propensity import fit_propensity
from cqnb.shrinkage.risks import batches, mean_loss
from cqnb.shrinkage.strata import by_arm

SHAPES = {"constant": 0, "linear": 1, "quadratic": 2}
_STRATA = 12
_MEAN_EFFECT = 0.15
_BASELINE = -3.654  # the log odds that make the untreated risk 10% on average


@dataclass(frozen=True, eq=False, repr=False)
class Population(Displayed):
    """People whose true effects are known.

    Attributes
    ----------
    observational
        What a researcher sees: ``stratum``, the covariates ``x1`` and ``x2``, a ``propensity``
        fitted to them, ``treated`` and ``outcome``.
    truth
        Each stratum's ``mean_treated``, ``mean_control`` and ``effect``.
    """

    observational: pd.DataFrame
    truth: pd.DataFrame

    def run_trial(self, allocation: Allocation, *, seed: Seed = None) -> pd.DataFrame:
        """Recruit and randomise new people: one row each, with stratum, treatment and outcome."""
        if len(allocation.strata) != _STRATA:
            raise CqnbError(
                f"The population has {_STRATA} strata, but the allocation has "
                f"{len(allocation.strata)}. Plan it from population.observational."
            )
        sizes = np.append(allocation.n_treated, allocation.n_control)
        arm = np.repeat(np.arange(len(sizes)), sizes)
        events = generator(seed).random(len(arm)) < _arm_means(self)[arm]
        return pd.DataFrame(
            {
                "stratum": arm % _STRATA + 1,
                "treated": (arm < _STRATA).astype(int),
                "outcome": events.astype(int),
            }
        )

    def summary(self) -> Summary:
        seen = self.observational
        facts = {
            "Treated": f"{seen['treated'].mean():.0%}",
            "With the outcome": f"{seen['outcome'].mean():.0%}",
        }
        return Summary(f"A simulated population of {len(seen):,} in {_STRATA} strata", facts)


def make_population(effects: str = "linear", *, n: int = 20_000, seed: Seed = None) -> Population:
    """Simulate an observational study of a rare binary outcome in 12 strata.

    Five independent standard normal traits raise the log odds of the outcome. The first three also
    raise those of treatment, and the third is not recorded. Strata cross the quartiles of the first
    with the thirds of the second. ``effects`` is ``"constant"``, ``"linear"`` or ``"quadratic"`` in
    the stratum's number; they average 0.15.
    """
    power = SHAPES[one_of("effect shape", effects, SHAPES)]
    n, rng = whole("n", n, minimum=2000, limit=2_000_000), generator(seed)
    traits = rng.standard_normal((5, n))
    quartile = np.digitize(traits[0], ndtri(np.arange(1, 4) / 4))
    stratum = 3 * quartile + np.digitize(traits[1], ndtri(np.arange(1, 3) / 3))
    untreated = expit(_BASELINE + traits.sum(axis=0))
    control = np.bincount(stratum, untreated) / np.bincount(stratum)
    effect = np.arange(1.0, _STRATA + 1) ** power
    effect *= _MEAN_EFFECT / effect.mean()
    treated = rng.random(n) < expit(np.sqrt(2) * traits[:3].sum(axis=0))
    # Treatment brings the outcome to a fixed share of those in a stratum who would not have had it.
    chance = untreated + treated * (1 - untreated) * (effect / (1 - control))[stratum]
    seen = pd.DataFrame({"stratum": stratum + 1, "x1": traits[0], "x2": traits[1]})
    seen["propensity"] = fit_propensity(seen, ["x1", "x2"], stratum, treated)
    seen["treated"], seen["outcome"] = treated.astype(int), (rng.random(n) < chance).astype(int)
    means = by_arm("mean_{}", np.stack([control + effect, control]))
    truth = pd.DataFrame({"stratum": np.arange(_STRATA) + 1, **means, "effect": effect})
    return Population(seen, truth)


def simulation_study(
    *,
    n_observational: int = 20_000,
    n_trial: int = 1000,
    gammas: ArrayLike = (1, 1.1, 1.2, 1.5),
    simulations: int = 25_000,
    capped: bool = False,
    seed: Seed = None,
) -> pd.DataFrame:
    """Compare designs and estimators on ``make_population``, for its three shapes of effect.

    Each design is planned from the one observational study, with at least 5 units in an arm and,
    for robust designs, 200 bootstrap resamples. Each simulated trial draws binary outcomes and
    estimates its own variances. kappa1 is plain, as in the published table, unless ``capped``.

    Returns
    -------
    The mean loss (``risk``) and its ``mcse`` by ``effects``, ``design`` and ``estimator``.
    ``relative`` is the risk as a share of that of the trial alone under equal allocation.
    """
    rng, sizes = generator(seed), batches(simulations, 2 * _STRATA)
    factors = np.unique(numbers("gammas", gammas, minimum=1))
    people_seed = int(rng.integers(2**63))  # the same people under every shape
    rows = []
    for shape in SHAPES:
        population = make_population(shape, n=n_observational, seed=people_seed)
        observed, designs = _plan(population.observational, n_trial, factors, rng)
        for name, design in designs.items():
            losses = np.hstack(
                [_losses(population, design, observed, capped, n, rng) for n in sizes]
            )
            for estimator, loss in zip(["trial alone", "kappa1"], losses, strict=True):
                rows.append((shape, name, estimator, *mean_loss(loss)))
    table = pd.DataFrame(rows, columns=["effects", "design", "estimator", "risk", "mcse"])
    return table.assign(
        relative=table["risk"] / table.groupby("effects")["risk"].transform("first")
    )


def _plan(
    data: pd.DataFrame, n: int, gammas: Floats, rng: np.random.Generator
) -> tuple[Floats, dict[str, Allocation]]:
    """The observational estimates, and the designs that they lead to."""
    bounds = partial(sensitivity, data, "outcome", "treated", "stratum", propensity="propensity")
    trusted = bounds(gamma=1)
    designs = {
        method: allocate(trusted["var_treated"], trusted["var_control"], n, method, 5)
        for method in ("equal", "neyman", "naive")
    }
    for gamma, table in bounds(gamma=gammas, bootstrap=200, seed=rng).groupby("gamma"):
        designs[f"robust {gamma:g}"] = allocate(
            table["var_treated"], table["var_control"], n, "robust", 5, bias=table["worst_bias"]
        )
    return trusted["estimate"].to_numpy(), designs


def _arm_means(population: Population) -> Floats:
    return population.truth[["mean_treated", "mean_control"]].to_numpy().ravel("F")


def _losses(
    population: Population,
    design: Allocation,
    observed: Floats,
    capped: bool,
    trials: int,
    rng: np.random.Generator,
) -> Floats:
    """The summed squared errors of the trial alone and of kappa1, in each of some trials."""
    sizes = np.append(design.n_treated, design.n_control)[:, None]
    means = rng.binomial(sizes, _arm_means(population)[:, None], (len(sizes), trials)) / sizes
    estimate = np.subtract(*np.split(means, 2)).T
    var_rct = np.add(*np.split(means * (1 - means) / (sizes - 1), 2)).T
    gap, error = estimate - observed, estimate - population.truth["effect"].to_numpy()
    errors = np.stack([error, error - weights(gap, var_rct, "kappa1", capped) * gap])
    return np.vecdot(errors, errors)
