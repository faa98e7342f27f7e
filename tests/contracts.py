"""A contract for import-linter, which ``make lint`` runs: no private name crosses a file."""

import ast
from pathlib import Path

from importlinter import Contract, ContractCheck, output

PACKAGE = Path(__file__).parents[1] / "cqnb"


class PrivateNames(Contract):
    def check(self, graph, verbose):
        trees = {path: ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")}
        defined = {path: set(definitions(tree)) for path, tree in trees.items()}
        anywhere = set().union(*defined.values())
        found = [
            f"{path.relative_to(PACKAGE.parent)}:{line} uses {name} of another file"
            for path, tree in sorted(trees.items())
            for name, line in uses(tree)
            if is_private(name) and name in anywhere - defined[path]
        ]
        return ContractCheck(kept=not found, metadata={"found": found})

    def render_broken_contract(self, check):
        for line in check.metadata["found"]:
            output.print_error(line)


def is_private(name):
    return name.startswith("_") and not name.endswith("_")


def definitions(tree):
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                yield name
            case ast.Name(id=name, ctx=ast.Store()) | ast.Attribute(attr=name, ctx=ast.Store()):
                yield name


def uses(tree):
    for node in ast.walk(tree):
        match node:
            case ast.alias(name=name) | ast.Attribute(attr=name):
                yield name, node.lineno
