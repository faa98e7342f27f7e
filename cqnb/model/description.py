"""How a model shows itself. It counts types by arithmetic, so any model shows at once."""

from math import log10, prod

from cqnb.display import card, plain
from cqnb.errors import listing
from cqnb.types.parameters.responses import count_all_types
from cqnb.types.parameters.specification import Specification

_MAX_TABULATED = 1000  # parameters


def as_text(model: Specification) -> str:
    return plain("Causal model", _facts(model))


def as_html(model: Specification) -> str:
    table = None
    if (model.total_parameters or float("inf")) <= _MAX_TABULATED:
        table = model.table.to_frame()[["value", "alpha"]].round(4).rename_axis(None)
    return card("Causal model", _facts(model), table, index=True)


def _facts(model: Specification) -> dict[str, object]:
    facts: dict[str, object] = {"Graph": model.caption}
    if model.declared:
        facts["Values"] = "; ".join(f"{node} is {each}" for node, each in model.declared.items())
    facts["Nodal types"] = listing(f"{node} {_types_left(model, node)}" for node in model.nodes)
    if parameters := model.total_parameters:
        facts["Causal types"] = _large(prod(filter(None, model.type_counts.values())))
        facts["Parameters"] = _large(parameters)
    return facts


def _types_left(model: Specification, node: str) -> str:
    left, before = model.type_counts[node], count_all_types(model.outlines[node])
    if left is None:
        return "too many to list"
    return f"{left:,} of {before:,}" if before and left < before else f"{left:,}"


def _large(count: int) -> str:
    return f"{count:,}" if count < 10**12 else f"about 10^{round(log10(count))}"
