"""Bounds against autobounds, and their time on other models.

Run ``python -m benchmarks.bounds [PYTHON]``, where ``PYTHON`` is an interpreter with autobounds.
"""

import json
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from causaldata import nhefs

import cqnb
from benchmarks.measuring import timed

EFFECT, HARM = cqnb.ate("X", "Y"), "Y[X=1] < Y[X=0]"
INSTRUMENT = cqnb.make_model("Z -> X -> Y; X <-> Y")
COVARIATES = "sex race age education smokeintensity smokeyrs exercise active wt71"


def _least(call: Callable[[], object]) -> float:
    return min(timed(call)[0] for _ in range(5))


def against_autobounds(python: str) -> None:
    counts = cqnb.examples.lipids()
    fit = INSTRUMENT.update(counts, seed=1, progress=False)
    rows = [
        {"Z": z, "X": x, "Y": y, "prob": counts.get(f"Z{z}X{x}Y{y}", 0) / sum(counts.values())}
        for z, x, y in np.ndindex(2, 2, 2)
    ]
    script = Path(__file__).with_name("autobounds.peer.py")
    done = subprocess.run(
        [python, script], input=json.dumps(rows), capture_output=True, text=True, check=True
    )
    theirs, *ends = json.loads(done.stdout.splitlines()[-1])
    own = INSTRUMENT.bounds(EFFECT, data=counts)[["lower", "upper"]]
    assert np.allclose(own, ends, atol=1e-4), ends
    ours = _least(partial(fit.bounds, EFFECT))
    print("| autobounds, one draw, ms | cqnb, 4,000 draws, ms | Share of its time |\n|--:|--:|--:|")
    print(f"| {theirs * 1e3:.0f} | {ours * 1e3:.0f} | {ours / theirs:.2f} |\n")


def _simulated_fit(statement: str, cases: int, **options: object) -> cqnb.Fit:
    model = cqnb.make_model(statement, **options)
    data = model.set_parameters(model.draw_parameters(seed=1)).make_data(cases, seed=1)
    return model.update(data, method="types", seed=1, progress=False)


def _nhefs_bounds(outcome: str, confound: str, query: str, seed: int) -> Callable[[], object]:
    arrows = "; ".join(f"{name} -> qsmk; {name} -> {outcome}" for name in COVARIATES.split())
    model, table = (
        cqnb.make_model(f"{arrows}; qsmk -> {outcome}{confound}"),
        nhefs.load_pandas().data,
    )
    return lambda: model.update(table, seed=seed).bounds(query)


def other_models() -> None:
    print("| Bounds | CPU seconds |\n|---|--:|")
    by_types = {
        "Harm through a mediator and past it": ("X -> M -> Y; X -> Y", {}, HARM),
        "Harm along a chain of eight": ("X -> A -> B -> C -> D -> E -> F -> Y", {}, HARM),
        "Three arms with non-compliance": (INSTRUMENT.dag, {"Z": 3, "X": 3}, EFFECT),
    }
    for title, (dag, values, query) in by_types.items():
        fit = _simulated_fit(dag, 1000, values=values)
        print(f"| {title}, by types | {_least(partial(fit.bounds, query)):.2f} |", flush=True)
    by_regression = {
        "necessity of quitting for death": ("death", "", cqnb.necessity("qsmk", "death")),
        "Manski's on weight gain": ("wt82_71", "; qsmk <-> wt82_71", cqnb.ate("qsmk", "wt82_71")),
    }
    for title, case in by_regression.items():
        seconds = min(timed(_nhefs_bounds(*case, seed))[0] for seed in range(3))
        print(f"| NHEFS, nine covariates, with the update: {title} | {seconds:.2f} |", flush=True)


def _at_shares(scale: int) -> Callable[[], object]:
    return partial(INSTRUMENT.bounds, EFFECT, data=INSTRUMENT.make_data(1000 * scale, seed=1))


def _by_types(scale: int) -> Callable[[], object]:
    return partial(_simulated_fit(INSTRUMENT.dag, 300 * scale).bounds, EFFECT)


def _by_regression(scale: int) -> Callable[[], object]:
    rng = np.random.default_rng(1)
    w = rng.normal(size=2000 * scale)
    x, y = rng.logistic(size=(2, len(w))) < w
    model = cqnb.make_model("W -> X -> Y; W -> Y")
    return lambda: model.update({"W": w, "X": x, "Y": y}).bounds(HARM)


FEATURES = {
    "model.bounds": _at_shares,
    "fit.bounds by types": _by_types,
    "update and fit.bounds by regression": _by_regression,
}

if __name__ == "__main__":
    if sys.argv[1:]:
        against_autobounds(sys.argv[1])
    other_models()
