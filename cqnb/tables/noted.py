"""A DataFrame that also shows what its rows come to."""

import pandas as pd

from cqnb.display import card, plain


class NotedTable(pd.DataFrame):
    """Shows some facts above its rows. They are kept in ``attrs``, which pandas carries along."""

    def _summary(self) -> tuple[str, dict[str, object], pd.DataFrame]:
        raise NotImplementedError

    def __repr__(self) -> str:
        title, facts, rows = self._summary()
        return f"{plain(title, facts)}\n{rows.to_string(index=False, max_rows=60)}"

    def _repr_html_(self) -> str:
        return card(*self._summary())
