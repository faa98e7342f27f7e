"""Telling a file's path from a graph's text, and reading the file."""

import re
from os import PathLike
from pathlib import Path
from typing import TypeGuard

from cqnb.errors import CqnbError, LimitError
from cqnb.graph.formats.syntax import MAX_TEXT

_SUFFIX = re.compile(
    r"\.(?:dot|gv|dag|dagitty|gml|mmd|mermaid|md|txt|json|r|rmd|qmd|lav|lavaan|cqnb|graphml|gexf|xml"
    r"|bif|xmlbif|xdsl|net|tgf|tex|tikz|csv|tsv|xlsx?|ya?ml|rds|rda|rdata|pkl|pickle|gpickle|py"
    r"|ipynb|html?|svg|png|jpe?g|pdf|drawio|gz|zip)\Z",
    re.IGNORECASE,
)
_GRAPH_SYNTAX = re.compile(r"""[\n;{}<>"`→←↔]|.~|^\s*['#]|//|/\*""")


def names_a_file(text: str) -> bool:
    """Whether text is a path by its look alone: it has no arrow, and ends as files' names do."""
    return not _GRAPH_SYNTAX.search(text) and bool(_SUFFIX.search(text.strip()))


def is_path(source: object) -> TypeGuard[str | PathLike[str]]:
    """Whether something is a path. Text is one by its look, or because that file exists."""
    if not isinstance(source, str):
        return isinstance(source, PathLike)
    try:
        return names_a_file(source) or Path(source).expanduser().is_file()
    except (OSError, RuntimeError):  # too long for a path, or ~ before no user's name
        return False


def read_text(path: str | PathLike[str]) -> str:
    """The text of a graph's file."""
    file = Path(path.strip() if isinstance(path, str) else path).expanduser()
    try:
        if file.stat().st_size > 4 * MAX_TEXT:
            raise LimitError(f"{file} is over {MAX_TEXT:,} characters long. Use a smaller graph.")
        if file.suffix == ".cqnb":
            raise CqnbError(f"{file} is a saved model or fit. Its graph is cqnb.load(path).dag.")
        return file.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise CqnbError(
            f"There is no file {file.absolute()}. If {file.name} is a node, put it in backticks."
        ) from None
    except OSError as error:
        raise CqnbError(f"Could not read {file}: {error.strerror or error}.") from None
    except UnicodeDecodeError:
        raise CqnbError(f"{file} is not text in UTF-8. Save the graph's text as UTF-8.") from None
