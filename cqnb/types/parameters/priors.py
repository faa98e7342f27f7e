"""The named priors, whose alphas may depend on which types are left."""

import numpy as np

from cqnb.arrays import Floats
from cqnb.types.circuits.mechanism import ABSENT
from cqnb.types.parameters.layout import Layout


def default_alphas(layout: Layout) -> Floats:
    """Flat, but weighing at most 4 cases for a node, and 8 for a confounded one."""
    alphas = np.empty(layout.size)
    for node, mechanism in layout.mechanisms.items():
        own = mechanism.index[mechanism.index != ABSENT]
        alphas[own] = 8 / len(own) if layout.partners[node] else min(1, 4 / len(own))
    return alphas


def legacy_alphas(layout: Layout) -> Floats:
    """The default of files in format 1: flat, but weighing at most 16 cases in each set."""
    return np.minimum(1, 16 / np.diff(layout.starts))[layout.set_of]
