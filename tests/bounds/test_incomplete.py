"""Bounds and identification with nodes or events unrecorded, and with data that break the model."""

import numpy as np
import pandas as pd
import pytest

import cqnb
from tests.bounds.test_sharp import COUNTS, EFFECT, ends
from tests.bounds.worlds import World, random_graph

CHAIN = cqnb.make_model("X -> M -> Y")
INSTRUMENT = cqnb.make_model("Z -> X -> Y; X <-> Y")
NO_DEFIERS = INSTRUMENT.set_restrictions(cqnb.decreasing("Z", "X"))
NECESSITY = cqnb.necessity("X", "Y")


@pytest.mark.parametrize("seed", range(30))
def test_bounds_hold_the_truth_on_any_graph_with_any_nodes_unseen(seed):
    rng = np.random.default_rng(seed)
    dag = random_graph(
        rng, 4, arrows=0.7, confounds=0.2, chain=4 * (seed % 3 == 0), max_parents=1 + seed % 2
    )
    world = World(dag, rng)
    x, y = dag.nodes[rng.integers(2)], dag.nodes[-1]
    unseen = str(rng.choice([node for node in dag.nodes if node not in (x, y)]))
    counts = world.counts(10**8)
    blank = [np.zeros(len(counts), bool), counts[y] == 0, np.ones(len(counts), bool)][
        rng.integers(3)
    ]
    counts[unseen] = counts[unseen].mask(blank)
    queries = [cqnb.ate(x, y), cqnb.necessity(x, y), f"{y}[{x}=1, {unseen}=0]"]
    for query, row in zip(
        queries, cqnb.make_model(dag).bounds(queries, data=counts).itertuples(), strict=True
    ):
        assert row.lower - 1e-5 <= world.answer(query) <= row.upper + 1e-5, (dag, query)


def test_a_mediator_without_data_gives_the_bounds_of_the_ends():
    found = CHAIN.bounds([EFFECT, NECESSITY, "Y[M=1]"], data=COUNTS)
    assert ends(found)[:4] == pytest.approx([0.5, 0.5, 5 / 7, 1])
    assert found["identified"].tolist() == [True, False, False]
    assert found["sharp"].tolist() == [True, False, False]


def test_a_clue_seen_in_some_cases_narrows_the_bounds():
    model, query = cqnb.make_model("X -> Y -> K; X -> K"), "K :|: X==1"
    clues = {"X0Y0": 40, "X0Y1": 10, "X1Y0": 15, "X1Y1K0": 7, "X1Y1K1": 28}
    assert ends(model.bounds(query, data=COUNTS)) == pytest.approx([0, 1])
    found = model.bounds([query, f"{query} & Y==1"], data=clues)
    assert ends(found) == pytest.approx([0.56, 0.86, 0.8, 0.8])
    assert found["sharp"].all()


def test_a_few_cases_of_every_kind_fix_the_whole_table():
    whole = {
        "X0M0Y0": 64,
        "X0M0Y1": 16,
        "X0M1Y0": 4,
        "X0M1Y1": 16,
        "X1M0Y0": 16,
        "X1M0Y1": 4,
        "X1M1Y0": 16,
        "X1M1Y1": 64,
    }
    ends_only = {"X0Y0": 68_000, "X0Y1": 32_000, "X1Y0": 32_000, "X1Y1": 68_000}
    found = CHAIN.bounds(NECESSITY, data=whole | ends_only)
    assert ends(found) == pytest.approx(ends(CHAIN.bounds(NECESSITY, data=whole)))
    assert found["sharp"].item()


def test_two_studies_that_each_show_one_link_fix_the_chain():
    first = {"X0M0": 80, "X0M1": 20, "X1M0": 20, "X1M1": 80}
    second = {"M0Y0": 90, "M0Y1": 10, "M1Y0": 40, "M1Y1": 60}
    assert ends(CHAIN.bounds(EFFECT, data=first | second)) == pytest.approx([0.3, 0.3])


def test_censoring():
    counts = {"X0Y0": 40, "X0Y1": 10, "X1Y1": 35}
    found = cqnb.make_model("X -> Y").bounds([EFFECT, "Y[X=0]"], data=counts, censored="X1Y0")
    assert ends(found) == pytest.approx([-0.2, 0.8, 0.2, 0.2])


def verdicts(model, data, queries, **options):
    fit = model.update(data, method="types", seed=1, progress=False, **options)
    return fit.query(queries)["identified"].tolist()


def test_identified_follows_the_restrictions():
    queries = [EFFECT, cqnb.late("Z", "X", "Y"), cqnb.wald("Z", "X", "Y"), cqnb.att("X", "Y")]
    assert INSTRUMENT.query(queries, using="priors")["identified"].tolist() == [
        False,
        False,
        True,
        False,
    ]
    assert NO_DEFIERS.query(queries)["identified"].tolist() == [False, True, True, False]
    one_sided = INSTRUMENT.set_priors({"X.10": 0, "X.11": 0})
    assert one_sided.query(queries)["identified"].tolist() == [False, True, True, True]
    never_treated = cqnb.make_model("X -> Y").set_restrictions(labels={"X": "1"})
    assert never_treated.query([EFFECT, "Y[X=0]"])["identified"].tolist() == [False, True]


