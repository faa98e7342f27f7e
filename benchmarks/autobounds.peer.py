"""Run by an interpreter that has autobounds: the bounds of the effect, from counts as JSON.

It prints the bounds and the CPU seconds, those of the solver's processes included.
"""

import contextlib
import json
import multiprocessing
import os
import resource
import sys
import tempfile

import pandas as pd
from autobounds.causalProblem import causalProblem
from autobounds.DAG import DAG


def seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def solve(shares: pd.DataFrame) -> tuple[float, float, float]:
    started = seconds()
    dag = DAG()
    dag.from_structure("Z -> X, X -> Y, U -> X, U -> Y", unob="U")
    problem = causalProblem(dag)
    problem.load_data(shares)
    problem.add_prob_constraints()
    problem.set_ate("X", "Y")
    lower, upper, *_ = problem.write_program().run_scip(verbose=False)
    for process in multiprocessing.active_children():
        process.join()
    return seconds() - started, lower["dual"], upper["dual"]


if __name__ == "__main__":
    table = pd.DataFrame(json.load(sys.stdin))
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(sys.stderr):
        os.chdir(folder)
        best = min(solve(table) for _ in range(3))
    print(json.dumps(best))
