"""The queries on the bench: those typed, and those picked by name for an exposure and outcome."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import filterfalse
from typing import Any, NamedTuple, TypeAlias

from cqnb.checks import texts
from cqnb.errors import CqnbError
from cqnb.graph import DAG, quote
from cqnb.query import named
from cqnb.query.domains import ANY_NUMBER, BINARY, Domains, Level
from cqnb.query.named import Query
from cqnb.query.parser import parse, rename
from cqnb.query.questions import Queries
from cqnb.query.syntax import Group, variables

Entry: TypeAlias = dict[str, Any]
"""A ``label`` and a ``text``, or a ``kind`` of named query. That is about its own ``nodes`` or,
with none, about the exposure and the outcome, perhaps ``via`` an instrument or a mediator."""

_MOST_VARIANTS = 3


class LabeledQuery(NamedTuple):
    """A query's text, which may hold a mistake, and its label, which may be empty."""

    label: str
    text: str


class Effect(NamedTuple):
    """The effect on ``y``, or on its having the ``outcome``, of ``x`` going through ``values``."""

    x: str
    y: str
    values: tuple[Level, ...] = (0, 1)
    outcome: Level | None = None

    @property
    def options(self) -> dict[str, Any]:
        """The options of a named query."""
        return {"values": self.values, "outcome": self.outcome}

    @property
    def query(self) -> Query:
        return named.ate(self.x, self.y, **self.options)


def _seeing(x: str, y: str, **_: object) -> Query:
    return Query(f"{quote(y)} :|: {quote(x)}==1", f"Chance of {y} when {x} is seen to be 1")


def _doing(x: str, y: str, **_: object) -> Query:
    return Query(f"{quote(y)}[{quote(x)}=1]", f"Chance of {y} when {x} is set to 1")


def _harmed(x: str, y: str, **options: Any) -> Query:
    return Query(named.decreasing(x, y, **options)[1:-1], f"Share for whom {x} prevents {y}")


def _wald(z: str, x: str, y: str, outcome: Level | None = None, **_: object) -> Query:
    return named.wald(z, x, y, outcome=outcome)


_KINDS: dict[str, Callable[..., Query]] = {
    "ate": named.ate,
    "att": named.att,
    "risk_ratio": named.risk_ratio,
    "odds_ratio": named.odds_ratio,
    "necessity": named.necessity,
    "sufficiency": named.sufficiency,
    "harmed": _harmed,
    "seeing": _seeing,
    "doing": _doing,
    "late": named.late,
    "wald": _wald,
    "direct": named.natural_direct,
    "indirect": named.natural_indirect,
}


def entries(queries: Queries, dag: DAG) -> list[Entry]:
    """Entries for a query, a list of them or a dict of label to query."""
    items: list[Any]
    if isinstance(queries, Mapping):
        labels, items = list(map(str, queries)), list(queries.values())
    else:
        one = isinstance(queries, str) or not isinstance(queries, Iterable)
        items = [queries] if one else list(queries)
        labels = [getattr(item, "label", "") for item in items]
    typed = [
        {"label": "" if label == text else label, "text": text}
        for label, text in zip(labels, texts("queries", items), strict=True)
    ]
    # Recognise the likes of cqnb.ate("X", "Y"), so that their labels follow a rename.
    known = {}
    if pair := _likely_roles(dag, typed):
        for offer in on_offer(dag, Effect(*pair), dict.fromkeys(dag.nodes, BINARY)):
            fixed = {"kind": offer["kind"], "nodes": _nodes(offer, *pair)}
            known[question(fixed)] = fixed
    return [known.get(question(entry), entry) for entry in typed]


def follows_roles(entry: Entry) -> bool:
    return "kind" in entry and "nodes" not in entry


def question(
    entry: Entry, effect: Effect | None = None, domains: Domains | None = None
) -> LabeledQuery:
    """An entry's label and text. One that follows the roles needs their ``effect``."""
    if "kind" not in entry:
        return LabeledQuery(entry["label"], entry["text"])
    if effect and follows_roles(entry):
        query = _KINDS[entry["kind"]](*_nodes(entry, effect.x, effect.y), **effect.options)
    else:
        query = _KINDS[entry["kind"]](*entry["nodes"]).spelled(domains or {})
    return LabeledQuery(query.label, str(query))