def test_identified_sees_through_arithmetic():
    model = cqnb.make_model("X -> Y")
    helped, harmed = "(Y[X=1] > Y[X=0])", "(Y[X=1] < Y[X=0])"
    queries = [f"{helped} - {harmed}", f"mean{helped} - mean{harmed}", f"mean{helped} > 0.99"]
    assert model.query(queries)["identified"].tolist() == [True, True, False]


def test_identified_follows_what_was_recorded():
    queries = [EFFECT, "M[X=1]", "M :|: X==1 & Y==1"]
    assert verdicts(CHAIN, COUNTS, queries) == [True, False, False]
    assert verdicts(CHAIN, COUNTS | {"X1M1Y1": 3}, queries) == [True, False, True]
    assert verdicts(CHAIN, {"X0M0": 4, "X1M1": 5, "M0Y0": 3, "M1Y1": 2}, queries) == [True] * 3
    assert verdicts(CHAIN, None, queries) == [False] * 3
    censored = verdicts(
        cqnb.make_model("X -> Y"),
        {"X0Y0": 4, "X1Y1": 3},
        [EFFECT, "Y[X=0]", "X"],
        censored=["X1Y0"],
    )
    assert censored == [False, True, False]


def test_three_signs_of_a_hidden_node_fix_its_effects_only_up_to_its_labels():
    model, data = cqnb.make_model("U -> A; U -> B; U -> C"), {"A0B0C0": 3, "A1B1C1": 2}
    queries = ["A[U=1] - A[U=0]", "mean(A[U=1] - A[U=0]) ^ 2"]
    assert verdicts(model, data, queries) == [False, True]
    assert verdicts(model.set_restrictions(cqnb.decreasing("U", "A")), data, queries) == [True] * 2


def test_a_long_chain_is_judged_at_once():
    model = cqnb.make_model(" -> ".join(f"N{place}" for place in range(200)))
    table = model.query([cqnb.ate("N0", "N199"), cqnb.increasing("N0", "N199")])
    assert table["identified"].tolist() == [True, False]
    with pytest.raises(cqnb.LimitError, match="ways for nodes to respond"):
        model.bounds(cqnb.increasing("N0", "N199"))


@pytest.mark.parametrize(
    ("model", "counts", "culprit"),
    [
        (
            INSTRUMENT,
            {"Z0X0Y0": 90, "Z0X1Y0": 10, "Z1X0Y1": 90, "Z1X1Y0": 10},
            "instrumental inequality.*Z -> Y",
        ),
        (
            NO_DEFIERS,
            {"Z0X0Y0": 40, "Z0X1Y0": 60, "Z1X0Y0": 60, "Z1X1Y0": 40},
            r"X\[Z=1\] < X\[Z=0\]",
        ),
        (CHAIN, {"X0M0Y0": 50, "X0M1Y0": 50, "X1M0Y1": 50, "X1M1Y1": 50}, "independence X . Y . M"),
        (cqnb.make_model("X -> Y").set_restrictions(labels={"X": "0"}), COUNTS, "labels"),
        (
            INSTRUMENT.set_restrictions(labels={"X": "1?"}),
            cqnb.examples.lipids() | {"Z0X1Y1": 1},
            "rules out for X",
        ),
    ],
)
def test_the_assumption_that_the_data_contradict_is_named(model, counts, culprit):
    with pytest.raises(cqnb.CqnbError, match=f"contradict.*{culprit}"):
        model.bounds(EFFECT, data=counts)


@pytest.mark.parametrize(
    "dag", ["X -> M -> Y", "X -> A -> M -> Y; A <-> Y", "W -> Z -> X -> Y; W <-> X; W <-> Y"]
)
def test_equalities_that_a_sample_misses_by_chance_are_no_contradiction(dag):
    rng = np.random.default_rng(1)
    world = World(dag, rng)
    counts = world.counts()
    sample = counts.assign(count=rng.multinomial(20_000, counts["count"] / counts["count"].sum()))
    model, queries = cqnb.make_model(dag), [EFFECT, "Y[X=1] > Y[X=0]"]
    found, exact = (model.bounds(queries, data=table) for table in (sample, counts))
    assert ends(found) == pytest.approx(ends(exact), abs=0.03)
    assert found["identified"].tolist() == [True, False]


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        (EFFECT, {"data": {"X0Y0": 0}}, "no cases"),
        (EFFECT, {"censored": "X1Y0"}, "need data="),
        (f"{EFFECT} :|: X==1", {"data": {"X0Y0": 3}}, "probability 0"),
        ("Y / X", {}, "divides by zero"),
        (EFFECT, {"data": pd.DataFrame({"X": [0, 1], "Y": [0.5, 2.5]})}, r"update\(data\).bounds"),
    ],
)
def test_bad_input(query, options, message):
    with pytest.raises(cqnb.CqnbError, match=message):
        cqnb.make_model("X -> Y").bounds(query, **options)
