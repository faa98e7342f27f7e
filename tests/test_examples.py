"""The examples in the README, the manual and the docstrings all run."""

import doctest
import importlib.util
import pkgutil
import re
import textwrap
from pathlib import Path

import pytest

import cqnb
from tests.conftest import USES_PYMC_OR_ARVIZ

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if BLOCK.search(page.read_text(encoding="utf-8"))
]
MODULES = [
    module.name
    for module in pkgutil.walk_packages(cqnb.__path__, "cqnb.")
    if ">>>" in Path(importlib.util.find_spec(module.name).origin).read_text(encoding="utf-8")
]


@pytest.fixture(autouse=True)
def in_a_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def marked(page):
    code = "".join(block[2] for block in BLOCK.finditer(page.read_text(encoding="utf-8")))
    marks = [pytest.mark.pymc] if USES_PYMC_OR_ARVIZ.search(code) else []
    return pytest.param(page, id=page.name, marks=marks)


@pytest.mark.slow
@pytest.mark.parametrize("page", [marked(page) for page in PAGES])
def test_a_page_runs_from_top_to_bottom(page):
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        padding = "\n" * text.count("\n", 0, block.start(2))  # so that errors give the page's line
        exec(compile(padding + textwrap.dedent(block[2]), page, "exec"), namespace)


def test_every_module_loads_beside_this_pymc():
    names = [module.name for module in pkgutil.walk_packages(cqnb.__path__, "cqnb.")]
    assert [name for name in names if not importlib.import_module(name).__doc__] == []


@pytest.mark.parametrize("name", MODULES)
def test_docstrings_show_true_results(name):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    module = importlib.import_module(name)
    assert not doctest.testmod(module, extraglobs={"cqnb": cqnb}, optionflags=flags).failed
