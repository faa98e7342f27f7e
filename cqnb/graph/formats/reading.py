"""The meaning of a statement, DAGitty text or DOT. What is not understood is refused."""

import difflib
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple, NoReturn

from lark import Token, Tree

from cqnb.errors import CqnbError, LimitError, ParseError, unknown
from cqnb.graph.formats import marks
from cqnb.graph.formats.draft import PartialGraph
from cqnb.graph.formats.syntax import parse
from cqnb.graph.names import unquote
from cqnb.graph.structure import ROLES, Graph, check_size, item_key

MAX_NESTING = 50

_DOT_KEYWORDS = {"node", "edge", "graph", "digraph", "subgraph", "strict"}
_ARROWS = {"→": "->", "←": "<-", "↔": "<->"}
_MISSPELT = 0.82  # a flag this like a role's name is a slip, and not a custom attribute


class _Attribute(NamedTuple):
    key: Token
    value: str | None  # None for a flag, such as [latent]


_Attributes = dict[str, _Attribute]


def read(text: str) -> Graph:
    """The graph that the text describes."""
    dialect, tree = parse(text)
    reader = _Reader(text, dialect)
    if dialect == "statement":
        reader.check_separated(tree.children)
    body = tree if dialect == "statement" else tree.children[0]
    reader.items(body.children, {"node": {}, "edge": {}}, depth=0)
    return reader.draft.graph()


