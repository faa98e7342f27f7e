"""Default updates of random logistic worlds with confounds: their time, and how well they mix.

Run ``python -m benchmarks.convergence [WORLDS]``.
"""

import sys
from dataclasses import dataclass
from itertools import combinations, product
from math import prod
from typing import Self

import networkx as nx
import numpy as np
import pandas as pd
from scipy.special import expit

import cqnb
from benchmarks.measuring import timed

STUDIES = [(100, 0), (10_000, 0), (1_000_000, 0), (10_000, 0.1), (1_000_000, 0.1)]


@dataclass(frozen=True)
class World:
    """Binary nodes that are logistic in their parents, with a hidden coin behind each confound."""

    graph: str
    nodes: str
    values: np.ndarray  # every pattern of the nodes and the coins
    chances: np.ndarray  # of each value in each pattern, given its causes

    @classmethod
    def draw(cls, seed: int, most_parameters: int = 256) -> Self:
        """Of 4 to 7 nodes and 1 to 3 confounds. With an odd seed, the last node is rare."""
        rng = np.random.default_rng(seed)
        while True:
            nodes = "ABCDEFG"[: rng.integers(4, 8)]
            pairs = list(combinations(range(len(nodes)), 2))
            edges = [pair for pair in pairs if rng.random() < 2.4 / len(nodes)]
            confounds = [pairs[i] for i in rng.choice(len(pairs), rng.integers(1, 4), False)]
            causes = [[a for a, b in edges if b == node] for node in range(len(nodes))]
            groups = [*nx.connected_components(nx.Graph(confounds)), *zip(range(len(nodes)))]
            sizes = [prod(2**2 ** len(causes[node]) for node in group) for group in groups]
            if max(sizes) <= most_parameters:
                break
        values = np.array(list(product((0, 1), repeat=len(nodes) + len(confounds))))
        chances = np.full(values.shape, 0.5)
        for node, own in enumerate(causes):
            own += [len(nodes) + coin for coin, pair in enumerate(confounds) if node in pair]
            score = (values[:, own] - 0.5) @ rng.normal(0, 1.2, len(own)) + rng.normal(0, 0.5)
            if seed % 2 and node == len(nodes) - 1:
                score -= 4.5
            chances[:, node] = expit(np.where(values[:, node], score, -score))
        arrows = [f"{nodes[a]} -> {nodes[b]}" for a, b in edges]
        arrows += [f"{nodes[a]} <-> {nodes[b]}" for a, b in confounds]
        return cls("; ".join([*nodes, *arrows]), nodes, values, chances)

    def table(self, n: int, blank: float, seed: int) -> pd.DataFrame:
        """Counts of ``n`` cases, in which each value is lost with the chance ``blank``."""
        lost = np.array(list(product((False, True), repeat=len(self.nodes))))
        shown = np.where(lost, np.nan, self.values[:, None, : len(self.nodes)])
        shares = np.outer(self.chances.prod(axis=1), np.where(lost, blank, 1 - blank).prod(axis=1))
        counts = np.random.default_rng(seed).multinomial(n, shares.ravel() / shares.sum())
        table = pd.DataFrame(shown.reshape(len(counts), -1), columns=list(self.nodes))
        return table.assign(count=counts)[counts > 0]

    def effects(self) -> dict[str, float]:
        """The true value of each identified effect of a node on one of its descendants."""
        dag, found = cqnb.DAG(self.graph), {}
        for (cause, x), (effect, y) in combinations(enumerate(self.nodes), 2):
            if y in dag.descendants(x) and dag.identify(x, y):
                others = np.delete(self.chances, cause, axis=1).prod(axis=1)
                signs = 2 * self.values[:, cause] - 1
                found[cqnb.ate(x, y)] = float(others @ (signs * self.values[:, effect]))
        return found


def measure(seed: int, n: int, blank: float) -> dict[str, float]:
    world = World.draw(seed)
    update, effects = cqnb.make_model(world.graph).update, world.effects()
    table = world.table(n, blank, seed)
    seconds, fit = timed(update, table, method="types", progress=False, seed=seed)
    result = {"seconds": seconds, "rough": bool(fit.result.rough), "effects": len(effects)}
    if not effects:
        return result
    answers, truths = fit.query(list(effects)), list(effects.values())
    covered = (answers["cred_low"] <= truths) & (answers["cred_high"] >= truths)
    return result | {"covered": covered.sum(), "error": (answers["mcse"] / answers["sd"]).max()}


def main(worlds: int) -> None:
    cqnb.make_model().update({"X1Y1": 1})
    print("| Cases | Blank | Median CPU s | Most | Over 3 s | Rough | Covered | Worst mcse / sd |")
    print("|--:|--:|--:|--:|--:|--:|--:|--:|")
    for n, blank in STUDIES:
        runs = pd.DataFrame([measure(seed, n, blank) for seed in range(100, 100 + worlds)])
        seconds, covered = runs["seconds"], runs["covered"].sum() / runs["effects"].sum()
        print(
            f"| {n:,} | {blank:.0%} | {seconds.median():.2f} | {seconds.max():.1f} | "
            f"{(seconds > 3).sum()} | {runs['rough'].sum()} | {covered:.0%} | "
            f"{runs['error'].max():.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30)
