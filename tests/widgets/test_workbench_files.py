"""Workbench files keep the prior that they were made with."""

import json
import shutil
from pathlib import Path

import pytest

import cqnb
from tests.widgets.workbench_driver import STUDY

VERSION_1 = Path(__file__).parents[1] / "saved/workbench-1.json"  # never change it: add another
VERSION_2 = VERSION_1.with_name("workbench-2.json")
CONFOUNDED = "X -> Y <- W; X <-> Y"


@pytest.fixture
def path(tmp_path):
    return Path(shutil.copy(VERSION_1, tmp_path / "bench.json"))


def alphas(driver):
    table = driver.bench.model.parameters
    return {node: set(rows) for node, rows in table.groupby("node")["alpha"]}


def rewrite_as_version_1(path, graph, settings):
    saved = json.loads(path.read_text()) | {"signs": [], "settings": settings}
    path.write_text(json.dumps(saved | {"graph": cqnb.DAG(graph).to_dict()}))


def test_a_file_of_version_1_opens_whole(drive, path):
    driver = drive(path=path)
    assert alphas(driver) == {"Z": {1}, "W": {0.5}, "X": {1, 3}, "Y": {1}}
    assert driver.editor.signs == {("Z", "X"): "+"} and sum(driver.counts().values()) == 40
    legend = {curve["source"]: curve["mean"] for curve in driver.cards[0]["legend"]}
    assert legend["truth"] == "−0.05"  # the simulated world, as version 1 drew it from its prior
    assert path.read_bytes() == VERSION_1.read_bytes()


def test_the_prior_outlasts_edits_until_it_is_removed(drive, path):
    driver = drive(path=path)
    driver.draw("rename", old="Y", name="Cured")
    driver.draw("link", edge=["W", "<->", "Cured"])
    reopened = drive(path=path)
    assert alphas(reopened)["Cured"] == {1}
    assert reopened.tab("model")["assumptions"][0].startswith("Legacy prior")
    assert reopened.act("remove_assumption", index=0) is None
    assert max(alphas(drive(path=path))["Cured"]) < 1


def test_a_drawing_with_no_assumptions_keeps_it_even_through_a_plain_editor(drive, path):
    rewrite_as_version_1(path, CONFOUNDED, {})
    cqnb.DagEditor(path=path).outcome = "Y"
    assert alphas(drive(path=path))["Y"] == {1}


def test_the_cell_still_supplies_what_the_file_lacks(drive, path):
    rewrite_as_version_1(path, CONFOUNDED, {})
    driver = drive(cqnb.make_model(CONFOUNDED).set_priors(5, node="W"), path=path)
    assert alphas(driver) == {"W": {5}, "X": {1}, "Y": {1}}


def test_the_default_button_of_version_1_meant_the_legacy_prior(drive, path):
    steps = [["set_priors", {"node": ["Y"], "distribution": "default"}]]
    model = {"graph": "{A B C} -> Y", "types": {}, "steps": steps, "renamed": {}}
    rewrite_as_version_1(path, model["graph"], {"model": model})
    assert alphas(drive(path=path))["Y"] == {1 / 16}


def test_a_new_file_has_the_default_prior(drive, tmp_path):
    cqnb.DagEditor(path=tmp_path / "new.json").dag = CONFOUNDED
    assert drive(path=tmp_path / "new.json").bench.model == cqnb.make_model(CONFOUNDED)


def test_a_restriction_added_in_the_cell_is_offered(drive, tmp_path):
    model, path = cqnb.make_model("X -> Y").set_priors(3, node="X"), tmp_path / "new.json"
    drive(model, path=path).draw("add", name="W", at=[0, 0], edge=["W", "->", "Y"])
    for unchanged in (drive(model, path=path), drive(path=path)):
        assert unchanged.editor.get_state()["_status"]["offers"] == []
    driver = drive(model.set_restrictions("X == 0"), queries="Y[W=1]", path=path)
    driver.draw("offer", key="cell", taken=True)
    assert "W" in driver.editor.dag and driver.cards[0]["text"] == "Y[W=1]"
    assert driver.bench.model.query("X", using="parameters")["mean"].item() == 1


def test_a_file_of_version_1_without_roles_keeps_its_question_and_its_method(drive, path):
    rewrite_as_version_1(path, "{A B C} -> D", {})
    driver = drive(data={"A0B0C0D0": 9, "A1B1C1D1": 9}, path=path)
    assert list(driver.bench.queries) == ["Average effect of C on D"]
    assert driver.bench.fit.method == "types"


def test_simulated_counts_that_version_1_left_unlabelled_after_a_rename_are_labelled(drive, path):
    counts = {"columns": ["X", "Y"], "rows": [[0, 1, 5]], "world": None}
    rewrite_as_version_1(path, "X -> Out", {"counts": counts, "links": {"Out": "Y"}})
    driver = drive(data={"X0Y0": 3}, path=path)
    assert driver.counts() == {"X0Out1": 5}
    assert driver.tab("queries")["provenance"].startswith("Simulated data")


def test_a_file_of_version_2_opens_whole(drive, tmp_path):
    driver = drive(data=STUDY, path=shutil.copy(VERSION_2, tmp_path))
    view = driver.tab("queries")
    effect, table = view["effect"], driver.bench.fit.result.table
    assert view["cards"][0]["label"] == "Average effect of Care (drug against usual) on Y"
    assert (effect["split"], effect["curve"], effect["gamma"]) == ("site", True, 1.5)
    assert all("figure" in look for look in effect["looks"].values()) and len(view["cards"]) == 2
    assert (view["method"]["chosen"], table.kinds["X"]) == ("regression", "category")
    assert driver.status["text"].endswith("weighted by w · clustered by village")