@dataclass
class _Reader:
    text: str
    dialect: str
    draft: PartialGraph = field(default_factory=PartialGraph)
    subgraphs: dict[str, set[str]] = field(default_factory=dict)
    recalled: int = 0  # nodes brought in by naming a subgraph again, which count as edges do

    @property
    def is_dot(self) -> bool:
        return self.dialect == "digraph"

    def refuse(self, reason: str, where: Tree | Token) -> NoReturn:
        raise ParseError(reason, self.text, _outermost(where, 0).start_pos or 0)

    @contextmanager
    def pointing_at(self, where: Token) -> Iterator[None]:
        """Give a place in the text to what the block refuses."""
        try:
            yield
        except LimitError:
            raise
        except CqnbError as error:
            self.refuse(str(error), where)

    def unquote(self, token: str) -> str:
        """Between the double quotes of DAGitty and DOT, a backslash is mostly just that."""
        if self.dialect == "statement" or not token.startswith('"'):
            return unquote(token)
        escapes = {'\\"': '"', "\\\n": ""}
        text = re.sub(r"\\[\s\S]", lambda pair: escapes.get(pair[0], pair[0]), token[1:-1])
        return unicodedata.normalize("NFC", text)

    def check_separated(self, items: list[Any]) -> None:
        """Two items on one line are most likely one name with a space in it."""
        for before, after in pairwise(items):
            if isinstance(before, Tree) and isinstance(after, Tree):
                gap = self.text[_outermost(before, -1).end_pos : _outermost(after, 0).start_pos]
                if "\n" not in gap:
                    self.refuse(
                        "Expected an arrow, a ; or a new line here. "
                        "A name with spaces needs quotes, as in `blood pressure` -> Y.",
                        after,
                    )

    def items(self, items: list[Any], defaults: dict[str, _Attributes], depth: int) -> set[str]:
        """Read the items of one scope, and return the nodes that they mention."""
        if depth > MAX_NESTING:
            raise LimitError(f"Braces are nested more than {MAX_NESTING} deep. Use fewer groups.")
        mentioned: set[str] = set()
        defaults = dict(defaults)
        for item in items:
            if not isinstance(item, Tree):
                continue
            if item.data == "setting":
                if not self.is_dot and item.children[0] != "bb":
                    self.refuse("A graph has no = sign. Write X -> Y to say that X causes Y.", item)
                self.describe(self.attributes([item]))
                continue
            parts, attributes = self.split(item)
            scope = parts[0].lower() if len(parts) == 1 and isinstance(parts[0], Token) else ""
            if self.is_dot and scope in ("node", "edge", "graph") and parts != item.children:
                defaults[scope] = defaults.get(scope, {}) | attributes
                if scope == "graph":
                    self.describe(attributes)
            elif not (self.dialect == "dag" and scope == "graph" and "bb" in attributes):
                mentioned |= self.chain(parts, attributes, defaults, depth)
        return mentioned

    def split(self, chain: Tree) -> tuple[list[Any], _Attributes]:
        """Separate a chain's ends and arrows from the attributes that follow them."""
        *parts, last = chain.children
        if not (isinstance(last, Tree) and last.data == "attributes"):
            return chain.children, {}
        return parts, self.attributes([pair for pair in last.children if isinstance(pair, Tree)])

    def attributes(self, pairs: list[Any]) -> _Attributes:
        found = {}
        for key, *value in (pair.children for pair in pairs):
            name = self.unquote(key).lower()
            if not value and name not in marks.FLAGS:
                self.check_flag(name, key)
            found[name] = _Attribute(key, "".join(map(self.unquote, value)) if value else None)
        return found

    def check_flag(self, name: str, key: Token) -> None:
        """A role that is misspelt must not pass for a custom attribute, and so be lost."""
        is_cut_short = len(name) > 2 and any(role.startswith(name) for role in marks.ROLE_OF)
        is_close = difflib.get_close_matches(name[:50], marks.ROLE_OF, cutoff=_MISSPELT)
        if self.is_dot or is_cut_short or is_close:
            self.refuse(unknown("attribute", name, [*ROLES, "unobserved", "pos"]), key)

    def describe(self, attributes: _Attributes) -> None:
        """Read the whole graph's attributes, among which networkx leaves the confounds."""
        if confounds := attributes.get("confounds"):
            with self.pointing_at(confounds.key):
                self.draft.confounds += marks.confounds(confounds.value)

    def chain(
        self, parts: list[Any], own: _Attributes, defaults: dict[str, _Attributes], depth: int
    ) -> set[str]:
        lists_allowed = self.is_dot or (depth > 0 and len(parts) == 1)
        ends = [self.end(part, defaults, depth, lists_allowed) for part in parts[::2]]
        if len(ends) == 1:
            if own and not (self.is_dot and getattr(parts[0], "data", None) == "group"):
                for node in ends[0]:
                    self.mark(node, own)
            return ends[0]
        for key, attribute in own.items():
            if key in marks.ROLE_OF or (attribute.value is None and key in marks.FLAGS):
                reason = f"Only a node can be {marks.FLAGS[key]}. Mark it alone, as in U [{key}]."
                self.refuse(reason, attribute.key)
        custom = self.custom({key: one for key, one in own.items() if key not in ("pos", "dir")})
        for left, arrow, right in zip(ends, parts[1::2], ends[1:], strict=False):
            with self.pointing_at(arrow):
                self.draft.link(left, self.direction(arrow, defaults["edge"] | own), right, custom)
        return set().union(*ends)

    def end(
        self, part: Any, defaults: dict[str, _Attributes], depth: int, lists_allowed: bool
    ) -> set[str]:
        """The nodes at one end of an arrow."""
        if isinstance(part, Token):
            return {self.declare(part, defaults["node"])}
        if part.data == "group":
            inner = self.items(part.children, defaults, depth + 1)
            if getattr(title := part.children[1], "type", None) == "NAME":
                # In DOT, a subgraph that is named again keeps its earlier nodes.
                members = self.subgraphs.setdefault(self.unquote(title), set())
                self.recalled += len(members)
                check_size(self.recalled)
                members |= inner
                return set(members)
            return inner
        if part.data == "port":
            if not self.is_dot:
                self.refuse("A name with a colon needs quotes.", part)
            return {self.declare(part.children[0], defaults["node"])}
        if not lists_allowed:
            reason = "Separate items with ; or a new line, and group nodes as in {X Z} -> Y."
            self.refuse(f"Unexpected comma before this name. {reason}", part.children[1])
        return set().union(*(self.end(one, defaults, depth, False) for one in part.children))

    def declare(self, token: Token, defaults: _Attributes) -> str:
        if self.is_dot and token.lower() in _DOT_KEYWORDS:
            self.refuse(f"{token} is a keyword in DOT. Put it in quotes to name a node.", token)
        if self.dialect == "statement" and "." in (token[0], token[-1]):
            self.refuse("A name that starts or ends with a dot needs quotes.", token)
        name = self.unquote(token.value)
        if name not in self.draft.nodes:
            if not name.strip():
                self.refuse("A node's name cannot be blank.", token)
            self.draft.nodes.add(name)
            self.mark(name, defaults)
        return name

    def mark(self, node: str, attributes: _Attributes) -> None:
        """Give a node its roles, its position and its custom attributes."""
        others = {}
        for key, attribute in attributes.items():
            with self.pointing_at(attribute.key):
                if key == "pos" and attribute.value != "":  # Graphviz blanks what is not set
                    at = marks.position(attribute.value or "")
                    self.draft.positions[node] = marks.flipped(at) if self.is_dot else at
                elif key == marks.SPELLING and attribute.value:
                    self.draft.names[node] = marks.spelt(attribute.value)
                elif role := marks.role(key, attribute.value):
                    self.draft.assign(node, *role)
                else:
                    others[key] = attribute
        if custom := self.custom(others):
            self.draft.attributes.setdefault(item_key([node]), {}).update(custom)

    def custom(self, attributes: _Attributes) -> dict[str, str | bool]:
        """The attributes to write back. Those of DOT are only its look, and are dropped."""
        kept = () if self.is_dot else attributes.values()
        return {self.unquote(key): True if value is None else value for key, value in kept}

    def direction(self, arrow: Token, attributes: _Attributes) -> str:
        """The arrow as Graphviz would draw it, which its attributes can change."""
        direction = _ARROWS.get(arrow, arrow.value)
        if direction == "->" and (self.is_dot or "dir" in attributes):
            return marks.direction({key: (v or "").lower() for key, (_, v) in attributes.items()})
        return direction


def _outermost(part: Tree | Token, side: int) -> Token:
    """The first (0) or last (-1) token of a part of the tree."""
    while isinstance(part, Tree):
        part = part.children[side]
    return part
