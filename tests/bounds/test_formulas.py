"""What the graph identifies converges to the truth, even on paths and cycles of confounds."""

import numpy as np
import pytest

import cqnb
from cqnb.graph.estimands.arithmetic import Evaluator
from cqnb.query.domains import Domain
from cqnb.query.identification import find_formula
from cqnb.query.questions import questions
from tests.bounds.worlds import World, random_graph

PATH = "X -> Y; D <-> X; X <-> A; A <-> Y; Y <-> E"
CYCLE = "X -> Y; X <-> A; A <-> Y; Y <-> B; B <-> X"
EFFECT = "Y[X=1] - Y[X=0]"


def by_formula(world, query, dag=None):
    """The formula's value at the world's exact probabilities, or None if there is no formula."""
    dag, values = dag or world.dag, world.values()

    def marginal(nodes):
        table = np.zeros([1, *(world.sizes[node] for node in nodes)])
        np.add.at(table, (0 * values[dag.nodes[0]], *map(values.get, nodes)), world.weights)
        return table[0, ..., None]

    domains = {node: Domain(tuple(range(size))) for node, size in world.sizes.items()}
    formula = find_formula(dag, domains, questions(domains, query)[0].formula)
    return formula and np.divide(*formula.fraction(Evaluator(world.sizes, marginal))).item()


@pytest.mark.parametrize("seed", range(60))
def test_there_is_a_true_formula_for_whatever_identify_identifies(seed):
    rng = np.random.default_rng(seed)
    dag = random_graph(rng, 5 + seed % 2, arrows=0.7, confounds=0.08, chain=4 + seed % 2)
    world = World(dag, rng, noise=2)
    for _ in range(4):
        x, z, y = dag.ordered(map(str, rng.choice(dag.nodes, 3, replace=False)))
        x, z = (x, z) if rng.random() < 0.5 else (z, x)
        for query, estimand in {
            f"{y}[{x}=1] - {y}[{x}=0]": dag.identify(x, y),
            f"{y}[{x}=1] - {y}[{x}=0] :|: {x}==1": dag.identify(x, y),
            f"{y}[{x}=1, {z}=0]": dag.identify([x, z], y),
            f"{y}[{x}=1] :|: {z}[{x}=1]==0": dag.identify(x, y, given=z),
        }.items():
            found = by_formula(world, query)
            assert (found is not None) == bool(estimand), (dag, query)
            assert found is None or found == pytest.approx(world.answer(query)), (dag, query)


@pytest.mark.parametrize(
    ("dag", "values", "query", "has_formula"),
    [
        ("X -> M -> Y; X -> Y", {}, "Y[X=1, M=M[X=0]] - Y[X=0]", True),
        ("X -> M -> Y; X -> Y; M <-> Y", {}, "Y[X=1, M=M[X=0]] - Y[X=0]", False),
        ("X -> M -> Y; X <-> Y", {"X": 3}, "Y[X=2] - Y :|: X==0", True),
        ("W -> X -> Y; W -> Y", {"W": 3, "Y": 3}, "Y[X=(W>1)] - Y", True),
        ("X -> Y", {}, "Y[X=1] > Y[X=0]", False),
    ],
)
def test_formulas_across_worlds(dag, values, query, has_formula):
    world = World(dag, np.random.default_rng(0), values)
    expected = pytest.approx(world.answer(query)) if has_formula else None
    assert by_formula(world, query) == expected


def confounded_counts(dag, n):
    """A world in which X has a large effect, and the confounds are strong."""
    worlds = (World(dag, np.random.default_rng(seed)) for seed in range(100))
    world = max(worlds, key=lambda world: world.answer(EFFECT))
    return world, world.counts(n)


@pytest.fixture(scope="module", params=[PATH, CYCLE])
def fitted(request):
    world, counts = confounded_counts(request.param, 20_000)
    return world, cqnb.make_model(request.param).update(counts, seed=1, progress=False)


@pytest.mark.slow
def test_every_route_finds_the_effect(fitted):
    world, fit = fitted
    truth = world.answer(EFFECT)
    table = fit.query([EFFECT, cqnb.att("X", "Y"), f"{EFFECT} :|: A==1"])
    assert table["identified"].tolist() == [True, True, False]
    assert table["mean"][:2].tolist() == pytest.approx([truth, truth], abs=0.005)
    assert table["sd"][:2].max() < 0.01
    assert fit.query_draws(EFFECT).mean() == pytest.approx(truth, abs=0.005)
    assert fit.diagnostics(EFFECT)["mean"].item() == pytest.approx(truth, abs=0.005)
    assert fit.bounds(EFFECT)[["lower", "upper"]].values == pytest.approx(truth, abs=0.005)
    ratio = cqnb.risk_ratio("X", "Y")
    assert fit.query(ratio)["mean"].item() == pytest.approx(world.answer(ratio), rel=0.02)


