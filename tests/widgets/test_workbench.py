"""Fitting in the background, queries, checks and the script."""

import gc
import threading
import weakref
from base64 import b64decode
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from ipywidgets.widgets.widget import _instances

import cqnb
from cqnb.model.model import Model
from tests.widgets.workbench_driver import AGREEING, ATE


def test_a_confound_moves_the_lipids_effect_and_undo_moves_it_back(drive):
    flat = cqnb.make_model("Z -> X -> Y").set_priors(distribution="uniform")
    driver = drive(flat, cqnb.examples.lipids())
    first = driver.cards[0]
    assert (first["answer"]["mean"], first["verdict"]["title"]) == ("0.65", "Identified.")
    driver.draw("link", edge=["X", "<->", "Y"])
    assert driver.mean() == pytest.approx(0.555, abs=0.015)
    (card,) = driver.cards
    assert (card["answer"]["spread"], card["verdict"]["title"]) == ("± 0.10", "Not identified.")
    assert {curve["source"]: curve["mean"] for curve in card["legend"]}["before"] == "0.65"
    driver.editor.undo()
    assert driver.cards[0]["answer"] == first["answer"]


def test_with_no_arguments_it_shows_the_prior(drive):
    driver = drive()
    answer = driver.cards[0]["answer"]
    assert answer["source"] == "prior"
    assert float(answer["spread"][2:]) == pytest.approx(0.1**0.5, abs=0.015)
    assert driver.bench.fit is driver.bench.error is None
    assert driver.bench.model == cqnb.make_model("X -> Y")


@pytest.mark.parametrize("graph", ["", "X", "X [latent]", "A -> Y; B -> Y; C -> Y; D -> Y; E -> Y"])
def test_every_tab_and_the_picture_survive_a_graph_without_an_effect_or_a_model(drive, graph):
    driver = drive("X -> Y", AGREEING)
    driver.editor.dag = graph
    for tab in ["queries", "model", "data", "checks"]:
        driver.tab(tab)
    bundle, _ = driver.bench._repr_mimebundle_()
    assert b64decode(bundle["image/png"]).startswith(b"\x89PNG")
    assert bundle["text/plain"] == "<Workbench>"


def test_the_newest_edit_wins_and_no_outdated_answer_is_called_current(drive, monkeypatch):
    driver = drive("X -> Y", AGREEING)
    driver.bench.wait()
    entered, release, fitted, update = threading.Event(), threading.Event(), [], Model.update

    def held(model, *arguments, **options):
        entered.set()
        release.wait(60)
        fit = update(model, *arguments, **options)
        fitted.append(model.dag)
        return fit

    monkeypatch.setattr(Model, "update", held)
    statuses = []
    driver.bench.observe(lambda change: statuses.append(change.new["kind"]), "_status")
    driver.editor.dag = "X; Y"
    assert entered.wait(60)
    for graph in ["Y -> X", "X -> M -> Y", "X -> Y; X <-> Y"]:  # none of these blocks
        driver.editor.dag = graph
    with pytest.raises(TimeoutError):
        driver.bench.wait(0.6)
    assert set(statuses) == {"working"}
    release.set()
    assert float(driver.cards[0]["answer"]["mean"]) == pytest.approx(0.422, abs=0.025)
    assert fitted == [cqnb.DAG("X -> Y; X <-> Y")]


def test_an_observer_of_the_editor_sees_the_new_fit(drive):
    driver, seen = drive("X -> Y", AGREEING), []
    driver.editor.observe(lambda _: seen.append(driver.bench.fit.model.dag.confounds), "dag")
    driver.editor.dag = "X -> Y; X <-> Y"
    assert seen == [(("X", "Y"),)]


def test_moves_roles_and_queries_do_not_refit(drive):
    driver = drive("X -> Y", AGREEING)
    fit = driver.bench.fit
    driver.draw("move", places=[["X", [5, 300]]])
    driver.editor.update(exposure="Y", outcome="X")
    assert driver.cards[0]["label"] == "Average effect of Y on X"
    driver.act("add_query", entry={"label": "", "text": "Y"})
    assert driver.bench.wait() is fit


