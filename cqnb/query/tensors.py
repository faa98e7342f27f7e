"""The query language's operators, for the tensors of a PyMC model."""

from functools import reduce
from typing import Any

import pytensor.tensor as pt

_OPERATORS: dict[str, Any] = {
    **{"==": pt.eq, "!=": pt.neq, "<": pt.lt, "<=": pt.le, ">": pt.gt, ">=": pt.ge},
    **{"&": pt.minimum, "|": pt.maximum, "xor": pt.neq, "!": lambda value: 1 - value},
    **{"+": pt.add, "-": pt.neg, "*": pt.mul, "/": pt.true_div, "^": pt.pow},
    **{"abs": pt.abs, "log": pt.log, "exp": pt.exp, "max": pt.maximum, "min": pt.minimum},
}


def operate_on_tensors(operator: str, operands: list[Any]) -> Any:
    """Apply an operator, as ``syntax.operate`` does to arrays."""
    function = _OPERATORS[operator]
    result = function(*operands) if len(operands) == 1 else reduce(function, operands)
    return pt.cast(result, "float64")
