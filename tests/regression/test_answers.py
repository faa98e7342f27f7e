"""Each kind of query, by regression, against the truth of the process that made the data."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx, raises
from scipy.special import expit, ndtr

import cqnb
from cqnb import CqnbError, UndefinedError, make_model

N = 3000
ATE = "Y[X=1] - Y[X=0]"


def coin(rng, chances):
    return (rng.random(len(chances)) < chances).astype(int)


def answers(graph, data, queries, **options):
    model = make_model(graph) if isinstance(graph, str) else graph
    return model.update(pd.DataFrame(data), method="regression", seed=1, **options).query(queries)


def assert_found(graph, data, truths, widest, **options):
    """Each truth lies within 3.5 sd of its answer, and no sd passes ``widest``."""
    table = answers(graph, data, list(truths), **options)
    for row, truth in zip(table.itertuples(), truths.values(), strict=True):
        assert row.mean == approx(truth, abs=3.5 * row.sd + 1e-9), row.query
        assert row.sd < widest, row.query


def is_identified(fit, query):
    return fit.query(query)["identified"].item()


def test_doses_rules_thresholds_and_subgroups():
    rng = np.random.default_rng(1)
    c, e, noise = rng.normal(size=(3, N))
    dose = 10 + c + 2 * noise
    truths = {
        cqnb.ate("dose", "Y", values=(9, 12)): 1.5,
        "Y[dose=dose+1] - Y": 0.5,
        "Y[dose=1.1*dose] - Y :|: C > 0": 0.05 * (10 + np.sqrt(2 / np.pi)),
        "Y[dose=10] > 6": ndtr(-1 / np.sqrt(2)),
        "Y[dose=10] > 5 + C": 0.5,
        "Y[dose=10] > dose / 2": 0.5,
        "C * Y[dose=10]": 1,
        "mean(Y[dose=12]) / mean(Y[dose=10])": 1.2,
    }
    data = {"C": c, "dose": dose, "Y": 0.5 * dose + c + e}
    assert_found("C -> {dose Y}; dose -> Y", data, truths, widest=0.15)
    variance = {"mean(Y[dose=10]^2) - mean(Y[dose=10])^2": 2}
    assert_found("C -> {dose Y}; dose -> Y", data, variance, widest=0.4)


def test_labels_as_treatments_mediators_and_outcomes():
    rng = np.random.default_rng(2)
    arm = rng.choice(["usual", "diet", "drug"], N)
    grades = np.array([1, 5, 10])
    grade = grades[rng.binomial(2, np.where(arm == "drug", 0.7, 0.4))]
    state = np.where(coin(rng, 0.2 + 0.05 * grade), "well", "ill")
    data = {"arm": arm, "grade": pd.Categorical(grade, grades, ordered=True), "state": state}
    change = np.dot([0.09 - 0.36, 0.42 - 0.48, 0.49 - 0.16], grades)
    arms = {"values": ("usual", "drug"), "outcome": "well"}
    truths = {
        'grade[arm="drug"] - grade[arm="diet"]': change,
        cqnb.ate("arm", "state", **arms): 0.05 * change,
        cqnb.natural_indirect("arm", "grade", "state", **arms): 0.05 * change,
        'state[grade=10]=="ill" :|: arm != "drug"': 0.3,
    }
    graph = "arm -> grade -> state; arm -> state"
    assert_found(graph, data, truths, widest=0.2)
    with raises(CqnbError, match="Say which one counts"):
        answers(graph, data, "state[grade=10]")


def test_natural_effects_through_two_mediators():
    rng = np.random.default_rng(3)
    c, a, e = rng.normal(size=(3, N))
    x = coin(rng, expit(c))
    first = x + c + a
    second = coin(rng, ndtr(0.5 * (first - c)))
    data = {"C": c, "X": x, "L": first, "M": second, "Y": 0.5 * x + first + 2 * second + c + e}
    indirect = 1 + 2 * (ndtr(0.5 / np.sqrt(1.25)) - 0.5)
    truths = {
        cqnb.natural_direct("X", ["L", "M"], "Y"): 0.5,
        cqnb.natural_indirect("X", ["L", "M"], "Y"): indirect,
        "Y[X=1, M=0] - Y[X=0, M=0]": 1.5,
        ATE: 0.5 + indirect,
    }
    assert_found("C -> {X L M Y}; X -> L -> M -> Y; X -> Y; L -> Y", data, truths, widest=0.1)


def test_treatments_over_time_and_a_rule_that_follows_a_marker():
    rng = np.random.default_rng(4)
    health, e, noise = rng.normal(size=(3, N))
    a = rng.integers(2, size=N)
    marker = a + health + noise
    b = coin(rng, expit(0.7 * marker - a))
    data = {"A": a, "L": marker, "B": b, "Y": 0.5 * a + b + 2 * health + e}
    truths = {"Y[A=1, B=1] - Y[A=0, B=0]": 1.5, "Y[A=0, B=(L[A=0] > 0)] - Y[A=0, B=0]": 0.5}
    assert_found("A -> L -> B -> Y; A -> {B Y}; L <-> Y", data, truths, widest=0.12)


def test_a_front_door_round_a_node_that_has_no_column():
    rng = np.random.default_rng(5)
    hidden, e, noise = rng.normal(size=(3, N))
    x = coin(rng, expit(1.5 * hidden))
    data = {"X": x, "M": x + noise, "Y": 0.3 * (x + noise) ** 2 + 2 * hidden + e}
    assert_found("U -> {X Y}; X -> M -> Y", data, {ATE: 0.3, cqnb.att("X", "Y"): 0.3}, widest=0.08)


def encouraged(rng):
    c, hidden, e = rng.normal(size=(3, N))
    z = coin(rng, expit(c))
    x = (hidden > np.where(z, -1, 1)).astype(int)
    return {"C": c, "Z": z, "X": x, "Y": c + hidden + x * (1 + hidden**2) + e}


def test_compliers_need_a_signed_arrow():
    data, model = (
        encouraged(np.random.default_rng(6)),
        make_model("C -> {Z X Y}; Z -> X -> Y; X <-> Y"),
    )
    share = ndtr(1) - ndtr(-1)
    effect = 2 - 2 * np.exp(-0.5) / np.sqrt(2 * np.pi) / share
    late, wald = cqnb.late("Z", "X", "Y"), cqnb.wald("Z", "X", "Y")
    signed = model.set_restrictions(cqnb.decreasing("Z", "X"))
    assert_found(signed, data, {late: effect, wald: effect, "X[Z=1] > X[Z=0]": share}, widest=0.15)
    with raises(UndefinedError, match="no cases"):
        answers(
            model.set_restrictions(cqnb.increasing("Z", "X")), data, f"{ATE} :|: X[Z=1] < X[Z=0]"
        )


def test_the_wald_ratio_allows_for_errors_that_move_together():
    rng = np.random.default_rng(7)
    z, (hidden, e) = rng.integers(2, size=N), rng.normal(size=(2, N))
    x = z + hidden
    y = 3 * x + 0.5 * e
    row = answers("Z -> X -> Y; X <-> Y", {"Z": z, "X": x, "Y": y}, cqnb.wald("Z", "X", "Y")).iloc[
        0
    ]
    assert row["mean"] == approx(np.cov(z, y)[0, 1] / np.cov(z, x)[0, 1], abs=0.005)
    assert row["sd"] == approx(2 * 0.5 / np.sqrt(N), rel=0.2)


def test_blanks_that_a_skipped_mediator_explains():
    rng = np.random.default_rng(8)
    x, (noise, e) = rng.integers(2, size=N), rng.normal(size=(2, N))
    m = x + noise
    y = np.where(coin(rng, expit(2 * m - 2)), np.nan, 2 * m + e)
    assert_found("X -> M -> Y", {"X": x, "M": m, "Y": y}, {ATE: 2, "Y": 1}, widest=0.15)


@pytest.mark.parametrize("design", ["plain", "weights", "cluster", "counts"])
def test_the_bootstrap_gives_the_standard_error_of_a_mean(design):
    rng = np.random.default_rng(9)
    group = np.arange(N) // 20
    y = (rng.normal(size=N) + rng.normal(size=N)[group]).round()
    data = pd.DataFrame({"X": rng.integers(2, size=N), "Y": y, "w": rng.exponential(size=N)})
    weights = data["w"] / data["w"].sum() if design == "weights" else np.full(N, 1 / N)
    errors = weights * (y - weights @ y)
    options = {"weights": {"weights": "w"}, "cluster": {"cluster": "group"}}.get(design, {})
    if design == "cluster":
        data["group"], errors = group, np.bincount(group, errors)
    if design == "counts":
        data = data[["X", "Y"]].value_counts().reset_index()
    row = answers("X -> Y", data, "Y", **options).iloc[0]
    assert row["sd"] == approx(np.sqrt(errors @ errors), rel=0.12)
    assert row["mean"] == approx(weights @ y, abs=0.12 * row["sd"])


def test_cases_with_no_counterpart_are_marked_and_bounded():
    rng = np.random.default_rng(10)
    age = rng.uniform(20, 80, N)
    x = coin(rng, np.where(age < 50, 0.5, 0))
    data = {"age": age, "X": x, "Y": coin(rng, 0.3 + 0.2 * x)}
    fit = make_model("age -> {X Y}; X -> Y").update(data, seed=1)
    marked = [ATE, f"{ATE} :|: age > 60", "Y[age=100]", "Y[age=age+20]"]
    sound = [cqnb.att("X", "Y"), f"{ATE} :|: age < 45", "Y[X=0]", "Y[age=age+0.1]"]
    assert [query for query in marked + sound if not is_identified(fit, query)] == marked
    # Half the cases have an effect of 0.2, and the others one from -0.3 to 0.7.
    row = fit.query(ATE).iloc[0]
    assert [row["cred_low"], row["cred_high"]] == approx([-0.04, 0.44], abs=0.04)


def test_constant_and_duplicated_columns():
    rng = np.random.default_rng(11)
    c, e = rng.normal(size=(2, 600))
    x = coin(rng, expit(c))
    data = {
        "C": c,
        "copy": c,
        "seven": 7 + 0 * c,
        "one": 1 + 0 * x,
        "twin": x,
        "X": x,
        "Y": x + c + e,
    }
    assert_found("{C copy seven one} -> {X Y}; X -> Y", data, {ATE: 1}, widest=0.12)
    fit = make_model("{twin seven one} -> {X Y}; X -> Y").update(data, seed=1)
    for query in [ATE, "Y[seven=8] - Y[seven=7]", cqnb.ate("one", "Y")]:
        assert not is_identified(fit, query), query


@pytest.mark.parametrize(
    ("query", "hint"),
    [
        ("Y[X=1] :|: C > 99", "no cases"),
        ("log(Y[X=1])", "log of a number"),
        ("1e200 * Y", "smaller numbers"),
        ("Y / X", "divides by zero"),
        ("mean(Y) / mean(C[X=1] - C)", "divides by a mean"),
    ],
)
def test_what_is_undefined_says_why(query, hint):
    data = encouraged(np.random.default_rng(12))
    with raises(CqnbError, match=hint):
        answers("C -> {X Y}; X -> Y", data, query)
