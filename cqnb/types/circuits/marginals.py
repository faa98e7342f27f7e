"""The joint probabilities of a few nodes, as slots of a circuit."""

from collections.abc import Sequence

import numpy as np

from cqnb.arrays import Indices
from cqnb.query.domains import Domains
from cqnb.query.syntax import Name, Variable
from cqnb.types.circuits.compiler import Compiler


def marginal_slots(compiler: Compiler, domains: Domains, nodes: Sequence[str]) -> Indices:
    """The slot of each pattern's probability, with an axis for each node."""
    values = [domains[node].values for node in nodes]
    slots = np.full(list(map(len, values)), compiler.builder.zero, dtype=np.intp)
    for pattern, slot in compiler.distribution([Variable(Name(node)) for node in nodes]).items():
        slots[tuple(own.index(value) for own, value in zip(values, pattern, strict=True))] = slot
    return slots
