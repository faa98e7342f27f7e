"""What the editor's panel says, against the textbook answers."""

import pytest

from cqnb import DAG
from cqnb.widgets.editor.analysis import LISTED, analyze
from cqnb.widgets.editor.examples import EXAMPLES


def analysis(statement):
    return analyze(DAG(f"{statement}; X [exposure]; Y [outcome]"))


def listed(result, title):
    section = next(section for section in result["sections"] if section["title"] == title)
    return [finding["text"] for finding in section["findings"]]


@pytest.mark.parametrize(
    ("statement", "tone", "words"),
    [
        ("X -> Y", "good", "shows the total effect"),
        ("X; Y", "good", "no causal path"),
        ("X <- Z -> Y; X -> Y", "warn", "Adjust for Z."),
        ("X <- Z -> Y; X -> Y; Z [adjusted]", "good", "With Z held fixed"),
        ("X -> C <- Y; C [adjusted]", "warn", "Adjust for nothing instead"),
        ("X -> M -> Y; M [adjusted]", "warn", "M is a mediator"),
        ("X -> M -> Y; X -> Y; M [adjusted]", "warn", "What is left is the direct effect"),
        ("X -> M -> Y; X <-> Y", "warn", "front-door"),
        ("Y -> X", "warn", "Identified"),
        ("Z -> X -> Y; X <-> Y", "bad", "The instrument Z"),
        ("X -> Y; X <-> Y; X [intervened]", "good", "Under do(X)"),
        ("X -> {Y S}; S [selected]", "good", "No adjustment is needed"),
        ("X -> Y; X -> S <- W -> Y; S [selected]", "bad", "Y ← W → S"),
        ("X -> M -> Y; X <-> Y; Z -> {X S}; S [selected]", "bad", "other formulas are not sought"),
        ("X -> Y; X [latent]", "bad", "X is latent"),
    ],
)
def test_the_verdict(statement, tone, words):
    verdict = analysis(statement)["verdict"]
    assert verdict["tone"] == tone and words in f"{verdict['title']} {verdict['detail']}"


@pytest.mark.parametrize(
    ("name", "sets"),
    [
        ("Confounder", ["Age"]),
        ("Mediator", ["Adjust for nothing"]),
        ("Collider", ["Adjust for nothing"]),
        ("M-bias", ["Adjust for nothing"]),
        ("Several back doors", ["Ability, School", "Income, School"]),
        ("Instrument", []),
        ("Front door", []),
        ("Napkin", []),
    ],
)
def test_each_example_makes_its_point(name, sets):
    result = analyze(DAG(EXAMPLES[name]))
    assert listed(result, "Adjustment sets") == sets
    assert bool(listed(result, "Estimand")) == (name != "Instrument")


def test_astronomically_many_paths_are_cut_short_but_the_biasing_one_is_listed():
    layers = " -> ".join(f"{{a{n} b{n}}}" for n in range(40))
    result = analysis(f"X -> {layers} -> Y; X <- {' <- '.join(f'c{n}' for n in range(50))} -> Y")
    paths = next(section for section in result["sections"] if section["title"] == "Paths")
    assert paths["more"] and len(paths["findings"]) == LISTED
    assert "biasing" in {finding["tag"] for finding in paths["findings"]}


@pytest.mark.parametrize(
    ("statement", "notes"),
    [
        ("X <- A -> B -> Y <- X", {"A": None, "B": "most efficient"}),
        ("X <- A -> Y <- X; C -> Y", {"A": None, "A, C": "most efficient"}),
        ("X -> Y; B -> {X A}; A <-> Y", {"Adjust for nothing": None}),
    ],
)
def test_the_most_efficient_set_is_listed_and_marked(statement, notes):
    findings = analysis(statement)["sections"][0]["findings"]
    assert {finding["text"]: finding.get("note") for finding in findings} == notes


def test_reversible_arrows_are_listed_or_said_not_to_be_sought():
    assert listed(analysis("A -> X -> Y <- B"), "Reversible arrows") == ["A → X"]
    long = analysis("X <-> Y; " + " -> ".join(f"n{k}" for k in range(40)))
    assert long["sections"][-1]["about"].startswith("Not sought")
