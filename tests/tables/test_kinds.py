"""Each column's kind, the values that are refused, and real tables."""

import json

import causaldata
import numpy as np
import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal

from cqnb import CqnbError
from cqnb.tables import Table, extend_table, read_table

RNG = np.random.default_rng(1)
AGES = RNG.integers(25, 75, 500).tolist()
NAN = np.nan


def read(cells, **options):
    return read_table({"v": cells, "k": np.zeros(len(cells))}, ["v", "k"], **options).columns["v"]


def ordered(cells, levels):
    return pd.Categorical(cells, levels, ordered=True)


@pytest.mark.parametrize(
    ("cells", "kind", "levels", "values"),
    [
        ([0, 1, None], "binary", (0, 1), [0, 1, NAN]),
        ([1, 1], "binary", (0, 1), [1, 1]),
        (["Yes", " no", "."], "binary", (0, 1), [1, 0, NAN]),
        (ordered(["1", "0"], ["0", "1"]), "binary", (0, 1), [1, 0]),
        ([2, 1, 2], "category", (1, 2), [1, 0, 1]),
        ([-1, 1], "category", (-1, 1), [0, 1]),
        (["M", "F", "m ", "M"], "category", ("F", "M"), [1, 0, 1, 1]),
        (["none", "half", "N/A"], "category", ("half", "none"), [1, 0, NAN]),
        (["0", "1", "2", "3+"], "category", ("0", "1", "2", "3+"), [0, 1, 2, 3]),
        (pd.Categorical([30, 10, 20]), "category", (10, 20, 30), [2, 0, 1]),
        (ordered(["10", "2", "1"], ["1", "2", "10"]), "ordered", (1, 2, 10), [2, 1, 0]),
        (ordered(["3", "2", "1"], ["3", "2", "1"]), "ordered", (1, 2, 3), [2, 1, 0]),
        (
            ordered(["high", "low", None], ["low", "mid", "high"]),
            "ordered",
            ("low", "high"),
            [1, 0, NAN],
        ),
        ([0, 2, 1], "number", (), [0, 2, 1]),
        ([-1, 0, 1], "number", (), [-1, 0, 1]),
        (["1.5", " 2", "1e3", "NA"], "number", (), [1.5, 2, 1000, NAN]),
    ],
)
def test_kinds(cells, kind, levels, values):
    column = read(cells)
    assert (column.kind, column.levels) == (kind, levels)
    np.testing.assert_equal(column.values, values)


def test_a_polars_enum_is_ordered():
    cells = pl.Series("v", ["high", "low", "mid", None], pl.Enum(["low", "mid", "high"]))
    column = read_table(cells.to_frame(), ["v"]).columns["v"]
    assert (column.kind, column.levels) == ("ordered", ("low", "mid", "high"))


@pytest.mark.parametrize(
    ("cells", "kind", "levels"),
    [
        ([3, 1, 99], "category", (1, 3, 99)),
        ([3, 1, 2], "ordered", (1, 2, 3)),
        ([1, 2], "number", ()),
        (pd.Categorical(["1", "2", "7"]), "number", ()),
        (["1", "2", "other"], "category", ("1", "2", "other")),
        (pd.to_datetime(["2021-01-01", "2020-01-01"]), "ordered", ("2020-01-01", "2021-01-01")),
    ],
)
def test_kinds_can_be_chosen(cells, kind, levels):
    column = read(cells, kinds={"V": kind})
    assert (column.kind, column.levels) == (kind, levels)


