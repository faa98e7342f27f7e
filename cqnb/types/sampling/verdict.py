"""What counts as converged."""

from typing import NamedTuple

MAX_RHAT = 1.01
MIN_ESS = 400


class Convergence(NamedTuple):
    """The worst values over all parameters that vary."""

    rhat: float
    ess: float

    @property
    def ok(self) -> bool:
        return self.rhat <= MAX_RHAT and self.ess >= MIN_ESS


FAILED = Convergence(float("inf"), 0)
