"""Clue selection: what to look for in one case."""

from collections.abc import Iterator, Mapping
from itertools import product

import numpy as np
import pandas as pd

from cqnb.arrays import number
from cqnb.design.evidence import UNSEEN, ClueTable
from cqnb.design.inquiry import Inquiry
from cqnb.design.relevance import Relevance
from cqnb.errors import CqnbError, listing
from cqnb.graph.names import Names
from cqnb.model.fit import Fit
from cqnb.model.model import Model
from cqnb.query.questions import Conditions, Queries
from cqnb.tables import MISSING


def select_clues(
    beliefs: Model | Fit,
    queries: Queries,
    given: Conditions = None,
    *,
    clues: Names | None = None,
    costs: Mapping[str, float] | None = None,
    using: str | None = None,
) -> pd.DataFrame:
    """The variance to expect, for a query about one case, after seeing each set of clues.

    ``given`` is what is known of the case, and the clues are by default all the other nodes.
    A model uses its parameters, or ``using="priors"``, and is exact. A fit averages over its
    posterior. ``useless`` marks the sets that d-separation shows to be no help whatever the
    parameters. ``costs`` gives each clue's price and adds a ``cost`` column.

    >>> model = cqnb.make_model("W -> X -> M -> Y").set_restrictions(cqnb.decreasing("M", "Y"))
    >>> table = select_clues(model, "Y[X=1] > Y[X=0]", given="X==1 & Y==1")
    >>> table[["clues", "expected_variance", "useless"]].round(3)
      clues  expected_variance  useless
    0  None              0.139    False
    1     W              0.139     True
    2     M              0.125    False
    3  W, M              0.125    False
    """
    inquiry = Inquiry.of(beliefs, queries, given)
    tied, rows = inquiry.draws(using) is inquiry.result and _ties_types(inquiry), []
    for question, (label, evidence) in zip(
        inquiry.questions, gather(inquiry, costs if clues is None else clues, using), strict=True
    ):
        relevance = Relevance(inquiry.model, question, tied)
        price = None if costs is None else prices(inquiry, evidence, costs)
        for subset in evidence.subsets():
            variance = evidence.expected_variance(subset)
            row = {"label": label, "clues": ", ".join(subset) or "None", "n": len(subset)}
            row |= {"expected_variance": variance, "reduction": evidence.reduction(variance)}
            row |= {"useless": bool(subset) and relevance.is_useless(subset)}
            rows.append(row | ({"cost": float(sum(price[c] for c in subset))} if price else {}))
    return pd.DataFrame(rows)


def clue_findings(
    beliefs: Model | Fit,
    queries: Queries,
    given: Conditions = None,
    *,
    clues: Names | None = None,
    using: str | None = None,
) -> pd.DataFrame:
    """The belief about one case after each finding that each set of clues can give.

    The arguments are those of ``select_clues``. Findings that cannot occur are left out.

    >>> model = cqnb.make_model("X -> M -> Y").set_restrictions(cqnb.decreasing("M", "Y"))
    >>> table = clue_findings(model, "Y[X=1] > Y[X=0]", given="X==1 & Y==1")
    >>> table[["finding", "probability", "mean"]].round(3)
      finding  probability   mean
    0    None        1.000  0.167
    1     M=0        0.333  0.000
    2     M=1        0.667  0.250
    """
    rows = []
    for label, evidence in gather(Inquiry.of(beliefs, queries, given), clues, using):
        for subset in evidence.subsets():
            places = (
                range(len(evidence.levels[c])) if c in subset else [UNSEEN] for c in evidence.clues
            )
            for state in product(*places):
                if probability := evidence.probability[state]:
                    seen = zip(evidence.clues, state, strict=True)
                    finding = ", ".join(
                        f"{c}={evidence.levels[c][place]}" for c, place in seen if c in subset
                    )
                    names = (label, ", ".join(subset) or "None", finding or "None")
                    rows.append(
                        (*names, probability, evidence.mean[state], evidence.variance[state])
                    )
    columns = ["label", "clues", "finding", "probability", "mean", "variance"]
    return pd.DataFrame(rows, columns=columns)


def gather(
    inquiry: Inquiry, clues: Names | None, using: str | None
) -> Iterator[tuple[str, ClueTable]]:
    """Each question's label and evidence."""
    for label, question in zip(inquiry.labels, inquiry.questions, strict=True):
        yield label, ClueTable.of(inquiry, question, clues, inquiry.draws(using))


def prices(inquiry: Inquiry, evidence: ClueTable, costs: Mapping[str, float]) -> dict[str, float]:
    """Each clue's cost, checked."""
    if not isinstance(costs, Mapping):
        raise CqnbError(f"costs must give each clue's price, as in {{'M': 1}}, not {costs!r}.")
    price = {
        inquiry.nodes(clue)[0]: number(f"The cost of {clue}", cost, minimum=0)
        for clue, cost in costs.items()
    }
    if missing := [clue for clue in evidence.clues if clue not in price]:
        raise CqnbError(f"costs has no price for {listing(missing)}. Give every clue one.")
    return price


def _ties_types(inquiry: Inquiry) -> bool:
    """Whether the data can have made beliefs about different nodes depend on each other."""
    return bool(inquiry.model.dag.projection().confounds) or any(
        np.any(study.cases.values == MISSING) or len(study.censored) for study in inquiry.studies
    )
