"""The tables of sensitivity and of overlap: DataFrames that also show what they come to."""

import pandas as pd

from cqnb.errors import listing
from cqnb.tables.noted import NotedTable


class Sensitivity(NotedTable):
    """A row for each ``gamma``: the bounds ``lower`` and ``upper``, and their interval."""

    @property
    def tipping_point(self) -> float:
        """The Γ at which the bounds first hold zero, so that the effect's sign is lost."""
        return self.attrs["tipping_points"][0]

    @property
    def interval_tipping_point(self) -> float:
        """The Γ at which the interval first holds zero."""
        return self.attrs["tipping_points"][1]

    @property
    def covariates(self) -> pd.DataFrame:
        """The Γ that each covariate would have if it were hidden, the strongest first.

        It changes the odds by at most ``gamma`` for 95% of cases, and by ``largest`` for any.
        """
        rows = [(name, *strength) for name, strength in self.attrs["strengths"].items()]
        table = pd.DataFrame(rows, columns=["covariate", "gamma", "largest"])
        return table.sort_values("gamma", ascending=False, ignore_index=True)

    def _summary(self) -> tuple[str, dict[str, object], pd.DataFrame]:
        strengths = (f"{name} {gamma:.2f}" for name, gamma, _ in self.covariates.to_numpy())
        facts: dict[str, object] = {
            "Sign lost": tipping_words(self.tipping_point),
            f"{100 * self.attrs['level']:g}% interval holds 0": tipping_words(
                self.interval_tipping_point
            ),
            "Γ of measured covariates": listing(strengths) or "there are none",
        }
        return f"{self.attrs['label']}, with a hidden cause", facts, pd.DataFrame(self)


def tipping_words(gamma: float) -> str:
    """When a tipping point comes, as in 'from Γ = 1.52'."""
    if gamma == 1:
        return "even with no hidden cause"
    return "at no Γ" if gamma == float("inf") else f"from Γ = {gamma:.2f}"


class Overlap(NotedTable):
    """A histogram of each ``score`` in each ``group``, with a row for each bin."""

    @property
    def groups(self) -> pd.DataFrame:
        """Each group's cases, the range of its scores, and how many have no counterpart."""
        filled = self[self["cases"] > 0].groupby(["score", "group"], sort=False, as_index=False)
        return filled.agg({"cases": "sum", "low": "min", "high": "max", "unmatched": "sum"})

    def _summary(self) -> tuple[str, dict[str, object], pd.DataFrame]:
        facts: dict[str, object] = {
            "Given": listing(self.attrs["covariates"], 20) or "nothing",
            "No counterpart": f"{self['unmatched'].sum() / self['cases'].sum():.1%} of cases",
            "Rows": f"{len(self)} bins, summed up below",
        }
        return f"Overlap between the values of {self.attrs['treatment']}", facts, self.groups
