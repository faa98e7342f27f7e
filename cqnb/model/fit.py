"""A model's posterior on one set of data."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from cqnb.arrays import Floats
from cqnb.checks import Seed, generator
from cqnb.display import card, plain
from cqnb.errors import CqnbError, counted, listing
from cqnb.model.beliefs import Beliefs
from cqnb.query.questions import Queries
from cqnb.quiet import quiet_arviz
from cqnb.tables import Counts
from cqnb.types.data.cases import Cases, event_names
from cqnb.types.data.study import Study, combine, stacked
from cqnb.types.parameters.specification import Specification
from cqnb.types.predictive import predictive_check
from cqnb.types.sampling.verdict import Convergence

if TYPE_CHECKING:
    import xarray as xr

    from cqnb.model.model import Model

_PLOTTED = 8  # parameters in a plot that names no queries


class ConvergenceError(CqnbError):
    """The chains did not agree within the budget. ``fit`` holds their draws, for diagnosis only."""

    def __init__(self, message: str, fit: "Fit") -> None:
        super().__init__(message, fit)
        self.fit = fit

    def __str__(self) -> str:
        return self.args[0]


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Beliefs):
    """The posterior of one model on one set of data. ``model.update(data)`` makes one."""

    model: "Model"
    studies: tuple[Study, ...]
    draws: Floats  # (parameter, draw, chain)
    sampler: str
    convergence: Convergence
    divergences: int = 0

    def __post_init__(self) -> None:
        self.draws.flags.writeable = False

    @property
    def converged(self) -> bool:
        """Whether R-hat is at most 1.01 and the bulk ESS at least 400 for every parameter."""
        return self.convergence.ok

    @property
    def cases(self) -> Cases:
        rows = stacked(self.studies)
        return Cases.tally(rows.nodes, rows.values, rows.counts)

    @property
    def data(self) -> pd.DataFrame:
        """The counts of the events in the data."""
        return self.cases.compact()

    @property
    def censored(self) -> list[str]:
        """The events that could not have been recorded, in some or all of the data."""
        events = np.vstack([study.censored for study in self.studies])
        return list(dict.fromkeys(event_names(self.model.nodes, events)))

    @property
    def parameters(self) -> pd.DataFrame:
        """The model's table of parameters, with each one's posterior mean and sd."""
        table = self.model.parameters.drop(columns="value")
        return table.assign(mean=self.draws.mean(axis=(1, 2)), sd=self.draws.std(axis=(1, 2)))

    @property
    def posterior(self) -> "xr.Dataset":
        """The draws, as a variable ``share`` over (chain, draw, parameter). ArviZ takes this."""
        import xarray as xr

        _, length, chains = self.draws.shape
        axes = {"chain": range(chains), "draw": range(length), "parameter": self.model.layout.names}
        return xr.Dataset({"share": (list(axes), self.draws.T.copy())}, axes)

    @property
    def trace(self) -> "xr.DataTree":
        """The posterior and the observed counts, in ArviZ's groups."""
        import xarray as xr

        cases = self.cases
        observed = xr.Dataset({"count": ("event", cases.counts)}, {"event": cases.events})
        return xr.DataTree.from_dict({"posterior": self.posterior, "observed_data": observed})

    def update(
        self,
        data: Any,
        *,
        censored: Sequence[str] | None = None,
        counts: Counts = None,
        **options: Any,
    ) -> Self:
        """The fit to the old cases and these new ones. The options are those of ``Model.update``.

        The new cases are censored like the last ones unless ``censored`` says otherwise.
        """
        if censored is None:
            censored = event_names(self.model.nodes, self.studies[-1].censored)
        studies = combine(self.studies, Study.read(self.model, data, censored, counts))
        return self.model._fit(studies, **{"sampler": self.sampler} | options)  # type: ignore[return-value]

    def diagnostics(self, queries: Queries | None = None) -> pd.DataFrame:
        """ArviZ's R-hat, effective sample sizes and Monte Carlo error.

        There is a row for each parameter that can vary or, with ``queries``, for each query.
        """
        from arviz_stats.base import array_stats

        draws = self._series(queries)
        values = draws.transpose("label", "chain", "draw").to_numpy()
        with np.errstate(invalid="ignore"):  # a constant query has no R-hat
            columns = {
                "mean": values.mean(axis=(1, 2)),
                "sd": values.std(axis=(1, 2), ddof=1),
                "mcse_mean": array_stats.mcse(values),
                "ess_bulk": array_stats.ess(values),
                "ess_tail": array_stats.ess(values, method="tail", prob=(0.05, 0.95)),
                "r_hat": array_stats.rhat(values),
            }
        return pd.DataFrame(columns, pd.Index(draws["label"].to_numpy(), name="name"))

    def plot_trace(self, queries: Queries | None = None, **options: Any) -> Any:
        """ArviZ's trace plot of some queries, or else of the parameters that mix worst."""
        return self._plot("plot_trace", queries, options)

    def plot_rank(self, queries: Queries | None = None, **options: Any) -> Any:
        """ArviZ's rank plot of some queries, or else of the parameters that mix worst."""
        return self._plot("plot_rank", queries, options)

    def predictive_check(
        self, nodes: Sequence[str] | None = None, *, seed: Seed = None
    ) -> pd.DataFrame:
        """Each event's count beside the counts in data simulated from the posterior.

        ``p_value`` is the two-sided chance of a count so far out. ``surprising`` marks the events
        that the model fails to explain, at 5% after allowing for the number of events.
        ``nodes`` limits the check to the patterns of some nodes.
        """
        draws = self.draws.reshape(len(self.draws), -1)
        shown = self.model.nodes if nodes is None else self.model.dag.projection().select(nodes)
        return predictive_check(self.model, self.studies, draws, shown, generator(seed))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model, the data and the draws to one file, which ``cqnb.load`` reads."""
        from cqnb.model.storage import save

        save(self, path)

    @property
    def _specification(self) -> Specification:
        return self.model

    @property
    def _posterior(self) -> Floats:
        return self.draws

    def _effective_size(self, values: Floats, using: str) -> float:
        from cqnb.types.sampling.convergence import effective_size

        return effective_size(values) if using == "posteriors" else values.size

    def _series(self, queries: Queries | None) -> "xr.DataArray":
        if queries is not None:
            return self.query_draws([queries] if isinstance(queries, str) else queries)
        varying = np.ptp(self.draws, axis=(1, 2)) > 1e-14
        return self.posterior["share"].isel(parameter=varying).rename(parameter="label")

    def _plot(self, kind: str, queries: Queries | None, options: dict[str, Any]) -> Any:
        import xarray as xr

        with quiet_arviz():
            import arviz

        series = self._series(queries)
        if queries is None:
            worst = self.diagnostics()["ess_bulk"].to_numpy().argsort()[:_PLOTTED]
            series = series.isel(label=np.sort(worst))
        # Matplotlib would read text between dollar signs as mathematics.
        labels = [label.replace("$", r"\$").replace("/", "∕") for label in series["label"].values]
        posterior = series.assign_coords(label=labels).drop_duplicates("label").to_dataset("label")
        tree = xr.DataTree.from_dict({"posterior": posterior})
        convert = getattr(arviz, "from_datatree", lambda same: same)  # ArviZ 0 has its own type
        return getattr(arviz, kind)(convert(tree), **options)

    @cached_property
    def _facts(self) -> dict[str, object]:
        cases, (_, length, chains) = self.cases, self.draws.shape
        rhat, ess = self.convergence
        verdict = "converged" if self.converged else "NOT CONVERGED, so do not trust its answers"
        facts = {
            "Graph": self.model._facts()["Graph"],
            "Data": f"{counted(cases.size, 'case')} in {counted(len(cases.counts), 'pattern')}",
            "Never observed": listing(cases.unobserved),
            "Censored": listing(self.censored),
            "Sampler": f"{self.sampler}, {chains} chains of {length:,} draws",
            "Convergence": f"{verdict} (largest R-hat {rhat:.3f}, smallest ESS {ess:,.0f})",
            "Divergences": self.divergences,
        }
        return {label: fact for label, fact in facts.items() if fact}

    def __repr__(self) -> str:
        return plain("Posterior", self._facts)

    def _repr_html_(self) -> str:
        return card("Posterior", self._facts, self.data if self.cases.size else None)
