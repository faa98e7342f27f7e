"""What the compiler needs to know about one node."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

ABSENT = -1


@dataclass(frozen=True, eq=False)
class Mechanism:
    """How a node responds to its parents, and which parameters give the shares of its types.

    ``responses[t, s]`` is the value of type ``t`` when parent ``j`` equals bit ``j`` of ``s``.
    ``index[c..., t]`` numbers the parameter of type ``t`` when the nodes in ``conditions`` have
    the types ``c...``; it is ``ABSENT`` where that type is ruled out.
    """

    node: str
    parents: tuple[str, ...]
    responses: NDArray[np.uint8]
    conditions: tuple[str, ...]
    index: NDArray[np.intp]

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """Each type's responses as a row of digits."""
        digits = np.ascontiguousarray(self.responses + ord("0"), dtype=np.uint8)
        return tuple(digits.view(f"S{digits.shape[1]}").ravel().astype(str).tolist())

    def respond(self, types: NDArray[np.intp], parents: Sequence[ArrayLike]) -> NDArray[np.intp]:
        """The values of cases with these types and these values of the parents."""
        setting = sum(np.asarray(value, dtype=np.intp) << j for j, value in enumerate(parents))
        return self.responses[types, setting].astype(np.intp)
