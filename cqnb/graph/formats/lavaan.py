"""lavaan's model syntax, whose formulas are also those of R's ``dagify``."""

import re
from typing import NoReturn

from cqnb.errors import ParseError
from cqnb.graph.formats.draft import PartialGraph
from cqnb.graph.formats.rcode import Word, Words, split, tokens
from cqnb.graph.structure import Graph

ARROWS = {"~": "<-", "~~": "<->", "=~": "->", "<~": "<-"}

_NO_EDGE = {":=", "==", "<", ">", "|", "~*~"}  # definitions, constraints, thresholds and scales
_OPERATORS = {*ARROWS, *_NO_EDGE}
_UNFINISHED = {*_OPERATORS, "+", "*"}


def read(text: str) -> Graph:
    """The paths that a model writes out. Factors are latent, and a covariance is a confound."""
    text = re.sub(r"!.*", lambda comment: " " * len(comment[0]), text)
    model = Formulas(text)
    for formula in _formulas(tokens(text)):
        model.add(formula)
    for label in model.labels:
        if label.value in model.draft.nodes:
            reason = f"In lavaan, {label.text}* is a label, but {label.text} is also a node."
            model.refuse(f"{reason} Write an interaction as {label.text} + ... instead.", label)
    return model.draft.graph()


def _formulas(words: Words) -> list[list[Word]]:
    """One formula to a line, unless a sign carries it over to the next."""
    formulas: list[list[Word]] = []
    for line in filter(None, split(words, ["\n", ";", ","])):
        if formulas and (formulas[-1][-1].text in _UNFINISHED or line[0].text in _UNFINISHED):
            formulas[-1] += line
        else:
            formulas.append(line)
    return formulas


class Formulas:
    """Formulas that add up to a graph. In R's own, ``a * b`` is an interaction and not a label."""

    def __init__(self, text: str, *, has_labels: bool = True) -> None:
        self.text, self.has_labels, self.draft = text, has_labels, PartialGraph()
        self.labels: list[Word] = []

    def refuse(self, reason: str, word: Word) -> NoReturn:
        raise ParseError(reason, self.text, word.start)

    def add(self, formula: Words) -> None:
        """Read one formula, such as ``y ~ a*x + z``."""
        place = next((k for k, word in enumerate(formula) if word.text in _OPERATORS), None)
        if place is None:
            if formula[0].text in ("level", "group"):
                self.refuse("A lavaan model of several levels or groups is not read.", formula[0])
            self.refuse("Expected a formula, such as y ~ x + z.", formula[0])
        operator = formula[place]
        if operator.text in _NO_EDGE:
            return
        left = self._side(formula[:place], operator)
        right = self._side(formula[place + 1 :], operator)
        for node in left:
            others = [other for other in right if other != node or operator.text != "~~"]
            self.draft.link([node], ARROWS[operator.text], others)
            if operator.text in ("=~", "<~"):
                self.draft.assign(node, "latent")

    def _side(self, words: Words, operator: Word) -> list[str]:
        """The variables on one side of a formula, less those whose path is fixed at zero."""
        linked = []
        for term in split(words, ["+"]):
            *modifiers, variable = split(term, ["*", "?"]) if self.has_labels else [term]
            names = [
                name for part in split(variable, [":", "*"]) for name in self._name(part, operator)
            ]
            self.draft.nodes.update(names)
            self.labels += [one[0] for one in modifiers if len(one) == 1 and one[0].kind == "name"]
            is_start = any(word.text == "?" for word in term)
            if is_start or not any(map(_is_zero, modifiers)):
                linked += names
        return linked

    def _name(self, words: Words, operator: Word) -> list[str]:
        words = [word for word in words if word.text != "\n"]
        if len(words) == 1 and words[0].text in ("0", "1"):  # an intercept
            return []
        if len(words) != 1 or words[0].kind not in ("name", "string") or words[0].text == ".":
            reason = "Expected names joined by + on each side of a formula, as in y ~ x + z."
            self.refuse(reason, words[min(1, len(words) - 1)] if words else operator)
        return [words[0].value]


def _is_zero(modifier: Words) -> bool:
    return len(modifier) == 1 and bool(re.fullmatch(r"0*\.?0*", modifier[0].text))
