"""Looking for modes in which some types of a confounded node have all but vanished.

Under a flat prior each conditional set weighs many cases. If the data surprise those sets, the
posterior gains by emptying one, and each set that it can empty makes a mode. With a prior in which
no node weighs more than its partners, nothing parts those modes. So scouts spread out under that
prior, and then slide into the nearest mode of the real one.
"""

from dataclasses import replace

import numpy as np

from cqnb.arrays import Floats
from cqnb.types.sampling.part import PosteriorPart
from cqnb.types.sampling.runner import Runner
from cqnb.types.sampling.walk import Walk

_PARTIES = 4  # each has a scout in every lane
_ROUNDS = 6


def balanced_alpha(part: PosteriorPart) -> Floats | None:
    """Alphas under which each group's nodes weigh the same, or None where they already do."""
    target, alpha = part.target, part.groups[0].alphas.copy()
    for group in part.groups:
        lower = [each for node, each in group.mechanisms.items() if node != group.top]
        if any(each.parents for each in lower):  # else the data show those types directly
            weights = group.weights
            for node, weight in weights.items():
                alpha[group.parameters(node)] *= min(weights.values()) / weight
    balanced = alpha[target.active]
    return balanced if (1.5 * balanced < target.density.alpha).any() else None


def finds_other_modes(
    walk: Walk, logs: Floats, draws: Floats, spacing: float, runner: Runner
) -> bool:
    """Whether some scout stays outside the range of the ``draws``, as (parameter, draw, chain)."""
    if (alpha := balanced_alpha(walk.part)) is None:
        return False
    light, scouts = Walk.of(walk.part.with_alpha(alpha), step=walk.step), logs.copy()
    low, high = (extreme(draws, axis=(1, 2))[:, None] for extreme in (np.min, np.max))
    rounds = int(_ROUNDS * spacing)
    for _ in range(_PARTIES):
        runner.path(light, scouts, rounds)
        party = scouts.copy()
        runner.path(replace(walk, step=walk.step / 4, stretch=1 / 4), party, 2)
        away = np.ones(party.shape[1], dtype=bool)
        for patience in (1, 2, 4, 8):
            place = runner.path(walk, party, patience * rounds).mean(axis=0)
            away &= ((place < low - 1e-9) | (place > high + 1e-9)).any(axis=0)
            if not away.any():
                break
        else:
            return True
    return False
