"""A document's history and its file, kept in step so that no one's work is lost."""

import warnings
from collections.abc import Callable
from os import PathLike

from cqnb.errors import CqnbError
from cqnb.widgets.editor.document import Document, History
from cqnb.widgets.editor.storage import SavedFile, Upgrade

_UNSAVED = "Not saved"


class SavedHistory:
    """Every edit starts from what the file holds now, and ends in the file.

    ``status`` and ``banner`` say how that went: the first quietly, the second not.
    """

    def __init__(
        self, start: Document, path: str | PathLike[str] | None, upgrade: Upgrade | None
    ) -> None:
        self.file = None if path is None else SavedFile(path, upgrade)
        self.status = self.banner = self._lasting_banner = ""
        saved = self.file and self.file.news()
        self.history = History(saved or start)
        if self.file:
            self.status = f"{'Opened' if saved else 'Edits save to'} {self.file.path.name}"
        if self.file and saved and start.dag.nodes and start.dag != saved.dag:
            self.banner = (
                f"This is the drawing saved in {self.file.path.name}, not the graph in the cell. "
                "To start again from the cell, delete that file or choose another path."
            )

    def edit(
        self, change: Callable[[Document], Document], step: str | None, *, overwrites: bool
    ) -> None:
        """Apply a change. One that ``overwrites`` the document first backs up any unseen work."""
        self._clear_banner()
        unseen = self._catch_up()
        before = self.history.current
        after = change(self.history.start_of(step) if overwrites else before)
        if after == before:
            return
        if self.file and unseen and overwrites:
            copy = self.file.spare()
            copy.write(before)
            self._alert(
                f"{self.file.path.name} had changed elsewhere, and this edit replaces it. "
                f"The other version is kept in {copy.path.name}."
            )
        self.history.record(after, step)
        self._save()

    def travel(self, move: Callable[[History], None]) -> None:
        """Undo or redo. If the file has changed, show that instead of writing over it."""
        self._clear_banner()
        if not self._catch_up():
            before = self.history.current
            move(self.history)
            if self.history.current is not before:
                self._save()

    def refresh(self) -> bool:
        """Take in any change to the file as a step that can be undone; say if there was one."""
        news = self.file and self.file.news()
        if not self.file or not news or news == self.history.current:
            return False
        self.history.record(news)
        self.status = f"Took in outside changes to {self.file.path.name}"
        return True

    def _catch_up(self) -> bool:
        try:
            changed = self.refresh()
        except CqnbError:
            assert self.file
            damaged, self.file = self.file, self.file.spare()
            self._lasting_banner = (
                f"{damaged.path.name} can no longer be read, so it is left as it is. "
                f"Your edits now save to {self.file.path.name}."
            )
            self._alert(self._lasting_banner)
            return False
        if changed:
            self.banner = "The saved file had changed elsewhere. Those changes are now shown too."
        return changed

    def _save(self) -> None:
        if self.file:
            try:
                self.file.write(self.history.current)
                if self.status == _UNSAVED:
                    self.banner = self._lasting_banner
                self.status = f"Saved to {self.file.path.name}"
            except CqnbError as error:
                self.status = _UNSAVED
                self._alert(f"{error} The next edit tries again; Export keeps a copy meanwhile.")

    def _clear_banner(self) -> None:
        if self.status != _UNSAVED:
            self.banner = self._lasting_banner

    def _alert(self, message: str) -> None:
        self.banner = message
        warnings.warn(message, stacklevel=2)
