import io
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from cqnb import CqnbError
from cqnb.tables import groups, indicator, numeric, records


def table(values):
    return pd.DataFrame({"v": values})


def test_wholly_blank_rows_are_ignored():
    frame = records(pd.read_csv(io.StringIO("a,b\n1,x\n,\n, \n,y\n")))
    assert frame.index.tolist() == [0, 3]


@pytest.mark.parametrize("data", [pd.DataFrame(), {"a": []}, {"a": [None], "b": [" "]}])
def test_no_rows(data):
    with pytest.raises(CqnbError, match="no rows"):
        records(data)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 2], [1, 2]),
        ([True, False], [1, 0]),
        (["Yes", " no", "1"], [1, 0, 1]),
        ([" 1.5 ", "\N{MINUS SIGN}2", "1e3"], [1.5, -2, 1000]),
        ([Decimal("0.1"), 2], [0.1, 2]),
        (pd.Categorical(["3", "1"]), [3, 1]),
        (pd.array([1, 2], dtype="Int64"), [1, 2]),
    ],
)
def test_numbers(values, expected):
    assert numeric(table(values), " V").tolist() == expected


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([1, None, 3], r"missing in 1 row \(index 1\)"),
        (["1", "N/A", ""], "missing in 2 rows"),
        ([1, np.inf], "infinite"),
        (["1", "-inf"], "infinite"),
        (["1,5", "2"], "'1,5' in 1 row"),
        (["yes", "7"], "'yes'"),
        (pd.to_datetime(["2020-01-01"]), "must hold numbers"),
        ([1j], "must hold numbers"),
        ([[1], [2]], "must hold numbers"),
    ],
)
def test_bad_numbers(values, message):
    with pytest.raises(CqnbError, match=message):
        numeric(table(values), "v")


def test_blanks_on_request():
    np.testing.assert_equal(
        numeric(table(["1", "NA", None]), "v", missing=True), [1, np.nan, np.nan]
    )


def test_indicator():
    assert indicator(records(pl.DataFrame({"z": ["YES", "0"]})), "z").tolist() == [True, False]
    with pytest.raises(CqnbError, match="missing in 1 row"):
        indicator(table([1, None]), "v")


@pytest.mark.parametrize(
    ("values", "codes", "labels"),
    [
        ([10, 2, 10], [1, 0, 1], [2, 10]),
        (["b", " B", "a", "b"], [1, 1, 0, 1], ["a", "b"]),
        (pd.Categorical(["low", "high"], ["low", "mid", "high"]), [0, 1], ["low", "high"]),
        (["a", 1, "A "], [1, 0, 1], [1, "A"]),
    ],
)
def test_groups(values, codes, labels):
    found = groups(table(values), "v")
    assert (found.codes.tolist(), found.labels.tolist()) == (codes, labels)


def test_crossed_groups():
    codes, labels = groups(pd.DataFrame({"a": [2, 1, 2, 1], "b": list("xyxx")}), ["a", "b"])
    assert codes.tolist() == [2, 1, 2, 0]
    assert labels.tolist() == [(1, "x"), (1, "y"), (2, "x")]
    with pytest.raises(CqnbError, match="missing"):
        groups(table(["a", " "]), "v")
