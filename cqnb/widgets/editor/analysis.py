"""What the panel says about a graph: the ``Analysis`` of ``js/src/editor/protocol.ts``."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from cqnb.errors import CqnbError, LimitError
from cqnb.graph import DAG, Estimand, Independence, Instrument, NodeSet, Path
from cqnb.graph.estimands.identification import UndecidedError
from cqnb.graph.names import in_plain_names
from cqnb.graph.reasoning.paths import Edge
from cqnb.graph.structure import Pair

T = TypeVar("T")
Json = dict[str, Any]

LISTED = 20
_LONGEST_FORMULA = 1000  # characters
_MOST_TURNED = 30  # nodes of a graph with hidden parts; the search would slow each edit
_UNDECIDED = "No adjustment undoes the selection, and other formulas are not sought."
_ARROWS = {"->": "→", "<-": "←", "<->": "↔"}


def analyze(drawn: DAG) -> Json:
    """The verdict, the edges to colour and the lists, all for the graph that do() leaves."""
    dag = drawn.do(drawn.intervened) if drawn.intervened else drawn
    analysis: Json = {"verdict": _next_step(dag), "causal": [], "biasing": [], "sections": []}
    if dag.exposure and dag.outcome:
        try:
            analysis = _effect(dag)
        except CqnbError as error:  # such as imported roles that contradict each other
            analysis["verdict"] = _verdict("bad", "This question cannot be asked", str(error))
    if len(dag.nodes) > 1:
        analysis["sections"].append(
            _section(
                "Implied independencies",
                "If the graph is right, the data will show each of these.",
                "None: no data could contradict this graph in that way.",
                dag.implied_independencies(one_per_pair=True),
                _independence,
            )
        )
    if dag.edges:
        analysis["sections"].append(_reversible_arrows(dag))
    return analysis


def _reversible_arrows(dag: DAG) -> Json:
    arrows: Sequence[Pair] = ()
    if_empty = "Not sought: the graph is too large, given its hidden causes."
    if len(dag.nodes) <= _MOST_TURNED or not (dag.confounds or dag.latent or dag.selected):
        with suppress(LimitError):
            arrows = dag.reversible_edges()
            if_empty = "None: reversing arrows between measured nodes changes what data would show."
    about = "Data could not tell these from their reverse, so their direction rests on you."
    return _section("Reversible arrows", about, if_empty, arrows, _reversible)


def _reversible(arrow: Pair) -> Json:
    a, b = arrow
    why = f"Some graph with {b} → {a} implies the same independencies."
    return _finding(f"{a} → {b}", why, nodes=arrow, edges=[(a, "->", b)])


def open_edges(dag: DAG) -> tuple[Iterable[Edge], Iterable[Edge]]:
    """The edges of open causal paths and of open biasing paths, if a question can be asked."""
    if dag.exposure and dag.outcome:
        with suppress(CqnbError):
            return dag.do(dag.intervened).path_edges(given=dag.adjusted)
    return (), ()


def _effect(dag: DAG) -> Json:
    causal, biasing = dag.path_edges(given=dag.adjusted)
    sets, estimand = dag.adjustment_sets(), None
    with suppress(UndecidedError):
        estimand = dag.identify()
    sought = len(dag.exposure + dag.outcome) == 2 and not dag.selected
    instruments: Sequence[Instrument] = dag.instruments() if sought else []
    if dag.is_adjustment_set():
        verdict = _unbiased(dag, has_effect=bool(causal))
    else:
        verdict = _biased(dag, sets, estimand, instruments)
    sections = _sections(dag, sets, estimand, instruments)
    edges = {"causal": sorted(causal), "biasing": sorted(biasing)}
    return {"verdict": verdict, **edges, "sections": sections}


def _sections(
    dag: DAG, sets: Sequence[NodeSet], estimand: Estimand | None, instruments: Sequence[Instrument]
) -> list[Json]:
    """The lists about the effect, the most useful first and the empty ones last."""
    x, y = _words(dag.exposure), _words(dag.outcome)
    shown, efficient = list(sets[: LISTED + 1]), None
    with suppress(LimitError):
        efficient = dag.efficient_adjustment_set()
    if efficient is not None and efficient not in shown[:LISTED]:
        shown.insert(LISTED - 1, efficient)
    adjusting = _section(
        "Adjustment sets",
        "Each removes the bias. Click to apply.",
        "No set of measured nodes removes the bias.",
        shown,
        partial(_adjustment, dag, efficient=efficient),
    )
    paths = _section(
        "Paths", "Point at one to see why.", f"Nothing connects {x} and {y}.", _paths(dag), _path
    )
    formula = _section(
        "Estimand",
        "The effect, in terms that data can give.",
        _UNDECIDED if estimand is None else _with_arrows(estimand.reason),
        [estimand] if estimand else [],
        _formula,
    )
    instrumental = _section(
        "Instruments",
        f"Each is linked to {y} only through {x}.",
        "None. An instrument is linked to a single outcome only through a single exposure.",
        instruments,
        partial(_instrument, dag),
    )
    first, third = (adjusting, formula) if sets else (formula, adjusting)
    sections = [first, paths, third] if dag.selected else [first, paths, third, instrumental]
    if _has_direct_and_indirect_effect(dag):
        sections.append(
            _section(
                "Sets for the direct effect",
                "Each blocks every path but the direct arrow.",
                "No set of measured nodes isolates the direct arrow.",
                dag.adjustment_sets(effect="direct"),
                partial(_adjustment, dag),
            )
        )
    return sorted(sections, key=lambda section: not section["findings"])


def _next_step(dag: DAG) -> Json:
    if len(dag.nodes) < 2:
        detail = "A node is a variable, and an arrow says that one may cause another."
        return _verdict("neutral", "Draw what causes what", detail)
    roles = {"an exposure": dag.exposure, "an outcome": dag.outcome}
    missing = _words([role for role, nodes in roles.items() if not nodes])
    detail = "Then see whether data could reveal the effect, and what to adjust for."
    return _verdict("neutral", f"Choose {missing}", detail)


def _unbiased(dag: DAG, *, has_effect: bool) -> Json:
    x, y = _words(dag.exposure), _words(dag.outcome)
    title = "This adjustment is unbiased" if dag.adjusted else "No adjustment is needed"
    conditions = [f"under do({', '.join(dag.intervened)})"] if dag.intervened else []
    if dag.adjusted:
        conditions.append(f"with {_words(dag.adjusted)} held fixed")
    opening = _sentence(f"{_words(conditions)}, comparing" if conditions else "comparing")
    result = "the total effect" if has_effect else "no effect, as no causal path joins them"
    return _verdict("good", title, f"{opening} {y} across values of {x} shows {result}.")


def _biased(
    dag: DAG, sets: Sequence[NodeSet], estimand: Estimand | None, instruments: Sequence[Instrument]
) -> Json:
    if sets:
        title = "This adjustment is biased" if dag.adjusted else "A plain comparison is biased"
        remedy = f"Adjust for {_words(sets[0])}{' instead' if dag.adjusted else ''}."
        return _verdict("warn", title, f"{_fault(dag)} {remedy}")
    if estimand is None:
        return _verdict("bad", "No adjustment removes the bias", _UNDECIDED)
    if not (estimand or estimand.hedge):
        return _verdict("bad", "Selection biases the effect", _with_arrows(estimand.reason))
    if estimand:
        return _verdict("warn", "Identified, but not by adjustment", estimand.reason)
    x, y = _words(dag.exposure), _words(dag.outcome)
    detail = f"No amount of data can tell the effect of {x} on {y} from bias."
    if instruments:
        detail += f" The instrument {instruments[0].node} can still narrow it down."
    return _verdict("bad", "The effect is not identified", detail)


def _fault(dag: DAG) -> str:
    """Why the adjusted nodes do not give the total effect."""
    check = dag.is_adjustment_set()
    fault = f"The path {_route(check.path)} is open." if check.path else check.reason
    if _has_direct_and_indirect_effect(dag) and dag.is_adjustment_set(effect="direct"):
        return f"{fault} What is left is the direct effect, not the total."
    return fault


def _has_direct_and_indirect_effect(dag: DAG) -> bool:
    if dag.selected:  # direct effects are not sought under selection
        return False
    direct = any(a in dag.exposure and b in dag.outcome for a, b in dag.edges)
    return direct and not set(dag.descendants(dag.exposure)).isdisjoint(dag.ancestors(dag.outcome))


def _paths(dag: DAG) -> list[Path]:
    """The shortest paths of each kind, so that the many of one cannot crowd out another."""
    searches = [(dag, False), (dag, True), (dag.cut(out_of=dag.exposure), True)]
    found: dict[tuple[Edge, ...], Path] = {}
    for graph, open_only in searches:
        for path in graph.paths(given=dag.adjusted, open_only=open_only)[: LISTED + 1]:
            found.setdefault(path.edges, path)
    causal = [path for path in found.values() if path.is_open and path.is_causal]
    others = [path for path in found.values() if path not in causal]
    others.sort(key=lambda path: (not path.is_open, len(path.nodes)))
    shown = max(LISTED // 4, LISTED - len(others))
    return causal[:shown] + others + causal[shown:]


def _path(path: Path) -> Json:
    tag = "blocked" if not path.is_open else "causal" if path.is_causal else "biasing"
    blockers = [junction.node for junction in path.junctions if junction.blocks]
    openers = [junction.opened_by for junction in path.junctions if junction.opened_by]
    why = _sentence(in_plain_names(path.reason)) + "."
    return _finding(_route(path), why, tag, path.nodes, path.edges, blockers or openers)


def _adjustment(dag: DAG, nodes: NodeSet, efficient: NodeSet | None = None) -> Json:
    tag = "applied" if nodes == set(dag.adjusted) else "apply"
    text = ", ".join(nodes) or "Adjust for nothing"
    lit = dag.exposure + dag.outcome if nodes else ()
    finding = _finding(text, tag=tag, nodes=lit, pivots=nodes) | {"adjust": list(nodes)}
    if nodes == efficient:
        why = "No other set gives a more precise estimate in a large sample."
        finding |= {"note": "most efficient", "why": why}
    return finding


def _formula(estimand: Estimand) -> Json:
    text = str(estimand)
    if len(text) > _LONGEST_FORMULA:
        text = "The formula is too long to show here: see editor.dag.identify()."
    return _finding(text) | {"formula": True}


def _instrument(dag: DAG, instrument: Instrument) -> Json:
    node, given = instrument
    text = f"{node}, given {_words(given)}" if given else node
    return _finding(text, nodes=[*dag.exposure, *dag.outcome, *given], pivots=[node])


def _independence(claim: Independence) -> Json:
    text, why = f"{claim.x} ⊥ {claim.y}", f"{claim.x} says nothing about {claim.y}"
    if claim.given:
        text, why = f"{text} | {', '.join(claim.given)}", f"{why}, given {_words(claim.given)}"
    return _finding(text, f"{why}.", nodes=[claim.x, claim.y], pivots=claim.given)


def _verdict(tone: str, title: str, detail: str) -> Json:
    return {"tone": tone, "title": title, "detail": in_plain_names(detail)}


def _section(
    title: str, about: str, if_empty: str, items: Sequence[T], finding: Callable[[T], Json]
) -> Json:
    first = items[: LISTED + 1]
    return {
        "title": title,
        "about": about if first else in_plain_names(if_empty),
        "findings": [finding(item) for item in first[:LISTED]],
        "more": len(first) > LISTED,
    }


def _finding(
    text: str,
    why: str = "",
    tag: str = "",
    nodes: Iterable[str] = (),
    edges: Iterable[Edge] = (),
    pivots: Iterable[str] = (),
) -> Json:
    part = {"nodes": list(nodes), "edges": list(edges), "pivots": list(pivots)}
    return {"text": text, "why": why, "tag": tag, **part}


def _route(path: Path) -> str:
    steps = zip(path.arrows, path.nodes[1:], strict=True)
    return path.nodes[0] + "".join(f" {_ARROWS[arrow]} {node}" for arrow, node in steps)


def _with_arrows(text: str) -> str:
    for written, drawn in _ARROWS.items():
        text = text.replace(f" {written} ", f" {drawn} ")
    return text


def _words(names: Iterable[str]) -> str:
    *others, last = list(names) or ["nothing"]
    return f"{', '.join(others)} and {last}" if others else last


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:]
