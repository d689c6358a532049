"""Links from one notebook to a place in another."""

import re

from nbformat import NotebookNode

_PLACE = re.compile(r'<a id="([^"]+)"')
_LINK = re.compile(r"\]\(([\w-]+\.ipynb)#([^)]+)\)")


def link_by_cell(notebooks: dict[str, NotebookNode]) -> None:
    """JupyterLab finds no anchor in a notebook that it is still opening, but it finds a cell."""
    cells = {
        (name, place): cell.id
        for name, notebook in notebooks.items()
        for cell in notebook.cells
        for place in _PLACE.findall(cell.source)
    }

    def to_cell(link: re.Match[str]) -> str:
        name, place = link.groups()
        if (name, place) not in cells:
            raise ValueError(f"{name} has no place “{place}”. Link to a heading or a figure.")
        return f"]({name}#cell-id={cells[name, place]})"

    for notebook in notebooks.values():
        for cell in notebook.cells:
            cell.source = _LINK.sub(to_cell, cell.source)
