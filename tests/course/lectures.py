"""Finding the lectures, and telling apart the kinds of cell that CONTRIBUTING.md describes."""

from copy import deepcopy
from pathlib import Path

import nbformat

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))

CHART = "application/vnd.vegalite.v5+json"
WIDGET = "application/vnd.jupyter.widget-view+json"
COLLAPSED = "jp-MarkdownHeadingCollapsed"


def named(starts):
    """The notebooks whose names start with any of ``starts``; all of them if it is empty."""
    starts = tuple(Path(start).name for start in starts)
    paths = [path for path in NOTEBOOKS if path.name.startswith(starts or "")]
    if not paths:
        raise SystemExit(f"No notebook's name starts with {' or '.join(starts)}.")
    return paths


def read(path):
    return nbformat.read(path, as_version=4)


def is_sampled(cell):
    return "nbval-ignore-output" in cell.metadata.get("tags", [])


def is_check(cell):
    return cell.cell_type == "code" and cell.source.startswith("# Check")


def is_solution_heading(cell):
    return cell.cell_type == "markdown" and cell.source.startswith("#### Solution")


def as_stored(outputs):
    """The outputs with only a plain picture for each widget, which is what lectures keep."""
    kept = deepcopy([output for output in outputs if WIDGET not in output.get("data", {})])
    for data in (output.get("data", {}) for output in kept):
        if "cqnb-still" in data.get("text/html", ""):
            del data["text/html"]
    return kept


def has_picture(data):
    return "image/png" in data or "<img" in data.get("text/html", "")
