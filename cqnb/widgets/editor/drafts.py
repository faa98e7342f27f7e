"""Drawings that no file of the user's holds, kept so that running a cell again loses nothing."""

import hashlib
import json
import os
import sys
import uuid
from collections import Counter
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs
from IPython.core.getipython import get_ipython

from cqnb.errors import CqnbError
from cqnb.widgets.editor.document import Document
from cqnb.widgets.editor.storage import SavedFile

_KEPT = 5  # drafts for each editor, one for each run of its cell

_editors_by_run: Counter[str] = Counter()


class Draft(NamedTuple):
    document: Document
    time: datetime
    path: Path


class Drafts:
    """The drafts of the editor that the running cell makes, in the user's own state folder."""

    def __init__(self, arguments: object) -> None:
        owner = digest([str(Path.cwd()), _place_in_notebook() or arguments])
        self._folder = platformdirs.user_state_path("cqnb") / "drafts" / owner
        self._path = self._folder / f"{uuid.uuid4().hex}.json"
        self._private = not _serves_visitors()

    def earlier(self) -> list[Draft]:
        """The drafts of earlier runs, newest first."""
        drafts = []
        for path in self._folder.glob("*.json") if self._private else ():
            with suppress(CqnbError, OSError):
                if document := SavedFile(path).news():
                    time = datetime.fromtimestamp(path.stat().st_mtime)
                    drafts.append(Draft(document, time, path))
        return sorted(drafts, key=lambda draft: draft.time, reverse=True)

    def keep(self, document: Document) -> bool:
        """Write this run's draft, and say whether that was possible."""
        if not self._private:
            return False
        try:
            if not self._path.exists():
                self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
                for draft in self.earlier()[_KEPT - 1 :]:
                    draft.path.unlink(missing_ok=True)
            SavedFile(self._path).write(document)
        except (CqnbError, OSError):
            return False
        return True

    def drop(self) -> None:
        """Remove this run's draft, now that a file holds the work."""
        with suppress(OSError):
            self._path.unlink()


def digest(value: object) -> str:
    """A short fingerprint of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _place_in_notebook() -> tuple[str, int] | None:
    """The running cell, and which of its editors this is. Not every host names its cells."""
    request: dict[str, Any] = getattr(get_ipython(), "parent_header", None) or {}
    metadata = request.get("metadata", {})
    if not (cell := metadata.get("cellId") or metadata.get("colab", {}).get("cell_id")):
        return None
    run = request["header"]["msg_id"]
    _editors_by_run[run] += 1
    return cell, _editors_by_run[run]


def _serves_visitors() -> bool:
    """Whether this is an app, whose visitors must not be offered each other's work."""
    marimo = sys.modules.get("marimo")
    in_voila = os.environ.get("SERVER_SOFTWARE", "").startswith("voila")
    return in_voila or (marimo is not None and marimo.app_meta().mode == "run")
