"""Bounds by listing every causal type: all vertices of the small groups, and HiGHS for the last."""

from itertools import combinations, product

import numpy as np
from scipy import linalg, optimize

from tests.model import brute_force


def listed_bounds(model, expression, condition=1):
    """At the parameter values of a model whose confounded groups are cliques."""
    kinds, chances = zip(*brute_force.causal_types(model), strict=True)
    dag = model.dag
    groups = list(dict.fromkeys(dag.ordered([node, *dag.spouses_of[node]]) for node in dag.nodes))
    groups.sort(key=lambda group: np.prod([len(model.nodal_types[node]) for node in group]))
    types = [list(product(*(model.nodal_types[node] for node in group))) for group in groups]
    shares, above, below = np.zeros((3, *map(len, types)))
    for kind, chance in zip(kinds, chances, strict=True):
        cell = tuple(t.index(tuple(map(kind.get, g))) for g, t in zip(groups, types, strict=True))
        shares[cell], below[cell] = chance, brute_force.value(model, kind, condition)
        above[cell] = below[cell] * brute_force.value(model, kind, expression)
    systems = []
    for axis, (group, own) in enumerate(zip(groups, types, strict=True)):
        matrix = _responses(model, group, own)
        systems.append((matrix, matrix @ np.moveaxis(shares, axis, 0).reshape(len(own), -1).sum(1)))
    ends = []
    for vertices in product(*(_vertices(*system) for system in systems[:-1])):
        top, bottom = above, below
        for vertex in vertices:
            top, bottom = np.tensordot(vertex, top, 1), np.tensordot(vertex, bottom, 1)
        ends += _ratio_ends(top, bottom, *systems[-1])
    return (min(ends), max(ends)) if ends else None


def _responses(model, group, types):
    """For each pattern of a group and its parents, which joint types give it."""
    nodes = list({*group, *(parent for node in group for parent in model.parents(node))})
    rows = []
    for values in product((0, 1), repeat=len(nodes)):
        world = dict(zip(nodes, values, strict=True))
        settings = [sum(world[p] << j for j, p in enumerate(model.parents(n))) for n in group]
        wanted = [str(world[node]) for node in group]
        rows.append([list(map(str.__getitem__, kind, settings)) == wanted for kind in types])
    return np.array(rows, dtype=float)


def _vertices(matrix, target):
    span = linalg.orth(matrix).T
    matrix, target = span @ matrix, span @ target
    columns = np.array(list(combinations(range(matrix.shape[1]), len(matrix))))
    squares = matrix.T[columns].swapaxes(1, 2)
    regular = np.abs(np.linalg.det(squares)) > 1e-9
    points = np.zeros((regular.sum(), matrix.shape[1]))
    solved = np.linalg.solve(squares[regular], target[:, None])[..., 0]
    np.put_along_axis(points, columns[regular], solved, axis=1)
    return np.unique(points[(points > -1e-12).all(axis=1)].round(12), axis=0)


def _ratio_ends(above, below, matrix, target):
    """Charnes and Cooper's linear programme, in the shares divided by what is below the line."""
    equations = np.block([[matrix, -target[:, None]], [below, 0]])
    sides = np.r_[np.zeros(len(matrix)), 1]
    results = [
        (sign, optimize.linprog(np.r_[sign * above, 0], A_eq=equations, b_eq=sides))
        for sign in (1, -1)
    ]
    return [sign * result.fun for sign, result in results if result.success]
