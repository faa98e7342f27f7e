"""Loading the compiled kernels from disk or, the first time on a machine, compiling them."""

import sys
from functools import cache

import numpy as np
from numba.core import event

from cqnb.types.sampling.convergence import check, effective_size
from cqnb.types.sampling.kernel import Problem, advance, log_likelihoods
from cqnb.types.sampling.lanes import LANES


class _Announcer(event.Listener):
    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said:
            self.said = True
            message = "Compiling cqnb's sampler. This takes some seconds, and happens only once."
            print(message, file=sys.stderr, flush=True)

    def on_end(self, ended: event.Event) -> None:
        pass


@cache
def load_kernels() -> None:
    """Run each kernel once, on one fair coin and no data."""
    none = np.zeros(0, dtype=np.uint32)
    coin = Problem(
        starts=np.zeros(1, dtype=np.uint32),
        operands=none,
        paired=none.astype(bool),
        outputs=none,
        alpha=np.ones(2),
        sets=np.array([0, 2], dtype=np.uint32),
        relabelings=none.reshape(0, 2),
    )
    weights, draws = np.zeros((0, LANES)), np.empty((8, 2, LANES))
    logs = np.full((2, LANES), np.log(0.5))
    with event.install_listener("numba:compile", _Announcer()):
        advance(coin, weights, 0.0, logs, 0.5, 2.0, len(draws), draws, np.random.default_rng(0))
        log_likelihoods(coin, weights, draws)
        check(draws.transpose(1, 0, 2))
        effective_size(draws[:, 0])
