import sys
from base64 import b64decode

import altair as alt
import numpy as np
import pandas as pd
import pytest

import cqnb
from cqnb.widgets.chart_view import ChartView


def echo(**values):
    return repr(values)


@pytest.mark.parametrize(
    ("form", "first"),
    [
        ((0, 10), 5),
        ((1, 10, 3), 4),
        ((0, 1, 0.1), 0.5),
        ((0.1, 0.5, 0.1), 0.3),
        ((0.0, 1.0), 0.5),
        ((np.int64(0), np.int64(4)), 2),
        (["a", "b"], "a"),
        (("a", "b"), "a"),
        (range(3, 9), 3),
        ({"none": [], "both": ["A", "B"]}, []),
        (True, True),
    ],
)
def test_each_form_of_control_starts_at_a_value_of_its_own_type(form, first):
    assert cqnb.explore(echo, x=form).result == repr({"x": first})


def test_start_wins_over_the_functions_default_which_wins_over_the_middle():
    def function(a=1, b=1, c=99, d="y"):
        return [a, b, c, d]

    explorer = cqnb.explore(function, a=(0, 8), b=(0, 8), c=(0, 8), d=["x", "y"], start={"b": 7})
    assert explorer.result == [1, 7, 4, "y"]


def test_options_may_be_tables_chosen_by_label():
    tables = {"short": pd.DataFrame({"x": [1]}), "long": pd.DataFrame({"x": [1, 2]})}
    assert cqnb.explore(lambda t: len(t), t=tables, start={"t": "long"}).result == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": (3, 1)}, "slider x needs"),
        ({"x": (0, 1, 0)}, "slider x needs"),
        ({"x": (0, float("inf"), 1)}, "slider x needs"),
        ({"x": (1, 2, 3, 4)}, "as a list"),
        ({"x": []}, "Give x as"),
        ({"x": 3}, "Give x as"),
        ({"x": (0, 4), "start": {"x": 5}}, "from 0 to 4"),
        ({"x": ["a"], "start": {"x": "b"}}, "one of a"),
        ({"x": (0, 4), "labels": {"X": "?"}}, "Did you mean 'x'"),
        ({"y": (0, 4)}, "must match"),
    ],
)
def test_bad_controls_are_refused(options, message):
    with pytest.raises(cqnb.CqnbError, match=message):
        cqnb.explore(lambda x: x, **options)


def test_an_error_is_raised_at_the_start_and_shown_later():
    with pytest.raises(ZeroDivisionError):
        cqnb.explore(lambda x: 1 / x, x=(-1, 1))
    explorer = cqnb.explore(lambda x: 1 / x, x=(0, 4))
    explorer.values = {"x": 0}
    assert [result["kind"] for result in explorer.results] == ["error"]
    explorer.values = {"x": 4}
    assert explorer.results == [{"kind": "text", "text": "0.25"}]


def test_the_display_has_a_fixed_text_and_a_picture_that_follows_the_result():
    def function(n):
        frame = pd.DataFrame({"x": range(n)})
        return alt.Chart(frame).mark_point().encode(x="x:Q"), frame, "a < b & \x00"

    explorer = cqnb.explore(function, question="</text> & more?", n=(1, 9))
    first, _ = explorer._repr_mimebundle_()
    explorer.values = {"n": 9}
    second, _ = explorer._repr_mimebundle_()
    assert first["text/plain"] == "<Explorer>"
    assert b64decode(first["image/png"]).startswith(b"\x89PNG")
    assert first["image/png"] != second["image/png"]


def test_views_share_one_library_and_replace_a_closed_one():
    first = ChartView("a")
    assert ChartView("b").library is first.library
    first.library.close()
    assert ChartView("c").library.comm is not None


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere the cache ignores XDG_CACHE_HOME.")
def test_vega_is_bundled_once_for_all_kernels(monkeypatch, tmp_path):
    def library_in_a_new_kernel(cache):
        monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
        library = ChartView("a").library
        library.close()
        return library.source

    ChartView("real").library.close()
    bundles = iter(["first", "second"])
    monkeypatch.setattr("vl_convert.javascript_bundle", lambda _: next(bundles))
    assert library_in_a_new_kernel(tmp_path) == library_in_a_new_kernel(tmp_path) == "first"
    (tmp_path / "file").touch()
    assert library_in_a_new_kernel(tmp_path / "file") == "second"  # nowhere to keep it
