"""Reading and writing graphs, with ordinary, mistaken and hostile text."""

import contextlib
import copy
import json
import pickle
from itertools import pairwise

import networkx as nx
import pygraphviz
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cqnb import DAG, CqnbError, LimitError, ParseError
from cqnb.graph import CycleError
from tests.graph.oracles import HOSTILE, REFERENCE

SAMPLES = [
    path.read_text(encoding="utf-8")
    for path in sorted((REFERENCE / "dag_texts").iterdir())
    if path.suffix != ".json"
] + ["Z -> X -> Y; X <-> Y\n{A, `b c`} -> Y; U [latent]"]
PIECES = [*"{}[];,=\"'`\\\n #:+-<>é0.", "->", "<-", "<->", "--", "/*", "*/", "//", "dag", "digraph"]
PIECES += ["subgraph", "node", "edge", "graph", "pos", "dir", "latent", "X", "Y", '"1e999,0"']


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("X -> Y; Z", "Z; X -> Y"),
        ("X -> Y\nY -> Z", "X -> Y -> Z"),
        ("X ->\n  Y; ", "X -> Y"),
        ("{X Z} -> Y", "X -> Y <- Z"),
        ("{X, Z}->Y", "X -> Y <- Z"),
        ("X->Y.1<->X", "X -> Y.1; X <-> Y.1"),
        ("X → Y ← Z ↔ X", "X -> Y; Z -> Y; X <-> Z"),
        ("X -> Y; X -> Y; X <-> Y; Y <-> X", "X -> Y <-> X"),
        ("'a b' -> \"c d\" # why\n// and so on", "`a b` -> `c d`"),
        ("dag -> graph -> node", "`dag` -> `graph` -> `node`"),
        ('dag { graph [bb="0,0,1,1"] a -> b [beta=-.5] }', "a -> b"),
        ("dag { X..of.kids -> BMI. }", "`X..of.kids` -> `BMI.`"),
        ("digraph { a -> b [dir=back] }", "b -> a"),
        ("digraph { a -> b [dir=both, arrowtail=none] }", "a -> b"),
        ("digraph { { edge [dir=both] a -> b } b -> c }", "a <-> b -> c"),
        ("digraph { a; node [latent=true]; a -> u }", "a -> u; u [latent]"),
        ("strict digraph G { a:n -> b:p:s, c [label=<<b>x</b>>; weight=2] }", "a -> {b c}"),
        ("digraph { subgraph s { a b } {rank=same; a} c -> subgraph s {} }", "c -> {a b}"),
    ],
)
def test_spellings(text, meaning):
    assert DAG(text) == DAG(meaning)


def test_parts_and_their_order():
    dag = DAG("a -> Y; B -> Y; my_x -> Économie -> 1A; Y <-> B; lone")
    assert dag.nodes == ("B", "a", "lone", "my_x", "Y", "Économie", "1A")
    assert dag.parents("Y") == ("B", "a") and dag.children("a") == ("Y",)
    assert dag.confounds == (("B", "Y"),)
    assert (dag.ancestors("1A"), dag.descendants("B")) == (("my_x", "Économie"), ("Y",))
    assert DAG("X;Y").nodes == ("X", "Y") and DAG().nodes == ()


@pytest.mark.parametrize(
    ("text", "line", "column", "message"),
    [
        ("X + Z -> Y", 1, 3, "{X Z}"),
        ("X -> Y, Z -> Y", 1, 9, "comma"),
        ("A -> B\nblood pressure -> Y", 2, 7, "needs quotes"),
        ("blood-pressure -> Y", 1, 6, "needs quotes"),
        ("item#1 -> Y", 1, 5, "needs quotes"),
        ("X -> Y.", 1, 6, "dot"),
        ("X ->", 1, 5, "name is missing"),
        ("X => Y", 1, 4, "Arrows are"),
        ("Y = X", 1, 1, "no = sign"),
        ("“a b” -> Y", 1, 1, "straight quotes"),
        ('"a -> b', 1, 1, "Close the quote"),
        ("U -> Y [latent]", 1, 9, "Only a node"),
        ("dag {\r\n  X [exposur]\r\n}", 2, 6, "Did you mean 'exposure'"),
        ("dag { U [latnet] }", 1, 10, "Did you mean 'latent'"),
        ("dag { U [observed=maybe] }", 1, 10, "true or false"),
        ('dag { X [pos="1"] }', 1, 10, "two numbers"),
        ('dag { X [pos="1e999,1"] }', 1, 10, "two numbers"),
        ("dag { a -- b }", 1, 9, "needs a direction"),
        ("dag { a @-> b }", 1, 9, "Arrows are"),
        ("dag { Bob's -> Ann's }", 1, 10, "quote"),
        ("dag { a -> b", 1, 13, "} is missing"),
        ("dag { a } b -> c", 1, 11, "Unexpected"),
        ("pdag { a -- b }", 1, 1, "undirected"),
        ("digraph { a -> b [dir=none] }", 1, 13, "needs a direction"),
        ("digraph { a -> b [style=invis] }", 1, 13, "invisible"),
        ("digraph { a -> node }", 1, 16, "keyword"),
    ],
)
def test_mistakes_are_pointed_at(text, line, column, message):
    with pytest.raises(ParseError) as caught:
        DAG(text)
    assert (caught.value.line, caught.value.column) == (line, column)
    assert message in caught.value.reason


