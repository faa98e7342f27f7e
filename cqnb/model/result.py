"""What the front asks of a method. A method's classes match these without importing them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np
import pandas as pd

from cqnb.arrays import Floats
from cqnb.bounds.summary import QueryBounds
from cqnb.effects.contrast import Comparison
from cqnb.effects.overlap import Assignment
from cqnb.effects.sensitivity import Arm
from cqnb.query.domains import Domains
from cqnb.query.questions import Question

if TYPE_CHECKING:
    import xarray as xr


class Draws(Protocol):
    """Draws of a model's unknowns, at each of which a query has a value."""

    @property
    def using(self) -> str:
        """Their name in a table: ``"parameters"``, ``"priors"`` or ``"posteriors"``."""

    @property
    def domains(self) -> Domains:
        """The values that a query may give to each node."""

    def fractions(self, asked: Sequence[Question]) -> list[tuple[Floats, Floats]]:
        """Each question's E[expression, conditions] and Pr(conditions) as (mean, draw, chain)."""

    def identified(self, asked: Sequence[Question]) -> list[bool]:
        """Whether enough data would pin each question down."""

    def effective_size(self, values: Floats) -> float:
        """How many independent draws some values, as (draw, chain), are worth."""


class Strata(Protocol):
    """What a posterior says about treatment and outcome among cases with the same covariates."""

    @property
    def measured(self) -> list[str]:
        """The nodes that have data."""

    def numbers(self, node: str) -> tuple[Floats, Floats]:
        """A node's values in the data, and the weight of the cases that have each."""

    def arms(self, contrast: Comparison) -> list[tuple[Arm, Arm]]:
        """The control and the treated arm, in parts that together have all the draws."""

    def strengths(self, contrast: Comparison) -> list[tuple[float, float]]:
        """Each covariate's ``sensitivity.strength``."""

    def assignment(self, treatment: str, covariates: Sequence[str]) -> Assignment: ...


class Result(Draws, Protocol):
    """One method's posterior on one set of data. ``Fit`` documents what it passes on."""

    @property
    def method(self) -> str: ...

    @property
    def sampler(self) -> str: ...

    @property
    def converged(self) -> bool: ...

    @property
    def failure(self) -> str:
        """If it did not converge, the message that says so and what to do."""

    @property
    def data(self) -> pd.DataFrame: ...

    @property
    def parameters(self) -> pd.DataFrame: ...

    @property
    def posterior(self) -> "xr.Dataset":
        """Variables over chain, draw and at most one more dimension."""

    @property
    def trace(self) -> "xr.DataTree": ...

    def bounds(self, asked: Sequence[Question]) -> list[QueryBounds]: ...
    @property
    def strata(self) -> Strata: ...

    def update(self, data: Any, **options: Any) -> Self: ...

    def predictive_check(self, nodes: Sequence[str], rng: np.random.Generator) -> pd.DataFrame: ...

    def make_data(self, n: int, rng: np.random.Generator) -> pd.DataFrame: ...

    def facts(self) -> dict[str, object]:
        """Labelled lines for the fit's display. Empty ones are left out."""

    def record(self) -> tuple[dict[str, Any], dict[str, Floats]]:
        """What a file keeps: a document for JSON, and named arrays of floats."""
