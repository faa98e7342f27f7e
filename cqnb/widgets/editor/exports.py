"""A document as text, as Python or as a picture."""

import re
from base64 import b64encode
from collections.abc import Callable
from pprint import pformat
from xml.etree import ElementTree

from cqnb.graph import QUOTED_NAME
from cqnb.graph.drawing.canvas import BIASING, CAUSAL
from cqnb.graph.drawing.picture import draw
from cqnb.widgets.editor.analysis import open_edges
from cqnb.widgets.editor.document import Document

_LONGEST_SIDE = 4000  # pixels
_SEPARATOR = re.compile(rf"({QUOTED_NAME})|; ")


def statement(document: Document) -> str:
    """The graph's statement, with one chain to a line."""
    return _SEPARATOR.sub(lambda hit: hit[1] or "\n", document.dag.statement)


def python(document: Document) -> str:
    """Code that opens the same editor."""
    dag = document.dag
    options = {"signs": document.signs, "settings": document.settings}
    arguments = "".join(f", {name}={pformat(value)}" for name, value in options.items() if value)
    return "\n".join(
        [
            "import cqnb\n",
            f"dag = cqnb.DAG({dag.statement!r})",
            "dag = dag.replace(positions={",
            *(f"    {node!r}: ({x:.10g}, {y:.10g})," for node, (x, y) in dag.positions.items()),
            "})",
            f"editor = cqnb.DagEditor(dag{arguments})",
            "editor\n",
        ]
    )


def svg(document: Document) -> str:
    """The drawing with its signs and colours. As on the page, causal wins over biasing."""
    dag = document.dag
    causal, biasing = open_edges(dag)
    marks = dict.fromkeys(biasing, BIASING) | dict.fromkeys(causal, CAUSAL)
    return draw(dag, [], dag.adjusted, marks=marks, signs=document.signs).svg


def png(document: Document) -> str:
    """The same picture as a PNG, in base 64."""
    import vl_convert

    picture = svg(document)
    size = ElementTree.fromstring(picture).attrib
    scale = min(2, _LONGEST_SIDE / max(float(size["width"]), float(size["height"])))
    return b64encode(vl_convert.svg_to_png(picture, scale=scale)).decode()


EXPORTS: dict[str, Callable[[Document], str]] = {
    "statement": statement,
    "dagitty": lambda document: document.dag.to_dagitty(),
    "dot": lambda document: document.dag.to_dot(),
    "mermaid": lambda document: document.dag.to_mermaid(),
    "tikz": lambda document: document.dag.to_tikz(),
    "python": python,
    "svg": svg,
    "png": png,
}
