"""Results from every module go into one table, with nothing renamed by hand."""

import numpy as np
import pandas as pd
import pytest

import cqnb
from cqnb import outcomes, shrinkage, smoothing, stack_estimates

RNG = np.random.default_rng(1)
DATA = pd.DataFrame({"X": np.tile([0, 1], 300), "site": np.repeat(["a", "b", "c"], 200)})
DATA["Y"] = RNG.binomial(1, 0.2 + 0.4 * DATA["X"])
GAP = DATA.groupby("X")["Y"].mean().diff()[1]
ATE = {"ATE": cqnb.ate("X", "Y")}


@pytest.fixture(scope="module")
def fit():
    return cqnb.make_model("X -> Y").update(DATA, seed=1)


def test_four_modules_agree_on_one_experiment(fit):
    table = stack_estimates(
        {
            "Types": fit.query(ATE),
            "Means": outcomes.difference_in_means(DATA, "Y", "X"),
            "Line": smoothing.fit(DATA, "Y", "X", "linear").coefficients().tail(1),
            "Stratum": shrinkage.stratum_effects(DATA.assign(site="all"), "Y", "X", "site"),
        }
    )
    assert table["source"].tolist() == ["Types", "Means", "Line", "Stratum"]
    assert table["label"].tolist() == ["ATE", "", "X", "stratum = all"]
    assert table["interval"].tolist() == ["credible", "confidence", "confidence", "confidence"]
    se = np.sqrt(DATA.groupby("X")["Y"].var().sum() / 300)
    assert np.allclose(table["se"], se, rtol=0.06)
    expected = [GAP, GAP - 1.96 * se, GAP + 1.96 * se]
    assert np.allclose(table[["estimate", "ci_low", "ci_high"]], expected, atol=0.012)
    assert "lower" not in table


def test_bounds_stand_beside_estimates():
    gaps = DATA.assign(Y=DATA["Y"].mask(DATA.index < 60))
    table = stack_estimates(
        {
            "Manski": outcomes.worst_case_bounds(gaps, "Y", "X"),
            "Attrition": outcomes.attrition(gaps, "Y", "X"),
            "Shares": outcomes.attribution_bounds(DATA, "Y", "X"),
            "Hidden": shrinkage.sensitivity(DATA, "Y", "X", "site", gamma=[1.5]),
        }
    ).set_index(["source", "label"])
    width = table["upper"] - table["lower"]
    assert width["Manski", "Worst-case bounds"] == pytest.approx(0.2)  # a tenth of each arm
    assert width["Attrition", "Complete cases"] == 0
    assert table.loc[("Shares", "helped"), "lower"] == pytest.approx(GAP)
    hidden = table.loc[("Hidden", "gamma = 1.5, stratum = b")]
    assert hidden["lower"] < hidden["estimate"] < hidden["upper"] and pd.isna(hidden["interval"])


def test_labels_tell_rows_apart(fit):
    effects = shrinkage.stratum_effects(DATA, "Y", "X", "site")
    results = {
        "Given": fit.query(ATE, given=[None, "X==1"]),
        "Models": cqnb.query_models({"one": fit}, ATE, using=["priors", "posteriors"]),
        "Curve": smoothing.fit(DATA, "Y", "X", "linear").predict(0.5),
        "Combined": shrinkage.combine(effects, effects),
    }
    assert stack_estimates(results)["label"].tolist() == [
        *("ATE", "ATE, given X==1"),
        *("one, ATE, using = priors", "one, ATE, using = posteriors"),
        "dose = 0.5",
        *("stratum = a", "stratum = b", "stratum = c"),
    ]


@pytest.mark.parametrize("results", [{}, [DATA], {"Raw": DATA}, {"Number": 0.4}])
def test_anything_else_is_refused(results):
    with pytest.raises(cqnb.CqnbError, match=r"dict of name to result|holds no estimate"):
        stack_estimates(results)
