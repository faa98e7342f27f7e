"""What both methods need of PyMC: a quiet import, safe names, and a quiet run of NUTS."""

import logging
import re
from typing import Any

from cqnb.arviz_versions import quiet_arviz

with quiet_arviz():
    import pymc as pm

__all__ = ["pm", "run_nuts", "unused_name"]

_MISREAD = re.compile(r"[/:\\]|^<|&(?=#?\w+;)")  # by PyMC, netCDF or PyMC's diagram
_LOOK_ALIKES = dict(zip("/:\\<&", "∕∶＼＜＆", strict=True))


def unused_name(model: pm.Model, name: str) -> str:
    """The name with look-alikes for signs that would be misread, and not yet taken."""
    name = _MISREAD.sub(lambda sign: _LOOK_ALIKES[sign[0]], name)
    while name in {"shares", "chain", "draw", *model.named_vars, *model.coords}:
        name += "'"
    return name


def run_nuts(model: pm.Model, length: int, seed: int, **options: Any) -> Any:
    """``pymc.sample``'s trace, without its messages. The caller checks convergence."""
    options = {"cores": 1, "nuts_sampler": "pymc", "progressbar": False} | options
    logger = logging.getLogger("pymc")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        trace = pm.sample(
            length, model=model, random_seed=seed, compute_convergence_checks=False, **options
        )
    finally:
        logger.setLevel(level)
    sizes = trace["posterior"].sizes
    if (sizes["draw"], sizes["chain"]) != (length, options["chains"]):
        raise KeyboardInterrupt  # PyMC swallows it and returns what it has
    return trace
