"""The pages as the search index and the notebooks need them: in order, and resolved."""

from docutils import nodes
from sphinx.application import Sphinx

_resolved: dict[str, nodes.document] = {}


def reading_order(app: Sphinx) -> list[str]:
    root = app.config.root_doc
    return [root, *app.env.toctree_includes.get(root, [])]


def chapter_number(app: Sphinx, page: str) -> int | None:
    """The first page and the appendices have none."""
    number = app.env.toc_secnumbers.get(page, {}).get("")
    return number[0] if number else None


def numbered(app: Sphinx, page: str, title: str) -> str:
    number = chapter_number(app, page)
    return f"{number}. {title}" if number else title


def resolved(app: Sphinx, page: str) -> nodes.document:
    """A page with its links and numbers filled in. It is shared, so do not change it."""
    if page not in _resolved:
        _resolved[page] = app.env.get_and_resolve_doctree(page, app.builder)
    return _resolved[page]


def keep_resolved(_app: Sphinx, doctree: nodes.document, page: str) -> None:
    """Resolving is slow, so keep a copy of each page that Sphinx is about to write."""
    _resolved[page] = doctree.deepcopy()


def setup(app: Sphinx) -> dict[str, bool]:
    # After the other extensions have changed the page.
    app.connect("doctree-resolved", keep_resolved, priority=900)
    return {"parallel_read_safe": True}
