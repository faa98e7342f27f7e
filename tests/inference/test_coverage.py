"""Intervals from the default prior cover ordinary truths. ``benchmarks.coverage`` runs longer."""

import numpy as np
import pytest

from benchmarks.coverage import SETTINGS, hits, true_effect


def test_the_truths_are_those_found_by_hand():
    assert true_effect(SETTINGS["Strong effect, through a mediator"]) == pytest.approx(0.75 * 0.7)
    assert true_effect(SETTINGS["Strong effect, a front door"]) == pytest.approx(0.75 * 0.6)
    assert true_effect(SETTINGS["Outcome 0.1%, 5% treated, no effect"]) == pytest.approx(0)


@pytest.mark.slow
def test_intervals_cover_nine_truths_in_ten_and_eight_in_every_setting():
    shares = {name: np.mean(hits(s, s.data_sets // 5)) for name, s in SETTINGS.items()}
    assert np.mean(list(shares.values())) >= 0.9, shares
    assert min(shares.values()) >= 0.8, shares


def test_the_flat_prior_fails_the_same_check():
    assert sum(hits(SETTINGS["Outcome 0.1%, 5% treated, no effect"], 10, prior="uniform")) < 5
