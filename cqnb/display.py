"""The notebook look that all results share. Every text is escaped here."""

from collections.abc import Mapping
from html import escape
from math import isnan
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pandas as pd

_LATEX = {
    **{sign: "\\" + sign for sign in "{}$&#%_"},
    "\\": r"\backslash ",
    "^": r"\hat{\ }",
    "~": r"\sim ",
    "<": r"\lt ",
    ">": r"\gt ",
    "'": r"{\prime}",
    **dict.fromkeys(" \n\r\t", r"\ "),
}


class Summary(NamedTuple):
    """A result's title, its labelled facts and any table to show below them."""

    title: str
    facts: Mapping[str, object]
    table: "pd.DataFrame | None" = None


class Displayed:
    """A result that shows its summary as a card in a notebook and as text in a terminal."""

    def summary(self) -> Summary:
        raise NotImplementedError

    def __repr__(self) -> str:
        title, facts, table = self.summary()
        text = plain(title, facts)
        return text if table is None else f"{text}\n{_abridged(table).to_string(index=False)}"

    def _repr_html_(self) -> str | None:
        title, facts, table = self.summary()
        return card(title, facts, None if table is None else _abridged(table))


def card(
    title: str,
    facts: Mapping[str, object],
    table: "pd.DataFrame | None" = None,
    *,
    index: bool = False,
) -> str:
    """HTML for a result: a title, labelled facts and, below them, a table."""
    width = min(max(map(len, facts), default=0), 24)
    rows = "".join(
        f'<div><span style="display:inline-block;min-width:{width}ch;padding-right:1em;opacity:.7">'
        f"{escape(label)}</span>{escape(str(value))}</div>"
        for label, value in facts.items()
    )
    body = "" if table is None else table.to_html(index=index, border=0, max_rows=20)
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="line-height:1.6;padding:.2em .9em;'
        f'border-left:3px solid #0072b2"><b>{escape(title)}</b>{rows}{body}</div>'
    )


def plain(title: str, facts: Mapping[str, object]) -> str:
    """The same title and facts as ``card``, for a terminal."""
    return "\n".join([title, *(f"  {label}: {value}" for label, value in facts.items())])


def rounded(value: float, beside: float = 0.0) -> str:
    """Four significant digits, with rounding error that is tiny ``beside`` a scale shown as 0."""
    if abs(value) <= 1e-12 * abs(beside):
        return "0"
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e15 else f"{value:.4g}"


def _abridged(table: "pd.DataFrame") -> "pd.DataFrame":
    def cell(value: object) -> object:
        if isinstance(value, float):
            return "?" if isnan(value) else rounded(value)
        return value

    if len(table) <= 20:
        return table.map(cell)
    shown = table.iloc[[*range(9), *range(-8, 0)]].map(cell).astype(object)
    shown.iloc[8] = "..."
    return shown


def latex_name(name: str) -> str:
    """A node's name as LaTeX maths, whatever signs it holds."""
    if len(name) == 1 and name.isalpha():
        return name
    return r"\mathit{" + "".join(_LATEX.get(sign, sign) for sign in name) + "}"
