"""The queries on the bench: those typed, and those picked by name for an exposure and outcome."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

from cqnb.checks import texts
from cqnb.errors import CqnbError
from cqnb.graph import DAG, quote
from cqnb.query import named
from cqnb.query.named import Query
from cqnb.query.parser import parse, rename
from cqnb.query.questions import Queries
from cqnb.query.syntax import Group, variables

Entry: TypeAlias = dict[str, Any]  # a "label" and a "text", or a "kind" and its "nodes"

_MOST_VARIANTS = 3


class LabeledQuery(NamedTuple):
    """A query's text, which may hold a mistake, and its label, which may be empty."""

    label: str
    text: str


def _seeing(x: str, y: str) -> Query:
    return Query(f"{quote(y)} :|: {quote(x)}==1", f"Chance of {y} when {x} is seen to be 1")


def _doing(x: str, y: str) -> Query:
    return Query(f"{quote(y)}[{quote(x)}=1]", f"Chance of {y} when {x} is set to 1")


def _harmed(x: str, y: str) -> Query:
    return Query(named.decreasing(x, y)[1:-1], f"Share for whom {x} prevents {y}")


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
    pair = roles(dag, typed)
    known = {question(entry): entry for entry in on_offer(dag, *pair)} if pair else {}
    return [known.get(question(entry), entry) for entry in typed]


def question(entry: Entry) -> LabeledQuery:
    """An entry's label and text."""
    if "kind" not in entry:
        return LabeledQuery(entry["label"], entry["text"])
    query = _KINDS[entry["kind"]](*entry["nodes"])
    return LabeledQuery(query.label, str(query))


def by_label(asked: Iterable[LabeledQuery]) -> dict[str, str]:
    """Queries as ``fit.query`` takes them. Labels that repeat are numbered."""
    queries: dict[str, str] = {}
    for place, (label, text) in enumerate(asked, 1):
        name = label or text
        queries[f"{name} ({place})" if name in queries else name] = text
    return queries


def renamed(entry: Entry, names: Mapping[str, str]) -> Entry:
    """The entry after nodes were renamed. Text that cannot be read stays as typed."""
    if "kind" in entry:
        return entry | {"nodes": [names.get(node, node) for node in entry["nodes"]]}
    with suppress(CqnbError):
        return entry | {"text": rename(entry["text"], names)}
    return entry


def on_offer(dag: DAG, x: str, y: str) -> list[Entry]:
    """The named queries that make sense for this exposure and outcome."""
    dag = dag.projection()
    plain = ["ate", "att", "risk_ratio", "odds_ratio"]
    plain += ["necessity", "sufficiency", "harmed", "seeing", "doing"]
    offers = [(kind, [x, y]) for kind in plain]
    instruments = [z for z in dag.parents(x) if z != y and z not in dag.parents(y)]
    offers += [("late", [z, x, y]) for z in instruments[:_MOST_VARIANTS]]
    mediators = dag.ordered({*dag.descendants(x)} & {*dag.ancestors(y)})[:_MOST_VARIANTS]
    offers += [(kind, [x, m, y]) for m in mediators for kind in ("direct", "indirect")]
    return [{"kind": kind, "nodes": nodes} for kind, nodes in offers]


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


def roles(dag: DAG, asked: Sequence[Entry]) -> tuple[str, str] | None:
    """The exposure and outcome: as marked, else as in a query, else the graph's last arrow."""
    nodes = dag.observed
    exposures, outcomes = (
        [n for n in marked if n in nodes] for marked in (dag.exposure, dag.outcome)
    )
    pairs = [(x, y) for x in exposures for y in outcomes]
    for entry in asked:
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
