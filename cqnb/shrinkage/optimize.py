"""SciPy's minimiser on one thread."""

from typing import Any

from scipy import optimize

from cqnb.threads import one_blas_thread


def minimize(*args: Any, **options: Any) -> optimize.OptimizeResult:
    """``scipy.optimize.minimize``."""
    with one_blas_thread():
        return optimize.minimize(*args, **options)
