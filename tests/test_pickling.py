"""Results survive pickling, as caches and process pools need them to."""

import copy
import pickle

import altair as alt
import pandas as pd
import pytest

import cqnb
from cqnb.charts.rendering import specification

GRAPH = cqnb.DAG("Z -> X -> M -> Y; X <- A -> B -> Y")
QUESTIONS = {
    "paths": lambda dag: dag.paths("X", "Y", given="A"),
    "one path": lambda dag: dag.paths("X", "Y")[1],
    "path edges": lambda dag: sorted(map(sorted, dag.path_edges("X", "Y"))),
    "adjustment sets": lambda dag: dag.adjustment_sets("X", "Y"),
    "front-door sets": lambda dag: dag.front_door_sets("X", "Y"),
    "instruments": lambda dag: dag.instruments("X", "Y"),
    "independencies": lambda dag: dag.implied_independencies(),
    "blanket": lambda dag: dag.markov_blanket("X"),
    "separation": lambda dag: dag.d_separated("Z", "Y"),
    "adjustment": lambda dag: dag.is_adjustment_set("X", "Y", "M"),
    "formula": lambda dag: dag.identify("X", "Y"),
    "no formula": lambda dag: dag.replace(confounds=[("X", "M")]).identify("X", "Y"),
    "rule": lambda dag: dag.do_rule(2, "Y", "X", given="A"),
    "factorization": lambda dag: dag.factorization(do="X"),
}
LINE = alt.Chart(pd.DataFrame({"x": [1, 2], "y": [3, 4]})).mark_line().encode(x="x", y="y")


def restored(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("question", QUESTIONS.values(), ids=QUESTIONS)
@pytest.mark.parametrize("duplicate", [restored, copy.deepcopy])
def test_what_a_graph_deduces(question, duplicate):
    answer = question(GRAPH)
    shown = repr(answer)  # which starts a lazy list's search
    assert duplicate(answer) == answer
    assert repr(duplicate(answer)) == shown


def test_a_picture():
    picture = GRAPH.picture(GRAPH.paths("X", "Y"), given="A")
    assert restored(picture).svg == picture.svg


def test_a_list_too_long_to_finish():
    ladder = "; ".join(f"N{i} -> A{i} -> N{i + 1}; N{i} -> B{i} -> N{i + 1}" for i in range(40))
    paths = cqnb.DAG(ladder).paths("N0", "N40")
    assert restored(paths)[:3] == paths[:3]


@pytest.mark.parametrize(
    "make",
    [
        lambda: cqnb.charts.offline(LINE),
        lambda: cqnb.charts.offline(LINE) + cqnb.charts.offline(LINE) | LINE,
        lambda: cqnb.charts.prior_posterior(cqnb.make_model("X -> Y"), "Y[X=1] - Y[X=0]"),
    ],
    ids=["plain", "combined", "faceted"],
)
@pytest.mark.parametrize("duplicate", [restored, copy.deepcopy])
def test_a_chart_still_draws_offline(make, duplicate):
    chart = make()
    assert specification(duplicate(chart)) == specification(chart)
    assert type(duplicate(chart)) is type(chart)
