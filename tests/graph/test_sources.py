"""Graphs as other programs write and hold them, and files."""

import contextlib
import json
import shutil
import subprocess
from xml.etree import ElementTree

import graphviz
import networkx as nx
import pygraphviz
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cqnb import DAG, CqnbError
from tests.graph.oracles import HOSTILE

HIDDEN = "H -> {T R}; T -> R; H [latent]"
INSTRUMENT = DAG("Z -> X -> Y; X <-> Y; U -> Z; U [latent]; Y -> S; S [selected]; X [exposure]")
OLDER = "diet E @0,1\nweight O @2,1\nhome%20town 1 @1,0\n\ndiet weight\nhome%20town diet weight"
GML = """graph [ directed 1
  node [ id 0 label "H" observed "no" ] node [ id 1 label "T" ] node [ id 2 label "R" ]
  edge [ source 0 target 1 ] edge [ source 0 target 2 ] edge [ source 1 target 2 ] ]"""
SCRIPT = """library(ggdag)  # it's (not) run
hidden <- c("u")
g <- ggdag::dagify(
  y ~ x + `body mass` + u,
  x ~ u, x ~ ~z,
  exposure = "x", outcome = 'y', latent = hidden,
  labels = c(x = "Diet, (mostly)"),
  coords = list(x = c(x = 0, y = 2), y = c(x = 1, y = -1))
) |> tidy_dagitty()
"""
LAVAAN = """# measurement
f =~ NA*a + 1*b +
     start(0.5)*c
y ~ b1*f + c(l1, l2)*x + x:w   ! regressions
  + 0*z
y ~ 1; y ~~ y
a ~~ b; x ~~ 0*w
both := b1 * l1
b1 > 0
"""
FLOWCHART = """---
title: A study
---
%%{init: {"theme": "base"}}%%
flowchart LR
  %% causes
  subgraph before [Before]
    direction TB
    A["Age (years)"] & U((Genes)):::latent --> S(Smoking)
  end
  S -- tar --> T-->|slowly| C{{Lung<br>cancer}}; A ==> C
  S <-. unknown .-> T
  U -.-> C
  U ~~~ A
  class S exposure
  classDef latent stroke-dasharray: 5 5;
"""
READ = [
    ('digraph { H [observed="no"]; H -> T; H -> R; T -> R; T [observed=yes] }', HIDDEN),
    ('digraph { H [label="Unobserved Confounders"]; H -> {T R}; T -> R }', HIDDEN),
    ("dag { H [unmeasured] H -> {T R} T -> R }", HIDDEN),
    (GML, HIDDEN),
    ('graph[directed 1 node[id "A" label "A"] node[id "B"] edge[source "A" target "B"]]', "A->B"),
    (
        "graph [ directed 1 node [ id 0 ] node [ id 1 ] edge [ source 0 target 1 "
        'graphics [ sourceArrow "standard" targetArrow "standard" ] ] ]',
        "0 <-> 1",
    ),
    (OLDER, "`home town` -> {diet weight}; diet -> weight; diet [e]; weight [o]"),
    ("H U\nT 1\nR 1\n\n0 1 1\n0 0 1\n0 0 0", HIDDEN),
    ("a b 1 @0,0\n2 A @1,1\n\na b 2 @0.5,2\n2 a b\n", "`a b` <-> 2; 2 [adjusted]"),
    ('dagitty("dag{ A -> B }")', "A -> B"),
    ("g <- dagitty::dagitty('dag {\n\"a b\" -> C\nC <-> D\n}')\nplot(g)", "`a b` -> C <-> D"),
    ('g = dagitty("dag { \\"a b\\" -> C }")', "`a b` -> C"),
    ('g <- dagitty("H -> {T R} T -> R")\nlatents(g) <- c("H")\nlatents(g)', HIDDEN),
    ('g <- dagitty("H -> {T R} T -> R"); g <- setVariableStatus(g, "latent", "H")', HIDDEN),
    ('text <- "dag { A -> B }"\ndagitty(text)', "A -> B"),
    ("> dagify(B ~ A,\n+ C ~ B)", "A -> B -> C"),
    ('digraph { A [pos=""] }', "A"),
    ("#> dag {\n#> A -> B\n#> }", "A -> B"),
    ("'dag { A -> B }'", "A -> B"),
    ('"A -> B"', "A -> B"),
    ("dagify(B ~ A * C)", "{A C} -> B"),
    (SCRIPT, "{x `body mass` u} -> y; u -> x <-> z; u [latent]; x [exposure]; y [outcome]"),
    ("B ~ A", "A -> B"),
    ("B ~ A, C ~ B", "A -> B -> C"),
    ("model <- '\n  B ~ A\n  B ~~ C\n'\nfit <- sem(model, data = d)", "A -> B <-> C"),
    ("model <- 'B ~ A'", "A -> B"),
    ("f <~ a + b\ny ~ f", "{a b} -> f -> y; f [latent]"),
    (LAVAAN, "f -> {a b c y}; {x w} -> y; z; a <-> b; f [latent]"),
    ("--- \ntitle: x \n--- \ngraph TD \nA --> B ", "A -> B"),
    ("graph TD; A-->B; B<-->C", "A -> B <-> C"),
    (
        "Notes.\n```mermaid\ngraph LR\n  a-b[One] ---> c@{ shape: circle, label: 'Two' }\n```",
        "One->Two",
    ),
    ("flowchart\n  U1[U] --> A\n  U2[U] --> B", "U1 -> A; U2 -> B"),
    (
        FLOWCHART,
        "{`Age (years)` Genes} -> {Smoking `Lung cancer`}; Smoking -> T -> `Lung cancer`;"
        "Smoking <-> T; Genes [latent]; Smoking [exposure]",
    ),
    ("graph\nA -> B", "`graph`; A -> B"),
    ("A -> B  # like dagify(C ~ D)", "A -> B"),
    ("A -> B  // like dagify(C ~ D)", "A -> B"),
]


