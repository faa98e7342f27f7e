"""One grammar for statements, DAGitty text and DOT. ``reading`` gives the tree its meaning."""

import re
from functools import cache

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from cqnb.errors import LimitError, ParseError
from cqnb.graph.names import BARE_NAME, QUOTED_NAME

MAX_TEXT = 1_000_000

COMMENT = r"(?:\/\/|(?<![^\s;])#)[^\n]*+|\/\*(?>[\s\S]*?\*\/)"
_NAME = rf"(?>(?:{BARE_NAME}|\.)+|{QUOTED_NAME})"  # DAGitty allows dots anywhere
HEADER = re.compile(
    rf"(?:\s|{COMMENT})*+(?:strict\s+)?(?P<kind>dag|digraph|graph|[mp]ag|pdag)\b"
    rf"(?:\s|{COMMENT})*+{_NAME}?(?:\s|{COMMENT})*+(?=\{{)",
    re.IGNORECASE,
)
_TAG = r"<[^<>]*+>"

_GRAMMAR = rf"""
statement: _item*
document: group SEMICOLON?

_item: chain | setting | SEMICOLON
chain: _end (ARROW _end)* attributes?
_end: NAME | port | several | group
several: (NAME | port) ("," (NAME | port))+
port: NAME (":" NAME)+
group: (SUBGRAPH NAME?)? OPEN _item* CLOSE
!attributes: ("[" (attribute ("," | SEMICOLON)?)* "]")+
attribute: NAME ("=" _value)?
setting: NAME "=" _value
_value: NAME ("+" NAME)* | NUMBER | HTML

NAME: /{_NAME}/
ARROW: /<->|->|<-|--|[→←↔]/
SUBGRAPH.2: /(?i:subgraph)\b(?=\s*+{_NAME}?\s*+\{{)/
NUMBER.2: /-?(?:\d*\.\d+|\d+\.)(?!\w)|-\d+/
HTML: /<(?:[^<>]|{_TAG})*+>/
OPEN: "{{"
CLOSE: "}}"
SEMICOLON: ";"

%ignore /(?:\s|{COMMENT})+/
"""

_HINTS = {
    "+": "For several causes, write {X Z} -> Y.",
    **dict.fromkeys("\"'`", "Close the quote, or put a name that holds one in other quotes."),
    **dict.fromkeys("“”‘’", "Use straight quotes around names."),
    **dict.fromkeys("-–—−<>=~@", "Arrows are ->, <- and <->; a name with signs needs quotes."),
}


def clean(text: str) -> str:
    """The text without a byte-order mark, and with plain line ends."""
    if len(text) > MAX_TEXT:
        raise LimitError(f"The text is over {MAX_TEXT:,} characters long. Use a smaller graph.")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def parse(text: str) -> tuple[str, Tree]:
    """Return the dialect (statement, dag or digraph) and the syntax tree."""
    header = HEADER.match(text)
    dialect = header["kind"].lower() if header else "statement"
    if header and dialect not in ("dag", "digraph"):
        reason = f"A {dialect} may have undirected edges. Only dag and digraph can be read."
        raise ParseError(reason, text, header.start("kind"))
    skipped = header.end() if header else 0
    try:
        start = "document" if header else "statement"
        return dialect, _parser().parse(" " * skipped + text[skipped:], start=start)
    except UnexpectedCharacters as error:
        hint = _HINTS.get(error.char, "A name with spaces or signs needs quotes.")
        raise ParseError(
            f"Unexpected {error.char!r}. {hint}", text, error.pos_in_stream or 0
        ) from None
    except UnexpectedToken as error:
        raise _unexpected(error.token, error.expected, text) from None


def _unexpected(token: Token, expected: set[str], text: str) -> ParseError:
    if token.type == "$END":
        missing = "]" if "RSQB" in expected else "}" if "CLOSE" in expected else "name"
        return ParseError(f"The text ends too early: a {missing} is missing.", text, len(text))
    hint = "Expected a node's name or a group here." if "NAME" in expected else ""
    reason = f"Unexpected {token.value[:30]!r}. {_HINTS.get(token.value[0], hint)}"
    return ParseError(reason.strip(), text, token.start_pos or 0)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", start=["statement", "document"], maybe_placeholders=False)
