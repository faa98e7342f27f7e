"""How often a true graph is rejected and a false one caught, beside DAGitty's local tests.

Run ``python -m benchmarks.independence [DATA SETS]``. DAGitty needs ``Rscript`` with dagitty.
"""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from cqnb import DAG

FORK, WIDE_FORK = "Z -> X; Z -> Y", "Z -> X; Z -> Y; W -> X; W -> Y"
_LOCAL_TESTS = """
library(dagitty)
arguments <- commandArgs(TRUE)
graph <- dagitty(arguments[2])
claims <- impliedConditionalIndependencies(graph)
table <- read.csv(arguments[1])
rejected <- sapply(split(table[names(table) != "set"], table$set), function(data) {
  # A constant column stops localTests with an error.
  testable <- Filter(function(claim) sd(data[[claim$X]]) * sd(data[[claim$Y]]) > 0, claims)
  p <- suppressWarnings(localTests(tests = testable, data = data, type = arguments[3]))$p.value
  any(p.adjust(p, "holm") < 0.05, na.rm = TRUE)
})
cat(mean(rejected))
"""


class Scenario(NamedTuple):
    """``draw(rng, effect)`` obeys the graph at effect 0, and has an arrow that it lacks at 1."""

    graph: str
    draw: Callable[[np.random.Generator, int], dict]
    local_test: str


def rare_values(rng, effect):
    columns = dict(zip("ABCDEFGH", rng.binomial(1, 0.02, (8, 200)), strict=True))
    return columns | ({"B": columns["A"] | rng.binomial(1, 0.005, 200)} if effect else {})


def sparse_strata(rng, effect):
    z, w = rng.integers(8, size=(2, 200))
    x = rng.binomial(1, expit((z - w) / 3 - 1))
    return {"Z": z, "W": w, "X": x, "Y": rng.binomial(1, expit((z - w) / 3 - 1 + 1.5 * effect * x))}


def coded_categories(rng, effect):
    site, level = rng.integers(25, size=300), rng.normal(size=25)
    x = level[site] + rng.normal(size=300)
    return {"Z": site + 101, "X": x, "Y": level[site] + 0.25 * effect * x + rng.normal(size=300)}


def straight_lines(rng, effect):
    z, x, y = rng.normal(size=(3, 300))
    return {"Z": z, "X": z + x, "Y": z + y + 0.2 * effect * x}


def curved_effects(rng, effect):
    z, x, y = rng.normal(size=(3, 300))
    return {"Z": z, "X": z**2 + x, "Y": 2 * np.abs(z) + y + 0.25 * effect * x}


def curved_dependence(rng, effect):
    z, x, y = rng.normal(size=(3, 300))
    return {"Z": z, "X": z / 2 + x, "Y": z + y + 0.35 * effect * (z / 2 + x) ** 2}


def unequal_noise(rng, effect):
    z, x, y = rng.normal(size=(3, 300))
    return {"Z": z, "X": z + np.exp(z / 2) * x, "Y": z + np.exp(z / 2) * (y + 0.3 * effect * x)}


def interactions(rng, effect):
    z, w, x, y = rng.normal(size=(4, 300))
    return {"Z": z, "W": w, "X": z * w + x, "Y": z * w + np.sin(2 * z) + y + 0.3 * effect * x}


def rare_beside_numbers(rng, effect):
    z = rng.normal(size=1000)
    x = rng.binomial(1, expit(z**2 / 2 - 3.5))
    return {"Z": z, "X": x, "Y": rng.binomial(1, expit(z**2 / 2 - 3.5 + 2.5 * effect * x))}


SCENARIOS = {
    "Eight columns with 2% ones, 200 rows": Scenario(
        "A; B; C; D; E; F; G; H", rare_values, "cis.chisq"
    ),
    "64 strata, 200 rows": Scenario(WIDE_FORK, sparse_strata, "cis.chisq"),
    "25 sites coded as numbers": Scenario(FORK, coded_categories, "cis"),
    "Straight lines, normal noise": Scenario(FORK, straight_lines, "cis"),
    "Curved effects": Scenario(FORK, curved_effects, "cis"),
    "A U-shaped missing arrow": Scenario(FORK, curved_dependence, "cis"),
    "Unequal noise": Scenario(FORK, unequal_noise, "cis"),
    "Interacting causes": Scenario(WIDE_FORK, interactions, "cis"),
    "Rare events given a number, 1,000 rows": Scenario(FORK, rare_beside_numbers, "cis"),
}


def data_sets(scenario: Scenario, effect: int, number: int) -> list[pd.DataFrame]:
    rng = np.random.default_rng(1)
    return [pd.DataFrame(scenario.draw(rng, effect)) for _ in range(number)]


def rejection_rate(scenario: Scenario, tables: list[pd.DataFrame]) -> float:
    dag = DAG(scenario.graph)
    return float(np.mean([dag.test_independencies(table)["rejected"].any() for table in tables]))


def dagitty_rate(scenario: Scenario, tables: list[pd.DataFrame]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        data, script = Path(folder, "data.csv"), Path(folder, "tests.R")
        pd.concat(tables, keys=range(len(tables)), names=["set"]).reset_index(0).to_csv(
            data, index=False
        )
        script.write_text(_LOCAL_TESTS)
        graph = f"dag {{ {scenario.graph} }}"
        return float(subprocess.check_output(["Rscript", script, data, graph, scenario.local_test]))


def main(number: int) -> None:
    methods = [rejection_rate, dagitty_rate] if shutil.which("Rscript") else [rejection_rate]
    peer = " DAGitty |" if len(methods) > 1 else ""
    print(f"| Data | True graph rejected: cqnb |{peer} False graph caught: cqnb |{peer}")
    print("|---|" + "--:|" * 2 * len(methods))
    for name, scenario in SCENARIOS.items():
        true, false = data_sets(scenario, 0, number), data_sets(scenario, 1, number // 4)
        rates = [method(scenario, tables) for tables in (true, false) for method in methods]
        print(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in rates)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
