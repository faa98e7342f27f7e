"""An editor's own steps, which it can take back whatever others have changed meanwhile."""

from collections import deque

from cqnb.widgets.editor.changes import carried
from cqnb.widgets.editor.document import Document

UNDO_STEPS = 100

Steps = deque[tuple[Document, Document]]  # where each leads, and where from


class History:
    """The current document, between the steps that undo and redo take."""

    def __init__(self, document: Document) -> None:
        self.current = document
        self.past: Steps = deque(maxlen=UNDO_STEPS)
        self.future: Steps = deque()
        self._step: str | None = None

    def continues(self, step: str | None) -> bool:
        """Whether the last edit was of the same ``step``, such as a spell of typing."""
        return step is not None and step == self._step

    def start_of(self, step: str | None) -> Document:
        """The document before a run of edits that share a ``step``."""
        return self.past[-1][0] if self.continues(step) else self.current

    def record(self, document: Document, step: str | None = None) -> None:
        """Make a document the current one. A run of edits takes a single undo."""
        start = self.past.pop()[0] if self.continues(step) else self.current
        self.past.append((start, document))
        self.future.clear()
        self.current, self._step = document, step

    def take_in(self, document: Document) -> None:
        """Go on from someone else's version, which is no step of ours."""
        self.current, self._step = document, None

    def undo(self) -> None:
        """Step back, if there is a step."""
        self._travel(self.past, self.future)

    def redo(self) -> None:
        """Take back the last undo, if no edit came after it."""
        self._travel(self.future, self.past)

    def _travel(self, steps: Steps, way_back: Steps) -> None:
        if not steps:
            return
        (there, here), self._step = steps.pop(), None
        if self.current != here:
            there = carried(here.contents, there.contents, self.current, insist=False)
        way_back.append((self.current, there))
        self.current = there