NAPKIN = "W -> Z -> X -> Y; W <-> X; W <-> Y"


@pytest.mark.slow
def test_regression_finds_what_only_the_id_algorithm_identifies():
    world, counts = confounded_counts(f"{NAPKIN}; C -> X; C -> Y", 50_000)
    queries = [EFFECT, cqnb.att("X", "Y"), f"{EFFECT} :|: C==1"]
    fit = cqnb.make_model(world.dag).update(counts, method="regression", seed=1)
    table = fit.query(queries)
    assert table["identified"].all()
    assert table["mean"].tolist() == pytest.approx(list(map(world.answer, queries)), abs=0.015)


def test_regression_says_when_it_lacks_the_formula_of_an_identified_effect():
    rng = np.random.default_rng(0)
    table = {"W": rng.normal(size=200)} | {node: rng.integers(2, size=200) for node in "ZXY"}
    with pytest.raises(cqnb.CqnbError, match=r"graph identifies.*W to be discrete"):
        cqnb.make_model(NAPKIN).update(table, seed=1).query(EFFECT)


def test_pymc_queries_use_the_formula():
    import pymc

    built = cqnb.make_model(CYCLE).to_pymc(
        queries={"do": EFFECT, "see": "mean(Y :|: X==1) - mean(Y :|: X==0)"}
    )
    doing, seeing = pymc.draw([built["do"], built["see"]], 3, random_seed=1, mode="FAST_COMPILE")
    assert doing == pytest.approx(seeing)


@pytest.mark.slow
def test_research_design_expects_to_learn_the_effect():
    model = cqnb.make_model(CYCLE)
    table = cqnb.wide_or_deep(
        model,
        EFFECT,
        wide=[0, 300],
        deep=[0],
        clues="A",
        simulations=80,
        seed=1,
        progress=False,
    )
    assert table["reduction"].max() > 0.85


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_random_graphs_converge_with_a_node_unobserved(seed):
    rng = np.random.default_rng(seed)
    while True:
        dag = random_graph(rng, 5, arrows=0.6, confounds=0, chain=4, max_parents=1)
        x, y = dag.edges[0] if dag.edges else dag.nodes[:2]
        hidden = next(node for node in dag.nodes if node not in (x, y))
        if (
            dag.edges
            and dag.spouses_of[x]
            and dag.spouses_of[y]
            and dag.replace(latent=hidden).identify(x, y)
        ):
            break
    world = World(dag, rng)
    counts = world.counts(20_000, [node for node in dag.nodes if node != hidden])
    fit = cqnb.make_model(dag).update(counts, method="types", seed=1, progress=False)
    answer = fit.query(cqnb.ate(x, y)).iloc[0]
    assert answer["identified"] and answer["sd"] < 0.02
    assert answer["mean"] == pytest.approx(world.answer(cqnb.ate(x, y)), abs=0.01)


@pytest.mark.parametrize("seed", range(20))
def test_a_formula_owes_nothing_to_names_even_where_the_graph_is_false(seed):
    rng = np.random.default_rng(seed)
    dag = random_graph(rng, 5, arrows=0.7, confounds=0.05, chain=4)
    world = World(dag.replace(confounds=[(dag.nodes[0], node) for node in dag.nodes[1:]]), rng)
    names = dict(zip(dag.nodes, map(str, rng.permutation(dag.nodes)), strict=True))
    renamed = cqnb.DAG.from_edges(
        *([(names[a], names[b]) for a, b in pairs] for pairs in (dag.edges, dag.confounds)),
        dag.nodes,
    )
    values = {names[node]: own for node, own in world.values().items()}
    before = [by_formula(world, cqnb.ate(x, y), dag) for x, y in dag.edges]
    world.values = lambda: values
    after = [by_formula(world, cqnb.ate(names[x], names[y]), renamed) for x, y in dag.edges]
    assert after == pytest.approx(before, abs=1e-12)


@pytest.mark.slow
def test_renaming_nodes_leaves_a_fits_answers_alone():
    dag = "A -> X -> Y; A -> Y; A <-> B; B <-> X; X <-> C; C <-> Y"
    counts, answers = World(dag, np.random.default_rng(3)).counts(60), []
    for names in ("ABCXY", "YXCBA"):
        letters = str.maketrans("ABCXY", names)
        model = cqnb.make_model(dag.translate(letters)).set_restrictions(
            "Y[A=1] < Y[A=0]".translate(letters)
        )
        table = counts.rename(columns=lambda name, letters=letters: name.translate(letters))
        fit = model.update(table, method="types", seed=1, progress=False)
        answers.append(fit.query(EFFECT.translate(letters)).iloc[0])
    first, second = answers
    assert first["identified"] and second["identified"]
    assert abs(first["mean"] - second["mean"]) < 4 * np.hypot(first["mcse"], second["mcse"])
