"""A model with all that it can do before it sees data."""

from collections.abc import Mapping, Sequence
from math import log10
from typing import Any, Self

import numpy as np
import pandas as pd

from cqnb.checks import Seed, generator, mapping, texts, whole
from cqnb.display import card, plain
from cqnb.errors import CqnbError, listing
from cqnb.graph import DAG
from cqnb.model.beliefs import Beliefs
from cqnb.query.binding import joiner
from cqnb.query.questions import questions
from cqnb.tables import Counts
from cqnb.types.data import simulation
from cqnb.types.data.cases import MAX_CELLS, MAX_EVENTS, Cases, as_frame
from cqnb.types.data.likelihood import factorize
from cqnb.types.data.reading import read_cases, read_rows
from cqnb.types.data.simulation import Reveal
from cqnb.types.parameters import listing as types
from cqnb.types.parameters.regraph import carry_over
from cqnb.types.parameters.selection import types_meeting
from cqnb.types.parameters.specification import Specification


class CausalModel(Specification, Beliefs):
    """Assumptions, queries, types and simulated data. ``cqnb.Model`` adds updating."""

    @property
    def _specification(self) -> Specification:
        return self

    def with_dag(
        self, dag: DAG | str, renames: Mapping[str, str] | None = None
    ) -> tuple[Self, list[str]]:
        """This model on an edited graph, and a note on each step that no longer has a meaning.

        >>> import cqnb
        >>> model = cqnb.make_model("X -> Y").set_priors({"Y.01": 3})
        >>> model.with_dag("X -> Y <- Z")[1]
        ['Dropped the prior on Y. Y now has other parents, and so other types.']
        """
        return carry_over(self, DAG(dag), renames or {})

    def set_confound(self, confounds: str | Sequence[str]) -> Self:
        """Add confounds such as ``"X <-> Y"``. Each conditional set starts from the node's own."""
        added = [DAG(text) for text in texts("confounds", confounds)]
        if any(graph.edges or not graph.confounds for graph in added):
            raise CqnbError("Write each confound as 'X <-> Y'.")
        pairs = [self.dag.select(pair) for graph in added for pair in graph.confounds]
        model, notes = self.with_dag(self.dag.replace(confounds=[*self.dag.confounds, *pairs]))
        if notes:
            raise CqnbError(f"Add the confound before the other steps. {notes[0]}")
        return model

    def describe_types(self, node: str) -> pd.DataFrame:
        """A guide to a node's labels: each one in words, and what each of its digits stands for.

        >>> import cqnb
        >>> cqnb.make_model("X -> Y").describe_types("Y").loc["01"].to_dict()
        {'meaning': 'X causes Y', 'X=0': 0, 'X=1': 1}
        """
        return types.describe_types(self.layout.mechanism(node))

    def matching_types(self, statement: str, *, join_by: str = "|") -> list[str]:
        """The labels of the nodal types that meet a statement about one node."""
        mechanism, meets = types_meeting(self.layout, statement, joiner(join_by))
        return [mechanism.labels[kind] for kind in np.flatnonzero(meets)]

    @property
    def n_causal_types(self) -> int:
        """The number of ways to combine one type of each node."""
        return types.count_causal_types(self.layout)

    def causal_types(
        self, query: str | None = None, given: str | None = None, *, join_by: str = "|"
    ) -> pd.DataFrame:
        """List the causal types that meet a condition, with their probability and query value.

        >>> import cqnb
        >>> listed = cqnb.make_model("X -> Y").causal_types("Y[X=1] > Y[X=0]", "X==1 & Y==1")
        >>> listed["value"].to_dict()
        {'X1.Y01': 1.0, 'X1.Y11': 0.0}
        """
        layout = self.layout
        (question,) = questions(
            self.layout.domains, "1" if query is None else query, given, join_by
        )
        listed = types.list_causal_types(layout)
        for condition in question.conditions:
            meets = types.value_in_cases(layout, listed, condition) == 1
            listed = {node: kinds[meets] for node, kinds in listed.items()}
        extra = {"probability": self.values[types.parameters_of(layout, listed)].prod(axis=0)}
        if query is not None:
            extra["value"] = types.value_in_cases(layout, listed, question.expression)
        table = types.label_types(layout, listed)
        return pd.concat([table, pd.DataFrame(extra, table.index)], axis=1)

    def realize_outcomes(self, do: Mapping[str, int] | None = None) -> pd.DataFrame:
        """The value of every node in every causal type, with the nodes in ``do`` set."""
        do = mapping("do", do, "{'X': 1}")
        for node, value in do.items():
            if self.layout.mechanism(node) and value not in (0, 1):
                raise CqnbError(f"{node!r} can only be set to 0 or 1, not {value!r}.")
        listed = types.list_causal_types(self.layout)
        index = types.label_types(self.layout, listed).index
        return pd.DataFrame(types.realize(self.layout, listed, do), index)

    def draw_types(self, n: int = 1, *, seed: Seed = None) -> pd.DataFrame:
        """The nodal types of ``n`` random cases at the parameter values."""
        n = whole("n", n, limit=MAX_CELLS // 10 // len(self.nodes))
        return types.label_types(self.layout, simulation.draw_types(self, n, generator(seed)))

    def make_data(
        self,
        n: int,
        *,
        given: str | None = None,
        reveal: Sequence[Reveal] | None = None,
        seed: Seed = None,
    ) -> pd.DataFrame:
        """Simulate ``n`` cases at the parameter values, all meeting ``given`` if there is one.

        With ``reveal``, only the values that those steps observe are kept.
        """
        rng = generator(seed)
        values = simulation.simulate(self, n, given, rng)
        if reveal is not None:
            values = simulation.reveal(self.layout, values, reveal, rng)
        return as_frame(self.nodes, values)

    def reveal(
        self,
        data: Any,
        steps: Sequence[Reveal],
        *,
        seed: Seed = None,
        counts: Counts = None,
    ) -> pd.DataFrame:
        """The part of a table of cases that a study with these steps would observe."""
        values, index = read_rows(data, self.nodes, counts=counts, domains=self.layout.domains)
        seen = simulation.reveal(self.layout, values, steps, generator(seed))
        return as_frame(self.nodes, seen).set_index(index)

    def read(
        self,
        data: Any,
        *,
        counts: Counts = None,
    ) -> Cases:
        """Data in any accepted form, as distinct patterns and their counts."""
        return read_cases(self.dag, data, counts=counts, domains=self.layout.domains)

    def collapse_data(
        self,
        data: Any,
        *,
        zeros: bool = True,
        counts: Counts = None,
    ) -> pd.DataFrame:
        """Count the cases by event. ``zeros`` adds the possible events that did not occur.

        >>> import cqnb
        >>> data = {"X": [1, 1, 0], "Y": [1, 1, None]}
        >>> cqnb.make_model("X -> Y").collapse_data(data, zeros=False)
          event strategy  count
        0  X1Y1       XY      2
        1    X0        X      1
        """
        cases = self.read(data, counts=counts)
        if not zeros or not cases.size:
            return cases.compact()
        listed = np.exp2(np.unique(cases.values >= 0, axis=0).sum(axis=1)).sum()
        whole("With zeros=True, the number of events", listed, limit=MAX_EVENTS)
        parts = [strategy.completed() for strategy in cases.strategies()]
        sizes = np.concatenate([part.counts for part in parts])
        cases = Cases(self.nodes, np.vstack([part.values for part in parts]), sizes)
        return cases.where(
            ~factorize(self.compiler(), cases.values).impossible() | (sizes > 0)
        ).compact()

    def expand_data(
        self,
        data: Any,
        *,
        counts: Counts = None,
    ) -> pd.DataFrame:
        """One row for each case, from counts of events."""
        return self.read(data, counts=counts).long()

    def to_python(self) -> str:
        """An expression that builds this model."""
        listed = f", nodal_types={dict(self.listed_types)!r}" if self.listed_types else ""
        calls = [f"cqnb.make_model({self.dag.statement!r}{listed})", *map(str, self.steps)]
        return calls[0] if len(calls) == 1 else "(\n    " + "\n    .".join(calls) + "\n)"

    def _facts(self) -> dict[str, object]:
        full = self.unrestricted.mechanisms
        sizes = [
            f"{node} {len(kinds)}"
            + (
                f" of {len(full[node].responses):,}"
                if len(kinds) < len(full[node].responses)
                else ""
            )
            for node, kinds in self.nodal_types.items()
        ]
        count = self.n_causal_types
        statement = self.dag.statement
        return {
            "Graph": statement if len(statement) <= 200 else f"{statement[:200]}…",
            "Nodal types": listing(sizes),
            "Causal types": f"{count:,}" if count < 10**12 else f"about 10^{round(log10(count))}",
            "Parameters": f"{self.layout.size:,}",
        }

    def __repr__(self) -> str:
        return plain("Causal model", self._facts())

    def _repr_html_(self) -> str:
        table = self.parameters.drop(columns=["node", "param_set", "nodal_type", "given"])
        return card("Causal model", self._facts(), table.round(4).rename_axis(None), index=True)
