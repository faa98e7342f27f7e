"""Four published analyses, on the tables as ``causaldata`` ships them."""

import causaldata
import pandas as pd
from pytest import approx

import cqnb
from cqnb import make_model


def load(name):
    return getattr(causaldata, name).load_pandas().data


def test_quitting_smoking_adds_three_and_a_half_kilograms():
    confounders = "sex race age education smokeintensity smokeyrs exercise active wt71"
    model = make_model(f"{{{confounders}}} -> {{qsmk wt82_71}}; qsmk -> wt82_71")
    row = model.update(load("nhefs"), seed=1).query(cqnb.ate("qsmk", "wt82_71")).iloc[0]
    # Hernán and Robins, Causal Inference: What If, chapter 13.
    assert [row["mean"], row["cred_low"], row["cred_high"]] == approx([3.5, 2.6, 4.5], abs=0.2)
    assert row["identified"]


def test_the_return_to_schooling_by_nearness_to_a_college():
    graph = "{black smsa south} -> {nearc4 educ lwage}; nearc4 -> educ -> lwage; educ <-> lwage"
    fit = make_model(graph).update(load("close_college"), seed=1)
    row = fit.query(cqnb.wald("nearc4", "educ", "lwage")).iloc[0]
    assert row["mean"] == approx(0.135, abs=0.01)  # two-stage least squares
    assert row["sd"] == approx(0.060, abs=0.015)


def test_job_training_against_controls_from_a_survey():
    data = pd.concat([load("nsw_mixtape").query("treat == 1"), load("cps_mixtape")])
    model = make_model(
        "{age educ black hisp marr nodegree re74 re75} -> {treat re78}; treat -> re78"
    )
    table = model.update(data, seed=1).query([cqnb.ate("treat", "re78"), cqnb.att("treat", "re78")])
    assert table["identified"].tolist() == [False, True]
    assert 0 < table["cred_low"][1] < 1794 < table["cred_high"][1] < 3500  # the trial's answer


def test_insurance_by_default_with_clusters_of_addresses():
    model = make_model("default -> takeup_survey")
    fit = model.update(load("social_insure"), cluster="address", seed=1)
    row = fit.query(cqnb.ate("default", "takeup_survey")).iloc[0]
    assert [row["mean"], row["sd"]] == approx([0.106, 0.034], abs=0.003)
