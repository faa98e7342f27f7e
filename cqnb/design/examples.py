"""The models and queries of Humphreys and Jacobs, *Integrated Inferences*, chapters 13 and 14."""

from cqnb.model.model import Model, make_model
from cqnb.query.named import decreasing

_GRAPHS = {
    "Chain": "X -> M -> Y",
    "Confounded": "M -> X -> Y <- M",
    "Moderator": "X -> Y <- M",
    "Two-path": "X -> M -> Y <- X",
}


def book_models() -> dict[str, Model]:
    """Four graphs of X, M and Y, each without and with a ban on negative effects.

    Every type has alpha 0.5, except that a root has (100, 100).

    >>> list(book_models())[:3]
    ['Chain', 'Chain, monotonic', 'Confounded']
    """
    models = {}
    for name, statement in _GRAPHS.items():
        model = make_model(statement).set_priors(0.5)
        model = model.set_priors(100, node=[n for n in model.nodes if not model.parents(n)])
        models[name] = model
        models[f"{name}, monotonic"] = model.set_restrictions(
            [decreasing(*edge) for edge in model.dag.edges]
        )
    return models


def book_queries() -> dict[str, str]:
    """The average effect, the effect in two kinds of case, and whether it runs through M alone."""
    effect = "Y[X=1] - Y[X=0]"
    return {
        "ATE": effect,
        "Effect if X=1, Y=1": f"{effect} :|: X==1 & Y==1",
        "Effect if X=0, Y=1": f"{effect} :|: X==0 & Y==1",
        "Via M": "Y[X=0, M=M[X=1]] == Y[X=1, M=M[X=1]] :|: X==1 & Y==1 & Y[X=1] > Y[X=0]",
    }