@pytest.mark.parametrize(("text", "meaning"), READ, ids=range(len(READ)))
def test_text_and_its_file(text, meaning, tmp_path):
    file = tmp_path / "my study.txt"
    file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    for source in (text, file, str(file)):
        assert DAG(source).statement == DAG(meaning).statement


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("study.dot", "no file"),
        ("data/study.graphml", "no file"),
        (r"C:\Users\me\study.gml", "no file"),
        ("https://dagitty.net/mABC", "web address"),
        ('<?xml version="1.0"?><graphml></graphml>', "GraphML"),
        ("A --> B", "flowchart LR"),
        ("U [unobs]", "unobserved"),
        ("[A][B|A]", "bnlearn"),
        ("network x {}\nprobability ( B | A ) { table 1; }", "BIF"),
        ("Graph Nodes:\nA;B\n\nGraph Edges:\n1. A --> B", "Tetrad"),
        (DAG("A -> B").to_tikz(), "TikZ"),
        ("from,to\nA,B\nB,C\n", "table of edges"),
        ("0 1\n0 0\n", "adjacency matrix"),
        ("sequenceDiagram\nA->>B: hi", "Mermaid"),
        ('{"a": 1}', "JSON"),
        ("g <- graph_from_literal(A -+ B)", "no call of dagitty"),
        ("graph [ node [ id 0 ] node [ id 1 ] edge [ source 0 target 1 ] ]", "directed 1"),
        ("graph [ directed 1 node [ id 0 ] edge [ source 0 target 1 ] ]", "GML"),
        ("graph [ directed 1", "GML"),
        ("graph LR\nA --- B", "needs a direction"),
        ("graph LR\nA --o B", "needs a direction"),
        ("graph LR\nsubgraph G\nA\nend\nG --> B", "subgraph"),
        ("graph LR\nA[One] --> B[Two] --> A", "One -> Two -> One"),
        ("a E\nb O\n\na c", "no node 'c'"),
        ("dagify(y ~ x, latent = unknown)", "not run"),
        ("dagify(y ~ x, latents = 'x')", "no argument"),
        ("dagify(y ~ x); dagify(z ~ x)", "more than one"),
        ("dagify(y ~ x", "never closed"),
        ("y ~ log(x)", "names joined by"),
        ("y ~ x*z\nx ~ w", "label"),
        ("level: 1\ny ~ x", "levels"),
    ],
)
def test_what_is_not_read_is_named(text, message):
    with pytest.raises(CqnbError, match=message):
        DAG(text)


