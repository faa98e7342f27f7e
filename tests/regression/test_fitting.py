"""One node's regression, against least squares, closed forms and known truths."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit

from cqnb import CqnbError, LimitError
from cqnb.fitting import fill_blanks, fit_regression
from cqnb.tables import read_table


def regress(frame, treatments=("X",), draws=2000, **options):
    names = [name for name in frame if name not in options.values()]
    table = read_table(frame, names, **options)
    predictors = [name for name in names if name != "Y"]
    return fit_regression(table, table.columns["Y"], predictors, treatments=treatments, draws=draws)


def effect(regression):
    data = regression.data
    high, low = (regression.average({**data.values, "X": x}, data.mass) for x in (1, 0))
    return (high - low).reshape(regression.draws, -1)[:, -1]


def linear(seed, n=600):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, n))
    x = (rng.random(n) < expit(a / 2 - 1)) * 1
    return pd.DataFrame({"A": a, "B": b, "X": x, "Y": a + x + (1 + x) * rng.normal(size=n)})


def test_unequal_noise_gets_the_robust_standard_error():
    frame = linear(0, 2000)
    reference = sm.OLS(frame["Y"], sm.add_constant(frame[["A", "B", "X"]])).fit(cov_type="HC2")
    draws = effect(regress(frame))
    assert draws.mean() == pytest.approx(reference.params["X"], abs=0.4 * reference.bse["X"])
    assert draws.std() == pytest.approx(reference.bse["X"], rel=0.1)


def test_six_clusters_get_the_t_interval_of_their_means():
    rng, group = np.random.default_rng(1), np.arange(300) // 50
    frame = pd.DataFrame({"X": group % 2, "Y": rng.normal(size=6)[group], "group": group})
    frame["Y"] += rng.normal(size=300)
    means = frame.groupby("group")["Y"].mean()
    low, high = stats.ttest_ind(means[1::2], means[::2]).confidence_interval()
    found = np.quantile(effect(regress(frame, draws=20_000, cluster="group")), [0.025, 0.975])
    assert found == pytest.approx([low, high], abs=0.05 * (high - low))


def test_weights_give_the_weighted_difference_whatever_their_unit():
    frame = linear(2)[["X", "Y"]].assign(w=np.random.default_rng(2).gamma(2, size=600))
    reference = sm.WLS(frame["Y"], sm.add_constant(frame["X"]), frame["w"]).fit(cov_type="HC2")
    draws = effect(regress(frame, weights="w"))
    assert draws.mean() == pytest.approx(reference.params["X"], abs=0.01)
    assert draws.std() == pytest.approx(reference.bse["X"], rel=0.08)
    assert effect(regress(frame.assign(w=frame["w"] * 1e6), weights="w")) == pytest.approx(draws)


def test_counts_stand_for_their_cases():
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(rng.integers(2, size=(900, 2)), columns=["A", "X"])
    frame["Y"] = rng.integers(1, 5, size=900) + frame["A"] + frame["X"]
    tally = frame.value_counts().rename("k").reset_index()
    assert effect(regress(tally, counts="k")) == pytest.approx(effect(regress(frame)), abs=1e-6)


@pytest.mark.parametrize("events", [3, 10, 200])
def test_a_rare_events_chance_is_near_its_beta_posterior(events):
    frame = pd.DataFrame({"Y": np.arange(2000) < events})
    chances = regress(frame, draws=20_000).mean({})[:, 0]
    exact = stats.beta(events + 0.25, 2000 - events)
    assert chances.mean() == pytest.approx(exact.mean(), rel=0.03)
    assert chances.std() == pytest.approx(exact.std(), rel=0.05 + 0.25 / events)


def test_a_curve_a_step_and_a_product_are_found():
    rng = np.random.default_rng(4)

    def cases(n):
        frame = pd.DataFrame(rng.uniform(-2, 2, size=(n, 6)), columns=list("ABCDEF"))
        return frame, np.sin(2 * frame.A) + 2 * (frame.B > 0.7) * (frame.C > 0) + frame.D * frame.E

    (frame, means), (fresh, truth) = cases(2000), cases(2000)
    regression = regress(frame.assign(Y=means + rng.normal(size=2000)), treatments=())
    assert np.std(regression.centre.mean(fresh)[0] - truth) < 0.2
    assert "D:E" in {":".join(sorted(term.predictors)) for term in regression.surfaces[0].terms}


@pytest.mark.parametrize("kind", ["category", "ordered"])
def test_levels_get_their_chances(kind):
    rng = np.random.default_rng(5)
    a = rng.normal(size=4000)
    y = (np.outer(a, [0, 1, -0.5, 0.3]) + rng.gumbel(size=(4000, 4))).argmax(axis=1)
    levels = pd.Categorical.from_codes(y, list("pqrs"), ordered=kind == "ordered")
    regression = regress(pd.DataFrame({"A": a, "Y": levels}))
    truth = np.exp([0, 1, -0.5, 0.3]) / np.exp([0, 1, -0.5, 0.3]).sum()
    assert regression.probabilities({"A": 1.0}).mean(axis=(0, 1)) == pytest.approx(truth, abs=0.03)
    drawn = regression.simulate({"A": np.ones(20)}, rng).astype(int)
    assert np.bincount(drawn.ravel()) / drawn.size == pytest.approx(truth, abs=0.03)


def test_simulated_values_keep_zeros_whole_numbers_and_skew():
    rng = np.random.default_rng(6)
    a = rng.normal(size=3000)
    y = rng.poisson(np.exp(0.5 + 0.6 * a) * rng.gamma(2, 0.5, size=3000))
    drawn = regress(pd.DataFrame({"A": a, "Y": y}), draws=40).simulate({"A": a}, rng)
    assert drawn.min() == 0 and np.all(drawn % 1 == 0)
    for rows in (a < 0, a > 0.5):
        assert np.mean(drawn[:, rows] == 0) == pytest.approx(np.mean(y[rows] == 0), abs=0.03)
        assert drawn[:, rows].mean() == pytest.approx(y[rows].mean(), rel=0.06)
        assert drawn[:, rows].std() == pytest.approx(y[rows].std(), rel=0.15)


def test_values_that_differ_by_draw_give_what_each_draw_gives_alone():
    frame = linear(7).assign(site=np.random.default_rng(7).choice(list("uvw"), 600))
    regression, rng = regress(frame, ("X", "B"), draws=4), np.random.default_rng(0)
    for name, column in regression.data.values.items():
        varied = np.array([rng.permutation(column) for _ in range(4)])
        together = regression.mean({**regression.data.values, name: varied})
        for k in range(4):
            alone = regression.take([k]).mean({**regression.data.values, name: varied[k]})
            assert together[k] == pytest.approx(alone[0])


def test_an_average_over_a_sample_of_rows_matches_that_over_all():
    frame = linear(8, 5000)
    regression = regress(frame.assign(Y=frame["Y"] > 3), draws=1000)
    weights = np.random.default_rng(8).random(5000)
    exact = regression.mean(regression.data.values) @ weights / weights.sum()
    cheap = regression.average(regression.data.values, weights)[:, 1]
    assert np.std(cheap - exact) < 0.25 * exact.std()
    assert cheap.mean() == pytest.approx(exact.mean(), abs=0.05 * exact.std())


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda d: d.assign(C=d["A"]), id="duplicate"),
        pytest.param(lambda d: d.assign(C=2.5), id="constant"),
        pytest.param(lambda d: d.assign(A=d["A"] * 1e-9, B=d["B"] + 1e8), id="units"),
        pytest.param(lambda d: d.assign(C=[f"p{k}" for k in range(len(d))]), id="identifier"),
    ],
)
def test_useless_columns_and_units_change_nothing(change):
    plain, changed = effect(regress(linear(9))), effect(regress(change(linear(9))))
    assert changed.mean() == pytest.approx(plain.mean(), abs=0.2 * plain.std())
    assert changed.std() == pytest.approx(plain.std(), rel=0.15)


def test_exact_fits_and_separation_stay_finite():
    frame = linear(10)
    assert effect(regress(frame.assign(Y=2 * frame["A"] + frame["X"]))) == pytest.approx(
        1, abs=1e-3
    )
    assert effect(regress(frame.assign(Y=frame["X"]))).mean() > 0.98
    assert np.abs(effect(regress(frame.assign(Y=frame["A"] > 0)))).mean() < 0.02


def test_terms_chosen_on_a_sample_are_fitted_to_all_rows():
    frame = linear(11, 120_000)
    draws = effect(regress(frame))
    reference = sm.OLS(frame["Y"], sm.add_constant(frame[["A", "X"]])).fit(cov_type="HC0")
    assert draws.std() == pytest.approx(reference.bse["X"], rel=0.1)
    assert draws.mean() == pytest.approx(reference.params["X"], abs=draws.std())


def test_limits_are_refused_with_a_remedy():
    labels = [f"p{k}" for k in range(2100)]
    with pytest.raises(LimitError, match="site has 2,100"):
        regress(linear(12, 2100).assign(site=labels))
    with pytest.raises(LimitError, match="at most 200"):
        regress(linear(12, 2100).assign(Y=labels))
    with pytest.raises(CqnbError, match="only 3 of the clusters"):
        regress(linear(12).assign(group=np.arange(600) % 3), cluster="group")


def test_blanks_that_depend_on_the_outcome_are_filled_through_a_curve():
    rng = np.random.default_rng(13)
    a = rng.normal(size=1500)
    y = a**2 + rng.normal(size=1500) / 2
    blank = rng.random(1500) < expit(y - 2.5)
    table = read_table({"A": np.where(blank, np.nan, a), "Y": y}, ["A", "Y"])
    filled = np.array(
        [t.columns["A"].values for t in fill_blanks(table, {"A": [], "Y": ["A"]}, seed=0)]
    )
    assert np.all(filled[:, ~blank] == a[~blank])
    assert np.mean(a[~blank] ** 2) < 0.7 < 0.95 < np.mean(a**2)
    assert np.mean(filled**2) == pytest.approx(np.mean(a**2), abs=0.1)
    assert np.corrcoef(np.mean(filled[:, blank] ** 2, axis=0), a[blank] ** 2)[0, 1] > 0.85


def test_a_node_that_predicts_nothing_keeps_its_blanks():
    frame = linear(14)
    table = read_table(
        frame.assign(Y=frame["Y"].mask(np.random.default_rng(0).random(600) < expit(frame["A"]))),
        list(frame),
    )
    predictors = {"A": [], "B": [], "X": ["A"], "Y": ["A", "B", "X"]}
    assert fill_blanks(table, predictors, seed=0) == [table]
    filled = np.array(
        [t.columns["Y"].values for t in fill_blanks(table, predictors, seed=0, also="Y")]
    )
    assert filled.mean() == pytest.approx(frame["Y"].mean(), abs=0.1)
