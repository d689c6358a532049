"""Rules for the chapters' sources, which need no build."""

import ast
import re
import symtable

import jupytext
import pytest

from built_book import PAGES, source

every_notebook = pytest.mark.parametrize("name", [p for p in PAGES if "kernelspec" in source(p)])


def names_set(code):
    symbols = symtable.symtable(code, "cell", "exec").get_symbols()
    return {symbol.get_name() for symbol in symbols if symbol.is_assigned()}


def names_quoted(prose):
    expressions = re.findall(r"\{eval\}`([^`]+)`", prose)
    nodes = (node for text in expressions for node in ast.walk(ast.parse(text)))
    return {node.id for node in nodes if isinstance(node, ast.Name)}


@every_notebook
def test_a_name_that_the_prose_quotes_is_not_set_again(name):
    # After Run All, JupyterLab evaluates the prose only once the last cell has run.
    quoted, reused = set(), set()
    for cell in jupytext.reads(source(name), "md:myst").cells:
        if cell.cell_type == "code":
            reused |= quoted & names_set(cell.source)
        else:
            quoted |= names_quoted(cell.source)
    assert not reused


@every_notebook
def test_no_check_is_skipped(name):
    # The build would run such a cell late, or never.
    assert "remove-cell" not in source(name)
