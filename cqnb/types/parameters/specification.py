"""A causal model as a graph plus steps: restrictions, priors and parameter values."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cqnb.checks import mapping, one_of, texts
from cqnb.errors import CqnbError, listing
from cqnb.graph import DAG
from cqnb.types.circuits.compiler import Compiler
from cqnb.types.circuits.mechanism import ABSENT
from cqnb.types.parameters.layout import Layout
from cqnb.types.parameters.priors import default_alphas, legacy_alphas
from cqnb.types.parameters.selection import joined, select, selectors

DISTRIBUTIONS = {"uniform": 1.0, "jeffreys": 0.5, "certainty": 10_000.0, "default": np.nan}
DISTRIBUTIONS["legacy"] = -np.inf
MIN_ALPHA, MAX_ALPHA = 1e-6, 1e9

Texts = str | Sequence[str]
Labels = Mapping[str, Texts] | Texts
Values = float | Sequence[float] | Mapping[str, float] | pd.Series | NDArray[np.floating]


class Step(NamedTuple):
    """One call of a ``set_*`` method, with arguments that JSON can hold."""

    method: str
    arguments: dict[str, Any]

    def __str__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.arguments.items())
        return f"{self.method}({arguments})"


@dataclass(frozen=True, eq=False, repr=False)
class Specification:
    """What a model assumes. Every ``set_*`` method returns a new one."""

    dag: DAG
    listed_types: Mapping[str, Sequence[str]]
    _steps: tuple[Step, ...]
    # Selectors read the unrestricted layout, and the three arrays follow its numbering.
    unrestricted: Layout
    _kept: NDArray[np.bool_]
    _alpha: NDArray[np.float64]  # NaN where the default holds
    _value: NDArray[np.float64]

    @classmethod
    def of(cls, dag: DAG, nodal_types: Mapping[str, Texts] | None = None) -> Self:
        """The model of a graph before any step."""
        if not dag.observed:
            raise CqnbError("A model needs a node that is not latent. Try 'X -> Y'.")
        given = mapping("nodal_types", nodal_types, "{'Y': ['01', '11']}")
        listed = {node: texts("nodal_types", each) for node, each in given.items()}
        layout = Layout.of(dag.projection(), listed)
        ones = np.ones(layout.size)
        return cls(dag, listed, (), layout, ones > 0, ones * np.nan, ones)

    def set_restrictions(
        self,
        statement: Texts | None = None,
        *,
        labels: Mapping[str, Texts] | None = None,
        names: Texts | None = None,
        given: Texts | None = None,
        keep: bool = False,
        join_by: str | None = None,
    ) -> Self:
        """Rule out the types that match or, with ``keep``, those that do not.

        Choose types by ``statement``, by ``labels`` such as ``{"Y": ["?0"]}`` or by parameter
        ``names``; ``given`` limits the cut to some conditional sets. A parent that a statement
        leaves out means "for some value" when dropping and "for every value" when keeping,
        unless ``join_by`` says ``"|"`` or ``"&"``.

        >>> import cqnb
        >>> cqnb.make_model("X -> Y").set_restrictions("Y[X=1] < Y[X=0]").nodal_types["Y"]
        ('00', '01', '11')
        """
        if statement is None and labels is None and names is None:
            raise CqnbError("Say which types to rule out: by statement, by labels or by names.")
        used = selectors(
            statement=statement, labels=labels, names=names, given=given, join_by=join_by
        )
        default: dict[str, Any] = {"join_by": "&" if keep else "|"}
        matches = select(self.unrestricted, **default | used)
        kept = self._kept.copy()
        # Kept statements must all hold, whereas kept labels and names add up.
        for group in [[match] for match in matches] if "statement" in used else [matches]:
            chosen, among = joined(m.chosen for m in group), joined(m.among for m in group)
            kept[np.setdiff1d(among, chosen) if keep else chosen] = False
        model = self._after("set_restrictions", used | ({"keep": True} if keep else {}), _kept=kept)
        return model._with_valid_priors()

    def set_priors(
        self,
        alphas: Values | None = None,
        *,
        distribution: str | None = None,
        node: Texts | None = None,
        statement: Texts | None = None,
        labels: Labels | None = None,
        names: Texts | None = None,
        param_set: Texts | None = None,
        given: Texts | None = None,
        join_by: str | None = None,
    ) -> Self:
        """Set Dirichlet alphas: one number, one for each selected parameter, or a dict by name.

        ``distribution`` names an alpha instead: ``"uniform"`` (1), ``"jeffreys"`` (0.5),
        ``"certainty"`` (10,000), ``"default"`` or ``"legacy"``. Selectors combine by "and".

        >>> import cqnb
        >>> cqnb.make_model("X -> Y").set_priors([1, 1, 3, 1], node="Y").alphas
        array([1., 1., 1., 1., 3., 1.])
        """
        if isinstance(alphas, str) and distribution is None:
            alphas, distribution = None, alphas
        if (alphas is None) == (distribution is None):
            raise CqnbError("Give either alphas or a distribution, such as 'jeffreys'.")
        used = selectors(
            statement=statement, labels=labels, names=names, node=node,
            param_set=param_set, given=given, join_by=join_by,
        )  # fmt: skip
        alpha = self._alpha.copy()
        if distribution is not None:
            used["distribution"] = one_of("distribution", distribution, DISTRIBUTIONS)
            alpha[self.assign(1, used)[0]] = DISTRIBUTIONS[used["distribution"]]
        else:
            used = {"alphas": _numbers("alphas", alphas)} | used
            chosen, numbers = self.assign(used["alphas"], used)
            if ((numbers > 0) & (numbers < MIN_ALPHA) | (numbers > MAX_ALPHA)).any():
                raise CqnbError(f"An alpha must be 0 or from {MIN_ALPHA:g} to {MAX_ALPHA:g}.")
            alpha[chosen] = numbers
        return self._after("set_priors", used, _alpha=alpha)._with_valid_priors()

    def set_parameters(
        self,
        values: Values,
        *,
        node: Texts | None = None,
        statement: Texts | None = None,
        labels: Labels | None = None,
        names: Texts | None = None,
        param_set: Texts | None = None,
        given: Texts | None = None,
        join_by: str | None = None,
        normalize: bool = True,
    ) -> Self:
        """Set the shares used by ``using="parameters"`` and ``make_data``, chosen as for priors.

        Values for a whole set are scaled to sum to 1. Values for part of one stay as given and
        the others share what is left or, with ``normalize=False``, all are scaled together.

        >>> import cqnb
        >>> cqnb.make_model("X -> Y").set_parameters({"Y.01": 0.7}).values.round(2)
        array([0.5, 0.5, 0.1, 0.1, 0.7, 0.1])
        """
        used = {"values": _numbers("values", values)} | selectors(
            statement=statement, labels=labels, names=names, node=node,
            param_set=param_set, given=given, join_by=join_by,
        )  # fmt: skip
        chosen, numbers = self.assign(used["values"], used)
        fixed = np.full(len(self._value), np.nan)
        fixed[chosen] = numbers
        value = self._value.copy()
        value[self.survivors] = self._shares(fixed[self.survivors], normalize)
        options = {} if normalize else {"normalize": False}
        return self._after("set_parameters", used | options, _value=value)

    def apply(self, steps: Sequence[Step]) -> Self:
        """The model after more steps."""
        model = self
        for method, arguments in steps:
            name = one_of("step", method, ["set_restrictions", "set_priors", "set_parameters"])
            model = getattr(model, name)(**arguments)
        return model

    @property
    def steps(self) -> tuple[Step, ...]:
        """The ``set_*`` calls that made this model."""
        return deepcopy(self._steps)

    @property
    def nodes(self) -> tuple[str, ...]:
        """The nodes that are not latent, causes first."""
        return self.dag.projection().nodes

    def parents(self, node: str) -> tuple[str, ...]:
        """A node's parents, in the order that its type labels use."""
        return self.layout.mechanism(node).parents

    @property
    def nodal_types(self) -> dict[str, tuple[str, ...]]:
        """The labels of the types that each node has left."""
        return {node: mechanism.labels for node, mechanism in self.layout.mechanisms.items()}

    @property
    def parameters(self) -> pd.DataFrame:
        """One row for each parameter, indexed by name."""
        sets, of = self.layout.sets, self.layout.set_of
        labels = self.nodal_types
        columns = {
            "node": np.array([group.node for group in sets], dtype=object)[of],
            "param_set": np.array([group.name for group in sets], dtype=object)[of],
            "nodal_type": [labels[group.node][kind] for group in sets for kind in group.types],
            "given": np.array([", ".join(group.conditions) for group in sets], dtype=object)[of],
            "value": self.values,
            "alpha": self.alphas,
        }
        return pd.DataFrame(columns, index=pd.Index(self.layout.names, name="name"))

    @property
    def alphas(self) -> NDArray[np.float64]:
        """Each parameter's Dirichlet alpha."""
        alpha = self._alpha[self.survivors]
        alpha = np.where(np.isneginf(alpha), legacy_alphas(self.layout), alpha)
        return np.where(np.isnan(alpha), default_alphas(self.layout), alpha)

    @property
    def values(self) -> NDArray[np.float64]:
        """Each parameter's value."""
        return _normalized(self.layout, self._value[self.survivors])

    @property
    def layout(self) -> Layout:
        return self._restricted[0]

    @property
    def survivors(self) -> NDArray[np.intp]:
        """Each parameter's number in the unrestricted layout."""
        return self._restricted[1]

    def compiler(self, weights: NDArray[np.float64] | None = None) -> Compiler:
        """A new compiler for this model, in which types with a weight of 0 cannot occur."""
        mechanisms = self.layout.mechanisms
        if weights is not None and not weights.all():
            mechanisms = {
                node: replace(old, index=np.where(weights[old.index] > 0, old.index, ABSENT))
                for node, old in mechanisms.items()
            }
        return Compiler(mechanisms, self.layout.size)

    def assign(
        self, numbers: Any, arguments: Mapping[str, Any]
    ) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """The parameters that a step selects, numbered as if unrestricted, and their numbers."""
        used = {name: arguments[name] for name in _SELECTORS if name in arguments}
        if isinstance(numbers, Mapping):
            if used.keys() & {"statement", "labels", "names"}:
                raise CqnbError("A dict names its own parameters. Leave out the other selector.")
            own = "".join(f"{node}." for node in used.get("node", [])[:1])  # may be left out
            used["names"] = [name if name.strip("01? ") else own + name for name in numbers]
        alive = np.zeros(len(self._kept), dtype=bool)
        alive[self.survivors] = True
        groups = []
        for item, chosen, _ in select(self.unrestricted, **used):
            groups.append(chosen[alive[chosen]])
            if not len(groups[-1]):
                raise CqnbError(f"The restrictions have ruled out {item!r}.")
        if isinstance(numbers, Mapping):
            return joined(groups), np.repeat(list(numbers.values()), list(map(len, groups)))
        chosen = pd.unique(joined(groups))
        if not isinstance(numbers, list):
            return chosen, np.full(len(chosen), float(numbers))
        if len(numbers) == len(chosen):
            return chosen, np.array(numbers)
        return self._for_each_set(chosen, np.array(numbers))

    def _for_each_set(
        self, chosen: NDArray[np.intp], numbers: NDArray[np.float64]
    ) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """One number for each type of a confounded node serves all of its conditional sets."""
        table = self.parameters.iloc[np.searchsorted(self.survivors, chosen)]
        codes, types = pd.factorize(table["nodal_type"])
        if table["node"].nunique() == 1 and len(types) == len(numbers):
            return chosen, numbers[codes]
        raise CqnbError(
            f"Got {len(numbers)} numbers for {len(chosen)} parameters ({listing(table.index)}). "
            "Give one number for each, or a single number for all."
        )

    def _shares(self, fixed: NDArray[np.float64], normalize: bool) -> NDArray[np.float64]:
        layout, free = self.layout, np.isnan(fixed)
        taken = layout.set_totals(np.where(free, 0, fixed))
        if normalize:
            if len(over := np.flatnonzero(free & (taken > 1 + 1e-9))):
                name = layout.sets[layout.set_of[over[0]]].name
                raise CqnbError(f"The values given for {name} sum to {taken[over[0]]:g}, over 1.")
            rest = np.maximum(1 - taken, 0) * _normalized(layout, self.values, free)
        shares = np.where(free, rest if normalize else self.values, fixed)
        _refuse_empty_set(layout, shares, "value")
        return _normalized(layout, shares)

    def _with_valid_priors(self) -> Self:
        _refuse_empty_set(self.layout, self.alphas, "alpha")
        return self

    def _after(self, method: str, arguments: dict[str, Any], **arrays: Any) -> Self:
        model = replace(self, _steps=(*self._steps, Step(method, arguments)), **arrays)
        if "_kept" not in arrays:
            vars(model)["_restricted"] = self._restricted
        return model

    @cached_property
    def _restricted(self) -> tuple[Layout, NDArray[np.intp]]:
        if self._kept.all():
            return self.unrestricted, np.arange(len(self._kept))
        return self.unrestricted.restricted(self._kept)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Specification)
            and (self.dag, self.layout.names) == (other.dag, other.layout.names)
            and np.array_equal(self.alphas, other.alphas)
            and np.allclose(self.values, other.values, rtol=0, atol=1e-12)
        )

    def __hash__(self) -> int:
        return hash((self.dag, self.alphas.tobytes()))


