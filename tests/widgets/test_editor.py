"""DagEditor from Python, and its answers to the front end's requests."""

import gc
import json
import re
import weakref
from base64 import b64decode
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import traitlets
from hypothesis import given, settings
from hypothesis import strategies as st

from cqnb import DAG, CqnbError, DagEditor, LimitError
from cqnb.graph.drawing.canvas import BIASING, CAUSAL
from cqnb.graph.drawing.layout import node_size
from cqnb.widgets.editor.history import UNDO_STEPS
from tests.widgets.editor_requests import ask, type_text


def test_observers_tell_structure_from_moves():
    editor, seen = DagEditor("X -> Y"), []
    editor.observe(lambda change: seen.append(change.name), ["dag", "document", "exposure"])
    ask(editor, "move", places=[["X", [5, 6]]])
    assert seen == ["document"] and editor.dag.positions["X"] == (5, 6)
    seen.clear()
    editor.update(dag="X -> M -> Y", exposure="M")
    assert sorted(seen) == ["dag", "document", "exposure"]
    seen.clear()
    editor.dag = editor.dag
    assert seen == []


def test_editors_can_be_linked():
    first, second = DagEditor("X -> Y"), DagEditor()
    traitlets.link((first, "dag"), (second, "dag"))
    ask(second, "link", edge=["X", "<->", "Y"])
    assert first.dag == second.dag == DAG("X -> Y; X <-> Y")


def test_a_new_statement_keeps_the_question_and_the_places():
    editor = DagEditor("X -> Y", exposure="X", outcome="Y")
    ask(editor, "move", places=[["X", [0, 0]], ["Y", [20, 10]]])
    editor.dag = "X -> Y; X <- Z -> Y"
    x, y = editor.dag.positions["Z"]
    assert (editor.exposure, editor.outcome) == (("X",), ("Y",))
    assert editor.dag.positions["Y"] == (20, 10) and 60 < abs(complex(x - 10, y - 5)) < 200


def test_a_rename_carries_everything_and_the_host_can_follow_it_in_the_same_step():
    def reconcile(old, new, renamed):
        return new.replace(settings={renamed.get(k, k): v for k, v in new.settings.items()})

    start = {"exposure": "X", "signs": {("X", "Y"): "+"}, "settings": {"X": [1, 2]}}
    editor = DagEditor("X -> Y; X <-> Y", **start, reconcile=reconcile)
    before, editor.selection = editor.document, "X"
    ask(editor, "rename", old="X", name="Z")
    assert editor.dag == DAG("Z -> Y; Z <-> Y") and editor.exposure == editor.selection == ("Z",)
    assert editor.signs == {("Z", "Y"): "+"} and editor.settings == {"Z": [1, 2]}
    assert editor.dag.positions["Z"] == before.dag.positions["X"]
    editor.undo()
    assert editor.document == before


def test_a_sign_goes_with_its_arrow_and_comes_back():
    editor = DagEditor("X -> Y", signs={("X", "Y"): "-"})
    ask(editor, "link", edge=["Y", "->", "X"], replacing=["X", "->", "Y"])
    assert editor.signs == {}
    editor.undo()
    assert editor.signs == {("X", "Y"): "-"}
    ask(editor, "sign", edges=[["X", "->", "Y"]], sign="-")
    assert editor.signs == {}


def test_a_node_has_one_role_besides_do():
    editor = DagEditor("X -> Y", exposure="X", outcome="Y")
    ask(editor, "toggle", role="intervened", nodes=["Y"])
    ask(editor, "toggle", role="exposure", nodes=["Y"])
    assert (editor.exposure, editor.outcome, editor.intervened) == (("Y",), (), ("Y",))


