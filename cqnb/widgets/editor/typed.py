"""The graph as text that is being typed, while the drawing may change under it."""

from cqnb.graph import DAG
from cqnb.widgets.editor.changes import Contents, carried
from cqnb.widgets.editor.document import Document, check_size
from cqnb.widgets.editor.history import History
from cqnb.widgets.editor.placing import own_positions


class Typing:
    """Applies what changed in the text, so that whatever the text never showed is kept."""

    def __init__(self) -> None:
        self._spell = ""
        self._start: Contents = {}  # the text's graph when this step began
        self._latest: Contents = {}

    def apply(self, history: History, text: str, shown: str, spell: str, step: str) -> Document:
        """The document after typing. A ``spell`` began with the text ``shown``."""
        if spell != self._spell:
            self._spell, self._latest = spell, _contents(shown)
        if not history.continues(step):
            self._start = self._latest
        typed = _contents(text)
        # From the step's start, so that a name half typed does not cost its node a place or sign.
        document = carried(self._start, typed, history.start_of(step))
        self._latest = typed
        return document


def pasted(document: Document, text: str) -> Document:
    """Add a graph to the drawing. Its positions count only if it covers all that is drawn."""
    graph = _contents(text)["graph"]
    if not set(document.dag.nodes) <= set(graph["nodes"]):
        del graph["positions"]
    return carried({}, {"graph": graph}, document)


def _contents(text: str) -> Contents:
    dag = DAG(text)
    check_size(dag)
    return {"graph": dag.to_dict() | {"positions": own_positions(dag)}}
