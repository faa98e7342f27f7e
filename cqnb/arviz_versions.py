"""The two ways in which ArviZ 0.23, which comes with PyMC 5, differs from later versions."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def quiet_arviz() -> Iterator[None]:
    """Importing it prints a notice that is meant for its developers."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"\s*ArviZ is undergoing", FutureWarning)
        yield


def for_arviz(tree: Any) -> Any:
    """A ``DataTree`` as the installed ArviZ takes it: for 0.23, as ``InferenceData``."""
    with quiet_arviz():
        import arviz

    return arviz.from_datatree(tree) if arviz.__version__.startswith("0.") else tree
