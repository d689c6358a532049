"""The pages as the search index and the notebooks need them: in order, and resolved."""

from functools import cache, partial
from typing import Any
from unittest.mock import patch

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.domains.std import StandardDomain
from sphinx.environment import BuildEnvironment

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


@cache
def unresolved(env: BuildEnvironment, page: str) -> nodes.document:
    """A page as it was read. It is shared, so do not change it."""
    return BuildEnvironment.get_doctree(env, page)


class SharingDomain(StandardDomain):
    """Sphinx would load a whole page from disk for each reference to one of its figures."""

    def resolve_xref(self, env: BuildEnvironment, *link: Any) -> nodes.Element | None:
        with patch.object(env, "get_doctree", partial(unresolved, env)):
            return super().resolve_xref(env, *link)


def resolved(app: Sphinx, page: str) -> nodes.document:
    """A page with its links and numbers filled in. It is shared, so do not change it."""
    if page not in _resolved:
        _resolved[page] = app.env.get_and_resolve_doctree(page, app.builder)
    return _resolved[page]


def keep_resolved(_app: Sphinx, doctree: nodes.document, page: str) -> None:
    """Resolving is slow, so keep a copy of each page that Sphinx is about to write."""
    _resolved[page] = doctree.deepcopy()


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_domain(SharingDomain, override=True)
    # After the other extensions have changed the page.
    app.connect("doctree-resolved", keep_resolved, priority=900)
    return {"parallel_read_safe": True}
