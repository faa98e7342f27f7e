"""Which assumption the data contradict, when no shares of types give the data's own shares.

A sample never meets an equality exactly, so those count only when missed by more than chance.
"""

from dataclasses import replace

import numpy as np

from cqnb.bounds.relaxation import Relaxation
from cqnb.errors import CqnbError, LimitError, listing
from cqnb.graph.data.independence import independence_tests
from cqnb.tables import MISSING
from cqnb.types.bounds.relaxations import Knowledge
from cqnb.types.data.cases import Cases
from cqnb.types.data.study import Study
from cqnb.types.parameters.records import to_call
from cqnb.types.parameters.selection import select
from cqnb.types.parameters.specification import Specification
from cqnb.types.parameters.steps import Restriction

ALPHA = 0.001  # for the tests of all the graph's independencies together
_MAX_TESTED = 12  # nodes

_REMEDY = (
    "So there are no bounds at the data's own shares. Drop that assumption or, if the gap may be "
    "chance, use model.update(data).bounds(), which allows for chance."
)


def refuse_contradictions(knowledge: Knowledge, study: Study) -> None:
    """Raise if the data contradict the graph or a restriction, and say which."""
    if not len(study.censored):
        _refuse_dependence(knowledge, study.cases)
    for relaxation, _ in knowledge.views:
        restricted = {node for each in relaxation.restrictions for node in each.owners}
        for group in relaxation.groups:
            slack = _chance_error(relaxation, group, study.cases)
            if (len(group) > 1 or group[0] in restricted) and not _fits(relaxation, group, slack):
                culprit = _culprit(knowledge, relaxation, group, slack)
                raise CqnbError(f"The data contradict {culprit}. {_REMEDY}")


def _refuse_dependence(knowledge: Knowledge, cases: Cases) -> None:
    shown = np.flatnonzero((cases.values != MISSING).all(axis=0))[:_MAX_TESTED]
    if len(shown) < 2:
        return
    counts = "count" + "_" * max(map(len, cases.nodes))  # a name that no node has
    columns = {cases.nodes[place]: cases.values[:, place] for place in shown}
    kinds = dict.fromkeys(columns, "category")
    graph = knowledge.obeyed.replace(latent=knowledge.obeyed.rank.keys() - columns)
    tests = independence_tests(graph, columns | {counts: cases.counts}, ALPHA, True, counts, kinds)
    if tests["rejected"].any():
        worst = tests.sort_values("p_adjusted").iloc[0]
        raise CqnbError(
            f"The data contradict the graph's independence {worst['independence']} (p < {ALPHA}), "
            f"as if it lacked an arrow or a confound. {_REMEDY}"
        )


def _chance_error(relaxation: Relaxation, group: tuple[str, ...], cases: Cases) -> float:
    """Four standard errors of a share among the fewest cases with one setting of the parents."""
    parents = {parent for node in group for parent in relaxation.graph.parents_of[node]}
    columns = [node in parents and node in relaxation.seen for node in cases.nodes]
    kinds = np.unique(cases.values[:, columns], axis=0, return_inverse=True)[1].ravel()
    return 2 / np.sqrt(np.bincount(kinds, cases.counts).min())


def _fits(relaxation: Relaxation, group: tuple[str, ...], slack: float) -> bool:
    try:
        return all(b.misfit <= slack and b.is_feasible for b in relaxation.blocks(group))
    except LimitError:
        return True  # too large to check; a query that reads this group is refused


def _culprit(
    knowledge: Knowledge, relaxation: Relaxation, group: tuple[str, ...], slack: float
) -> str:
    if not _fits(replace(relaxation, restrictions=()), group, slack):
        graph = relaxation.graph
        causes = graph.ordered({p for node in group for p in graph.parents_of[node]} - {*group})
        absent = [
            f"{cause} -> {node}"
            for cause in causes
            for node in group
            if cause not in graph.parents_of[node] and node not in graph.ancestors(cause)
        ]
        return (
            f"the graph, by breaking an instrumental inequality on {listing(group)}: it assumes "
            f"no arrow {listing(absent)}, and no confound of {listing(causes)} with those nodes"
        )
    own = [each for each in relaxation.restrictions if each.owners[-1] in group]
    alone = [e for e in own if not _fits(replace(relaxation, restrictions=[e]), group, slack)]
    return " and ".join(_wording(knowledge.model, each.owners[-1]) for each in alone or own)


def _wording(model: Specification, node: str) -> str:
    """The steps that rule out some of a node's types."""
    calls = [
        to_call(step)
        for step in model.steps
        if isinstance(step, Restriction)
        and any(holder == node for item in select(model.outlines, step) for holder, _ in item.picks)
    ]
    return f"what the model rules out for {node}" + (f", by {listing(calls, 3)}" if calls else "")