@settings(max_examples=300)
@given(
    st.sampled_from([text for text, _ in READ]),
    st.text("()[]{}~*+-<>=,;:@%#&|'\"`\n\\ 01aE\0", max_size=3),
    st.floats(0, 1),
    st.integers(0, 9),
)
def test_damaged_text_gives_a_graph_or_an_error(text, noise, share, dropped):
    at = int(share * len(text))
    with contextlib.suppress(CqnbError):
        dag = DAG(text[:at] + noise + text[at + dropped :])
        assert DAG(dag.statement) == dag


def test_positions_keep_their_way_up():
    assert DAG(OLDER).positions["home town"] == (1, 0)
    assert list(DAG(OLDER).adjustment_sets()) == [{"home town"}]
    assert DAG(SCRIPT).positions == {"x": (0, -1), "y": (2, 1)}
    drawn = pygraphviz.AGraph(string="digraph { top -> bottom }")
    drawn.layout("dot")
    for source in (drawn, drawn.to_string(), nx.nx_agraph.from_agraph(drawn)):
        dag = DAG(source)
        assert dag.layout()["top"][1] < dag.layout()["bottom"][1]
    written = pygraphviz.AGraph(string=dag.to_dot())
    heights = [float(written.get_node(n).attr["pos"].split(",")[1]) for n in ("top", "bottom")]
    assert heights[0] > heights[1]


def test_graphviz_knows_and_shows_a_name_as_it_is():
    names = ["a\\b", "\\N", "&amp;", "two\\\\here", 'say "hi"']
    drawn = pygraphviz.AGraph(string=DAG.from_edges(nodes=names).to_dot())
    assert sorted(drawn.nodes()) == sorted(names)
    picture = ElementTree.fromstring(drawn.draw(format="svg", prog="dot"))
    assert sorted(text.text for text in picture.findall(".//{*}text")) == sorted(names)
    assert '"a\\b"' in DAG.from_edges(nodes=names).to_dagitty()


def test_custom_attributes_are_written_back():
    dag = DAG('dag { age [exogenous, unit="years old"] age -> y [beta=-.5] y <-> b [note] }')
    assert dag.to_dagitty() == (
        'dag {\nage [exogenous,unit="years old"]\nb\ny\nage -> y [beta="-.5"]\nb <-> y [note]\n}\n'
    )
    for twin in (DAG(dag.statement), DAG(json.dumps(dag.to_dict())), dag.subgraph(dag.nodes)):
        assert twin.attributes == dag.attributes
    assert dag.rename({"y": "a", "age": "old age"}).attributes.keys() == {
        "`old age`",
        "`old age` -> a",
        "a <-> b",
    }
    assert dag.subgraph(["age"]).attributes.keys() == {"age"}


