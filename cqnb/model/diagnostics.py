"""ArviZ's diagnostics and plots of draws that are laid out as (chain, draw, label)."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cqnb.arviz_versions import for_arviz, quiet_arviz

if TYPE_CHECKING:
    import xarray as xr

_PLOTTED = 8


def varying_parameters(posterior: "xr.Dataset") -> "xr.DataArray":
    """The draws of each parameter that is not constant."""
    import xarray as xr

    parts = []
    for name, draws in posterior.items():
        if draws.ndim == 2:
            parts.append(draws.expand_dims(label=[name], axis=-1))
            continue
        draws = draws.rename({draws.dims[-1]: "label"})
        if len(posterior) > 1:
            draws["label"] = [f"{name}[{label}]" for label in draws["label"].values]
        parts.append(draws)
    draws = xr.concat(parts, "label")
    return draws.isel(label=np.ptp(draws.values, axis=(0, 1)) > 1e-14)


def diagnose(draws: "xr.DataArray") -> pd.DataFrame:
    """R-hat, effective sample sizes and Monte Carlo error, with a row for each label."""
    from arviz_stats.base import array_stats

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


def worst_mixed(draws: "xr.DataArray") -> "xr.DataArray":
    """The few labels with the smallest effective sample size."""
    return draws.isel(label=np.sort(diagnose(draws)["ess_bulk"].to_numpy().argsort()[:_PLOTTED]))


def arviz_plot(function: str, draws: "xr.DataArray", options: dict[str, Any]) -> Any:
    """Call one of ArviZ's plotting functions, with a variable for each label."""
    import xarray as xr

    with quiet_arviz():
        import arviz

    # Matplotlib would read text between dollar signs as mathematics.
    labels = [label.replace("$", r"\$").replace("/", "∕") for label in draws["label"].values]
    posterior = draws.assign_coords(label=labels).drop_duplicates("label").to_dataset("label")
    tree = xr.DataTree.from_dict({"posterior": posterior})
    return getattr(arviz, function)(for_arviz(tree), **options)
