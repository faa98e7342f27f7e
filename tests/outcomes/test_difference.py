import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cqnb import CqnbError
from cqnb import outcomes as po

ESTIMATR = json.loads(
    (Path(__file__).parents[1] / "reference/difference_in_means.json").read_text()
)
ALL = ["estimate", "se", "df", "ci_low", "ci_high", "p_value"]


@pytest.mark.parametrize(
    ("case", "options", "fields"),
    [
        ("complete", {}, ALL),
        ("paired", {"pairs": "block"}, ALL),
        ("paired", {"blocks": "block"}, ALL),
        ("blocked", {"blocks": "block"}, ALL[:2]),  # estimatr's df is not Satterthwaite's
    ],
)
def test_against_estimatr(case, options, fields):
    result = po.difference_in_means(ESTIMATR[case]["data"], "y", "z", **options)
    for field in fields:
        assert result.to_frame()[field][0] == pytest.approx(ESTIMATR[case][field], rel=1e-9)


def test_blocked_degrees_of_freedom():
    data = pd.DataFrame(ESTIMATR["blocked"]["data"])
    cells = data.groupby(["block", "z"]).y.agg(["var", "size"])
    parts = cells["size"].groupby("block").transform("sum") ** 2 * cells["var"] / cells["size"]
    expected = parts.sum() ** 2 / (parts**2 / (cells["size"] - 1)).sum()
    assert po.difference_in_means(data, "y", "z", blocks="block").df == pytest.approx(expected)


@pytest.mark.parametrize(
    ("sizes", "unbiased"),
    [([7], 1), ([4, 5], 1), ([2, 3, 3], 1), ([2, 2, 4], 1), ([2, 3], 0), ([3, 4, 4], 1)],
)
@pytest.mark.parametrize("spread", [0, 3])
def test_the_variance_is_never_too_small_on_average(sizes, unbiased, spread):
    rng = np.random.default_rng(1)
    y0, noise = rng.normal(size=(2, sum(sizes)))
    blocks = np.repeat(range(len(sizes)), sizes)
    table = po.potential_outcomes({"y0": y0, "y1": y0 + 2 + spread * noise, "b": blocks})
    results = [
        po.difference_in_means(table.reveal(z), "outcome", "treated", blocks="b")
        for z in po.Blocked("b").assignments(table).to_numpy()
    ]
    estimates, reported = [r.estimate for r in results], np.mean([r.se**2 for r in results])
    assert np.mean(estimates) == pytest.approx(table.ate)
    if unbiased and not spread:
        assert reported == pytest.approx(np.var(estimates))
    else:
        assert reported > np.var(estimates)


@pytest.mark.parametrize(("shift", "scale"), [(1e12, 1), (0, 1e-100), (0, 1e100)])
def test_any_scale(shift, scale):
    data = {"y": np.array([5, 7, 9, 1, 2, 3]) * scale + shift, "z": [1, 1, 1, 0, 0, 0]}
    result = po.difference_in_means(data, "y", "z")
    assert (result.estimate / scale, result.se / scale) == pytest.approx((5, (5 / 3) ** 0.5))
    assert result.df == pytest.approx(50 / 17)


@pytest.mark.parametrize("arms", [("Control", " treatment"), ("C", "T"), ("placebo", "Treated")])
def test_arms_may_be_named(arms):
    data = {"y": [1, 5, 2, 7], "z": pd.Categorical(arms * 2)}
    assert po.difference_in_means(data, "y", "z").estimate == 4.5


def test_constant_outcomes():
    result = po.difference_in_means({"y": [0.1] * 6, "z": [0, 1] * 3}, "y", "z")
    assert (result.estimate, result.se, result.ci_high, result.p_value) == (0, 0, 0, 1)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"y": [1, None, 3, None]}, {}, "No treated unit has an outcome"),
        ({"y": [1, "two", 3, 4]}, {}, "'two'"),
        ({"z": [1, 1, 1, 1]}, {}, "no untreated unit"),
        ({"z": [1, 0, 0, 0]}, {}, "two units in each arm"),
        ({"z": ["control", "treated", None, "control"]}, {}, "missing in 1 row"),
        ({"z": ["control", "drug A", "drug B", "control"]}, {}, "'drug A'"),
        ({"z": [1, 2, 1, 2]}, {}, "Recode"),
        ({"z": [1, 1, 0, 0]}, {"pairs": "b"}, "block 2"),
        ({}, {"pairs": "b", "blocks": "b"}, "not both"),
        ({}, {"level": 95}, "between 0 and 1"),
    ],
)
def test_refusals(change, options, message):
    data = {"y": [1, 2, 3, 4], "z": [0, 1, 0, 1], "b": [1, 1, 2, 2], **change}
    with pytest.raises(CqnbError, match=message):
        po.difference_in_means(data, "y", "z", **options)
