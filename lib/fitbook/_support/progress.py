"""A progress bar for work that takes a while, in a terminal or a notebook."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import Any

from tqdm import tqdm

_SECONDS_BEFORE_BAR = 2.0


@contextmanager
def progress(total: int | None, title: str | None = None) -> Iterator[Callable[[], Any]]:
    """Show a count of fits, or with no total only a clock. Yields the function that counts one."""
    in_notebook = "ipykernel" in sys.modules
    if not in_notebook and not (sys.stderr and sys.stderr.isatty()):
        yield lambda: None
        return
    done = Event()
    with tqdm(
        desc=title,
        total=total,
        unit="fit",
        bar_format=None if total else "{desc} [{elapsed}]",
        leave=False,
        delay=_SECONDS_BEFORE_BAR,
        miniters=0,
        smoothing=0,
        # A notebook paints stderr red.
        file=sys.stdout if in_notebook else sys.stderr,
    ) as bar:

        def tick() -> None:
            while not done.wait(_SECONDS_BEFORE_BAR / 2):
                bar.update(0)

        clock = Thread(target=tick, daemon=True)
        clock.start()
        try:
            yield bar.update
        finally:
            done.set()
            clock.join()
