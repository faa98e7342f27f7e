"""Types, restrictions, priors and parameter values. The figures are CausalQueries 1.4.3's."""

import pickle

import numpy as np
import pytest
from pytest import approx, raises
from scipy import stats

import cqnb
from cqnb import CqnbError, LimitError, decreasing, make_model
from cqnb.types.parameters.dirichlet import dirichlet, log_dirichlet

XY, FORK = make_model("X -> Y"), make_model("A -> Y <- B")
CONFOUNDED = make_model("X -> M -> Y; X <-> Y; M <-> Y")


def test_order_and_names():
    assert list(XY.parameters.index) == ["X.0", "X.1", "Y.00", "Y.10", "Y.01", "Y.11"]
    assert list(XY.causal_types().index[:3]) == ["X0.Y00", "X1.Y00", "X0.Y10"]
    assert XY.n_causal_types == len(XY.causal_types()) == 8
    assert FORK.describe_types("Y").loc[["0101", "0001", "0110"], "meaning"].tolist() == [
        "Y is 1 if A=1",
        "Y is 1 if A=1 and B=1",
        "Y is 1 if A=1 and B=0, or if A=0 and B=1",
    ]
    sets = make_model("X -> M -> Y; M <-> Y").parameters["param_set"].unique()
    assert list(sets[2:]) == ["Y.M.00", "Y.M.01", "Y.M.10", "Y.M.11"]
    assert len(CONFOUNDED.parameters) == 38


def test_types_without_a_confound_between_them_stay_independent():
    model = make_model("W -> Z -> X -> Y; W <-> X; W <-> Y")
    assert "W.0_X.00_Y.00" in model.parameters.index
    model = model.set_parameters(model.draw_parameters(1))
    x, y, both = model.query(["X[Z=1]", "Y[X=1]", "X[Z=1] & Y[X=1]"])["mean"]
    assert both == approx(x * y)


def test_a_latent_node_is_projected_out():
    model = make_model(cqnb.DAG("U -> X -> Y <- U", latent=["U"]))
    assert model.parameters.equals(make_model("X -> Y; X <-> Y").parameters)
    assert model.collapse_data({"U1X0Y0": 2, "U0X0Y0": 1}, zeros=False)["count"].tolist() == [3]


@pytest.mark.parametrize(
    ("options", "left"),
    [
        ({"statement": decreasing("A", "Y")}, "0000 0100 1100 0001 0101 1101 0011 0111 1111"),
        (
            {"statement": [decreasing("A", "Y"), decreasing("B", "Y")]},
            "0000 0001 0101 0011 0111 1111",
        ),
        ({"statement": "Y[A=1]==1"}, "0000 1000 0010 1010"),
        ({"statement": "Y[A=1, B=.]==1"}, "0000 1000 0010 1010"),
        ({"statement": "Y[]==1"}, "0000"),
        ({"statement": ["Y[A=1]==1", "Y[B=1]==1"], "keep": True}, "0111 1111"),
        ({"labels": {"Y": ["0001", "?111"]}, "keep": True}, "0001 0111 1111"),
        ({"names": ["Y.1???", "Y.?1??", "Y.??1?"]}, "0000 0001"),
    ],
)
def test_restrictions(options, left):
    assert FORK.set_restrictions(**options).nodal_types["Y"] == tuple(left.split())


def test_restrictions_can_be_joined_repeated_and_limited_to_one_set():
    assert len(FORK.set_restrictions(decreasing("A", "Y"), join_by="&").nodal_types["Y"]) == 15
    once = XY.set_restrictions(decreasing("X", "Y"))
    assert once.set_restrictions(decreasing("X", "Y")) == once
    cut = CONFOUNDED.set_restrictions(labels={"Y": "10"}, given="X.0, M.00")
    assert set(CONFOUNDED.parameters.index) - set(cut.parameters.index) == {"Y.10_M.00_X.0"}
    assert len(CONFOUNDED.set_restrictions("X[]==0").parameters) == 1 + 4 + 16
    with raises(CqnbError, match="X is not a parent of Y"):
        CONFOUNDED.set_restrictions(decreasing("X", "Y"))


@pytest.mark.parametrize(("distribution", "weight"), [("default", 4), ("legacy", 16)])
def test_a_named_prior_keeps_its_weight_under_restrictions(distribution, weight):
    model = make_model("{A B C} -> Y").set_priors(distribution=distribution)
    assert model.alphas[-1] == weight / 256
    assert model.set_restrictions(decreasing("A", "Y")).alphas[-1] == weight / 81


def test_the_default_prior_is_flat_but_light():
    model = make_model("{A B C} -> Y")
    assert model.alphas[:6].tolist() == XY.alphas.tolist() == [1] * 6
    assert make_model("Z -> X -> Y; X <-> Y").alphas.tolist() == [1] * 2 + [2] * 4 + [0.5] * 16
    flat = model.set_priors(distribution="uniform")
    assert flat.set_restrictions(decreasing("A", "Y")).alphas[-1] == 1
    assert flat.set_priors(distribution="default") == model