@pytest.mark.parametrize(
    ("kind", "arguments", "blamed"),
    [
        ("link", {"edge": ["Y", "->", "é"]}, {"Y", "é"}),
        ("add", {"name": "e\u0301", "at": [0, 0]}, {"é"}),
        ("rename", {"old": "Y", "name": "é"}, {"é"}),
        ("link", {"edge": ["Y", "->", "deleted"]}, set()),
        ("move", {"places": [["deleted", [0, 0]]]}, set()),
        ("text", {"text": "X -> ", "shown": "", "spell": "a", "step": "a"}, set()),
    ],
)
def test_a_refused_edit_changes_nothing(kind, arguments, blamed):
    editor = DagEditor("é -> Y")
    before = editor.document
    assert set(ask(editor, kind, **arguments)["refusal"]["nodes"]) == blamed
    assert editor.document is before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"exposure": "x"}, "Did you mean 'X'"),
        ({"signs": {("Y", "X"): "+"}}, "Signs look like"),
        ({"settings": {"a": object()}}, "JSON"),
        ({"height": "tall"}, "height must be"),
        ({"suggestions": "age"}, "list of names"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(CqnbError, match=message):
        DagEditor("X -> Y", **options)


def test_a_huge_graph_is_refused():
    with pytest.raises(LimitError, match="1,000 nodes"):
        DagEditor(DAG.from_edges(nodes=map(str, range(1001))))


def test_columns_are_suggested():
    frame = pd.DataFrame(columns=["\ufeffage ", "age", "", 3])
    assert DagEditor(suggestions=frame).suggestions == ("age", "3")


def test_a_failing_observer_stops_neither_the_edit_nor_the_analysis():
    editor = DagEditor("X -> Y", exposure="X", outcome="Y")
    editor.observe(lambda change: 1 / 0, "dag")
    with pytest.raises(ZeroDivisionError):
        editor.dag = "X -> Y; X <-> Y"
    assert editor.get_state()["_analysis"]["verdict"]["tone"] == "bad"


def test_memory_is_bounded_and_a_closed_editor_is_freed():
    editor = DagEditor("X -> Y")
    editor.outcome = editor.dag.nodes[0]  # the cell's own version is kept, to compare with
    first = weakref.ref(editor.document)
    for step in range(UNDO_STEPS + 1):
        editor.settings = {"step": step}
    editor.close()
    closed = weakref.ref(editor)
    assert first() is None
    del editor
    gc.collect()
    assert closed() is None


def test_without_a_kernel_it_shows_as_a_picture():
    data, _ = DagEditor("X -> Y")._repr_mimebundle_()
    assert data["text/plain"] == "<DagEditor of DAG('X -> Y')>"
    assert b64decode(data["image/png"]).startswith(b"\x89PNG")


@settings(max_examples=25)
@given(st.lists(st.text(min_size=1).filter(str.strip), min_size=2, max_size=2, unique=True))
def test_exports_read_back_whatever_the_names(names):
    a, b = names[0] + "; 1", names[1] + "'2"
    editor = DagEditor(DAG.from_edges([(a, b)], [(a, b)]), exposure=a, settings={a: None})
    editor.signs = {editor.dag.edges[0]: "+"}
    original = editor.document
    for text_format in ("statement", "dagitty", "dot"):
        text = ask(editor, "export", format=text_format)["value"]
        assert "refusal" not in type_text(editor, text, text_format, shown=text)
        assert editor.document == original
    namespace = {}
    exec(editor.to_python(), namespace)
    assert namespace["editor"].document == original


NAME = st.sampled_from("ABCD")
EDGE = st.tuples(NAME, st.sampled_from(["->", "<->"]), NAME)
ROLE = st.sampled_from(["exposure", "outcome", "adjusted", "latent", "intervened"])
REQUESTS = {
    "add": {"name": NAME, "at": st.just([1, 2])},
    "rename": {"old": NAME, "name": NAME},
    "link": {"edge": EDGE, "replacing": st.none() | EDGE},
    "delete": {"nodes": st.lists(NAME, max_size=1), "edges": st.lists(EDGE, max_size=2)},
    "toggle": {"role": ROLE, "nodes": st.lists(NAME, min_size=1, max_size=2)},
    "sign": {"edges": st.lists(EDGE, max_size=1), "sign": st.sampled_from("+-")},
    "layout": {},
}
REQUEST = st.one_of(st.tuples(st.just(k), st.fixed_dictionaries(v)) for k, v in REQUESTS.items())


@settings(max_examples=60)
@given(st.lists(REQUEST, min_size=5, max_size=15))
def test_any_edits_can_be_undone_and_redone(requests):
    editor = DagEditor("A -> B -> C", exposure="A", outcome="C")
    versions = [editor.document]
    for kind, arguments in requests:
        ask(editor, kind, **arguments)
        json.dumps(editor.get_state(), allow_nan=False)
        versions += [editor.document] * (editor.document != versions[-1])
    for version in versions[-2::-1]:
        editor.undo()
        assert editor.document == version
    for version in versions[1:]:
        editor.redo()
        assert editor.document == version


def test_an_exported_picture_has_the_colours_and_signs_of_the_drawing():
    signs = {("X", "M"): "+", ("Z", "M"): "-"}
    editor = DagEditor("X -> M -> Y; Z -> X; Z -> M", exposure="X", outcome="Y", signs=signs)
    svg = ask(editor, "export", format="svg")["value"]
    colours = re.findall(r'fill="none" stroke="(#\w+)"', svg)
    strokes = dict(zip(editor.dag.edges, colours, strict=False))
    assert strokes["X", "M"] == strokes["M", "Y"] == CAUSAL.color
    assert strokes["Z", "X"] == strokes["Z", "M"] == BIASING.color
    assert svg.count(">+</text>") == svg.count(">−</text>") == 1


@pytest.mark.parametrize(("count", "name"), [(7, "z"), (15, "covariate"), (60, "a long name ")])
def test_many_covariates_are_arranged_compactly_and_apart(count, name):
    covariates = [f"{name}{number}" for number in range(count)]
    arrows = [(z, end) for z in covariates for end in "XY"]
    dag = DagEditor(DAG.from_edges([("X", "M"), ("M", "Y"), *arrows])).dag
    for a, b in combinations(dag.nodes, 2):
        apart = abs(np.subtract(dag.positions[a], dag.positions[b]))
        assert (2 * apart > np.add(node_size(a), node_size(b))).any()
    assert np.ptp(list(dag.positions.values()), axis=0)[1] < 0.6 * 82 * count  # of a column