def _nodes(entry: Entry, x: str, y: str) -> list[str]:
    if "via" not in entry:
        return [x, y]
    return [entry["via"], x, y] if entry["kind"] in ("late", "wald") else [x, entry["via"], y]


def by_label(asked: Iterable[LabeledQuery]) -> dict[str, str]:
    """Queries as ``fit.query`` takes them. Labels that repeat are numbered."""
    queries: dict[str, str] = {}
    for place, (label, text) in enumerate(asked, 1):
        name = label or text
        queries[f"{name} ({place})" if name in queries else name] = text
    return queries


def renamed(entry: Entry, names: Mapping[str, str]) -> Entry:
    """The entry after nodes were renamed. Text that cannot be read stays as typed."""
    if follows_roles(entry):
        return entry | {"via": names[entry["via"]]} if entry.get("via") in names else entry
    if "kind" in entry:
        return entry | {"nodes": [names.get(node, node) for node in entry["nodes"]]}
    with suppress(CqnbError):
        return entry | {"text": rename(entry["text"], names)}
    return entry


def on_offer(dag: DAG, effect: Effect, domains: Domains) -> list[Entry]:
    """The named queries that make sense for this exposure and outcome."""
    dag, x, y = dag.projection(), effect.x, effect.y
    cause, result = (domains.get(node, ANY_NUMBER) for node in (x, y))
    is_event = result == BINARY or effect.outcome is not None
    suits = {
        "ate": True,
        "att": bool(cause.levels),
        "risk_ratio": is_event,
        "odds_ratio": is_event,
        "necessity": is_event and bool(cause.levels),
        "sufficiency": is_event and bool(cause.levels),
        "harmed": is_event,
        "seeing": cause == result == BINARY,
        "doing": cause == result == BINARY,
    }
    offers: list[Entry] = [{"kind": kind} for kind in suits if suits[kind]]
    instruments = [z for z in dag.parents(x) if z not in (y, *dag.parents(y))]
    for z in [z for z in instruments if domains.get(z) == BINARY][:_MOST_VARIANTS]:
        if cause.levels:
            offers.append({"kind": "late", "via": z})
        if not cause.labelled and not cause == result == BINARY:
            offers.append({"kind": "wald", "via": z})
    mediators = dag.ordered({*dag.descendants(x)} & {*dag.ancestors(y)})[:_MOST_VARIANTS]
    return offers + [{"kind": kind, "via": m} for m in mediators for kind in ("direct", "indirect")]


def average_effect(text: str) -> tuple[str, str] | None:
    """The cause and the outcome, if a query asks for one's average effect on the other."""
    expression, condition = parse(text)
    while isinstance(expression, Group):
        expression = expression.inner
    first = next(variables(expression), None)
    if condition or not first or len(first.settings) != 1:
        return None
    x, y = first.settings[0][0].text, first.name.text
    return (x, y) if x != y and expression == parse(named.ate(x, y))[0] else None


def with_roles(dag: DAG, asked: Sequence[Entry]) -> DAG:
    """The graph with its likeliest exposure and outcome marked, where it has none."""
    if (dag.exposure and dag.outcome) or not (pair := _likely_roles(dag, asked)):
        return dag
    return dag.replace(exposure=dag.exposure or pair[0], outcome=dag.outcome or pair[1])


def _likely_roles(dag: DAG, asked: Sequence[Entry]) -> tuple[str, str] | None:
    """The exposure and outcome: as marked, else as in a query, else the graph's last arrow."""
    nodes = [node for node in dag.observed if node not in dag.adjusted]
    exposures, outcomes = (
        [n for n in marked if n in nodes] for marked in (dag.exposure, dag.outcome)
    )
    pairs = [(x, y) for x in exposures for y in outcomes]
    for entry in filterfalse(follows_roles, asked):
        with suppress(CqnbError):
            for variable in variables(parse(question(entry).text)[0]):
                pairs += [(name.text, variable.name.text) for name, _ in variable.settings]
    graph = dag.projection()
    pairs += [("X", "Y"), *((x, y) for y in graph.nodes[::-1] for x in graph.parents(y)[::-1])]
    for x, y in pairs:
        fits = x in (exposures or nodes) and y in (outcomes or nodes)
        if fits and x != y:
            return x, y
    return None
