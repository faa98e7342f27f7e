"""Selection nodes and the other roles, against the definitions and exact distributions."""

import random
from itertools import combinations

import numpy as np
import pytest

from cqnb import DAG, CqnbError, make_model
from tests.graph import oracles
from tests.graph.oracles import World, explicit, minimal, random_dag, subsets

seeds = pytest.mark.parametrize("seed", range(60))


def selected_study(seed):
    dag, rng = random_dag(seed, 7, confounds=1, density=0.3), random.Random(seed)
    *ends, s = rng.sample(dag.observed, 3)
    return dag.replace(selected=s), *dag.ordered(ends), s


@seeds
def test_paths_and_independencies_hold_among_the_selected(seed):
    dag, x, y, s = selected_study(seed)
    graph, expected = explicit(dag), set()
    for a, b in combinations(sorted(dag.variables), 2):
        others = set(dag.variables) - {a, b}
        sets = [z for z in subsets(others) if oracles.separated(graph, [a], [b], [*z, s])]
        expected |= {(a, b, z) for z in minimal(sets)}
    assert set(dag.implied_independencies()) == expected
    for z in subsets(set(dag.variables) - {x, y}):
        apart = oracles.separated(graph, [x], [y], [*z, s])
        assert dag.d_separated(x, y, z) == apart == (not dag.paths(x, y, z, open_only=True))
    blanket = dag.markov_blanket(x)
    rest = set(dag.variables) - blanket - {x}
    assert s not in blanket and oracles.separated(graph, [x], rest, [*blanket, s])


@seeds
def test_adjusting_in_the_sample_gives_the_effect_in_the_population(seed):
    dag, x, y, s = selected_study(seed)
    world, unbiased = World(dag, seed), set()
    for z in subsets(sorted(set(dag.variables) - {x, y})):
        sample = world.table([s, x, y, *z])[1].reshape(world.size[x], world.size[y], -1)
        adjusted = sample / sample.sum(1, keepdims=True) @ sample.sum((0, 1)) / sample.sum()
        is_right = np.allclose(adjusted, world.effect([x], [y]), rtol=0, atol=1e-11)
        assert dag.is_adjustment_set(x, y, z) == is_right
        unbiased |= {z} if is_right else set()
    assert set(dag.adjustment_sets(x, y)) == minimal(unbiased)


@seeds
def test_a_formula_is_right_in_the_sample(seed):
    dag, x, y, s = selected_study(seed)
    world = World(dag, seed)
    sample = world.observed().query(f"{s} == 1").drop(columns=s)
    for given in [[], *([node] for node in dag.variables if node not in (x, y))]:
        try:
            estimand = dag.identify(x, y, given)
        except CqnbError as error:
            assert "not sought under selection" in str(error)
            assert given or not dag.adjustment_sets(x, y)
            continue
        if estimand:
            found = estimand.evaluate(sample, weights="p")["probability"]
            assert np.allclose(found, world.effect([x], [y], given).ravel())


def test_selection_on_a_cause_of_the_outcome_cannot_be_adjusted_away():
    dag = DAG("T -> R; T -> S <- W -> R; S [selected]; T [exposure]; R [outcome]")
    assert dag != dag.replace(selected=()) and dag.paths()[1].is_open
    assert dag.adjustment_sets() == [] and dag.efficient_adjustment_set() is None
    for answer in (dag.adjustment_sets(), dag.identify(), dag.is_adjustment_set(given="W")):
        assert not answer and "Selection on S" in answer.reason and "R <- W -> S" in answer.reason
    assert dag.identify(given="W")
    assert ">selected, opens<" in dag.picture(dag.paths()).svg


@pytest.mark.parametrize(
    "ask",
    [
        make_model,
        lambda dag: make_model("X -> Y").with_dag(dag),
        lambda dag: dag.instruments("X", "Y"),
        lambda dag: dag.front_door_sets("X", "Y"),
        lambda dag: dag.adjustment_sets("X", "Y", "direct"),
        lambda dag: dag.identify("X", "S"),
    ],
)
def test_what_does_not_allow_for_selection_refuses(ask):
    with pytest.raises(CqnbError, match="selected"):
        ask(DAG("X -> Y -> S; S [selected]"))


def test_adjusted_nodes_are_given_unless_the_call_says_otherwise():
    dag = DAG("T -> K <- R; K [adjusted]; T [exposure]; R [outcome]")
    assert dag.paths()[0].is_open and dag.path_edges()[1]
    assert not dag.d_separated("T", "R") and not dag.is_adjustment_set()
    assert dag.d_separated("T", "R", []) and not dag.d_separated("T", "K")
    assert ">given, opens<" in dag.picture(dag.paths()).svg
    assert ">blocks<" in dag.picture(dag.paths(given=[])).svg
    assert ">given, opens<" in dag.picture(dag.paths(given=[]), given="K").svg


def test_a_node_marked_intervened_has_lost_its_causes():
    dag = DAG("X -> Y; X <-> Y; Z -> X; X [intervened]")
    assert len(dag.paths("X", "Y")) == 1 and dag.d_separated("Z", "Y")
    assert dag.adjustment_sets("X", "Y") == [set()] and dag.identify("X", "Y")


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"include": "M"}, "M is a mediator"),
        ({"include": "D"}, "D is an effect of the mediator M"),
        ({"include": "U"}, "U is latent"),
        ({"include": "K"}, "No set that holds K"),
        ({"exclude": "Z"}, "No set that avoids Z"),
        ({"include": "Z", "exclude": "Z"}, "Z is both"),
    ],
)
def test_the_reason_for_no_set_names_the_node(options, reason):
    dag = DAG("Z -> {X Y}; X -> M -> {Y D}; X <-> K <- U -> Y; U [latent]")
    sets = dag.adjustment_sets("X", "Y", **options)
    assert sets == [] and reason in sets.reason and reason in repr(sets)
