"""The workbench in real JupyterLab: ``python -m benchmarks.workbench``.

With R's CausalQueries on PATH, its fit is timed in the same run.
"""

import time
from itertools import cycle, pairwise
from statistics import median, quantiles

import numpy as np
import pandas as pd

import cqnb
from benchmarks import causalqueries

TIMED_EDITS, SOAK_EDITS = 30, 200


def _cases(scale):
    values = np.random.default_rng(1).integers(2, size=(10_000 * scale, 10))
    return pd.DataFrame(values, columns=list("XYZABCDEFG"))


def _opening(scale):
    cases = _cases(scale)

    def run():
        bench = cqnb.Workbench("Z -> X -> Y", cases)
        bench.wait()
        bench.close()

    return run


def _editing(scale):
    chain = "; ".join(f"{a} -> {b}" for a, b in pairwise(f"V{i}" for i in range(3 * scale)))
    bench = cqnb.Workbench(chain, cqnb.make_model(chain).make_data(300, seed=1))
    graphs = cycle([f"{chain}; V0 -> V2", chain])
    bench.wait()
    return lambda: (bench.editor.update(dag=next(graphs)), bench.wait())


def _exploring(scale):
    fit = cqnb.make_model("X -> Y").update({"X0Y0": 20, "X1Y1": 20}, seed=1)
    queries = [f"{weight} * Y[X=1]" for weight in range(1, scale + 1)]
    explorer = cqnb.explore(
        lambda seed: cqnb.charts.prior_posterior(fit, queries, seed=seed), seed=(0, 1)
    )
    seeds = cycle([1, 0])
    return lambda: setattr(explorer, "values", {"seed": next(seeds)})


FEATURES = {
    "open a workbench": _opening,
    "edit and refit in a workbench": _editing,
    "move an explore control": _exploring,
}

# From the next mouse-up to the frame after the one that paints the new posterior curve.
_STOPWATCH = """root => {
    const curve = () => root.querySelector('.mark-line path[stroke="#0072b2"]')?.getAttribute("d");
    const old = curve();
    window.lap = new Promise(resolve => addEventListener("pointerup", async event => {
        do await new Promise(requestAnimationFrame);
        while ([old, undefined].includes(curve()) || root.querySelector('[aria-busy="true"]'));
        setTimeout(() => resolve(performance.now() - event.timeStamp));
    }, {once: true, capture: true}));
}"""
_KERNEL_SIZE = """(gc.collect(), {
    "Widgets in the kernel": len(ipywidgets.widgets.widget._instances),
    "Python objects": len(gc.get_objects()),
    "Kernel memory, MB": psutil.Process().memory_info().rss / 1e6,
})[1]"""


def _lap(bench, source, target, *, confound=False):
    bench.editor.start_link(source, target, confound=confound)
    bench.root.evaluate(_STOPWATCH)
    bench.page.mouse.up()
    return bench.page.evaluate("window.lap")


def _latencies(bench):
    laps = []
    for _ in range(TIMED_EDITS):
        laps.append(_lap(bench, "X", "Y", confound=True))
        assert abs(bench.answer()[0] - 0.555) < 0.02
        bench.editor.press("Control+z")
        assert abs(bench.answer()[0] - 0.65) < 0.02
    return laps


def _nhefs_latencies(notebook):
    """Draw and undo an arrow from a confounder into the outcome, whose regression is refitted."""
    from tests.browser.workbench_page import NHEFS_CONFOUNDERS, WorkbenchPage

    others = " ".join(name for name in NHEFS_CONFOUNDERS if name != "age")
    graph = f"{{{others}}} -> {{qsmk wt82_71}}; age -> qsmk -> wt82_71; qsmk [exposure]"
    notebook.execute(
        "bench.close(); import causaldata\n"
        f"bench = cqnb.Workbench({graph!r}, causaldata.nhefs.load_pandas().data)"
    )
    bench, laps = WorkbenchPage(notebook, notebook.run(0)), []
    for _ in range(TIMED_EDITS):
        laps.append(_lap(bench, "age", "wt82_71"))
        assert abs(bench.answer()[0] - 3.46) < 0.2
        bench.editor.press("Control+z")
        notebook.execute("bench.wait(); gc.collect()")
        bench.settle()
    return laps


def _sizes(notebook):
    tools = notebook.context.new_cdp_session(notebook.page)
    tools.send("Performance.enable")
    for _ in range(2):
        tools.send("HeapProfiler.collectGarbage")
    page = {each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]}
    return notebook.evaluate(_KERNEL_SIZE) | {
        "Page elements": page["Nodes"],
        "Page listeners": page["JSEventListeners"],
        "Page memory, MB": page["JSHeapUsedSize"] / 1e6,
    }


def _soak(bench):
    for key in ["Control+Shift+z", "Control+z"] * (SOAK_EDITS // 2):
        bench.editor.press(key)
        bench.settle()


def _pymc_ms():
    start = time.perf_counter()
    cqnb.make_model("Z -> X -> Y; X <-> Y").update(
        cqnb.examples.lipids(), sampler="pymc", seed=1, progress=False
    )
    return 1000 * (time.perf_counter() - start)


def main():
    from tests.browser.harness import running_lab
    from tests.browser.workbench_page import WorkbenchPage

    with running_lab() as lab:
        notebook = lab.open("bench")
        notebook.execute(
            "import cqnb, gc, ipywidgets, psutil\n"
            "bench = cqnb.Workbench('Z -> X -> Y', cqnb.examples.lipids())"
        )
        bench = WorkbenchPage(notebook, notebook.run(0))
        bench.curves().first.wait_for(state="attached")
        laps = _latencies(bench)
        before = _sizes(notebook)
        _soak(bench)
        after = _sizes(notebook)
        nhefs = _nhefs_latencies(notebook)
        notebook.close()

    times = {
        f"Mouse-up to redrawn posterior and bounds, median of {TIMED_EDITS}": median(laps),
        "The same, 90th percentile": quantiles(laps, n=10)[-1],
        "The same, first edit": laps[0],
        "PyMC's fit alone": _pymc_ms(),
    }
    if causalqueries.available():
        times["CausalQueries' fit alone, CPU time"] = 1000 * causalqueries.fit_seconds("lipids")
    print("| Drawing X <-> Y on the lipids counts | ms | Against the median |\n|---|--:|--:|")
    for name, value in times.items():
        print(f"| {name} | {value:,.0f} | {value / median(laps):.1f}× |")
    print(f"\nDrawing an arrow on NHEFS: median {median(nhefs):,.0f} ms")
    print(f"\n| | Before | After {SOAK_EDITS} more edits |\n|---|--:|--:|")
    for name in before:
        print(f"| {name} | {round(before[name], 1):,} | {round(after[name], 1):,} |")


if __name__ == "__main__":
    main()
