"""Importing ArviZ 0.23, or PyMC 5 with it, prints a notice that is meant for their developers."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def quiet_arviz() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"\s*ArviZ is undergoing", FutureWarning)
        yield
