"""Settings for all tests."""

import inspect
import re

import pytest
from hypothesis import settings

# The same examples on every run, and no time limit: a first call may compile.
settings.register_profile("repeatable", derandomize=True, deadline=None)
settings.load_profile("repeatable")

USES_PYMC_OR_ARVIZ = re.compile(
    r"pymc|arviz|(?<!np)\.(trace|posterior)\b|\b(plot_\w+|diagnostics|density)\(", re.IGNORECASE
)


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    """Mark each test whose name or code mentions PyMC or ArviZ. CI repeats it on PyMC 5."""
    for item in items:
        code = inspect.getsource(item.function) if isinstance(item, pytest.Function) else ""
        if USES_PYMC_OR_ARVIZ.search(item.nodeid + code):
            item.add_marker("pymc")