@pytest.mark.parametrize(
    ("cells", "levels", "values"),
    [
        ([" Full", "none", None], ("none", "half", "full"), [2, 0, NAN]),
        (["2", "0.0"], (0, 1, 2), [2, 0]),
        ([99, 1], (1, 2, 99), [2, 0]),
        (["NA", "EU", ""], ("EU", "NA", "SA"), [1, 0, NAN]),
        (["a", "A"], ("A", "a", "b"), [1, 0]),
        ([True, False], ("no", "yes"), [1, 0]),
    ],
)
def test_declared_values(cells, levels, values):
    column = read(cells, values={"v": levels})
    assert column.levels == levels
    np.testing.assert_equal(column.values, values)


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        ([*AGES, -99], {}, r"-99 \(1 row\) among values from 25 to 74"),
        ([*AGES, 999, 998, 998], {}, r"998 \(2 rows\), 999"),
        ([*AGES, *[99] * 8], {}, r"99 \(8 rows\)"),
        ([*AGES, -1], {}, "-1 "),
        ([*RNG.normal(size=200), -99], {}, "-99"),
        ([*RNG.normal(0, 100, 200), *[-99] * 10], {}, "-99"),
        ([*RNG.lognormal(8, 1, 900), *[9999] * 9], {}, "9999"),
        (np.array([*RNG.normal(70, 9, 99), 999.9], np.float32), {}, "999.9"),
        ([*AGES, 888], {}, "888"),
        ([*AGES, -9], {}, "-9 "),
        ([*RNG.uniform(0, 5, 99), -1, -1], {}, "-1"),
        ([0, 1] * 9 + [0.5], {}, "0.5"),
        ([0, 1] * 90 + [-1, -1, 8], {}, r"-1 \(2 rows\), 8"),
        (pd.period_range("2020-01", periods=3, freq="M"), {}, "dates"),
        ([0, 1, 1, 9], {}, "9 "),
        ([0, 1, -99], {}, "-99"),
        ([1, 2, 3, 4, 5, 9, 9, 9], {}, "9 "),
        ([1, 2, 3, -99], {"kinds": {"v": "ordered"}}, "-99"),
        (pd.Categorical(["1", "2", "99"]), {}, "99"),
        ([*AGES, "unknown"], {}, "'unknown'"),
        ([0, 1, 1, "refused"], {}, "'refused'"),
        (["yes", "no", "yes", "?"], {}, r"'\?'"),
        (["1,5", "2,5", "3"], {}, "'1,5'.*decimal="),
        ([f"{age} kg" for age in AGES], {}, " kg"),
        ([f"${age},000" for age in AGES], {}, ",000"),
        ([1.5, 2, -np.inf], {}, r"infinite \(-inf\)"),
        (pd.to_datetime(["2020-01-31", "2020-02-01"]), {}, "dates.*2020-01-31"),
        (["31/01/2020", "01/02/2020"], {}, "dates.*31/01/2020"),
        ([1, 2], {"kinds": {"v": "binary"}}, "Recode it to 0/1"),
        (["a", "b"], {"kinds": {"v": "number"}}, "must hold numbers"),
        (["low", "high"], {"kinds": {"v": "ordered"}}, "order is not known"),
        (["none", "ful"], {"values": {"v": ["none", "full"]}}, "'ful'.*'none', 'full'"),
        ([0, 3], {"values": {"v": [0, 1, 2]}}, r"3 \(1 row\)"),
    ],
)
def test_doubtful_values_are_named(cells, options, message):
    with pytest.raises(CqnbError, match=f"'v'.*{message}"):
        read(cells, **options)


def test_a_code_can_be_declared_real():
    assert read([*AGES, 999], kinds={"v": "number"}).values.max() == 999


def test_codes_are_judged_by_cases_and_not_rows():
    ages = pd.Series([*AGES, *[99] * 8], name="v")
    with pytest.raises(CqnbError, match="99"):
        read_table(ages.value_counts(), ["v"])


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.poisson(rng.uniform(0.3, 100), n),
        lambda rng, n: rng.integers(0, 101, n),
        lambda rng, n: rng.normal(0, rng.uniform(0.5, 60), n).round(),
        lambda rng, n: rng.lognormal(rng.uniform(0, 6), 1, n).round(),
        lambda rng, n: rng.normal(55, 15, n).clip(18, 100).round(),
        lambda rng, n: rng.negative_binomial(1, rng.uniform(0.05, 0.6), n),
    ],
)
def test_ordinary_numbers_raise_almost_no_alarm(draw):
    rng, alarms = np.random.default_rng(2), 0
    for n in [30, 100, 500, 3000] * 50:
        try:
            read(draw(rng, n))
        except CqnbError:
            alarms += 1
    assert alarms <= 1


