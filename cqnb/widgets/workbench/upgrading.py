"""Settings of version 1, which keep the prior that was the default when they were saved."""

from cqnb.graph import DAG
from cqnb.types.parameters.records import from_format_1
from cqnb.widgets.editor import Document
from cqnb.widgets.workbench.assumptions import Stored, bare
from cqnb.widgets.workbench.questions import with_roles


def with_legacy_prior(from_cell: Stored | None, document: Document) -> Document:
    """The document with that prior named in its model, and in any world that it simulated."""
    settings = dict(document.settings)
    if document.dag.observed:
        settings["model"] = _upgraded(settings.get("model", from_cell), document.dag)
    if world := (settings.get("counts") or {}).get("world"):
        upgraded = world | {"model": _upgraded(world["model"], DAG(world["graph"]))}
        settings["counts"] = settings["counts"] | {"world": upgraded}
    # Without roles, version 1 asked about the last arrow.
    dag = with_roles(document.dag, settings.get("queries") or [])
    return document.replace(dag=dag, settings=settings)


def _upgraded(stored: Stored | None, dag: DAG) -> Stored:
    stored = stored or {"graph": bare(dag).statement, "types": {}, "steps": [], "renamed": {}}
    return stored | {"steps": from_format_1(stored["steps"]), "conditioning": "legacy"}
