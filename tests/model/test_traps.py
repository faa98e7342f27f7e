"""Ordinary inputs on which CausalQueries 1.4.3 goes wrong, each with the right result."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx, raises

from cqnb import (
    DAG,
    CqnbError,
    ParseError,
    Reveal,
    UndefinedError,
    ate,
    decreasing,
    interacts,
    make_model,
    non_decreasing,
    query_models,
)

XY, CHAIN, FORK = make_model("X -> Y"), make_model("X -> M -> Y"), make_model("A -> Y <- B")
ATE = "Y[X=1] - Y[X=0]"
COUNTS = {"X0Y0": 20, "X1Y1": 20}
ROWS = XY.expand_data(COUNTS)


def mean(beliefs, query=ATE, given=None, **options):
    return beliefs.query(query, given, **options)["mean"].item()


def same_fit(data, clean=COUNTS):
    return np.array_equal(XY.update(data, seed=1).draws, XY.update(clean, seed=1).draws)


def agreeing(x, y):
    return pd.DataFrame({x: ROWS["X"], y: ROWS["Y"]})


@pytest.mark.parametrize("seed", range(6))
def test_both_labellings_of_an_unseen_mediator_are_found(seed):
    row = CHAIN.update({"X0Y0": 100, "X1Y1": 100}, seed=seed).query(ate("X", "M")).iloc[0]
    assert (row["mean"], row["sd"]) == (approx(0, abs=0.07), approx(0.97, abs=0.01))


@pytest.mark.parametrize(("x", "y"), [("war", "postwar"), ("A", "BA"), ("war", "peace")])
def test_a_confounded_name_may_end_another(x, y):
    model = make_model(f"{x} -> {y}; {x} <-> {y}").set_priors(distribution="uniform")
    assert (model.event_probabilities().sum(), mean(model, y)) == (approx(1), approx(0.5))
    assert mean(model.update(agreeing(x, y), seed=1), ate(x, y)) == approx(0.422, abs=0.02)


@pytest.mark.parametrize("x", ["Y0", "Y1"])
def test_a_name_may_be_another_with_a_digit(x):
    model = make_model(f"{x} -> Y")
    assert (mean(model, ate(x, "Y")), model.event_probabilities().sum()) == (0, approx(1))
    for data in (agreeing(x, "Y"), {f"{x}0Y0": 20, f"{x}1Y1": 20}):
        assert mean(model.update(data, seed=1), ate(x, "Y")) == approx(0.866, abs=0.01)


def test_wildcards_on_names_with_one_last_letter_move_apart():
    assert mean(make_model("age -> Y <- income"), "(Y[age=., income=.]==1)") == 0.9375
    model = make_model("age -> Y <- income; T -> Y").set_restrictions(decreasing("T", "Y"))
    assert len(model.nodal_types["Y"]) == 81


def test_a_left_out_parent_has_one_value_across_a_statement():
    model = make_model("{A B C} -> Y").set_restrictions(interacts("A", "B", "Y"))
    assert len(model.nodal_types["Y"]) == 36
    assert len(FORK.set_restrictions("(Y[A=1]) < (Y[A=0])").nodal_types["Y"]) == 9


def test_absent_rows_count_zero_and_order_is_irrelevant():
    assert same_fit(pd.DataFrame({"event": list(COUNTS), "strategy": "XY", "count": 20}))
    table = XY.collapse_data(COUNTS | {"Y1": 3})
    assert same_fit(table.sort_values("count"), table)


def test_statements_parse_or_are_refused():
    assert make_model("X -> Y; Z").nodes == ("X", "Z", "Y")
    assert make_model("X -> Y\nY -> Z").nodes == ("X", "Y", "Z")
    assert make_model("{X Z} -> Y; ").parents("Y") == ("X", "Z")
    assert make_model("X;Y").nodes == ("X", "Y")
    for text in ("X + Z -> Y", "X -> Y, Z -> Y"):
        with raises(CqnbError):
            make_model(text)


def test_parents_are_ordered_by_code_point():
    assert make_model("a -> Y; B -> Y").parents("Y") == ("B", "a")


def test_no_name_is_reserved():
    assert mean(make_model("var3 -> Y"), "Y[var3=1]==1 & var3==1") == 0.25


def test_join_by_is_honoured():
    assert mean(FORK, "(Y[A=1,B=.] > Y[A=0,B=.])", join_by="&") == 0.0625
    assert mean(FORK, "(Y[A=1,B=.] > Y[A=0,B=.])") == 0.4375


def test_a_fit_answers_from_its_posterior():
    assert mean(XY.update(COUNTS, seed=1)) == approx(0.866, abs=0.01)


def test_new_priors_are_never_stale():
    XY.query(ATE, using="priors")
    assert mean(XY.set_priors([1, 1, 100, 1], node="Y"), using="priors") == approx(0.96, abs=0.005)


def test_updating_a_fit_accumulates():
    again = XY.update(COUNTS, seed=1).update({"X1Y1": 1}, seed=2)
    assert np.array_equal(again.draws, XY.update({"X0Y0": 20, "X1Y1": 21}, seed=2).draws)


def test_names_are_matched_and_lengths_checked():
    alphas = pd.Series([6, 5, 4, 3, 2, 1], XY.parameters.index[::-1])
    assert XY.set_priors(alphas).alphas.tolist() == [1, 2, 3, 4, 5, 6]
    with raises(CqnbError, match="2 numbers for 6"):
        XY.set_priors([1, 2])


def test_keeping_means_for_every_value():
    kept = FORK.set_restrictions(non_decreasing("A", "Y"), keep=True)
    assert kept == FORK.set_restrictions(decreasing("A", "Y"))
    assert len(kept.nodal_types["Y"]) == 9


def test_mistaken_restrictions_are_errors():
    with raises(CqnbError, match=r"Did you mean 'Y\.10'"):
        XY.set_restrictions(names="Y10")
    with raises(CqnbError, match="no types"):
        XY.set_restrictions(labels={"Y": "??"})
    with raises(CqnbError, match="no node 'W'"):
        XY.set_confound("X <-> W")
    with raises(CqnbError, match="No type matches"):
        XY.set_restrictions("Y[X=1] > Y[X=1]")
    kept = XY.set_restrictions(names=["Y.01", "Y.11"], keep=True)
    assert kept.nodal_types == {"X": ("0", "1"), "Y": ("01", "11")}


@pytest.mark.parametrize("seed", range(5))
def test_steps_respect_subsets_and_counts(seed):
    table = pd.DataFrame({"X": [0] * 7 + [1, 0], "Y": 1})
    seen = XY.reveal(table, [Reveal("X"), Reveal("Y", n=1, where="X==1")], seed=seed)
    assert seen["Y"].dropna().index.tolist() == [7]
    steps = [Reveal("X", n=10), Reveal("Y", share=0.5)]
    assert XY.make_data(100, reveal=steps, seed=seed).count().tolist() == [10, 50]


def test_repeated_queries_each_get_a_row():
    assert len(XY.query(dict.fromkeys("abc", ATE))) == len(XY.query([ATE] * 3)) == 3


def test_options_are_honoured_or_refused():
    assert XY.update(COUNTS, draws=8000).posterior.sizes["draw"] == 1000
    with raises(CqnbError, match="target_accept"):
        XY.update(COUNTS, target_accept=0.99)


def test_columns_match_in_any_case_and_near_misses_are_errors():
    assert same_fit(agreeing("X", "y"))
    with raises(CqnbError, match=r"'Y'.*'Yy'"):
        XY.update(agreeing("X", "Yy"))


def test_other_codes_are_errors():
    with raises(CqnbError, match=r"'X' holds 2 \(20 rows\)"):
        XY.update(ROWS + 1, method="types")
    with raises(CqnbError, match=r"'Y' holds 0.5"):
        XY.update(ROWS.assign(Y=0.5), method="types")
    with raises(CqnbError, match="'maybe'"):
        XY.update(ROWS.assign(Y="maybe"), method="types")


def test_booleans_words_and_text_are_read_column_by_column():
    assert same_fit(ROWS == 1)
    assert same_fit(ROWS.map({0: "no", 1: "yes"}.get))
    mixed = pd.DataFrame({"X": ["1", "0", "1"], "Y": [1, 0, np.nan]})
    assert same_fit(mixed, {"X1Y1": 1, "X0Y0": 1, "X1": 1})


def test_impossible_rows_are_an_error_unless_dropped():
    model, data = XY.set_restrictions(labels={"Y": "1?"}), {"X0Y1": 30, "X1Y1": 2}
    with raises(CqnbError, match=r"30 of 32.*X0Y1 \(30\)"):
        model.update(data)
    assert model.update(data, drop_impossible=True).data["count"].tolist() == [2]


@pytest.mark.parametrize("event", ["x1y0", "Y0X1", "X1Y1", "X2Y0"])
def test_mistaken_censoring_is_an_error(event):
    with raises(CqnbError, match=event):
        XY.update(COUNTS, censored=[event])


@pytest.mark.parametrize("count", [20.9, -1, None, "many", float("inf")])
def test_counts_are_whole_numbers(count):
    with raises(CqnbError, match="whole numbers"):
        XY.update({"X0Y0": count})


def test_true_reads_as_one():
    assert mean(CHAIN, "Y[X=TRUE] == Y[X=1]") == approx(1)


@pytest.mark.parametrize("query", ["Y[X=2]", "Y[X=-1]", "Y==2", "Y[X=0.5]", "Y[X=1, X=0]"])
def test_impossible_values_are_errors(query):
    with raises(ParseError):
        CHAIN.query(query)


def test_a_bar_is_not_given():
    with raises(ParseError, match=r":\|:"):
        XY.query(f"{ATE} | X==1")


def test_a_bare_variable_is_true_or_false():
    assert mean(XY, f"{ATE} :|: Y[X=1]") == mean(XY, ATE, "Y[X=1]==1") == 0.5
    assert XY.set_restrictions("Y[X=1]").nodal_types["Y"] == ("00", "10")


def test_conditions_of_probability_zero_are_undefined():
    for model, given in [(XY, "X==1 & X==0"), (XY.set_parameters({"X.1": 0}), "X==1")]:
        with raises(UndefinedError, match="undefined"):
            model.query(ATE, given)


def test_plain_forms_work_and_typos_point_at_the_token():
    queries = ["Y", "Y[X=1]-Y", "0.5*Y[X=1]", "Y[X=1, M[X=0]]"]
    assert CHAIN.query(queries)["mean"].tolist() == [0.5, 0, 0.25, 0.5]
    with raises(ParseError, match="Did you mean 'Y'") as error:
        CHAIN.query("1 - y[X=1]")
    assert error.value.column == 5


@pytest.mark.parametrize("x", ["my_x", "my.x", "Économie", "1A", "AY", "収入"])
def test_any_identifier_is_a_name(x):
    model = make_model(f"{x} -> Y <- B").set_restrictions(decreasing(x, "Y"))
    assert mean(model, f"Y[{x}=1] - Y[{x}=0]") == approx(1 / 3)


def test_cases_from_public_bug_reports():
    assert make_model("A; B").event_probabilities().tolist() == [0.25] * 4
    assert list(make_model("A; B").make_data(5)) == ["A", "B"]
    assert len(make_model("X -> Y.1 <-> X").parameters) == 10
    monotonic = [decreasing("X", "M"), decreasing("M", "Y")]
    assert len(make_model("X -> M -> Y; M <-> Y").set_restrictions(monotonic).parameters) == 14
    assert mean(XY.set_restrictions(decreasing("X", "Y")), "Y==1", "X==0") == approx(1 / 3)
    assert XY.set_restrictions(labels={"Y": "?0"}).nodal_types["Y"] == ("01", "11")
    options = {"given": ["X==1", "Y==1"], "using": ["parameters", "priors"]}
    assert len(query_models({"a": XY, "b": CHAIN}, ATE, **options)) == 8
    prior = XY.update({"X": [None], "Y": [None]}, seed=1).query(ATE).iloc[0]
    assert (prior["mean"], prior["sd"]) == (approx(0, abs=0.02), approx(0.316, abs=0.015))
    with raises(CqnbError, match="one node"):
        XY.set_restrictions("(Y[]==1) & X==1")
    with raises(CqnbError, match="X==1 & X==0"):
        XY.make_data(5, given="X==1 & X==0")
    assert mean(CHAIN, "Y[X=1 & M=1] == Y[X==1, M==1]") == 1
    assert make_model(DAG("X -> Y")) == XY
