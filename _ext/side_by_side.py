"""Runs the chapters side by side, for which Jupyter Book has no option."""

import multiprocessing
import os
from pathlib import Path
from typing import Any

from joblib import cpu_count
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.util.parallel import parallel_available

import forked_kernel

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


def queue_pages(app: Sphinx, env: BuildEnvironment, pages: list[str]) -> None:
    """Give each page a process, which waits for a free core.

    With fewer processes Sphinx would deal out the pages in advance, however long they take.
    """
    if not parallel_available or len(pages) <= _FEW_PAGES:
        return
    pages.sort(key=lambda page: (page not in _SLOWEST, -Path(env.doc2path(page)).stat().st_size))
    # One more than the cores, since a kernel often waits for its page's reader.
    kernels = min(cpu_count() + 1, _MOST_KERNELS)
    # Threads that compete for a core waste time, so each kernel gets only its share.
    threads = max(1, cpu_count() // kernels)
    os.environ["LOKY_MAX_CPU_COUNT"] = os.environ["OMP_NUM_THREADS"] = str(threads)
    forked_kernel.prepare(threads)
    turns = multiprocessing.get_context("fork").Semaphore(kernels)

    def stop_queueing(*_: Any) -> None:
        app.parallel = kernels

    app.parallel = len(pages)
    app.connect("source-read", lambda *_: turns.acquire())
    app.connect("doctree-read", lambda *_: turns.release())
    app.connect("env-updated", stop_queueing)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("config-inited", allow_parallel)
    app.connect("env-before-read-docs", queue_pages)
    return {"parallel_read_safe": True}
