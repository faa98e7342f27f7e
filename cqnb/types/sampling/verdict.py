"""What counts as converged."""

from typing import NamedTuple

MAX_RHAT = 1.01
MIN_ESS = 400
MAX_ROUGH_RHAT, MIN_ROUGH_ESS = 1.1, 80  # the older rule of Gelman and others (2013)


class Convergence(NamedTuple):
    """The worst values over all parameters that vary."""

    rhat: float
    ess: float

    @property
    def ok(self) -> bool:
        return self.rhat <= MAX_RHAT and self.ess >= MIN_ESS

    def passes(self, rough: bool) -> bool:
        """Whether it meets the usual standard or, for a rough run, the lower one."""
        return self.ok or (rough and self.rhat <= MAX_ROUGH_RHAT and self.ess >= MIN_ROUGH_ESS)


FAILED = Convergence(float("inf"), 0)
