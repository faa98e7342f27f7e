"""A script that ends in the middle of a fit exits, and quietly."""

import subprocess
import sys

import pytest

# This fit never ends by itself. Like the sampler, it keeps a pool busy and reports progress.
ENDLESS_FIT = """
import threading
from concurrent.futures import ThreadPoolExecutor
import cqnb

def update(model, data, *, progress, **options):
    halt = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(halt.wait)
        try:
            while not halt.wait(0.02):
                progress(0.5)
                fitting.set()
        finally:
            halt.set()

fitting, cqnb.Model.update = threading.Event(), update
bench = cqnb.Workbench("X -> Y", {"X0Y0": 20, "X1Y1": 20})
fitting.wait()
print("fitting")
"""


@pytest.mark.slow
def test_an_endless_fit_does_not_outlive_its_script():
    run = subprocess.run(
        [sys.executable, "-c", ENDLESS_FIT], capture_output=True, text=True, timeout=300
    )
    assert (run.returncode, run.stdout, run.stderr) == (0, "fitting\n", "")
