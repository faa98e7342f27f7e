"""Saved models and fits."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from pytest import approx, raises

import cqnb
from cqnb import CqnbError, load, make_model

SAVED = Path(__file__).parents[1] / "saved"
DAG = cqnb.DAG('U -> {X Y}; X -> `M/"1"` -> Y', latent=["U"]).replace(positions={"X": (1, 2)})
MODEL = (
    make_model(DAG, nodal_types={'M/"1"': ["00", "01", "11"]})
    .set_priors(distribution="legacy")
    .set_restrictions(labels={"Y": "10"}, given="X.1")
    .set_priors({"X.1": 3})
    .set_parameters({"Y.01": 0.7})
)


def make_fit():
    return MODEL.update({"X0Y0": 9, "X1Y1": 8}, censored=["X1Y0"], draws=1000, seed=1).update(
        {"X1Y0": 2}, censored=[], draws=1000, seed=1
    )


@pytest.fixture
def file(tmp_path):
    make_fit().save(tmp_path / "fit.cqnb")
    return tmp_path / "fit.cqnb"


def rewrite(file, change):
    with zipfile.ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["cqnb.json"] = json.dumps(change(json.loads(members["cqnb.json"])))
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_a_fit_comes_back_whole(file):
    fit, loaded = make_fit(), load(file)
    assert loaded.model == MODEL and loaded.model.dag.to_dict() == DAG.to_dict()
    assert np.array_equal(loaded.draws, fit.draws) and repr(loaded) == repr(fit)
    assert np.array_equal(
        loaded.update({"X0": 1}, seed=1).draws, fit.update({"X0": 1}, seed=1).draws
    )


def test_files_of_format_1_still_open():
    assert load(SAVED / "model-1.cqnb") == MODEL
    fit = load(SAVED / "fit-1.cqnb")
    assert (fit.model, fit.censored, fit.cases.size) == (MODEL, ["X1Y0"], 19)
    assert fit.query("Y")["mean"].item() == approx(make_fit().query("Y")["mean"].item(), abs=0.03)


def test_a_cycle_of_confounds_in_format_1_keeps_its_conditioning(tmp_path):
    fit = load(SAVED / "cycle-fit-1.cqnb")
    assert "C.0" in fit.parameters.index and "C.0" not in make_model(fit.model.dag).parameters.index
    assert fit.model.alphas.tolist() == [2] * 12 + [1, 0, 1, 1] * 8
    assert fit.query("C * D")["mean"].item() == approx(0.14801701)
    fit.save(tmp_path / "again.cqnb")
    assert load(tmp_path / "again.cqnb").model == fit.model == eval(fit.model.to_python())
    assert fit.update({"A0C0D0B0": 1}, seed=1).cases.size == 12


def test_a_step_that_named_the_default_in_format_1_keeps_that_prior(tmp_path):
    model = make_model("{A B C} -> Y").set_priors(2).set_priors(distribution="default", node="Y")
    model.save(file := tmp_path / "model.cqnb")
    assert load(file).alphas[-1] == 4 / 256
    rewrite(file, lambda document: document | {"version": 1, "nodal_types": {}})
    assert load(file).alphas[[0, -1]].tolist() == [2, 16 / 256]


def test_files_of_format_2_still_open():
    model = make_model("Z -> X -> Y; X <-> Y", values={"Z": 3, "X": ["off", "on"]})
    model = model.set_restrictions(cqnb.decreasing("Z", "X")).set_priors({"Z.2": 3})
    fit = load(SAVED / "fit-2.cqnb")
    assert load(SAVED / "model-2.cqnb") == fit.model == model.set_parameters({"Y.01": 0.7})
    assert (fit.method, fit.censored, fit.cases.size) == ("types", ["Z0XonY0"], 20)
    assert fit.query("Y")["mean"].item() == approx(0.4892853281)
    fit = load(SAVED / "regression-fit-2.cqnb")
    assert fit.method == "regression" and "120 cases, weighted by w" in repr(fit)
    assert fit.data["Y"].sum() == approx(705.97)
    assert fit.query(cqnb.ate("X", "Y"))["mean"].item() == approx(2.29, abs=0.1)


def test_a_failed_save_leaves_the_old_file(file, monkeypatch):
    before = file.read_bytes()
    monkeypatch.setattr(json, "dumps", lambda _: (_ for _ in ()).throw(OSError(28, "Disk full")))
    with raises(CqnbError, match="Disk full"):
        MODEL.save(file)
    assert file.read_bytes() == before and list(file.parent.iterdir()) == [file]


def test_newer_and_missing_files_are_explained(file):
    rewrite(file, lambda document: document | {"version": 3})
    with raises(CqnbError, match="Upgrade"):
        load(file)
    with raises(CqnbError, match="Could not open"):
        load(file.with_name("other"))


def test_damage_gives_an_error_or_the_same_fit(file):
    whole, draws, rng = file.read_bytes(), load(file).draws, np.random.default_rng(0)
    places = np.r_[rng.integers(len(whole), size=50), 0:100, len(whole) - 200 : len(whole)]
    for place in places:
        for content in (whole[:place], whole[:place] + rng.bytes(1) + whole[place + 1 :]):
            file.write_bytes(content)
            try:
                assert np.array_equal(load(file).draws, draws)
            except CqnbError as error:
                assert "damaged" in str(error)


def test_any_value_in_the_document_gives_a_fit_or_an_error(file):
    whole, rng = file.read_bytes(), np.random.default_rng(0)
    junk = [None, -1, 1e300, "x", [], {}, [[]], [None], ["save", {"path": "x"}], True]

    def spoil(item):
        if isinstance(item, dict | list) and item and rng.random() < 0.8:
            key = list(item if isinstance(item, dict) else range(len(item)))[
                rng.integers(len(item))
            ]
            item[key] = spoil(item[key])
            return item
        return junk[rng.integers(len(junk))]

    for _ in range(300):
        file.write_bytes(whole)
        rewrite(file, spoil)
        try:
            loaded = load(file)
        except CqnbError:
            continue
        assert repr(loaded) and len(loaded.query("X"))