@pytest.mark.parametrize(
    ("alphas", "options", "expected"),
    [
        (None, {"distribution": "Jeffreys", "node": "X"}, [0.5, 0.5, 1, 1, 1, 1]),
        ([3, 2], {"labels": {"Y": ["11", "00"]}}, [1, 1, 2, 1, 1, 3]),
        (4, {"node": "Y", "labels": "?1"}, [1, 1, 1, 1, 4, 4]),
        (5, {"statement": "Y[X=1] > Y[X=0]"}, [1, 1, 1, 1, 5, 1]),
        ({"Y.?0": 2, "X.1": 3}, {}, [1, 3, 2, 2, 1, 1]),
        ({"01": 2}, {"node": "Y"}, [1, 1, 1, 1, 2, 1]),
        (np.array([2, 3]), {"param_set": "X"}, [2, 3, 1, 1, 1, 1]),
    ],
)
def test_selectors(alphas, options, expected):
    assert XY.set_priors(alphas, **options).alphas.tolist() == expected
    assert XY.alphas.tolist() == [1] * 6


def test_conditions_in_a_name_come_in_any_order():
    for name in ("Y.01_M.00_X.1", "Y.01_X.1_M.00"):
        table = CONFOUNDED.set_priors({name: 7}).parameters
        assert list(table.index[table["alpha"] == 7]) == ["Y.01_M.00_X.1"]


def test_values_are_scaled_within_each_set():
    assert XY.set_parameters([1, 3, 1, 1, 1, 2]).values == approx([0.25, 0.75, 0.2, 0.2, 0.2, 0.4])
    scaled = XY.set_parameters({"Y.01": 0.7}, normalize=False).values[2:]
    assert scaled == approx([0.172, 0.172, 0.483, 0.172], abs=1e-3)
    cut = XY.set_parameters({"Y.10": 0.7}).set_restrictions(labels={"Y": "00"})
    assert cut.values[2:] == approx([7 / 9, 1 / 9, 1 / 9])


@pytest.mark.parametrize(
    "call",
    [
        lambda: XY.set_priors(-1),
        lambda: XY.set_priors(float("nan")),
        lambda: XY.set_priors(0, node="Y"),
        lambda: XY.set_priors(1, distribution="uniform"),
        lambda: XY.set_priors(2, labels="01"),
        lambda: XY.set_priors(2, given="X.1"),
        lambda: XY.set_priors({"Y.01_X.1": 2}),
        lambda: XY.set_restrictions(labels={"Y": [1]}),
        lambda: XY.set_restrictions(labels={"Y": "10"}).set_priors({"Y.10": 2}),
        lambda: XY.set_parameters({"Y.01": 0.7, "Y.11": 0.7}),
        lambda: XY.set_parameters([0, 0], node="X"),
        lambda: make_model("X -> Y", nodal_types={"Y": ["0"]}),
        lambda: make_model(""),
    ],
)
def test_bad_steps_are_refused(call):
    with raises(CqnbError):
        call()


def test_many_parents_need_listed_types():
    with raises(LimitError, match="nodal_types"):
        make_model("{A B C D E} -> Y").query("Y")
    model = make_model("{A B C D E} -> Y", nodal_types={"Y": ["0" * 32, "0" * 31 + "1"]})
    assert model.query(cqnb.ate("A", "Y"))["mean"].item() == approx(0.5 / 16)


def test_a_confound_copies_the_current_values():
    model = (
        XY.set_parameters({"Y.01": 0.7}).set_priors([1, 2, 3, 4], node="Y").set_confound("X <-> Y")
    )
    assert model.values[2:] == approx([0.1, 0.1, 0.7, 0.1] * 2)
    assert model.alphas[2:].tolist() == [1, 2, 3, 4] * 2
    assert model.with_dag("X -> Y")[0].alphas[2:].tolist() == [1, 2, 3, 4]


def test_steps_follow_an_edit_where_they_keep_their_meaning():
    model = XY.set_restrictions(decreasing("X", "Y")).set_priors({"X.1": 9, "Y.01": 3})
    edited, notes = model.with_dag("X -> Y <- Z")
    assert (len(edited.nodal_types["Y"]), edited.alphas[1], len(notes)) == (9, 9, 1)
    assert len(model.with_dag("X; Y")[1]) == 2


def test_models_are_values():
    model = FORK.set_restrictions(labels={"Y": "1???"}).set_priors(2, node="A")
    copy = pickle.loads(pickle.dumps(model))
    assert copy == model != FORK
    assert hash(copy) == hash(model)
    scope = {"cqnb": cqnb}
    exec(f"rebuilt = {model.to_python()}", scope)
    assert scope["rebuilt"] == model
    with raises(AttributeError):
        model.dag = XY.dag


@pytest.mark.parametrize("draw", [dirichlet, lambda *args: np.exp(log_dirichlet(*args))])
@pytest.mark.parametrize(("alpha", "size"), [(1, 4), (0.5, 3), (0.1, 8), (0.02, 4), (0.002, 2000)])
def test_prior_draws_have_the_right_distribution(draw, alpha, size):
    shares = draw(np.full(size, float(alpha)), np.array([0, size]), 3000, np.random.default_rng(1))
    part, half = shares[: size // 2].sum(axis=0), size // 2
    beta = stats.beta(alpha * half, alpha * (size - half))
    edges = np.array([0, 1e-6, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1])
    observed = np.histogram(part.clip(0, 1), edges)[0]
    expected = 3000 * np.diff(beta.cdf(edges))
    assert (abs(observed - expected) < 4 * np.sqrt(expected) + 1).all()
