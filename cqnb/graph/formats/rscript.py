"""The graph in pasted R code: a call of ``dagitty`` or ``dagify``, or a model kept as a string."""

import re
from collections.abc import Callable, Iterator
from typing import NoReturn

from cqnb.errors import ParseError
from cqnb.graph.formats.lavaan import Formulas
from cqnb.graph.formats.marks import flipped
from cqnb.graph.formats.rcode import Word, Words, arguments, split, tokens
from cqnb.graph.structure import Graph, Point

_MAKERS = ("dagitty", "dagify", "dag", "as.dagitty", "grViz", "mermaid")
_SETTERS = {
    "exposures": "exposure",
    "outcomes": "outcome",
    "latents": "latent",
    "adjustedNodes": "adjusted",
}
_STATUSES = {
    **{role: role for role in ("exposure", "outcome", "latent", "selected")},
    "adjustedNode": "adjusted",
    "selectedNode": "selected",
}
_HOLDS_GRAPH = re.compile(r"~|\b(?:dag|digraph)\b[^{}\n]{0,99}\s*+\{")


class Script:
    """R code that may make a graph."""

    def __init__(self, text: str) -> None:
        self.text, self.words = text, tokens(text)
        self.makers = [place for place, name in self._calls() if name in _MAKERS]
        self.assigned = {
            line[0].value: line[2:]
            for line in split(self.words, ["\n", ";"])
            if len(line) > 2 and line[0].kind == "name" and line[1].text in ("<-", "=")
        }
        self.models = [
            value[0]
            for value in self.assigned.values()
            if len(value) == 1 and value[0].kind == "string" and _HOLDS_GRAPH.search(value[0].value)
        ]

    def graph(self, read_text: Callable[[str], Graph]) -> Graph:
        """The one graph that the code makes, with the roles and places that it then sets."""
        sources = [self.words[place] for place in self.makers] or self.models
        if len(sources) > 1:
            self._refuse("This R code makes more than one graph. Paste only one.", sources[1])
        if not self.makers:
            graph = read_text(sources[0].value)
        elif sources[0].text == "dagify":
            graph = self._dagify(self.makers[0])
        else:
            graph = read_text(self._text_of(self.makers[0]))
        for place, name in self._calls():
            graph = self._after(graph, name, place)
        return graph

    def _calls(self) -> Iterator[tuple[int, str]]:
        for place, word in enumerate(self.words[:-1]):
            if word.kind == "name" and self.words[place + 1].text == "(":
                yield place, word.text

    def _refuse(self, reason: str, word: Word) -> NoReturn:
        raise ParseError(reason, self.text, word.start)

    def _text_of(self, call: int) -> str:
        given = arguments(self.words, call + 1, self.text)
        texts = [self._strings(value) for name, value in given if name in ("", "x", "diagram")]
        if not texts:
            self._refuse("Expected the graph, in quotes, inside this call.", self.words[call])
        text = "\n".join(line for lines in texts for line in lines)
        is_bare = self.words[call].text in ("dag", "dagitty") and not re.match(r"[\w\s]+\{", text)
        return f"dag {{{text}\n}}" if is_bare else text

    def _dagify(self, call: int) -> Graph:
        model, positions = Formulas(self.text, has_labels=False), {}
        for name, value in arguments(self.words, call + 1, self.text):
            if not name:
                model.add(value)
            elif name in ("exposure", "outcome", "latent"):
                model.draft.roles[name].update(self._strings(value))
            elif name == "coords":
                positions = {node: flipped(at) for node, at in self._coordinates(value).items()}
            elif name != "labels":
                self._refuse(f"dagify has no argument called {name}.", value[0])
        return _placed(model.draft.graph(), positions)

    def _after(self, graph: Graph, name: str, call: int) -> Graph:
        """The graph after a call such as ``latents(g) <- "U"``."""
        if name == "setVariableStatus":
            given = [value for _, value in arguments(self.words, call + 1, self.text)]
            role = _STATUSES.get("".join(self._strings(given[-2]))) if len(given) > 1 else None
            if role is None:
                self._refuse(f"Expected a status: {', '.join(_STATUSES)}.", self.words[call])
            return graph.replace(**{role: self._strings(given[-1])})
        if name not in (*_SETTERS, "coordinates"):
            return graph
        rest = self.words[call + 4 :]
        if len(rest) < 2 or rest[0].text not in ("<-", "="):
            return graph
        value = next(filter(None, split(rest[1:], ["\n", ";"])), rest[:1])
        if name == "coordinates":
            return _placed(graph, self._coordinates(value))
        return graph.replace(**{_SETTERS[name]: self._strings(value)})

    def _resolved(self, value: Words) -> Words:
        is_variable = len(value) == 1 and value[0].kind == "name"
        return self.assigned.get(value[0].value, value) if is_variable else value

    def _elements(self, value: Words) -> list[tuple[str, Words]]:
        """The named elements of ``c(...)`` or ``list(...)``; anything else is its own element."""
        value = self._resolved(value)
        if len(value) > 2 and value[0].text in ("c", "list") and value[1].text == "(":
            return list(arguments(value, 1, self.text))
        return [("", value)]

    def _strings(self, value: Words) -> list[str]:
        elements = [element for _, element in self._elements(value) if element[0].text != "NULL"]
        for element in elements:
            if len(element) > 1 or element[0].kind != "string":
                self._refuse("R code is not run, so write this out as text in quotes.", element[0])
        return [element[0].value for element in elements]

    def _coordinates(self, value: Words) -> dict[str, Point]:
        """The places in ``list(x = c(A = 1), y = c(A = 2))``. Computed ones are left out."""
        axes: dict[str, dict[str, float]] = {"x": {}, "y": {}}
        for axis, numbers in self._elements(value):
            for node, number in self._elements(numbers):
                written = "".join(word.text for word in number)
                if axis in axes and re.fullmatch(r"[-+]?(?:\d+\.?\d*|\.\d+)", written):
                    axes[axis][node] = float(written)
        return {node: (x, axes["y"][node]) for node, x in axes["x"].items() if node in axes["y"]}


def _placed(graph: Graph, positions: dict[str, Point]) -> Graph:
    return graph.replace(positions={node: at for node, at in positions.items() if node in graph})
