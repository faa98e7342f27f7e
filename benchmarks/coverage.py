"""How often 95% intervals hold an identified effect, when the truth is fixed and ordinary.

Calibration draws each truth from the prior, so it cannot show that a prior is a poor one. Here
the truths are written down, and their effects are exact sums that use nothing from cqnb.

Run ``python -m benchmarks.coverage [PRIOR]``.
"""

import sys
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

import cqnb

Chance = Callable[[pd.DataFrame], pd.Series | float]  # that a node is 1, given the others


class Setting(NamedTuple):
    """A graph, a sample size and the true chances. A cause that the graph lacks is hidden."""

    graph: str
    n: int
    chances: dict[str, Chance]
    data_sets: int = 200


def coin(_: pd.DataFrame) -> float:
    return 0.5


BACK_DOOR = "C -> X -> Y; C -> Y"
SETTINGS = {
    "Strong effect": Setting("X -> Y", 200, {"X": coin, "Y": lambda v: 0.15 + 0.6 * v.X}),
    "Strong effect, through a mediator": Setting(
        "X -> M -> Y",
        200,
        {"X": coin, "M": lambda v: 0.1 + 0.75 * v.X, "Y": lambda v: 0.15 + 0.7 * v.M},
    ),
    "Strong effect, a confounder": Setting(
        BACK_DOOR,
        300,
        {"C": coin, "X": lambda v: 0.3 + 0.4 * v.C, "Y": lambda v: 0.1 + 0.6 * v.X + 0.2 * v.C},
    ),
    "Strong effect, two confounders": Setting(
        "{C D} -> {X Y}; X -> Y",
        500,
        {
            "C": coin,
            "D": coin,
            "X": lambda v: 0.3 + 0.2 * v.C + 0.2 * v.D,
            "Y": lambda v: 0.1 + 0.5 * v.X + 0.15 * v.C + 0.1 * v.D,
        },
        data_sets=40,  # each takes over a second
    ),
    "Strong effect, a confounded mediator": Setting(
        "X -> M -> Y; X -> Y; M <-> Y",
        300,
        {
            "U": coin,
            "X": coin,
            "M": lambda v: 0.15 + 0.5 * v.X + 0.2 * v.U,
            "Y": lambda v: 0.05 + 0.5 * v.X + 0.24 * v.M + 0.15 * v.U,
        },
    ),
    "Strong effect, a front door": Setting(
        "X -> M -> Y; X <-> Y",
        500,
        {
            "U": coin,
            "X": lambda v: 0.3 + 0.4 * v.U,
            "M": lambda v: 0.1 + 0.75 * v.X,
            "Y": lambda v: 0.1 + 0.6 * v.M + 0.2 * v.U,
        },
    ),
    "Irrelevant parent": Setting(
        "X -> Y <- W", 200, {"W": coin, "X": coin, "Y": lambda v: 0.15 + 0.6 * v.X}
    ),
    "Irrelevant parent, confounded": Setting(
        "X -> Y <- W; W <-> Y", 300, {"W": coin, "X": coin, "Y": lambda v: 0.15 + 0.6 * v.X}
    ),
    "10% treated, a confounder": Setting(
        BACK_DOOR,
        500,
        {"C": coin, "X": lambda v: 0.06 + 0.08 * v.C, "Y": lambda v: 0.1 + 0.4 * v.X + 0.2 * v.C},
    ),
    "Outcome 1%, 10% treated, risk doubled": Setting(
        "X -> Y", 2000, {"X": lambda _: 0.1, "Y": lambda v: 0.01 + 0.01 * v.X}
    ),
    "Outcome 0.1%, 5% treated, no effect": Setting(
        BACK_DOOR,
        10_000,
        {"C": coin, "X": lambda v: 0.03 + 0.04 * v.C, "Y": lambda v: 0.0005 + 0.001 * v.C},
    ),
    "Outcome 1%, 10% treated, no effect, confounded": Setting(
        f"{BACK_DOOR}; C <-> Y",
        2000,
        {
            "U": coin,
            "C": lambda v: 0.3 + 0.4 * v.U,
            "X": lambda v: 0.06 + 0.08 * v.C,
            "Y": lambda v: 0.004 + 0.006 * v.C + 0.006 * v.U,
        },
    ),
}


def patterns(chances: dict[str, Chance]) -> pd.DataFrame:
    """Every pattern of values, with its ``share`` of the population."""
    table = pd.DataFrame(product([0, 1], repeat=len(chances)), columns=list(chances))
    factors = [np.where(table[node], p(table), 1 - p(table)) for node, p in chances.items()]
    return table.assign(share=np.prod(factors, axis=0))


def true_effect(setting: Setting) -> float:
    treated = patterns(setting.chances | {"X": lambda _: 1})
    untreated = patterns(setting.chances | {"X": lambda _: 0})
    return treated["Y"] @ treated["share"] - untreated["Y"] @ untreated["share"]


def hits(setting: Setting, data_sets: int, prior: str = "default") -> list[bool]:
    """For each simulated data set, whether its interval holds the average effect of X on Y."""
    model = cqnb.make_model(setting.graph).set_priors(distribution=prior)
    population, truth = patterns(setting.chances), true_effect(setting)
    found = []
    for seed in range(data_sets):
        counts = np.random.default_rng(seed).multinomial(setting.n, population["share"])
        data = population.assign(count=counts).groupby(list(model.nodes))["count"].sum()
        fit = model.update(data.reset_index(), method="types", seed=seed, progress=False)
        answer = fit.query("Y[X=1] - Y[X=0]").iloc[0]
        found.append(answer["cred_low"] <= truth <= answer["cred_high"])
    return found


def main(prior: str = "default") -> None:
    print("| Setting | n | Effect | Data sets | Covered |\n|---|--:|--:|--:|--:|")
    shares = []
    for name, setting in SETTINGS.items():
        shares.append(np.mean(hits(setting, setting.data_sets, prior)))
        facts = f"{name} | {setting.n:,} | {true_effect(setting):z.2f} | {setting.data_sets}"
        print(f"| {facts} | {shares[-1]:.0%} |", flush=True)
    print(f"| Average | | | | {np.mean(shares):.0%} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
