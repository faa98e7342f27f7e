"""The values that a query's totals can take, as each group's shares range over its polytopes.

The totals are linear in each group, so their extremes lie where every group is at a vertex. A
group that cannot move them takes any shares that fit. Of the others, the one with the most freedom
is left to linear programmes, and every combination of the rest's vertices is tried.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cqnb.arrays import Floats, Indices
from cqnb.bounds.blocks import Block
from cqnb.bounds.polynomial import PatternPolynomial
from cqnb.bounds.vertices import shadow_vertices
from cqnb.errors import LimitError

MAX_DIRECTIONS = 6  # in which a block can move the totals, if its vertices must be listed
MAX_VALUES = 40_000_000  # held at once
_PROBES = MAX_DIRECTIONS + 2


class GroupShares(NamedTuple):
    """One group: its nodes, the number of its patterns that a query reads, and their blocks."""

    nodes: tuple[str, ...]
    patterns: int
    blocks: list[Block]

    def fitting(self, draws: Indices) -> Floats:
        """Shares of the patterns that meet the constraints, though they may be negative."""
        shares = np.ones((self.patterns, len(draws)))
        for block in self.blocks:
            shares[block.patterns] = block.fixed_part @ block.targets[:, draws]
        return shares

    def random(self, rng: np.random.Generator) -> Floats:
        shares = np.ones((self.patterns, _PROBES))
        for block in self.blocks:
            weights = rng.lognormal(size=(block.matches.shape[1], _PROBES))
            shares[block.patterns] = block.matches @ weights / weights.sum(axis=0)
        return shares


class Programme:
    """Totals over groups, with the directions in which each block can move them."""

    def __init__(self, polynomial: PatternPolynomial, groups: Sequence[GroupShares]) -> None:
        self.polynomial, self.groups = polynomial, groups
        self.array_work, self.largest_array = 0.0, 0
        self.varies: NDArray[np.bool_] = np.zeros(polynomial.weights.shape[1], dtype=bool)
        rng = np.random.default_rng(0)
        probes = [group.random(rng) for group in groups]
        # For each group that can move the totals: each of its blocks that can, with its directions.
        self.freedom: dict[int, list[tuple[Block, Floats]]] = {}
        for number, group in enumerate(groups):
            slopes = polynomial.gradient(number, probes)
            found = [(block, self._directions(block, slopes)) for block in group.blocks]
            if moving := [(block, own) for block, own in found if len(own)]:
                self.freedom[number] = moving
        self.listed = sorted(self.freedom, key=self._size)
        self.solved = self.listed.pop() if self.listed else None
        if any(self._size(number)[0] > MAX_DIRECTIONS for number in self.listed):
            raise LimitError(_TOO_FREE)

    @property
    def work(self) -> float:
        """What has been done so far, in units of roughly a nanosecond."""
        blocks = (block for moving in self.freedom.values() for block, _ in moving)
        return self.array_work + sum(block.polytope.work for block in blocks)

    @property
    def most_work_per_draw(self) -> float:
        """A guess at the work for one draw, if no basis served twice."""
        choices = prod(4 ** len(own) // 2 for n in self.listed for _, own in self.freedom[n])
        blocks = (block for moving in self.freedom.values() for block, _ in moving)
        solving = sum(block.polytope.work_to_solve for block in blocks)
        return float(min(choices, MAX_VALUES)) * (solving + 300 * self.polynomial.weights.size)

    def region(self, draws: Indices) -> "DrawnRegion":
        polynomial = self.polynomial
        fixed = [number for number in range(len(self.groups)) if number not in self.freedom]
        for number in fixed + self.listed:
            shares = self._vertices(number, draws)
            terms, totals, _, choices = polynomial.weights.shape
            self._count(terms * totals * choices * shares[0].size)
            polynomial = polynomial.substitute(number, shares)
        if self.solved is None:
            return DrawnRegion(polynomial.weights.sum(axis=0), self.varies, [])
        group, moving = self.groups[self.solved], self.freedom[self.solved]
        weights = polynomial.coefficients(self.solved, group.patterns)
        shares = group.fitting(draws)
        for block, _ in moving:
            shares[block.patterns] = 0
            self._count(weights[0, 0].size * block.matches.shape[1])
        parts = [(block, weights[block.patterns], block.targets[:, draws]) for block, _ in moving]
        base = (weights * shares[:, None, :, None]).sum(axis=0)
        return DrawnRegion(base, self.varies, parts)

    def _directions(self, block: Block, slopes: Floats) -> Floats:
        """Weights on a block's patterns that span the ways in which it can move the totals."""
        own = slopes[block.patterns]
        own = own / np.maximum(np.abs(slopes).max(axis=(0, 2), keepdims=True), 1e-300)
        loose = block.matches - block.fixed_part @ block.constraints
        effects = np.tensordot(loose, own, (0, 0))
        self.varies |= np.abs(effects).max(axis=(0, 2)) > 1e-9
        _, sizes, mixes = np.linalg.svd(effects.reshape(len(effects), -1), full_matrices=False)
        kept = sizes > 1e-9
        return mixes[kept] / sizes[kept, None] @ own.reshape(len(own), -1).T

    def _size(self, group: int) -> tuple[int, int]:
        counts = [len(directions) for _, directions in self.freedom[group]]
        return max(counts) if max(counts) > MAX_DIRECTIONS else 0, sum(counts)

    def _vertices(self, group: int, draws: Indices) -> Floats:
        """A group's shares at each combination of its blocks' vertices: (pattern, draw, choice)."""
        shares = self.groups[group].fitting(draws)[:, :, None]
        for block, directions in self.freedom.get(group, []):
            own = shadow_vertices(block.polytope, directions, block.targets[:, draws])
            self._count(shares.size * own.shape[2])
            before, shares = shares.shape[2], np.repeat(shares, own.shape[2], axis=2)
            shares[block.patterns] = np.tile(own, before)
        return shares

    def _count(self, values: int) -> None:
        if values > MAX_VALUES:
            raise LimitError(_TOO_FREE)
        self.array_work += 10 * values
        self.largest_array = max(self.largest_array, values)


@dataclass(frozen=True, eq=False)
class DrawnRegion:
    """Totals as ``base`` (total, draw, choice), plus a part that is linear in each free block."""

    base: Floats
    varies: NDArray[np.bool_]
    parts: list[tuple[Block, Floats, Floats]]  # with its patterns' weights, and its targets

    @cached_property
    def constants(self) -> Floats:
        totals = self.base[:, :, 0].copy()
        for block, weights, targets in self.parts:
            totals += (weights[..., 0] * (block.fixed_part @ targets)[:, None]).sum(axis=0)
        return np.where(self.varies[:, None], np.nan, totals)

    def lowest(self, weights: Floats) -> Floats:
        totals, (_, draws, choices) = self.base.copy(), self.base.shape
        for block, own, targets in self.parts:
            costs = np.einsum("ptdc,td->pdc", own, weights).reshape(len(own), -1)
            shares = block.polytope.minimize(costs, np.repeat(targets, choices, axis=1))
            totals += np.einsum("ptdc,pdc->tdc", own, shares.reshape(-1, draws, choices))
        best = np.einsum("tdc,td->dc", totals, weights).argmin(axis=1)
        return totals[:, np.arange(draws), best]


_TOO_FREE = (
    "Too many nodes' types are left open by the data to search them all for bounds. "
    "Mark some mediators as latent, which assumes less."
)