def test_errors_keep_the_drawing_and_hide_the_old_answer(drive):
    driver = drive("X -> Y", {"X0Y1": 3, "X1Y0": 4})
    driver.act("mark_arrow", parent="X", child="Y", sign="+")
    driver.act("allow_type", node="Y", label="11", allowed=False)
    assert driver.status["kind"] == "failed"
    assert (
        "X = 0, Y = 1" in driver.status["text"] and "drop_impossible" not in driver.status["text"]
    )
    assert "answer" not in driver.cards[0]
    assert driver.bench.fit is None
    assert isinstance(driver.bench.error, cqnb.CqnbError)
    assert driver.act("allow_type", node="Y", label="11", allowed=True) is None
    assert driver.status["kind"] == "done"

    driver.act("set_method", method="types")
    driver.editor.dag = "{A B C D X} -> Y"
    assert "5 parents" in driver.status["text"]
    assert driver.bench.model is None
    assert driver.editor._analysis["verdict"]["tone"] == "good"


def test_a_fit_that_does_not_converge_gives_checks_but_no_answer(drive, monkeypatch):
    fit = cqnb.make_model("X -> Y").update(AGREEING, seed=1)
    stuck = replace(fit, result=replace(fit.result, convergence=type(fit.convergence)(1.3, 20)))

    def failing(*arguments, **options):
        raise cqnb.ConvergenceError("The chains did not converge.", stuck)

    monkeypatch.setattr(Model, "update", failing)
    driver = drive("X -> Y", AGREEING)
    assert "answer" not in driver.cards[0]
    checks = driver.tab("checks")
    chains = checks["checks"][-1]
    assert chains["verdict"]["title"] == "The chains disagree."
    assert [figure["title"] for figure in chains["figures"]] == ["Trace", "Ranks"]


def test_checks_notice_a_missing_arrow(drive):
    driver = drive("X; Y", {"X0Y0": 50, "X1Y1": 50}, ["Y", ATE])
    fit, graph, chains = driver.tab("checks")["checks"]
    assert fit["verdict"]["title"] == "The model misses the data."
    assert graph["table"]["rows"] == [["X and Y", "< 0.001", "rejected"]]
    assert [row[0] for row in chains["table"]["rows"]] == ["Y", "Worst parameter"]
    driver.editor.dag = "X -> Y"
    assert driver.tab("checks")["checks"][0]["verdict"]["title"] == "The model fits the data."


def test_a_bad_query_shows_its_own_error_and_spares_the_rest(drive):
    driver = drive("X -> Y", AGREEING, [ATE, "Y[x=1]", "Y :|: X==1 & X==0", "Y[X=", "1"])
    good, misspelt, undefined, unfinished, constant = driver.cards
    assert float(good["answer"]["mean"]) == pytest.approx(0.866, abs=0.015)
    assert misspelt["error"]["offset"] == 2
    assert "'X'" in misspelt["error"]["reason"]
    assert "probability 0" in undefined["error"]["reason"]
    assert unfinished["error"]["offset"] == 4
    assert constant["answer"]["mean"] == "1.00"
    for _ in range(5):
        driver.act("edit_query", index=0, text="")
    assert driver.cards == []


def test_every_named_query_can_be_picked_and_answered(drive):
    driver = drive("Z -> X -> M -> Y <- X")
    offers = driver.tab("queries")["named"]
    assert {"late", "direct", "indirect", "necessity"} <= {o["entry"]["kind"] for o in offers}
    for offer in offers:
        driver.act("add_query", entry=offer["entry"])
    view = driver.tab("queries")
    assert [card["label"] for card in view["cards"][1:]] == [offer["label"] for offer in offers]
    assert all(card["answer"] for card in view["cards"])
    assert view["named"] == []


