"""The library's shape: one-way imports, and docstrings that say what comes back."""

import ast
import inspect
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import fitbook as fb
from fitbook.models.cart import Cart

ROOT = Path(fb.__file__).parent
FLOW = (
    "errors claims datasets _support _data _resampling _metrics models _search _fit plot reference"
)


def test_a_folder_imports_only_from_those_before_it():
    step = FLOW.split().index
    backwards = [
        (path.name, node.module)
        for path in ROOT.rglob("*.py")
        if (folder := path.relative_to(ROOT).parts[0].removesuffix(".py")) in FLOW.split()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("fitbook.")
        if step(node.module.split(".")[1]) > step(folder)
    ]
    assert backwards == []


def test_no_modules_import_each_other():
    def imports(path):
        nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        return {node.module for node in nodes if isinstance(node, ast.ImportFrom)}

    graph = {
        ".".join(path.relative_to(ROOT.parent).with_suffix("").parts): imports(path)
        for path in ROOT.rglob("*.py")
    }
    assert set(graph) <= set(TopologicalSorter(graph).static_order())


PUBLIC = [getattr(module, name) for module in (fb, fb.plot) for name in module.__all__]
PUBLIC += [Cart.prune, Cart.cp_table, Cart.rules]
PUBLIC += [m for name, m in vars(fb.Fit).items() if inspect.isfunction(m) and name[0] != "_"]


@pytest.mark.parametrize("thing", [t for t in PUBLIC if callable(t)], ids=lambda t: t.__qualname__)
def test_a_public_docstring_says_what_is_returned_and_has_an_example(thing):
    text = inspect.cleandoc(thing.__doc__ or "")
    assert ">>>" in text
    assert inspect.isclass(thing) or re.search(r"Returns\n-+\n\S.*\n    \S", text)
