"""A script that repeats what the workbench shows. It names the user's table and holds no rows."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from IPython.core.getipython import get_ipython

from cqnb.widgets.workbench import assumptions
from cqnb.widgets.workbench.findings import Findings
from cqnb.widgets.workbench.questions import by_label
from cqnb.widgets.workbench.state import State
from cqnb.widgets.workbench.tabs.effect import closer_looks

_MOST_PATTERNS = 64  # more counts than this would come close to being the rows


def to_python(findings: Findings, bench: object) -> str:
    """The script for a finished fit. ``bench`` is needed if only it holds the data."""
    state, fit = findings.state, findings.fit.value
    model = assumptions.with_steps(state.model, state.model.steps, assumptions.bare(state.dag))
    lines = [f"model = {model.to_python()}"]
    subject, options = "model", f', using="priors", seed={state.start.seed}'
    if state.table is not None:
        lines += [f"# {state.provenance}"] if state.provenance else []
        reading, data, keywords = _data(state, bench)
        keywords |= {"method": state.method_and_reason[0], "seed": state.start.seed}
        lines += [*reading, f"fit = model.update({_arguments(data, **keywords)})"]
        subject, options = "fit", ""
    if queries := by_label(findings.answerable()):
        lines += [f"queries = {_literal(queries)}"]
        lines += [f"answers = {subject}.query(queries{options})", "print(answers.to_string())"]
        if fit and not fit.query(queries)["identified"].all():
            lines += ["bounds = fit.bounds(queries)", "print(bounds.to_string())"]
    refused = {key for key, task in findings.finished.copy().items() if task.error}
    for look in closer_looks(state) if fit else ():
        if repr(look) in refused:
            continue
        call = _arguments(*map(repr, map(str, look.arguments)), **look.options)
        lines += [f"{look.method} = fit.{look.method}({call})", f"print({look.method})"]
    pandas = ["import pandas as pd", ""] if any("= pd.DataFrame(" in line for line in lines) else []
    return "\n".join([*pandas, "import cqnb", "", *lines]) + "\n"


def _data(state: State, bench: object) -> tuple[list[str], str, dict[str, Any]]:
    """The lines that prepare the data, their name, and the options for reading them."""
    frame, options = state.rows
    if not state.by_regression and len(state.cases.counts) <= _MOST_PATTERNS:
        counts, keywords = _counts(state)
        return [f"counts = {_literal(counts)}"], "counts", keywords
    dataset = state.dataset
    is_tally = dataset.counts is not None and not frame.iloc[:, :-1].duplicated().any()
    if dataset.source is None and is_tally and len(frame) <= _MOST_PATTERNS:
        counts = {node: _plain(frame[node]) for node in frame.columns}
        return [f"counts = {_literal(counts)}"], "counts", dict(options)
    if dataset.source is None:
        name, notes = _variable(bench, "bench", "the workbench")
        return notes, f"{name}.data", dict(options) if state.by_regression else {}
    name, notes = _variable(dataset.source, "data", "the table that you gave the workbench")
    blanked = state.setting("blanked") or {}
    columns = state.measured | {options[part]: column for part, column in state.design.items()}
    is_direct = all(label == column and column not in blanked for label, column in columns.items())
    if is_direct and len(state.measured) == len(state.dag.observed):
        labels = {part: dataset.labels[column] for part, column in state.design.items()}
        counts_label = False if dataset.counts_label is None else dataset.counts_label
        return notes, name, options | labels | {"counts": counts_label}
    if not (isinstance(dataset.source, pd.DataFrame) and dataset.source.index.names == [None]):
        notes, name = [*notes, f"rows = cqnb.tables.read_frame({name})"], "rows"
    cells = {label: f"{name}[{dataset.labels[column]!r}]" for label, column in columns.items()}
    for label, column in columns.items():
        if column in blanked:
            cells[label] += f".mask(lambda cells: cells.isin({blanked[column]!r}))"
    if dataset.counts_label is not None:
        cells[frame.columns[-1]] = f"{name}[{dataset.counts_label!r}]"
    listed = "".join(f"    {label!r}: {code},\n" for label, code in cells.items())
    return [*notes, f"columns = pd.DataFrame({{\n{listed}}})"], "columns", dict(options)


def _variable(value: object, otherwise: str, meaning: str) -> tuple[str, list[str]]:
    """The notebook's name for a value or, failing that, another name and a comment on it."""
    shell = get_ipython()
    variables = dict(shell.user_ns) if shell else {}
    for name, held in variables.items():
        if held is value and not name.startswith("_"):
            return name, []
    return otherwise, [f"# `{otherwise}` must be {meaning}."]


def _counts(state: State) -> tuple[dict[str, Any], dict[str, Any]]:
    """Counts by event or, where names such as X1 could make events ambiguous, by column."""
    cases = state.cases
    if all(node.isalpha() for node in cases.nodes) and not state.model.specification.declared:
        return dict(zip(cases.events, cases.counts.tolist(), strict=True)), {}
    columns: dict[str, Any] = {
        node: [None if place < 0 else domain.levels[place] for place in places]
        for (node, domain), places in zip(cases.domains.items(), cases.values.T, strict=True)
    }
    tally = "count" + "_" * sum(node.casefold().startswith("count") for node in columns)
    return columns | {tally: cases.counts.tolist()}, {"counts": tally}


def _plain(cells: pd.Series) -> list[object]:
    return [None if pd.isna(cell) else cell for cell in cells.tolist()]


def _arguments(*code: str, **keywords: object) -> str:
    given = (f"{name}={value!r}" for name, value in keywords.items() if value is not None)
    return ", ".join([*code, *given])


def _literal(mapping: Mapping[str, object]) -> str:
    return "{\n" + "".join(f"    {key!r}: {value!r},\n" for key, value in mapping.items()) + "}"
