"""Reading the text of a query into a tree."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken, v_args

from cqnb.errors import CqnbError, LimitError, ParseError, unknown
from cqnb.graph import BARE_NAME, QUOTED_NAME, quote, unquote
from cqnb.query.syntax import (
    Expression,
    Group,
    Mean,
    Name,
    Number,
    Operation,
    Variable,
    Wildcard,
    parts,
    variables,
)

MAX_LENGTH = 20_000
MAX_DEPTH = 100

# Rules run from the loosest operator to the tightest, as in R.
_GRAMMAR = rf"""
start: any (":|:" any)?
?any: all (OR all)*
?all: negation (AND negation)*
?negation: NOT negation -> prefix | comparison
?comparison: sum ((EQUALS | COMPARE) sum)?
?sum: product ((PLUS | MINUS) product)*
?product: signed ((TIMES | OVER) signed)*
?signed: (PLUS | MINUS) signed -> prefix | power
?power: atom (POWER signed)?
?atom: NUMBER -> number | variable | OPEN any ")" -> group | call
call: NAME "(" any ("," any)* ")" | NAME "(" any ":|:" any ")" -> conditional
variable: NAME ("[" (setting (("," | "&") setting)*)? "]")?
setting: NAME EQUALS (sum | wildcard) | variable -> nested
wildcard: DOT

