"""Node names in text: bare where they can be, quoted where they must be."""

import re
import unicodedata
from collections.abc import Iterable
from typing import TypeAlias

from cqnb.errors import CqnbError

Names: TypeAlias = str | Iterable[str]

# \w leaves out combining marks, without which many scripts cannot spell a word.
LETTER = r"[\w\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0971-\u0ecd\u3099\u309a]"
BARE_NAME = rf"{LETTER}+(?:\.{LETTER}+)*"
QUOTED_NAME = (
    r'"(?:[^"\\]|\\[\s\S])*"'
    r"|`(?:[^`\\\n]|\\.)*`"
    r"|(?<!\w)'(?:[^'\\\n]|\\.)*'"  # an apostrophe inside a word opens nothing
)

_BARE = re.compile(BARE_NAME)
_IN_BACKTICKS = re.compile(r"`(?:[^`\\\n]|\\.)*`")
_NUMBER = re.compile(r"\d+(\.\d+)?([eE]\d+)?")
_ESCAPE = re.compile(r"""\\(?:([\\"'`])|u([0-9a-fA-F]{4})|\n)""")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


def quote(name: str, mark: str = "`", *, always: bool = False) -> str:
    """Write a name as statements and queries read it.

    >>> print(quote("Y.1"), quote("Économie"), quote("BMI > 30"), quote("2020"))
    Y.1 Économie `BMI > 30` `2020`
    """
    if not always and _BARE.fullmatch(name) and not _NUMBER.fullmatch(name):
        return name
    text = name.replace("\\", "\\\\").replace(mark, "\\" + mark)
    return mark + _UNPRINTABLE.sub(lambda sign: f"\\u{ord(sign[0]):04x}", text) + mark


def unquote(text: str) -> str:
    r"""Read a name that matches ``BARE_NAME`` or ``QUOTED_NAME``.

    A backslash escapes a quote, a backslash or a code point. Before anything else it is text.

    >>> print(unquote(r'"the \"\theta\" group"'))
    the "\theta" group
    """
    if text.startswith(('"', "'", "`")):
        text = _ESCAPE.sub(lambda hit: chr(int(hit[2], 16)) if hit[2] else hit[1] or "", text[1:-1])
    return unicodedata.normalize("NFC", text)


def in_plain_names(sentence: str) -> str:
    """A sentence for readers, without the marks that ``quote`` put round its names.

    >>> in_plain_names("`Over 60` is a fork.")
    'Over 60 is a fork.'
    """
    return _IN_BACKTICKS.sub(lambda name: unquote(name[0]), sentence)


def printable(name: str) -> str:
    """The name with spaces for the control characters that XML cannot hold."""
    return _UNPRINTABLE.sub(" ", name)


def as_name(name: object) -> str:
    """Check one name, and spell its accents in the one way that graphs store them."""
    if not isinstance(name, str) or not name.strip():
        raise CqnbError(f"A node's name must be text that is not blank, not {name!r}.")
    return unicodedata.normalize("NFC", str(name))


def as_names(names: Names | None) -> list[str]:
    """Check one name, several or none."""
    if names is None:
        return []
    several = isinstance(names, Iterable) and not isinstance(names, str)
    return [as_name(name) for name in (names if several else [names])]
