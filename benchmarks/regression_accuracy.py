"""Coverage and error of regression on made-up studies whose answers are known.

Run ``python -m benchmarks.regression_accuracy [--sets 200] [--peers 24] [STUDY ...]``. An error is
the root mean square over the data sets, divided by the true value.
"""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.stats import gmean

import cqnb
from benchmarks import regression_peers
from benchmarks.measuring import timed
from benchmarks.more_studies import MORE_STUDIES
from benchmarks.studies import ATE, STUDIES, Study

ALL_STUDIES = STUDIES | MORE_STUDIES
COMPARED = list(STUDIES)[:10]  # one binary treatment, and complete data
PEERS = {"DoubleML": regression_peers.double_ml, "Forests": regression_peers.causal_forests}


def answers(study: Study, queries: list[str], seed: int) -> pd.DataFrame:
    model = cqnb.make_model(study.graph)
    for arrow in study.never_negative:
        model = model.set_restrictions(cqnb.decreasing(*arrow))
    return model.update(study.table(seed), seed=seed, **study.options).query(queries)


def scores(intervals: np.ndarray, truth: float) -> dict[str, float]:
    """From one row of (estimate, low, high) for each data set."""
    estimates, lows, highs = intervals.T
    return {
        "coverage": np.mean((lows <= truth) & (truth <= highs)),
        "error": np.sqrt(np.mean((estimates - truth) ** 2)) / abs(truth),
        "bias": (estimates.mean() - truth) / abs(truth),
    }


def run(study: Study, sets: int, truths: dict[str, float]) -> pd.DataFrame:
    """A row for each query: coverage, error, bias, the share marked, and seconds for all."""
    seconds, tables = zip(
        *(timed(answers, study, list(truths), seed) for seed in range(sets)), strict=True
    )
    intervals = np.array([table[["mean", "cred_low", "cred_high"]] for table in tables])
    rows = [scores(intervals[:, place], truth) for place, truth in enumerate(truths.values())]
    marked = 1 - np.mean([table["identified"] for table in tables], axis=0)
    return pd.DataFrame(rows, list(truths)).assign(marked=marked, seconds=np.median(seconds))


def peer_error(peer: Callable, study: Study, sets: int, truth: float) -> float:
    return scores(np.array([peer(study.table(seed)) for seed in range(sets)]), truth)["error"]


def main(names: list[str], sets: int, peer_sets: int) -> None:
    print("| Study | Query | Coverage | Error | Bias | Marked | CPU s |\n|---|---|" + "--:|" * 5)
    coverages, errors = [], {}
    for name in names:
        study = ALL_STUDIES[name]
        truths = study.truths()
        table = run(study, sets, truths)
        for query, row in table.iterrows():
            figures = f"{row.coverage:.1%} | {row.error:.3f} | {row.bias:+.3f} | {row.marked:.0%}"
            print(f"| {name} | {query} | {figures} | {row.seconds:.2f} |", flush=True)
        coverages += list(table["coverage"])
        if name in COMPARED:
            least = peer_error(regression_peers.least_squares, study, sets, truths[ATE])
            errors[name] = {"cqnb": table["error"][ATE], "Least squares": least}
            for title, peer in PEERS.items() if peer_sets else ():
                errors[name][title] = peer_error(peer, study, peer_sets, truths[ATE])
    print(f"\nCoverage: {np.mean(coverages):.1%} on average, and at least {min(coverages):.1%}.\n")
    if errors:
        table = pd.DataFrame(errors).T
        table.loc["Geometric mean"] = gmean(table)
        print(table.round(3).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(STUDIES), help=", ".join(ALL_STUDIES))
    parser.add_argument("--sets", type=int, default=200, help="data sets for each study")
    parser.add_argument("--peers", type=int, default=0, help="data sets for the slow peers")
    arguments = parser.parse_args()
    main(arguments.names, arguments.sets, arguments.peers)
