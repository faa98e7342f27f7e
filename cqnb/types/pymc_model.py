"""The same prior and likelihood as a PyMC model, to read, sample and extend."""

from collections.abc import Sequence
from itertools import count, islice
from typing import Any

import numpy as np
import pytensor.tensor as pt

from cqnb.arrays import Floats
from cqnb.progress import Report
from cqnb.pymc_tools import pm, run_nuts, unused_name
from cqnb.query.questions import Queries, questions
from cqnb.query.tensors import operate_on_tensors
from cqnb.types.answers import Answers
from cqnb.types.circuits.circuit import Circuit
from cqnb.types.data.likelihood import Factors
from cqnb.types.data.recording import Recording
from cqnb.types.data.study import Study, likelihood, refuse_impossible, stacked, tabulate
from cqnb.types.parameters.specification import Specification

_MAX_TABLES = 12  # with more, one observed variable holds them all, to keep compiling quick


def build(
    model: Specification, studies: Sequence[Study], queries: Queries | None = None
) -> pm.Model:
    """A Dirichlet for each parameter set, and a Multinomial for each set of observed nodes."""
    with pm.Model(coords={"parameter": model.layout.names}) as result:
        shares = pm.Deterministic("shares", _priors(result, model), dims="parameter")
        if tables := tabulate(studies):
            _observe(result, model, tables, shares)
        if queries is not None:
            recording = Recording.of(studies) if tables else Recording.showing([model.nodes])
            answers = Answers.compile(model, questions(model.domains, queries), recording)
            outputs = _evaluate(answers.circuit, shares)[:, None]
            means = ((a / b)[0] for a, b in answers.mean_fractions(outputs, pt.where))
            for question in answers.questions:
                value = question.combine(islice(means, len(question.means)), operate_on_tensors)
                pm.Deterministic(unused_name(result, question.label), value)
    return result


def _priors(result: pm.Model, model: Specification) -> Any:
    layout, parts = model.layout, []
    for group, alpha in zip(layout.sets, np.split(model.alphas, layout.starts[1:-1]), strict=True):
        if len(free := np.flatnonzero(alpha)) == 1:
            parts.append(pt.as_tensor(np.sign(alpha)))
            continue
        labels = layout.mechanisms[group.node].labels
        types = unused_name(result, f"{group.name}_type")
        result.add_coord(types, [labels[kind] for kind in group.types[free]])
        shares = pm.Dirichlet(unused_name(result, group.name), alpha[free], dims=types)
        parts.append(shares if alpha.all() else pt.zeros(len(alpha))[free].set(shares))
    return pt.concatenate(parts)


def _observe(result: pm.Model, model: Specification, tables: list[Study], shares: Any) -> None:
    cases, factors = stacked(tables), likelihood(model, tables)
    refuse_impossible(cases, factors)
    chances, possible = _probabilities(factors, shares), ~factors.impossible()
    table_of = np.repeat(np.arange(len(tables)), [len(table.cases.counts) for table in tables])
    events, strategies = cases.compact()[["event", "strategy"]].to_numpy().T

    def observe(name: str, labels: list[str], counts: Any, p: Any) -> None:
        result.add_coord(axis := unused_name(result, f"{name}_event"), labels)
        pm.Multinomial(unused_name(result, name), counts.sum(), p, observed=counts, dims=axis)

    if len(tables) <= _MAX_TABLES and all(table.is_complete for table in tables):
        for place in range(len(tables)):
            rows = np.flatnonzero(possible & (table_of == place))
            p = chances[rows]
            observe(
                f"counts_{strategies[rows[0]]}", list(events[rows]), cases.counts[rows], p / p.sum()
            )
    else:
        rows = np.flatnonzero(cases.counts)
        p = chances[rows] * (np.bincount(table_of, cases.counts) / cases.size)[table_of[rows]]
        p = pt.concatenate([p, pt.maximum(1 - p.sum(keepdims=True), 0)])
        observe("counts", [*events[rows], "any other"], np.append(cases.counts[rows], 0), p)


def _probabilities(factors: Factors, shares: Any) -> Any:
    """Each row's probability. Rows that are impossible get a value that is never used."""
    live = np.flatnonzero(~factors.circuit.always_zero)
    logs = pt.log(_evaluate(factors.circuit, shares)[live]) * np.array(factors.signs)[live]
    rows = [factors.rows[factor] for factor in live]
    terms = logs[np.repeat(np.arange(len(rows)), list(map(len, rows)))]
    return pt.exp(pt.zeros(factors.size)[np.concatenate(rows)].inc(terms))


def _evaluate(circuit: Circuit, shares: Any) -> Any:
    """The circuit's outputs, with one vector operation for all the gates of each depth."""
    one = circuit.inputs
    depth = np.zeros(circuit.slots, dtype=int)
    layers: dict[int, list[np.ndarray]] = {}
    for slot, (paired, operands) in enumerate(circuit.gates, one + 1):
        if len(operands):
            depth[slot] = depth[operands].max() + 1
            pairs = operands.reshape(-1, 2).T if paired else [operands, np.full(len(operands), one)]
            layers.setdefault(depth[slot], []).append(
                np.array([*pairs, np.full(len(pairs[0]), slot)])
            )
    values = pt.concatenate([shares, pt.ones(1), pt.zeros(len(circuit.paired))])
    for level in sorted(layers):
        left, right, slots = np.hstack(layers[level])
        values = values[slots].inc(values[left] * values[right])
    return values[circuit.outputs]


def sample(
    built: pm.Model,
    length: int,
    spacing: int,
    rng: np.random.Generator,
    tick: Report,
    **options: Any,
) -> tuple[Floats, int]:
    """Draws as (parameter, draw, chain), every ``spacing``-th of NUTS's, and its divergences."""
    options = {"tune": 1000, "target_accept": 0.9, "nuts_sampler": "pymc", **options}
    total, steps = options["chains"] * (options["tune"] + length * spacing), count(1)
    if options["nuts_sampler"] == "pymc":
        options.setdefault("callback", lambda **_: tick(next(steps) / total))
    trace = run_nuts(built, length * spacing, int(rng.integers(2**31)), **options)
    draws = trace["posterior"]["shares"].transpose("parameter", "draw", "chain").to_numpy()
    return draws[:, ::spacing].copy(), int(trace["sample_stats"]["diverging"].sum())
