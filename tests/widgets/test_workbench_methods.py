"""The workbench fits by types, and says so wherever regression would be the way."""

import numpy as np
import pandas as pd
import pytest

import cqnb

RNG = np.random.default_rng(0)
DATA = pd.DataFrame(RNG.integers(2, size=(200, 6)), columns=list("ABCDXY"))
DATA = DATA.assign(age=RNG.normal(size=200), w=RNG.uniform(1, 2, 200))


def test_a_fit_by_regression_brings_its_data(drive):
    counts = DATA.value_counts(["X", "Y"]).reset_index()
    driver = drive(cqnb.make_model("X -> Y").update(counts, method="regression", seed=1))
    assert driver.counts() == {f"X{x}Y{y}": n for x, y, n in counts.to_numpy()}
    assert driver.bench.fit.method == "types" and "by regression" in driver.status["notice"]


@pytest.mark.parametrize(("graph", "options"), [("age -> Y", {}), ("X -> Y", {"weights": "w"})])
def test_a_fit_that_types_cannot_repeat_is_refused(graph, options):
    fit = cqnb.make_model(graph).update(DATA, seed=1, **options)
    with pytest.raises(cqnb.CqnbError, match="A workbench fits by types"):
        cqnb.Workbench(fit)


def test_a_node_that_is_not_binary_is_refused(drive):
    with pytest.raises(cqnb.CqnbError, match="0 and 1, unlike X"):
        cqnb.Workbench(cqnb.make_model("X -> Y", values={"X": 3}))
    with pytest.raises(cqnb.CqnbError, match=r"'age'.*also takes numbers"):
        cqnb.Workbench("age -> Y", DATA)
    driver = drive("X -> Y", DATA)
    driver.editor.dag = "X -> Y <- age"
    assert "also takes numbers" in driver.status["text"]


@pytest.mark.parametrize("graph", ["{A B C X} -> Y", "{A B C D X} -> Y"])
def test_the_advice_for_too_many_parents_works(drive, graph):
    driver = drive(graph, DATA)
    assert "editor.dag to cqnb.make_model" in driver.status["text"]
    assert cqnb.make_model(driver.editor.dag).update(DATA, seed=1).method == "regression"


def test_the_script_keeps_to_types(drive):
    assert "method='types'" in drive("X -> Y", DATA).bench.to_python()


def test_a_ratio_follows_a_rename_and_keeps_a_readable_axis(drive):
    counts = {"X0Y0": 80, "X0Y1": 20, "X1Y0": 40, "X1Y1": 60}
    driver = drive("X -> Y", counts, cqnb.risk_ratio("X", "Y"))
    driver.draw("rename", old="Y", name="Cured")
    (card,) = driver.cards
    assert card["label"] == cqnb.risk_ratio("X", "Cured").label
    assert float(card["answer"]["mean"]) == pytest.approx(3, abs=0.15)
    assert card["chart"]["datasets"]["ends"][1]["x"] < 20