@pytest.mark.parametrize(
    "name",
    ["nhefs", "nhefs_complete", "close_college", "nsw_mixtape", "cps_mixtape", "social_insure"],
)
def test_real_tables_raise_no_alarm(name):
    data = getattr(causaldata, name).load_pandas().data
    table = read_table(data, list(data))
    assert table.size == len(data)
    binary = [name for name, kind in table.kinds.items() if kind == "binary"]
    assert read_table(data, binary[:3]).counts is None
    for node in binary:
        np.testing.assert_equal(table.columns[node].values, data[node].astype(float).to_numpy())


SURVEY = pd.DataFrame(
    {
        "X": ["no", "no", "yes", "no", "yes", "yes"],
        "dose": [0, 5, 5, 10, None, 0],
        "arm": ["F", "M", "M", "F", "F", "F"],
        "pain": ordered(["low", "high", "mid", "low", "low", "high"], ["low", "mid", "high"]),
        "grade": ordered([1, 2, 2, 3, 1, 4], [1, 2, 3, 4]),
        "w": [1, 2, 0.5, 1, 1, 3],
        "village": ["b", "a", "b", "c", "a", "c"],
    }
)
OPTIONS = {"names": list(SURVEY)[:5], "weights": "w", "cluster": "village"}


def assert_same(first, second):
    assert first.kinds == second.kinds
    assert_frame_equal(first.expanded().frame(), second.expanded().frame())
    np.testing.assert_equal(first.expanded().clusters, second.expanded().clusters)


def test_weights_and_clusters():
    table = read_table(SURVEY, **OPTIONS)
    assert table.weights.tolist() == SURVEY["w"].tolist()
    assert table.clusters.tolist() == [1, 0, 1, 2, 0, 2]
    for change, message in [
        ({"w": -1}, "'w' must be at least 0"),
        ({"w": [1, None] * 3}, "'w' is missing in 3 rows"),
        ({"village": ["a", None] * 3}, "'village' is missing in 3 rows"),
    ]:
        with pytest.raises(CqnbError, match=message):
            read_table(SURVEY.assign(**change), **OPTIONS)


def test_more_rows_join_as_one_table_also_after_saving():
    document, arrays = read_table(SURVEY[:3], **OPTIONS).record()
    first = Table.restore(json.loads(json.dumps(document)), arrays)
    assert_same(extend_table(first, SURVEY[3:]), read_table(SURVEY, **OPTIONS))
    twice = extend_table(first, SURVEY[3:].assign(people=2), counts="people")
    assert_same(twice, read_table(SURVEY.iloc[[0, 1, 2, 3, 3, 4, 4, 5, 5]], **OPTIONS))


def test_a_misnamed_column_of_numbers_is_not_taken_for_an_unobserved_node():
    with pytest.raises(CqnbError, match="'age_'"):
        read_table({"X": [0, 1, 1], "age_": [30, 40, 50]}, ["X", "age"])


def test_labels_may_start_with_a_digit():
    assert read([f"{year}{group}" for year in range(1, 7) for group in "abc"]).kind == "category"


def test_a_row_of_totals_is_refused():
    with pytest.raises(CqnbError, match="looks like a total"):
        read([*AGES, sum(AGES)])


def test_accents_mean_the_same_however_they_are_encoded():
    assert read(["I\u0302le", "\u00cele", "I\u0302le", "Nord"]).levels == ("Nord", "\u00cele")
