"""Write docs/api.md from the docstrings of cqnb's public names. Run by ``make api``."""

import ast
import dataclasses
import functools
import inspect
import re
import textwrap
from pathlib import Path

import cqnb

PAGE = Path(__file__).with_name("api.md")
INTRODUCTION = (
    "Every public name, from its docstring. What is not listed here or shown in the manual is "
    "internal, and may change. `make api` rebuilds this page.\n\n"
    "Graphs and queries name the cause first, as an arrow does: `ate(x, y)`. Functions of a table "
    "name the outcome first, as a regression formula does: `(data, outcome, treatment)`."
)
# Members that other files of the package call, but that are not for users.
INTERNAL = {
    "DAG": {"arrows_from", "node", "ordered", "path_edges", "select", "without"},
    "DagEditor": {"deliver", "open", "post", "poster"},
    "Design": {"columns", "randomizer"},
    "Method": {"between", "candidates", "needs_tuning", "smooth"},
    "Model": {"read"},
    "PotentialOutcomes": {"assigned", "require_known", "revealed", "variable", "visible"},
    "Query": {"spelled"},
    "Workbench": {"deliver", "post", "poster"},
}
HEADING = re.compile(r"^(.+)\n-{3,}\n", re.MULTILINE)
DEFINITION = re.compile(r"^(\w.*)\n {4}", re.MULTILINE)


def reference():
    """The whole page."""
    modules = list(public_modules(cqnb))
    anchors = [f"[`{m.__name__}`](#{m.__name__.replace('.', '')})" for m in modules]
    parts = ["# API reference", INTRODUCTION, " · ".join(anchors)]
    titles = {}
    for module in modules:
        parts += [f"## {module.__name__}", inspect.getdoc(module).split("\n\n")[0]]
        for name, value in public_names(module):
            title = f"{module.__name__}.{name}"
            if (first := titles.setdefault(id(value), title)) != title:
                parts += [f"### `{title}`", f"The same as `{first}`."]
            elif not inspect.ismodule(value):
                parts += entry(title, value, level=3)
    return "\n\n".join(filter(None, parts)) + "\n"


def public_modules(module):
    yield module
    for _, value in public_names(module):
        if inspect.ismodule(value):
            yield from public_modules(value)


def public_names(module):
    """What ``__all__`` lists or, without it, what the module itself defines."""
    own = [
        name
        for name, value in vars(module).items()
        if getattr(value, "__module__", None) == module.__name__ and not name.startswith("_")
    ]
    names = sorted(getattr(module, "__all__", own), key=str.casefold)
    return [(name, getattr(module, name)) for name in names]


def entry(title, value, level):
    parts = [f"{'#' * level} `{title}`"]
    if not (inspect.isclass(value) or inspect.isroutine(value) or isinstance(value, property)):
        return parts
    if call := signature(title.rpartition(".")[2], value):
        parts.append(f"```text\n{call}\n```")
    parts.append(prose(value.__doc__))
    if inspect.isclass(value):
        for name, member in members(value):
            parts += entry(f"{value.__name__}.{name}", member, level + 1)
    return parts


def members(cls):
    """The documented methods and properties that ``cls`` has from cqnb's own classes."""
    found, bases = {}, [base for base in cls.__mro__ if is_ours(base)]
    internal = set().union(*(INTERNAL.get(base.__name__, ()) for base in bases))
    for base in reversed(bases):
        for name, member in vars(base).items():
            if name.startswith("_") or name in internal:
                continue
            if isinstance(member, functools.cached_property):
                member = property(member.func)
            member = getattr(member, "__func__", member)  # inside a classmethod
            if (inspect.isfunction(member) or isinstance(member, property)) and member.__doc__:
                found[name] = member
    return sorted(found.items())


def signature(name, value):
    """A call as the source spells it, so that the page is the same on every Python."""
    if dataclasses.is_dataclass(value):
        fields = [field.name for field in dataclasses.fields(value) if field.name[0] != "_"]
        return fields and textwrap.fill(f"Fields: {', '.join(fields)}", 96)
    function = value.__init__ if inspect.isclass(value) else value
    if not (inspect.isfunction(function) and is_ours(function)):
        return None
    definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    for node in ast.walk(definition.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    arguments = re.sub(r"^(self|cls)\b(, )?", "", ast.unparse(definition.args))
    result = f" -> {ast.unparse(definition.returns)}" if function is value else ""
    call = f"{name}({arguments})" + result.replace("'", "")
    return textwrap.fill(call, 96, subsequent_indent="    ", break_on_hyphens=False)


def prose(docstring):
    """A docstring as Markdown, with NumPy-style sections as lists and examples fenced."""
    text = HEADING.sub(r"**\1**\n\n", inspect.cleandoc(docstring or ""))
    return "\n\n".join(map(paragraph, text.split("\n\n")))


def paragraph(text):
    if text.startswith(">>>"):
        return f"```pycon\n{text}\n```"
    if text.startswith(" "):
        return f"```text\n{textwrap.dedent(text)}\n```"
    return DEFINITION.sub(r"- `\1`: ", text.replace("``", "`"))


def is_ours(value):
    return value.__module__.partition(".")[0] == "cqnb"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
