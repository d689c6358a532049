"""Runs the chapters side by side, for which Jupyter Book has no option."""

import gc
import multiprocessing
import os
import sys
from collections.abc import Callable
from functools import partial
from multiprocessing.synchronize import Semaphore
from pathlib import Path
from typing import Any

from joblib import cpu_count
from myst_nb.core.execute import ExecutionError
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.util.parallel import parallel_available

_MOST_KERNELS = 4
#: Sphinx reads up to this many pages one by one, in its own process.
_FEW_PAGES = 5
#: These start first, so that no core idles while they finish.
_SLOWEST = ("chapters/coming-from-r", "chapters/random-forests", "chapters/which-model")


def allow_parallel(app: Sphinx, _config: Config) -> None:
    """These keep nothing from reading a page, but do not say so."""
    for name in ("sphinx-mathjax-offline", "sphinx_multitoc_numbering", "sphinx_jupyterbook_latex"):
        app.setup_extension(name)
        app.extensions[name].parallel_read_safe = True


def _read_in_turn(read: Callable[..., None], turns: Semaphore, page: str, **options: Any) -> None:
    with turns:
        try:
            read(page, **options)
        except ExecutionError as error:
            # Sphinx prints only the last error of another process, which would name only the page.
            raise ExecutionError(f"{error}\n{error.__cause__}") from None


def queue_pages(app: Sphinx, env: BuildEnvironment, pages: list[str]) -> None:
    """Give each page a process, which waits for a free core.

    With fewer processes Sphinx would deal out the pages in advance, however long each takes.
    """
    if not parallel_available or len(pages) <= _FEW_PAGES:
        return
    pages.sort(key=lambda page: (page not in _SLOWEST, -Path(env.doc2path(page)).stat().st_size))
    # One more than the cores, since a kernel often waits for its page's reader.
    kernels = min(cpu_count() + 1, _MOST_KERNELS)
    # Threads that compete for a core waste time, so each kernel gets only its share.
    threads = max(1, cpu_count() // kernels)
    os.environ["LOKY_MAX_CPU_COUNT"] = os.environ["OMP_NUM_THREADS"] = str(threads)
    # Windows has no fork, and the system libraries of macOS do not survive one.
    if sys.platform == "linux":
        import forked_kernel

        forked_kernel.prepare(threads)
    turns = multiprocessing.get_context("fork").Semaphore(kernels)
    vars(app.builder)["read_doc"] = partial(_read_in_turn, app.builder.read_doc, turns)
    app.parallel = len(pages)
    # Writing needs no queue.
    app.connect("env-updated", lambda *_: setattr(app, "parallel", kernels))


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("config-inited", allow_parallel)
    app.connect("env-before-read-docs", queue_pages)
    # Python would otherwise spend seconds looking for garbage among the pages as it exits.
    app.connect("build-finished", lambda *_: gc.freeze(), priority=900)
    return {"parallel_read_safe": True}