def test_a_cycle_is_shown():
    with pytest.raises(CycleError, match="B -> C -> D -> B") as caught:
        DAG("Z -> B -> C -> D -> {B A}")
    assert pickle.loads(pickle.dumps(caught.value)).loop == ("B", "C", "D", "B")


@pytest.mark.parametrize(
    "build",
    [
        lambda: DAG("X -> X"),
        lambda: DAG("X <-> X"),
        lambda: DAG("X -> Y", latent="U"),
        lambda: DAG(None),
        lambda: DAG.from_edges(["XY"]),
        lambda: DAG.from_edges([("X", " ")]),
        lambda: DAG("X").replace(positions={"X": (float("nan"), 0)}),
        lambda: DAG("X").replace(edge=[]),
        lambda: DAG.from_networkx(nx.Graph([(1, 2)])),
        lambda: DAG.from_networkx(nx.DiGraph([(1, "1")])),
    ],
)
def test_bad_graphs(build):
    with pytest.raises(CqnbError):
        build()


def test_a_graph_is_a_value():
    dag = DAG("X -> Y; X [exposure]").replace(positions={"X": (1, 2)})
    assert {dag, DAG("Y <- X"), DAG(dag)} == {dag} and dag != DAG(dag, latent="X")
    saved = json.loads(json.dumps(dag.to_dict()))
    for twin in (pickle.loads(pickle.dumps(dag)), copy.deepcopy(dag), DAG.from_edges(**saved)):
        assert twin.to_dict() == dag.to_dict()
    with pytest.raises(AttributeError, match="replace"):
        dag.nodes = ()


def test_surgery_and_projection():
    assert DAG("Z -> X -> Y; X <-> Y").do("X") == DAG("Z; X -> Y")
    hidden = DAG("A -> U -> V -> {B C}; U <-> D; E -> W", latent=["U", "V", "W"])
    assert hidden.projection() == DAG("A -> {B C}; B <-> C; D <-> {B C}; E")


def assert_round_trips(names):
    names = DAG.from_edges(nodes=names).nodes
    dag = DAG.from_edges(
        pairwise(names[1:]),
        pairwise(names[1:3]),
        names,
        names[1:2],
        exposure=names[2:3],
        outcome=names[-1:],
        positions={names[-1]: (1e-7, -2.5)},
    )
    for twin in (DAG(dag.to_dagitty()), DAG(dag.to_dot()), DAG(dag.to_graphviz().source)):
        assert twin.to_dict() == dag.to_dict()
    assert DAG.from_networkx(dag.to_networkx()).to_dict() == dag.to_dict()
    assert DAG(dag.statement).to_dict() == dag.replace(positions={}).to_dict()
    assert DAG(dag.to_mermaid()).to_dict() == dag.replace(positions={}).to_dict()
    outside = pygraphviz.AGraph(string=dag.to_dot())
    assert (len(outside), len(outside.edges())) == (len(names), len(dag.edges + dag.confounds))
    assert DAG(nx.nx_agraph.from_agraph(outside)).to_dict() == dag.to_dict()


def test_dagitty_text_is_written_as_dagitty_reads_it():
    dag = DAG("`a b` -> Y; Y [outcome]").replace(positions={"Y": (1e-7, 2)})
    assert dag.to_dagitty() == 'dag {\n"a b"\nY [outcome,pos="0.0000001,2.0"]\n"a b" -> Y\n}\n'


def test_hostile_names_round_trip():
    assert_round_trips(HOSTILE)


@given(st.lists((st.text() | st.sampled_from(HOSTILE)).filter(str.strip), min_size=1, max_size=5))
@pytest.mark.slow
def test_any_names_round_trip(names):
    assert_round_trips(names)


def read_or_refuse(text):
    with contextlib.suppress(CqnbError):
        return DAG(text)


@settings(max_examples=300)
@given(
    st.sampled_from(["{}", "dag {{{}}}", "digraph {{{}}}", *SAMPLES]),
    st.lists(st.sampled_from(PIECES) | st.characters(), max_size=8).map("".join),
    st.integers(0, 700),
    st.integers(0, 5),
)
def test_any_text_gives_a_graph_or_an_error(base, noise, at, dropped):
    text = base[:at] + noise + base[at + dropped :] if base in SAMPLES else base.format(noise)
    if dag := read_or_refuse(text):
        assert DAG(dag.to_dagitty()).to_dict() == dag.to_dict()


@pytest.mark.parametrize("piece", ["{", "/*", '"\\', "<", "a.", " ", "subgraph ", "#\n", "1", "'"])
@pytest.mark.parametrize("start", ["", "digraph { a [label="])
def test_long_runs_do_not_hang(start, piece):
    assert read_or_refuse(start + piece * 20_000 + "?") is None


@pytest.mark.parametrize(
    "build",
    [
        lambda: "{" * 5000 + "}" * 5000,
        lambda: " -> ".join("{" + " ".join(f"{s}{k}" for k in range(2000)) + "}" for s in "ab"),
        lambda: "X;" * 600_000,
        lambda: (
            f"digraph {{ subgraph s {{ {' '.join(map(str, range(2000)))} }}"
            + " subgraph s {}" * 2000
            + "}"
        ),
    ],
)
def test_limits(build):
    with pytest.raises(LimitError):
        DAG(build())
