"""The fuzz tests of the parsers and the loader again, in a process that cannot hang or swell."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

FILES = ["graph/test_formats.py", "query/test_language.py", "inference/test_storage.py"]
FUZZ = "any_text or any_value or damage or long_runs or limits"
CAPPED = """
import resource, sys, pytest
resource.setrlimit(resource.RLIMIT_CPU, (300, 300))
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
sys.exit(pytest.main(sys.argv[1:]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap on memory.")
@pytest.mark.slow
def test_bad_input_stays_within_a_gigabyte():
    run = subprocess.run(
        [sys.executable, "-c", CAPPED, "-q", "-p", "no:cacheprovider", "-k", FUZZ, *FILES],
        cwd=Path(__file__).parent,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each thread reserves memory
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
