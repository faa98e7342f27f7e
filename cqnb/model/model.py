"""The model that users hold: a ``CausalModel`` that can be updated and saved."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

from cqnb.checks import Seed
from cqnb.graph import DAG
from cqnb.model.causal_model import CausalModel
from cqnb.model.fit import Fit
from cqnb.progress import Progress
from cqnb.query.questions import Queries
from cqnb.tables import Counts
from cqnb.types.data.study import Study

if TYPE_CHECKING:
    import pymc


class Model(CausalModel):
    """A causal model of binary nodes. ``cqnb.make_model`` makes one, and it never changes."""

    def update(
        self,
        data: Any = None,
        *,
        counts: Counts = None,
        censored: Sequence[str] | None = None,
        sampler: str = "fast",
        draws: int = 4000,
        budget: float | None = None,
        drop_impossible: bool = False,
        progress: Progress = True,
        seed: Seed = None,
        **options: Any,
    ) -> Fit:
        """The posterior given a table of cases, a table of counts, or a dict of event to count.

        ``counts`` names a column of counts, or is False if each row is one case.
        ``censored`` lists events that could not have been recorded. Sampling goes on until the
        chains converge, and raises ``ConvergenceError`` after ``budget`` seconds (by default 120,
        or 600 with ``sampler="pymc"``, which passes other ``options`` to ``pymc.sample``).
        ``progress`` may be False, or a function that is called with the share done.

        >>> import cqnb
        >>> fit = cqnb.make_model("X -> Y").update({"X0Y0": 20, "X1Y1": 20}, seed=1)
        >>> print(fit.query("Y[X=1] - Y[X=0]")["mean"].round(1).item())
        0.9
        """
        return self._fit(
            (Study.read(self, data, censored, counts),),
            sampler=sampler,
            draws=draws,
            budget=budget,
            drop_impossible=drop_impossible,
            progress=progress,
            seed=seed,
            **options,
        )

    def to_pymc(
        self,
        data: Any = None,
        *,
        counts: Counts = None,
        censored: Sequence[str] | None = None,
        queries: Queries | None = None,
    ) -> "pymc.Model":
        """The prior and the likelihood as a PyMC model.

        It has a Dirichlet variable for each parameter set, ``shares`` with all the parameters by
        name, and observed counts for each set of nodes that were seen together. Each of the
        ``queries`` becomes a deterministic variable named by its label.
        """
        from cqnb.types.pymc_model import build

        return build(self, [Study.read(self, data, censored, counts)], queries)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to a file, which ``cqnb.load`` reads."""
        from cqnb.model.storage import save

        save(self, path)

    def _fit(self, studies: tuple[Study, ...], **options: Any) -> Fit:
        from cqnb.types.updating import update

        return update(self, studies, **options)


def make_model(
    dag: DAG | str = "X -> Y", *, nodal_types: Mapping[str, Sequence[str]] | None = None
) -> Model:
    """The model of a graph: every type of every node, with the default prior.

    ``nodal_types`` lists the only possible types of some nodes, which allows more parents.

    >>> make_model("X -> Y").nodal_types
    {'X': ('0', '1'), 'Y': ('00', '10', '01', '11')}
    """
    return Model.of(dag if isinstance(dag, DAG) else DAG(dag), nodal_types)


def warm() -> None:
    """Compile the sampler now, or load it from disk, so that the first real update is quick."""
    from cqnb.types.sampling.startup import load_kernels

    load_kernels()
