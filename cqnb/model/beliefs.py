"""What can be asked of a model and of a fit alike."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import partial, reduce
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cqnb.arrays import Floats, upper_tail
from cqnb.checks import Seed, generator, one_of, texts, whole
from cqnb.errors import CqnbError
from cqnb.graph import quote
from cqnb.query.questions import Conditions, Queries, questions
from cqnb.types.answers import Answers, summary
from cqnb.types.circuits.circuit import Circuit
from cqnb.types.data.cases import all_events, event_names
from cqnb.types.data.likelihood import factorize, occurs
from cqnb.types.parameters.dirichlet import dirichlet
from cqnb.types.parameters.listing import describe_types
from cqnb.types.parameters.specification import Specification

if TYPE_CHECKING:
    import xarray as xr

DRAWS = 4000
MAX_DRAWS = 10_000_000
_CHUNK = 1 << 22  # parameter values drawn at once
_USING = {
    **dict.fromkeys(["parameters", "parameter"], "parameters"),
    **dict.fromkeys(["priors", "prior"], "priors"),
    **dict.fromkeys(["posteriors", "posterior"], "posteriors"),
}


class Beliefs(ABC):
    """Queries at the parameter values, over the prior or, for a fit, over the posterior."""

    @property
    @abstractmethod
    def _specification(self) -> Specification: ...

    @property
    def _posterior(self) -> Floats | None:
        """Draws of every parameter, as (parameter, draw, chain)."""
        return None

    def _effective_size(self, values: Floats, using: str) -> float:
        return values.size

    def query(
        self,
        queries: Queries,
        given: Conditions = None,
        *,
        using: str | Sequence[str] | None = None,
        case_level: bool | Sequence[bool] = False,
        level: float = 0.95,
        draws: int = DRAWS,
        join_by: str = "|",
        seed: Seed = None,
    ) -> pd.DataFrame:
        """Answer a query, a list of them or a dict of label to query.

        ``using`` is ``"parameters"`` (a model's default), ``"priors"`` or ``"posteriors"`` (a
        fit's default). With ``case_level``, the answer is the belief about one new case that meets
        the condition. Lists of ``given``, ``using`` and ``case_level`` give a row for each
        combination. ``level`` is the interval's mass. ``draws`` and ``seed`` are for the prior.

        >>> import cqnb
        >>> model = cqnb.make_model("X -> Y").set_parameters({"Y.01": 0.7})
        >>> print(model.query("Y[X=1] - Y[X=0]")["mean"].round(3).item())
        0.6
        """
        model, tail = self._specification, upper_tail(level)
        scopes = np.atleast_1d(case_level).tolist()
        if not scopes or any(scope not in (True, False) for scope in scopes):
            raise CqnbError(f"case_level must be True, False or both, not {case_level!r}.")
        answers = Answers.compile(model, questions(model.layout.domains, queries, given, join_by))
        if any(scopes):
            for question in answers.questions:
                question.for_one_case()
        named = [] if using is None else texts("using", using)
        sources = [self._source(each) for each in named] or [self._source(None)]
        fractions = {
            source: answers.fractions(self.evaluate(answers.circuit, source, draws, seed))
            for source in sources
        }
        rows = []
        for (place, question), source, one_case in product(
            enumerate(answers.questions), sources, scopes
        ):
            above, below = (part[place] for part in fractions[source])
            effective = partial(self._effective_size, using=source)
            names = {"label": question.label, "query": question.query, "given": question.given}
            numbers = summary(above, below, bool(one_case), tail, effective)
            rows.append(names | {"using": source, "case_level": bool(one_case)} | numbers)
        return pd.DataFrame(rows)

    def query_draws(
        self,
        queries: Queries,
        given: str | None = None,
        *,
        using: str | None = None,
        draws: int = DRAWS,
        join_by: str = "|",
        seed: Seed = None,
    ) -> "xr.DataArray":
        """A query's value at each draw, as (chain, draw). Several queries add a ``label`` axis.

        A model draws from its prior, and a fit uses its posterior.
        """
        import xarray as xr

        model = self._specification
        answers = Answers.compile(model, questions(model.layout.domains, queries, given, join_by))
        outputs = self.evaluate(answers.circuit, self._source(using, "priors"), draws, seed)
        values = answers.values(outputs).transpose(2, 1, 0)
        labels = [question.label for question in answers.questions]
        axes = {"chain": range(values.shape[0]), "draw": range(values.shape[1]), "label": labels}
        result = xr.DataArray(values, axes, list(axes), name="query")
        single = isinstance(queries, str) and len(labels) == 1
        return result.squeeze("label", drop=True).rename(labels[0]) if single else result

    def event_probabilities(
        self,
        given: str | None = None,
        *,
        nodes: str | Sequence[str] | None = None,
        using: str | None = None,
        seed: Seed = None,
    ) -> pd.Series:
        """The mean probability of each pattern of values of ``nodes``, by default all of them.

        >>> import cqnb
        >>> cqnb.make_model("X -> Y").event_probabilities("X==1").to_dict()
        {'X0Y0': 0.0, 'X1Y0': 0.5, 'X0Y1': 0.0, 'X1Y1': 0.5}
        """
        model, source = self._specification, self._source(using)
        shown = model.nodes if nodes is None else model.dag.projection().select(nodes)
        events = all_events(np.array([node in shown for node in model.nodes]))
        names = pd.Index(event_names(model.nodes, events), name="event")
        (base,) = questions(model.layout.domains, "1", given)
        if base.conditions:
            asked = [base._replace(expression=occurs(model.nodes, event)) for event in events]
            answers = Answers.compile(model, asked)
            means = answers.values(self.evaluate(answers.circuit, source, DRAWS, seed)).mean((1, 2))
        else:
            factors = factorize(model.compiler(), events)
            outputs = self.evaluate(factors.circuit, source, DRAWS, seed)
            outputs = outputs.reshape(len(outputs), -1)
            chunks = np.array_split(outputs, 1 + len(events) * outputs.shape[1] // _CHUNK, axis=1)
            means = reduce(np.add, (factors.probabilities(chunk).sum(axis=1) for chunk in chunks))
            means /= outputs.shape[1]
        return pd.Series(means, names, name="probability")

    def type_shares(
        self, node: str, *, using: str | None = None, level: float = 0.95, seed: Seed = None
    ) -> pd.DataFrame:
        """The share of each of a node's types, with its meaning in words.

        A model draws from its prior, and a fit uses its posterior.
        """
        model, tail = self._specification, upper_tail(level)
        words = describe_types(model.layout.mechanism(node))["meaning"]
        whole(f"The number of {node}'s types", len(words), limit=4096)
        compiler = model.compiler()
        circuit = compiler.builder.finish(compiler.type_shares(node))
        source = self._source(using, "priors")
        shares = self.evaluate(circuit, source, DRAWS, seed).reshape(len(words), -1)
        low, high = np.quantile(shares, [1 - tail, tail], axis=1)
        numbers = {"mean": shares.mean(1), "sd": shares.std(1), "cred_low": low, "cred_high": high}
        return words.to_frame().assign(using=source, **numbers)

    def seeing_and_doing(
        self, x: str, y: str, *, using: str | None = None, seed: Seed = None
    ) -> pd.DataFrame:
        """Pr(y = 1) when ``x`` is seen to have each value, beside when it is set to that value."""
        cause, effect = (quote(self._specification.layout.mechanism(n).node) for n in (x, y))
        asked = {}
        for value in (0, 1):
            asked[f"Seeing {x} = {value}"] = f"{effect} :|: {cause}=={value}"
            asked[f"Doing {x} = {value}"] = f"{effect}[{cause}={value}]"
        return self.query(asked, using=using, seed=seed)

    def draw_parameters(self, seed: Seed = None) -> pd.Series:
        """One draw of all parameters: from a model's prior, or from a fit's posterior."""
        model, rng = self._specification, generator(seed)
        if self._posterior is None:
            values = dirichlet(model.alphas, model.layout.starts, 1, rng)[:, 0]
        else:
            values = self._posterior[:, *rng.integers(self._posterior.shape[1:])]
        return pd.Series(values, pd.Index(model.layout.names, name="name"), name="value")

    def evaluate(self, circuit: Circuit, source: str, draws: int, seed: Seed) -> Floats:
        """A circuit's outputs, as (output, draw, chain)."""
        model = self._specification
        if source == "parameters":
            return circuit.evaluate(model.values[:, None])[:, :, None]
        if source == "posteriors" and (posterior := self._posterior) is not None:
            outputs = circuit.evaluate(posterior.reshape(len(posterior), -1))
            return outputs.reshape(len(outputs), *posterior.shape[1:])
        draws = whole("draws", draws, minimum=2, limit=MAX_DRAWS)
        rng, alphas, width = generator(seed), model.alphas, max(1, _CHUNK // model.layout.size)
        chunks = [
            circuit.evaluate(dirichlet(alphas, model.layout.starts, min(width, draws - done), rng))
            for done in range(0, draws, width)
        ]
        return np.hstack(chunks)[:, :, None]

    def _source(self, using: str | None, default: str = "parameters") -> str:
        if using is None:
            return default if self._posterior is None else "posteriors"
        source = _USING[one_of("using", using, _USING)]
        if source == "posteriors" and self._posterior is None:
            raise CqnbError(
                "A model has no posterior. Query the fit that model.update(data) returns."
            )
        return source


def query_models(models: Mapping[str, Beliefs], queries: Queries, **options: Any) -> pd.DataFrame:
    """Ask the same queries of several named models or fits. The options are those of ``query``.

    >>> import cqnb
    >>> plain = cqnb.make_model("X -> Y")
    >>> models = {"any": plain, "monotonic": plain.set_restrictions(cqnb.decreasing("X", "Y"))}
    >>> cqnb.query_models(models, cqnb.ate("X", "Y"))[["model", "mean"]].round(2)
           model  mean
    0        any  0.00
    1  monotonic  0.33
    """
    named = models.values() if isinstance(models, Mapping) else []
    if not named or not all(isinstance(model, Beliefs) for model in named):
        raise CqnbError("Name the models or fits, as in {'before': model, 'after': fit}.")
    tables = {name: model.query(queries, **options) for name, model in models.items()}
    return pd.concat(tables, names=["model"]).reset_index("model").reset_index(drop=True)