_SELECTORS = ("statement", "labels", "names", "node", "param_set", "given", "join_by")


def _numbers(name: str, given: Any) -> Any:
    """One number, a list of them or a dict of them, checked."""
    named = isinstance(given, Mapping) or (
        isinstance(given, pd.Series) and not pd.api.types.is_integer_dtype(given.index)
    )
    try:
        numbers = np.array([value for _, value in given.items()] if named else given, dtype=float)
    except (TypeError, ValueError):
        numbers = np.array(np.nan)
    if numbers.ndim > 1 or not (np.isfinite(numbers) & (numbers >= 0)).all():
        raise CqnbError(f"{name} must be finite numbers, 0 or more, not {given!r:.200}.")
    if named:
        return dict(zip(texts("A dict's key", given.keys()), numbers.tolist(), strict=True))
    return numbers.tolist()


def _normalized(
    layout: Layout, weights: NDArray[np.float64], among: NDArray[np.bool_] | bool = True
) -> NDArray[np.float64]:
    """Shares in proportion to the weights within each set, or equal where all those are 0."""
    weights = weights * among
    weights = np.where(layout.set_totals(weights) > 0, weights, among)
    return weights / np.maximum(layout.set_totals(weights), np.finfo(float).tiny)


def _refuse_empty_set(layout: Layout, weights: NDArray[np.float64], kind: str) -> None:
    if len(empty := np.flatnonzero(layout.set_totals(weights) == 0)):
        name = layout.sets[layout.set_of[empty[0]]].name
        raise CqnbError(f"Every {kind} in {name} would be 0. Make at least one positive.")