OR: "|"
AND: "&"
NOT: /[!~](?!=)/
EQUALS: /==?/
COMPARE: /!=|<=|>=|[<>≠≤≥]/
PLUS: "+"
MINUS: /[-−–]/
TIMES: "*"
OVER: "/"
POWER: "^" | "**"
OPEN: "("
DOT: "."
NUMBER.2: /(?>[0-9]+\.?[0-9]*|\.[0-9]+)(?>[eE][-+]?[0-9]+)?(?![\w.])/
NAME: /{BARE_NAME}|{QUOTED_NAME}/
%ignore /[\s\ufeff]+/
"""
_SPELLINGS = {
    **{"=": "==", "≠": "!=", "≤": "<=", "≥": ">="},
    **{"~": "!", "−": "-", "–": "-", "**": "^", "pmax": "max", "pmin": "min"},
}
_UNARY = ["mean", "abs", "log", "exp"]
_FUNCTIONS = [*_UNARY, "max", "min", "xor", "pmax", "pmin"]
_HINTS = {
    "&": "Write a single & between conditions.",
    "|": "Write a single | for 'or', and :|: for 'given'.",
    "and": "Write & for 'and'.",
    "or": "Write | for 'or'.",
    "given": "Write :|: for 'given'.",
    ":|:": "A query takes one :|: only, as does a mean(). Join conditions with &.",
    **dict.fromkeys(["<", ">", "<=", ">=", "==", "!=", "="], "Join comparisons with &."),
}


def parse(text: str) -> tuple[Expression, Expression | None]:
    """Read ``expression`` or ``expression :|: condition``."""
    if not isinstance(text, str):
        raise CqnbError(f"A query must be text, such as 'Y[X=1] - Y[X=0]', not {text!r}.")
    if len(text) > MAX_LENGTH:
        raise LimitError(f"A query may hold {MAX_LENGTH:,} characters. Split this one up.")
    return _parse(str(text))


def split(text: str) -> tuple[str, str]:
    """The texts before and after the ``:|:`` that a query has outside any ``mean``."""
    depth = 0
    for at in re.finditer(rf"{QUOTED_NAME}|:\|:|[()]", text):
        depth += {"(": 1, ")": -1}.get(at[0], 0)
        if at[0] == ":|:" and depth == 0:
            break
    return text[: at.start()].strip(), text[at.end() :].strip()


def rename(text: str, names: Mapping[str, str]) -> str:
    """The same query with nodes renamed, and otherwise as typed.

    >>> rename("Y[X=1] - Y[X=0]", {"X": "took drug"})
    'Y[`took drug`=1] - Y[`took drug`=0]'
    """
    found = [variable for tree in parse(text) if tree for variable in variables(tree)]
    mentions = [name for v in found for name in (v.name, *(target for target, _ in v.settings))]
    for start, end, old in sorted({(n.start, n.end, n.text) for n in mentions}, reverse=True):
        if old in names:
            text = text[:start] + quote(names[old]) + text[end:]
    return text


@lru_cache(maxsize=512)
def _parse(text: str) -> tuple[Expression, Expression | None]:
    try:
        trees = _parser().parse(text)
    except UnexpectedInput as error:
        raise _explain(error, text) from None
    except _Misread as error:
        raise ParseError(error.args[0], text, error.args[1]) from None
    level = [tree for tree in trees if tree]
    for _ in range(MAX_DEPTH):
        level = [part for tree in level for part in parts(tree)]
    if level:
        raise LimitError(f"A query may nest {MAX_DEPTH} levels deep. Simplify this one.")
    return trees


def _explain(error: UnexpectedInput, text: str) -> ParseError:
    if isinstance(error, UnexpectedToken) and error.token.type == "$END":
        reason = "The query ends too early. Is a bracket or a value missing?"
        empty = "The query is empty. Try one such as Y[X=1] - Y[X=0]."
        return ParseError(reason if text.strip() else empty, text, len(text.rstrip()))
    offset = error.pos_in_stream or 0
    found = str(error.token) if isinstance(error, UnexpectedToken) else text[offset]
    hint = _HINTS.get(found.lower(), "Put backticks round a name that has spaces or signs.")
    if found in "()[],":
        hint = "Check the brackets, and what stands just before this."
    return ParseError(f"Did not expect {found[:40]!r} here. {hint}", text, offset)


@cache
def _parser() -> Any:
    return Lark(_GRAMMAR, parser="lalr", transformer=_Builder())


class _Misread(Exception):
    """A reason and an offset, raised where the text is not at hand."""


def _name(token: Token) -> Name:
    quoted = token.startswith(('"', "'"))
    return Name(unquote(str(token)), token.start_pos or 0, token.end_pos or 0, quoted)


def _operation(token: Token, *operands: Expression) -> Operation:
    return Operation(_SPELLINGS.get(token, str(token)), operands, token.start_pos or 0)


@v_args(inline=True)
class _Builder(Transformer[Token, Any]):
    def start(self, expression: Expression, condition: Expression | None = None) -> Any:
        return expression, condition

    def _chain(self, *items: Any) -> Expression:
        return _operation(items[1], *items[::2])

    any = all = comparison = power = _chain

    def sum(self, first: Expression, *rest: Any) -> Expression:
        terms = map(self.prefix, rest[::2], rest[1::2])
        return Operation("+", (first, *terms), rest[0].start_pos)

    def product(self, *items: Any) -> Expression:
        if "/" not in items[1::2]:
            return self._chain(*items)
        result = items[0]
        for sign, operand in zip(items[1::2], items[2::2], strict=True):
            result = _operation(sign, result, operand)
        return result

    def prefix(self, sign: Token, operand: Expression) -> Expression:
        return operand if sign == "+" else _operation(sign, operand)

    def number(self, token: Token) -> Expression:
        return Number(float(token), token.start_pos or 0)

    def group(self, bracket: Token, inner: Expression) -> Expression:
        return Group(inner, bracket.start_pos or 0)

    def wildcard(self, dot: Token) -> Expression:
        return Wildcard(dot.start_pos or 0)

    def call(self, function: Token, *operands: Expression) -> Expression:
        if function not in _FUNCTIONS:
            hint = " Interventions take square brackets: Y[X=1]."
            raise _Misread(
                unknown("function", str(function), _FUNCTIONS) + hint, function.start_pos
            )
        if (function in _UNARY) != (len(operands) == 1):
            needs = "one argument" if function in _UNARY else "two or more arguments"
            raise _Misread(f"{function} takes {needs}.", function.start_pos)
        if function == "mean":
            return Mean(operands[0], (), function.start_pos or 0)
        return _operation(function, *operands)

    def conditional(self, function: Token, inner: Expression, condition: Expression) -> Expression:
        if function != "mean":
            raise _Misread("Only mean() takes a condition of its own.", function.start_pos)
        return Mean(inner, (condition,), function.start_pos or 0)

    def variable(self, name: Token, *settings: tuple[Name, Expression]) -> Expression:
        return Variable(_name(name), settings)

    def setting(self, name: Token, _: Token, value: Expression) -> tuple[Name, Expression]:
        return _name(name), value

    def nested(self, variable: Variable) -> tuple[Name, Expression]:
        if not variable.settings:
            name = quote(variable.name.text)
            raise _Misread(f"Give {name} a value, as in {name}=1.", variable.start)
        return variable.name, variable
