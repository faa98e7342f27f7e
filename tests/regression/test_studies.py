"""A quick, seeded version of ``benchmarks.regression_accuracy``."""

import numpy as np
import pytest

from benchmarks import regression_peers
from benchmarks.more_studies import MORE_STUDIES
from benchmarks.regression_accuracy import COMPARED, answers
from benchmarks.studies import ATE, STUDIES

SLOW = {"blanks": 2, "mediation": 2, "encouragement": 2}  # data sets; the others get five


def truths(study, n=200_000):
    values = study.simulate(np.random.default_rng(10**6), n)[1]
    return {query: np.mean(value) for query, value in values.items()}


@pytest.mark.slow
def test_intervals_cover_and_no_study_is_biased():
    covered = []
    for name, study in STUDIES.items():
        true, sets = truths(study), SLOW.get(name, 5)
        tables = [answers(study, list(true), seed) for seed in range(sets)]
        mean, sd, low, high = np.moveaxis(
            [table[["mean", "sd", "cred_low", "cred_high"]] for table in tables], -1, 0
        )
        values = list(true.values())
        covered += list(((low <= values) & (values <= high)).ravel())
        assert np.all(np.abs(((mean - values) / sd).mean(axis=0)) < 3.3 / np.sqrt(sets)), name
        if name in COMPARED:  # and no interval is much wider than that of least squares
            _, least, most = regression_peers.least_squares(study.table(0))
            assert (high - low)[0, list(true).index(ATE)] < 1.3 * (most - least), name
    assert np.mean(covered) > 0.9


def test_thresholds_and_interactions_among_58_covariates():
    study = MORE_STUDIES["competition_3"]
    truth = truths(study, 50_000)[ATE]
    found = answers(study, [ATE], 0).iloc[0]
    assert found["mean"] == pytest.approx(truth, abs=0.12) and found["sd"] < 0.06
    assert abs(regression_peers.least_squares(study.table(0))[0] - truth) > 0.2
