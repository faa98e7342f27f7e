"""Sharp bounds agree with the reference, with brute force and with closed forms."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cqnb
from tests.bounds.oracle import listed_bounds
from tests.model import brute_force

CASES = json.loads((Path(__file__).parents[1] / "reference/bounds.json").read_text())["cases"]
EFFECT = "Y[X=1] - Y[X=0]"
BOW = cqnb.make_model("X -> Y; X <-> Y")
COUNTS = {"X0Y0": 40, "X0Y1": 10, "X1Y0": 15, "X1Y1": 35}


def ends(table):
    return table[["lower", "upper"]].values.ravel().tolist()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_reference(case):
    model = cqnb.make_model(case["statement"], values=case["values"])
    for cause, effect in case["never_negative"]:
        model = model.set_restrictions(cqnb.decreasing(cause, effect))
    for expected in case["queries"]:
        found = model.bounds(expected["query"], expected["given"], data=case["data"])
        assert ends(found) == pytest.approx([expected["lower"], expected["upper"]], abs=1e-5)
        assert found["identified"].item() == expected["identified"]
        assert found["sharp"].item()


GRAPHS = [
    "A -> B -> C",
    "A -> B -> C; A -> C",
    "A -> B -> C; B <-> C",
    "A -> B -> C; A <-> C",
    "A -> B -> C; A -> C; B <-> C",
    "A -> B -> C; A <-> B; B <-> C; A <-> C",
    "A -> B -> C -> D; A <-> B",
    "A -> B -> C -> D; A -> D; A <-> C",
    "A -> B; A -> C; B -> D; C -> D",
]


def random_model(statement, rng):
    model = cqnb.make_model(statement)
    if rng.random() < 0.4:
        model = model.set_restrictions(cqnb.decreasing(*map(str, rng.choice(model.dag.edges))))
    return model.set_parameters(rng.gamma(1, size=len(model.parameters)) + 0.01)


@pytest.mark.parametrize("seed", range(45))
def test_random_queries_against_every_causal_type(seed):
    rng = np.random.default_rng(seed)
    model = random_model(GRAPHS[seed % len(GRAPHS)], rng)
    expected = None
    while expected is None:
        expression = brute_force.random_expression(model.nodes, rng)
        condition = brute_force.random_statement(model.nodes, rng) if seed % 2 else 1
        expected = listed_bounds(model, expression, condition)
    asked = brute_force.text(expression), brute_force.text(condition)
    found = model.bounds(*asked)
    assert ends(found) == pytest.approx(expected, abs=1e-6)
    assert found["sharp"].item()
    assert model.query(*asked)["identified"].item() == (expected[1] - expected[0] < 1e-7)


@pytest.mark.slow
@pytest.mark.parametrize(
    "statement", ["A -> B -> C -> D; A -> C; B -> D", "A -> C <- B; C -> D <- B"]
)
def test_two_groups_that_are_free_in_several_directions(statement):
    model = cqnb.make_model(statement).set_restrictions(labels={"C": ["11??"]})
    model = model.set_parameters(np.random.default_rng(0).gamma(2, size=len(model.parameters)))
    query = (">", ("D", {"A": 1}), ("D", {"A": 0, "B": 0}))
    assert ends(model.bounds(brute_force.text(query))) == pytest.approx(listed_bounds(model, query))


def test_a_blank_outcome_that_may_depend_on_anything_gives_the_worst_case_bounds():
    rng = np.random.default_rng(0)
    x, y, seen = rng.random((3, 500)) < [[0.5], [0.4], [0.8]]
    expected = cqnb.outcomes.worst_case_bounds({"x": x, "y": np.where(seen, y, np.nan)}, "y", "x")
    model = cqnb.make_model("X -> Y -> Seen; X -> Seen; Y <-> Seen")
    data = {"X": x, "Y": np.where(seen, y, np.nan), "Seen": seen}
    found = model.bounds(EFFECT, data=data)
    assert ends(found) == pytest.approx([expected.low, expected.high])
    assert found["sharp"].item()


def test_necessity_in_a_trial_has_tian_and_pearls_bounds():
    found = cqnb.make_model("X -> Y").bounds(cqnb.necessity("X", "Y"), data=COUNTS)
    assert ends(found) == pytest.approx([(0.7 - 0.2) / 0.7, 1])


def test_comparisons_of_means():
    treated, control = (0.35, 0.85), (0.1, 0.6)  # Manski's bounds on each risk

    def odds(risk):
        return risk / (1 - risk)

    expected = {
        cqnb.risk_ratio("X", "Y"): [treated[0] / control[1], treated[1] / control[0]],
        cqnb.odds_ratio("X", "Y"): [odds(0.35) / odds(0.6), odds(0.85) / odds(0.1)],
        "1 - mean(Y[X=0]) / mean(Y)": [1 - 0.6 / 0.45, 1 - 0.1 / 0.45],
        "log(mean(Y[X=1]))": np.log(treated).tolist(),
        f"abs(mean({EFFECT}))": [0, 0.75],
        f"1 / mean({EFFECT})": [-np.inf, np.inf],
        f"mean({EFFECT}) > 0": [0, 1],
    }
    found = BOW.bounds(list(expected), data=COUNTS)
    assert ends(found) == pytest.approx(np.ravel(list(expected.values())))
    assert found["sharp"].all()


def test_means_that_move_together_are_not_called_sharp():
    found = BOW.bounds("mean(Y[X=1]) * mean(1 - Y[X=1])", data=COUNTS)
    assert ends(found) == pytest.approx([0.35 * 0.15, 0.85 * 0.65])
    assert not found["sharp"].item()


def test_rare_events_lose_no_digits():
    counts = {"X0Y0": 10**8 - 20, "X0Y1": 20, "X1Y0": 10**8 - 50, "X1Y1": 50}
    found = cqnb.make_model("X -> Y").bounds(cqnb.necessity("X", "Y"), data=counts)
    assert ends(found) == pytest.approx([0.6, 1])


def test_an_arm_without_cases_leaves_its_risk_open():
    found = cqnb.make_model("X -> Y").bounds([EFFECT, "Y[X=0]"], data={"X0Y0": 3, "X0Y1": 1})
    assert ends(found) == pytest.approx([-0.25, 0.75, 0.25, 0.25])
    assert found["identified"].tolist() == [False, True]


def test_four_parents_split_into_strata():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(2, size=(2000, 5)), columns=list("ABCXY"))
    risks = table.groupby(list("ABCX"))["Y"].mean().unstack()
    shares = np.prod(
        [
            table[node].value_counts(normalize=True)[risks.index.get_level_values(node)].values
            for node in "ABC"
        ],
        0,
    )
    expected = [shares @ (risks[0] - risks[1]).clip(0), shares @ np.minimum(risks[0], 1 - risks[1])]
    model = cqnb.make_model("A -> Y; B -> Y; C -> Y; X -> Y")
    assert ends(model.bounds("Y[X=1] < Y[X=0]", data=table)) == pytest.approx(expected)