@pytest.mark.parametrize(
    "journey",
    [
        lambda dag: nx.nx_agraph.from_agraph(pygraphviz.AGraph(string=dag.to_dot())),
        lambda dag: nx.DiGraph(nx.nx_agraph.from_agraph(pygraphviz.AGraph(string=dag.to_dot()))),
        lambda dag: nx.nx_agraph.to_agraph(dag.to_networkx()),
        lambda dag: nx.nx_agraph.from_agraph(nx.nx_agraph.to_agraph(dag.to_networkx())),
        lambda dag: "\n".join(nx.generate_gml(dag.to_networkx(), stringizer=str)),
        lambda dag: nx.parse_gml(nx.generate_gml(dag.to_networkx(), stringizer=str)),
        lambda dag: json.dumps(nx.node_link_data(dag.to_networkx(), edges="edges")),
        lambda dag: graphviz.Source(dag.to_dot()),
        DAG.to_graphviz,
        DAG.to_mermaid,
        DAG.to_dagitty,
    ],
)
def test_nothing_hidden_is_lost_on_a_journey(journey):
    assert DAG(journey(INSTRUMENT)).statement == INSTRUMENT.statement


@pytest.mark.parametrize(
    "marks",
    [
        {"observed": "no"},
        {"observed": False},
        {"observed": '"no"'},
        {"latent": "true"},
        {"latent": 1},
        {"roles": {"latents"}},
    ],
)
def test_marks_of_a_hidden_node(marks):
    graph = nx.DiGraph([("H", "T"), ("H", "R"), ("T", "R")])
    graph.add_node("H", **marks)
    graph.add_node("T", latent="false", observed="yes", pos="")
    assert DAG.from_networkx(graph) == DAG(HIDDEN)
    assert not DAG(graph).identify("T", "R")


def test_nodes_that_are_not_text_and_edges_with_kinds():
    graph = nx.MultiDiGraph([(0, (1, "a"))], confounds=[(0, 2)])
    graph.add_edges_from([(2, 3), (3, 2)], type="bidirected")
    graph.latents = {0}
    assert DAG(graph) == DAG("0 -> `(1, 'a')`; 0 <-> 2 <-> 3; 0 [latent]")


def test_the_defaults_of_graphviz_apply():
    text = "digraph { a -> b; node [latent=true]; edge [dir=both]; u -> a }"
    graph = nx.nx_agraph.from_agraph(pygraphviz.AGraph(string=text))
    assert DAG(graph) == DAG(text) == DAG("a -> b; a <-> u; u [latent]")


def test_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "study.v2").write_text("A -> B")
    assert DAG("study.v2") == DAG("A -> B") and DAG("study.v3").nodes == ("study.v3",)
    assert DAG(DAG("`a.dot`").statement).nodes == ("a.dot",)
    for content, message in [(b"", "no graph"), (b"\xff\xfe", "UTF-8"), (b"A ->", "In bad.dot")]:
        (tmp_path / "bad.dot").write_bytes(content)
        with pytest.raises(CqnbError, match=message):
            DAG("bad.dot")


def test_tikz_keeps_names_as_text_and_the_drawing_upright():
    dag = DAG("`50% \\\\input{x}` -> Y; Y <-> U; U [latent]")
    tikz = dag.replace(
        positions=dict(zip(dag.nodes, [(0, 0), (0, 100), (200, 0)], strict=True))
    ).to_tikz()
    assert r"(n0) at (0.00, 0.00) {50\% \textbackslash{}input\{x\}};" in tikz
    assert r"\node[plain, latent] (n1) at (0.00, -2.00) {U};" in tikz
    assert r"\draw[arrow] (n0) -- (n2);" in tikz and r"\draw[confound] (n1) .. controls" in tikz


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_tikz_compiles(tmp_path):
    odd = DAG.from_edges(nodes=[name for name in HOSTILE if name.isascii()] + ["Größe ≥ θ"])
    body = INSTRUMENT.replace(intervened="Z", adjusted="Y").to_tikz() + odd.to_tikz()
    head = r"\documentclass{article}\usepackage{tikz}\begin{document}"
    (tmp_path / "a.tex").write_text(head + body + r"\end{document}", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "a.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert result.returncode == 0, result.stdout[-500:]