def test_a_confounder_without_data_does_not_identify(drive):
    driver = drive("C -> X -> Y <- C", AGREEING, f"({ATE})")
    assert driver.cards[0]["verdict"]["text"].startswith("It would be with data on C too.")
    assert "no data on C" in driver.status["text"]


@pytest.mark.parametrize("name", ["X", "X1", "it's \"a\"\\ '''); raise SystemExit #", "count"])
def test_the_script_gives_the_same_numbers(drive, name, capsys):
    cases = pd.DataFrame({"X": [0, 0, 1, 1, 1, None], "Y": [0, 1, 1, 1, 0, 1]})
    driver = drive("X -> Y", cases, {"a": ATE, "broken": "Y[", "b": "Y :|: X==1"})
    driver.act("mark_arrow", parent="X", child="Y", sign="+")
    driver.act("set_prior", node="Y", label="01", alpha=3)
    if name != "X":
        driver.draw("rename", old="X", name=name)
    namespace = {}
    exec(driver.bench.to_python(), namespace)
    assert namespace["model"] == driver.bench.model
    np.testing.assert_array_equal(namespace["fit"].draws, driver.bench.fit.draws)
    shown = [float(card["answer"]["mean"]) for card in driver.cards if card.get("answer")]
    assert namespace["answers"]["mean"].round(2).tolist() == shown


def test_the_script_without_data_asks_the_prior(drive, capsys):
    driver, namespace = drive(), {}
    exec(driver.bench.to_python(), namespace)
    assert f"± {namespace['answers']['sd'].item():.2f}" == driver.cards[0]["answer"]["spread"]


def test_edits_leave_no_widgets_fits_or_threads_and_closing_frees_all():
    bench = cqnb.Workbench("X -> Y", AGREEING)
    widgets, fits = len(_instances), []
    for edit in range(20):
        bench.editor.dag = "X -> Y" if edit % 2 else "X -> Y; X <-> Y"
        fits.append(weakref.ref(bench.wait()))
    assert len(_instances) == widgets
    for thread in threading.enumerate():
        if thread.name == "cqnb":
            thread.join(60)
    gc.collect()
    assert sum(fit() is not None for fit in fits) == 1
    bench.close()
    closed, bench = weakref.ref(bench), None
    gc.collect()
    assert closed() is None
    assert len(_instances) == widgets - 4  # the workbench, the editor and their layouts


def test_a_fit_brings_its_model_and_data(drive):
    model = cqnb.make_model("X -> M -> Y").set_priors([1, 1, 3, 1], node="Y")
    fit = model.update({"X0M0Y0": 9, "X1M1Y1": 7, "X1Y0": 2}, seed=1)
    bench = drive(fit).bench
    assert bench.model == model and bench.data.equals(fit.data)
    assert (bench.fit.draws == fit.draws).all()
    with pytest.raises(cqnb.CqnbError, match="its own data"):
        cqnb.Workbench(fit, AGREEING)
    with pytest.raises(cqnb.CqnbError, match="censored"):
        cqnb.Workbench(cqnb.make_model("X -> Y").update(AGREEING, censored=["X0Y1"], seed=1))


def test_pymc_draws_the_model_whatever_the_names(drive):
    names = ['"a" & b', "<i>c</i>", "d\\", "$e$: f"]
    dag = cqnb.DAG.from_edges([*pairwise(names), ("U", names[3])], [names[:2]], latent="U")
    model = cqnb.make_model(dag).set_restrictions(cqnb.decreasing(*names[1:3]))
    driver = drive(model, model.make_data(20, seed=1))
    picture = b64decode(driver.tab("pymc")["structure"].partition(",")[2]).decode()
    assert "d＼ ~ Dirichlet" in picture and "~ Multinomial" in picture


def test_data_in_place_of_the_model_is_refused():
    with pytest.raises(cqnb.CqnbError, match="Give data as data="):
        cqnb.Workbench(pd.DataFrame({"X": [1]}))
