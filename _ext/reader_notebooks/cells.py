"""A resolved page as the cells of a notebook."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import nbformat.v4 as nb
from docutils import nodes
from myst_nb.core.read import read_myst_markdown_notebook
from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx_exercise.nodes import exercise_enumerable_node, solution_node

from book_pages import numbered, resolved, unresolved
from reader_notebooks.markdown import QUOTED, Markdown, anchors, folded, is_fold
from reader_notebooks.set_up import set_up_cell

_HOW_TO_USE = (
    "*Start with **Run → Run All Cells**, which makes the tables and figures. The numbers in the "
    "text, and its conclusions too, are for the settings as written. If you change the code, trust "
    "its output.*"
)
_RUN_IT = "*To run the code, copy it into a cell.*"
_KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}

#: Markdown, which joins the Markdown beside it, or a whole cell.
Part = str | NotebookNode


def _marked(kind: str, parent: nodes.Node) -> Iterator[nodes.Element]:
    """The containers that MyST-NB has marked as this kind of element."""
    return (node for node in parent.findall(nodes.container) if node.get("nb_element") == kind)


class Page(Markdown):
    """Walks the sections, and gives code, exercises and folds cells of their own."""

    def __init__(self, app: Sphinx, page: str) -> None:
        super().__init__(app, page)
        text = Path(app.env.doc2path(page)).read_text(encoding="utf-8")
        self._source = read_myst_markdown_notebook(text).cells
        # Resolving a page keeps only the HTML of an output, and a notebook's text wants the plain.
        cells = _marked("cell_code", unresolved(app.env, page))
        self._executed = {node["cell_index"]: node for node in cells}
        self._exercise = "the project"
        self.has_code = any(
            cell.cell_type == "code" and "remove-input" not in cell.metadata.get("tags", [])
            for cell in self._source
        )

    def parts(self, parent: nodes.Node, depth: int = 0) -> Iterator[Part]:
        for node in parent.children:
            if isinstance(node, nodes.section):
                title = self.inlines(node[0])
                title = title if depth else numbered(self.app, self.page, title)
                yield self._heading(node, depth + 1, title)
                if not depth and self.has_code:
                    yield nb.new_markdown_cell(_HOW_TO_USE)
                yield from self.parts(node, depth + 1)
            elif isinstance(node, exercise_enumerable_node):
                self._exercise = f"Exercise {self.number('exercise', node)}"
                yield self._heading(node, 3, self._exercise)
                yield self.blocks(node[1:])
            elif isinstance(node, solution_node):
                text = f"{self.blocks(node[1:])}\n\n{_RUN_IT}"
                yield nb.new_markdown_cell(folded(f"Solution to {self._exercise}", text))
            elif is_fold(node):
                yield nb.new_markdown_cell(self.block(node))
            elif cell := self._cell(node):
                yield from self._code(node, cell)
            elif not isinstance(node, nodes.title):
                yield self.block(node)

    def _heading(self, node: nodes.Element, level: int, title: str) -> NotebookNode:
        self.section = title
        return nb.new_markdown_cell(f"{'#' * level} {title}{anchors(node['ids'])}")

    def _cell(self, node: nodes.Node) -> NotebookNode | None:
        is_cell = isinstance(node, nodes.container) and node.get("nb_element") == "cell_code"
        return self._source[node["cell_index"]] if is_cell else None  # type: ignore[index]

    def _code(self, node: nodes.Node, cell: NotebookNode) -> Iterator[Part]:
        tags = cell.metadata.get("tags", [])
        if "starter" in tags:
            code = f"# Your answer to {self._exercise}\n{cell.source.strip()}\n"
            yield nb.new_code_cell(code, metadata={"tags": ["starter"]})
        elif "remove-input" not in tags:
            metadata = {"jupyter": {"source_hidden": True}} if "hide-input" in tags else {}
            yield nb.new_code_cell(cell.source.strip(), metadata=metadata)
            for caption in node.findall(nodes.caption):
                figure = caption.parent
                title = f"{anchors(figure['ids'])}**Figure {self.number('figure', figure)}.**"
                yield nb.new_markdown_cell(f"{title} {self.inlines(caption)}")

    def block(self, node: nodes.Node) -> str:
        """A cell of a solution is text here, with what it printed."""
        if not (cell := self._cell(node)):
            return super().block(node)
        if "remove-input" in cell.metadata.get("tags", []):
            return ""
        outputs = _marked("cell_code_output", self._executed[node["cell_index"]])  # type: ignore[index]
        printed = [_printed(output) for area in outputs for output in area.children]
        return "\n\n".join([f"```python\n{cell.source.strip()}\n```", *printed])


def _printed(output: nodes.Node) -> str:
    for image in output.findall(nodes.image):
        return f"*It draws a figure. {image['alt']}*"
    text = next(output.findall(nodes.literal_block)).astext().rstrip()
    return f"*Output:*\n\n```text\n{text}\n```"


def _quotations(app: Sphinx, text: Page) -> Iterator[Part]:
    """The glossary's entries and the references that a page links to, each with a way back."""
    for page, title in QUOTED.items():
        if not any(source == page for source, _ in text.uses):
            continue
        yield nb.new_markdown_cell(f"## {title}")
        for entry in resolved(app, page).findall(_is_entry):
            names = [name for node in entry.findall(nodes.Element) for name in node["ids"]]
            uses = [use for name in names for use in text.uses.get((page, name), {}).items()]
            if ways := "; ".join(f"[{section}](#{place})" for section, place in uses):
                # Only the glossary itself explains its daggers.
                quoted = Markdown(app, page).block(entry).replace("†", "")
                yield f"{quoted} ↩ Back to {ways}"


def _is_entry(node: nodes.Node) -> bool:
    is_reference = isinstance(node, nodes.paragraph) and bool(node["ids"])
    return is_reference or isinstance(node, nodes.definition_list_item)


def notebook(app: Sphinx, page: str) -> NotebookNode:
    text = Page(app, page)
    cells = [set_up_cell(app, page)] if text.has_code else []
    parts = [part for part in text.parts(resolved(app, page)) if part]
    for is_text, group in groupby([*parts, *_quotations(app, text)], lambda p: isinstance(p, str)):
        run: list[Any] = list(group)
        cells += [nb.new_markdown_cell("\n\n".join(run))] if is_text else run
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
    metadata = {"kernelspec": _KERNEL, "generated_from": f"{page}.md"}
    return nb.new_notebook(cells=cells, metadata=metadata)
