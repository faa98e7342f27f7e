"""What a fit by regression does besides answering queries."""

import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from pytest import approx, raises

import cqnb
from cqnb import CqnbError, LimitError, make_model
from cqnb.regression import preparation

MODEL = make_model("{age site} -> {X Y}; X -> Y")
ATE = cqnb.ate("X", "Y")


def cases(n, seed):
    rng = np.random.default_rng(seed)
    age, site = rng.normal(50, 10, n).round(), rng.choice(["north", "south", "west"], n)
    x = (rng.random(n) < np.where(site == "west", 0.7, 0.4)).astype(int)
    y = 2 * x + 0.1 * age + 3 * (site == "west") + rng.normal(size=n)
    return pd.DataFrame({"age": age, "site": site, "X": x, "Y": y, "ward": np.arange(n) % 30})


@pytest.fixture(scope="module")
def fit():
    return MODEL.update(cases(400, 1), seed=1)


def test_the_display_gives_the_reason_and_each_kind(fit):
    for line in ["regression, as", "Number: age, Y", "Category: site (3)", "Binary: X"]:
        assert line in repr(fit)


def test_more_rows_give_the_fit_to_all_of_them(fit):
    both = MODEL.update(pd.concat([cases(400, 1), cases(300, 2)]), seed=3)
    assert_frame_equal(fit.update(cases(300, 2), seed=3).query(ATE), both.query(ATE))


def test_an_edit_refits_only_the_nodes_that_it_changes(fit):
    edited = make_model("age -> X; {age site X} -> Y").update(cases(400, 1), seed=1)
    old, new = (each.result.estimator for each in (fit, edited))
    same = [old.regression(n, *old.samples()) is new.regression(n, *new.samples()) for n in "XY"]
    assert same == [False, True]


def test_made_data_follow_the_fit(fit):
    made = fit.make_data(20_000, seed=1)
    assert list(made) == list(MODEL.nodes)
    west = made[made["site"] == "west"]
    assert west["X"].mean() == approx(0.7, abs=0.1)
    assert (west["Y"] - 2 * west["X"] - 0.1 * west["age"]).agg(["mean", "std"]).tolist() == approx(
        [3, 1], abs=0.25
    )
    assert_frame_equal(fit.make_data(5, seed=2), fit.make_data(5, seed=2))


def test_a_fit_by_types_makes_data_too():
    fit = make_model("X -> Y").update({"X0Y0": 900, "X1Y1": 100}, seed=1)
    assert fit.make_data(5000, seed=1).mean().tolist() == approx([0.1, 0.1], abs=0.035)


def test_diagnostics_cover_every_term(fit):
    table = fit.diagnostics()
    assert len(table) == len(fit.parameters)
    assert table["r_hat"].max() < 1.03
    assert fit.diagnostics(ATE)["mean"].item() == approx(fit.query(ATE)["mean"].item())


def test_a_saved_fit_gives_the_same_answers(tmp_path):
    data = cases(200, 1).assign(w=lambda rows: 1 + rows["age"] / 50)
    data.loc[:3, "age"] = np.nan
    model = MODEL.set_restrictions(cqnb.decreasing("X", "Y"))
    fit = model.update(data, weights="w", cluster="ward")
    fit.save(tmp_path / "fit.cqnb")
    for copy in (cqnb.load(tmp_path / "fit.cqnb"), pickle.loads(pickle.dumps(fit))):
        assert repr(copy) == repr(fit)
        assert_frame_equal(copy.query(ATE), fit.query(ATE))
        assert_frame_equal(copy.data, fit.data)


def test_a_file_of_format_2_opens():
    fit = cqnb.load(Path(__file__).parents[1] / "saved" / "regression-2.cqnb")
    data = fit.data
    terms = np.column_stack([data["X"], data["age"], pd.get_dummies(data["site"])]).astype(float)
    assert len(data) == 200
    assert fit.query(ATE)["mean"].item() == approx(
        np.linalg.lstsq(terms, data["Y"])[0][0], abs=0.05
    )


def test_a_file_whose_columns_disagree_is_refused(fit, tmp_path):
    fit.save(tmp_path / "whole")
    with (
        zipfile.ZipFile(tmp_path / "whole") as whole,
        zipfile.ZipFile(tmp_path / "bad", "w") as bad,
    ):
        for name in whole.namelist():
            bad.writestr(name, whole.read("column_0.npy" if name == "column_1.npy" else name))
    with raises(CqnbError, match="damaged"):
        cqnb.load(tmp_path / "bad")


def test_wide_forecasts_what_more_cases_bring(fit):
    table = cqnb.wide_or_deep(fit, ATE, wide=[0, 1200])
    later = fit.update(cases(1200, 2), seed=1).query(ATE)["sd"].item()
    assert table["expected_variance"][1] ** 0.5 == approx(later, rel=0.15)
    assert table["reduction"].tolist() == approx([0, 0.75])
    assert cqnb.wide_or_deep(fit, "Y[age=150]", wide=[0, 10**6])["reduction"][1] < 0.01


@pytest.mark.parametrize(
    "call",
    [
        lambda fit: cqnb.wide_or_deep(fit, ATE, wide=100, deep=10, clues="age"),
        lambda fit: fit.type_shares("Y"),
        lambda fit: fit.query(ATE, using="priors"),
        lambda fit: fit.update(cases(10, 1), censored=["X0"]),
    ],
)
def test_what_only_types_do_is_refused_with_the_remedy(fit, call):
    with raises(CqnbError, match="method='types'"):
        call(fit)


def test_limits_are_met_before_anything_is_fitted(monkeypatch):
    with raises(CqnbError, match="only 3 clusters"):
        MODEL.update(cases(50, 1).assign(ward=np.arange(50) % 3), cluster="ward")
    with raises(CqnbError, match="labels of site"):
        MODEL.set_restrictions(cqnb.decreasing("site", "X")).update(cases(50, 1))
    monkeypatch.setattr(preparation, "MAX_CELLS", 100)
    with raises(LimitError, match="sample"):
        MODEL.update(cases(50, 1))
