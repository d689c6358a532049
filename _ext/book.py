"""The book's own Sphinx extension: stale pages, strict claims, typography and buttons."""

import os
import re
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config

# What a chapter's results depend on, besides its own text.
INPUTS = ("lib/fitbook/**/*.py", "lib/fitbook/**/*.mplstyle", "data/**/*.*", "pyproject.toml")
PDF = "from-lines-to-forests.pdf"


def is_notebook(app: Sphinx, page: str) -> bool:
    return "kernelspec" in app.env.metadata.get(page, {})


def depend_on_inputs(app: Sphinx, _doctree: Any) -> None:
    if is_notebook(app, app.env.docname):
        for pattern in INPUTS:
            for path in Path(app.srcdir).glob(pattern):
                app.env.note_dependency(str(path))


def use_minus_signs(_app: Sphinx, doctree: Any) -> None:
    """Python prints a hyphen before a negative number that the prose quotes."""
    for quoted in doctree.findall(nodes.inline):
        if "output" in quoted["classes"]:
            quoted[:] = [nodes.Text(re.sub(r"(?<!\w)-(?=\d)", "−", quoted.astext()))]


def tie_to_maths(_app: Sphinx, doctree: Any) -> None:
    """A browser would start a line with the comma, or the "th", that follows a formula."""
    for formula in list(doctree.findall(nodes.math)):
        parent, at = formula.parent, formula.parent.index(formula)
        after = parent.children[at + 1 : at + 2]
        if after and isinstance(after[0], nodes.Text) and (end := re.match(r"\S+", after[0])):
            tied = nodes.inline("", "", formula.deepcopy(), nodes.Text(end[0]), classes=["tied"])
            parent[at : at + 2] = [tied, nodes.Text(after[0][end.end() :])]


def offer_printing(_app: Sphinx, _page: str, _template: str, context: dict, _doctree: Any) -> None:
    """The theme calls its button for printing ".pdf". Name it, and offer the real PDF beside it."""
    for group in context.get("header_buttons", []):
        if group.get("label") == "download-buttons":
            group["tooltip"] = "Download or print"
            (printing,) = (b for b in group["buttons"] if b["label"] == "download-pdf-button")
            printing |= {"text": "Print this page", "icon": "fas fa-print", "tooltip": None}
            whole = {"type": "link", "url": context["pathto"](PDF, 1), "icon": "fas fa-file-pdf"}
            group["buttons"].append(whole | {"text": "Whole book (PDF)"})


def link_repository(_app: Sphinx, config: Config) -> None:
    options = config.html_theme_options
    if options.get("repository_url"):
        options["use_repository_button"] = True
        options["launch_buttons"] |= {
            "binderhub_url": "https://mybinder.org",
            "colab_url": "https://colab.research.google.com",
            "notebook_interface": "jupyterlab",
        }


def setup(app: Sphinx) -> dict[str, bool]:
    # The kernels inherit these: no progress bar ends up in a page, and a false claim stops it.
    os.environ["TQDM_DISABLE"] = "1"
    # Only now, since tqdm reads its variable as it is imported.
    from fitbook.claims import STRICT

    os.environ[STRICT] = "1"
    app.connect("config-inited", link_repository)
    app.connect("doctree-read", depend_on_inputs)
    app.connect("doctree-read", use_minus_signs)
    app.connect("doctree-read", tie_to_maths)
    # After the theme has made its buttons, at 501.
    app.connect("html-page-context", offer_printing, priority=600)
    return {"parallel_read_safe": True}
