"""DAGitty's older text: a line for each node, a blank line, then each node with its children."""

import re
from collections.abc import Iterator
from itertools import product
from urllib.parse import unquote

from cqnb.errors import CqnbError, ParseError, unknown
from cqnb.graph.formats import marks
from cqnb.graph.formats.draft import PartialGraph
from cqnb.graph.structure import Graph, Pair

_STATUS = r"(?:[EOAUS]+|\d+)"
SIGNATURE = re.compile(
    rf"\s*+\S[^\n]{{0,200}}?[ \t]{_STATUS}"
    r"(?:[ \t]++@[-\d.]|[ \t]*+(?=\n)[\s\S]*?\n[ \t]*+\n)"
)

_ROLES = {"E": "exposure", "O": "outcome", "A": "adjusted", "U": "latent", "S": "selected"}
_WORD = re.compile(r"\S+")


def read(text: str) -> Graph:
    """The graph of such a text, whose second part may also be a matrix of 0 and 1."""
    draft, names = PartialGraph(), []
    lines = _lines(text)
    for words in lines:
        if words:
            names.append(_declare(draft, words, text))
        elif names:
            break
    rows = [words for words in lines if words]
    cells = [word[0] for words in rows for word in words]
    if len(cells) == len(names) ** 2 and set(cells) <= {"0", "1"}:
        pairs = zip(product(names, repeat=2), cells, strict=True)
        arrows = {pair for pair, cell in pairs if cell == "1"}
    else:
        arrows = {arrow for words in rows for arrow in _arrows(words, draft.nodes, text)}
    for a, b in arrows:
        # An arrow each way is how this format writes a confound.
        draft.link([a], "<->" if (b, a) in arrows else "->", [b])
    return draft.graph()


def _lines(text: str) -> Iterator[list[re.Match[str]]]:
    for line in re.finditer(r"^.*$", text, re.MULTILINE):
        yield list(_WORD.finditer(text, *line.span()))


def _declare(draft: PartialGraph, words: list[re.Match[str]], text: str) -> str:
    """Read a line such as ``home%20town E @1,0``, and return the name."""
    place = words.pop() if len(words) > 1 and words[-1][0].startswith("@") else None
    status = words.pop() if len(words) > 1 else None
    if status and not re.fullmatch(_STATUS, status[0]):
        reason = "In DAGitty's older text, a node's name is followed by E, O, A, U or 1."
        raise ParseError(f"{reason} A blank line comes before the arrows.", text, status.start())
    name = unquote(" ".join(word[0] for word in words))
    draft.nodes.add(name)
    for letter in _ROLES.keys() & set(status[0] if status else ""):
        draft.assign(name, _ROLES[letter])
    if place:
        try:
            draft.positions[name] = marks.position(place[0][1:])
        except CqnbError:
            raise ParseError("A position is written as @1,2.5.", text, place.start()) from None
    return name


def _arrows(words: list[re.Match[str]], nodes: set[str], text: str) -> list[Pair]:
    """Read a parent and its children. An @ gives an edge's bend, and a name may have spaces."""
    found: list[str] = []
    pending: list[re.Match[str]] = []
    for word in words:
        if not word[0].startswith("@"):
            pending.append(word)
            if (name := unquote(text[pending[0].start() : word.end()])) in nodes:
                found.append(name)
                pending = []
    if pending:
        reason = unknown("node", unquote(pending[0][0]), sorted(nodes))
        raise ParseError(reason, text, pending[0].start())
    return [(found[0], child) for child in found[1:]]
