"""The book's look: its colours, markers and lines."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

_STYLE = "fitbook.plot.book"

with plt.style.context(_STYLE):
    COLOURS: list[str] = plt.rcParams["axes.prop_cycle"].by_key()["color"]
MARKERS = "os^DvP*X<>"
LINESTYLES = ["-", "--", "-.", ":"]
GREY = "0.4"
REFERENCE: dict = {"color": GREY, "lw": 1, "ls": (0, (2, 2)), "zorder": 1}


def use_style() -> None:
    """Give all later figures the book's colour-blind-safe style, and print numbers briefly.

    It changes Matplotlib's style, pandas' display precision and NumPy's print options.

    Returns
    -------
    None
        It only changes settings.

    Examples
    --------
    >>> fb.plot.use_style()
    """
    plt.style.use(_STYLE)
    pd.set_option("display.precision", 4)
    np.set_printoptions(precision=4, suppress=True, legacy="1.25")


def nth_look(position: int) -> dict[str, Any]:
    """A colour and a marker, so that colour is never the only difference."""
    return {"color": COLOURS[position % len(COLOURS)], "marker": MARKERS[position % len(MARKERS)]}


def nth_line(position: int) -> dict[str, Any]:
    return {"color": COLOURS[position % len(COLOURS)], "ls": LINESTYLES[position % len(LINESTYLES)]}


def class_look(code: int) -> dict[str, Any]:
    """As `nth_look`, but the second class, which is usually the positive one, is the blue one."""
    return nth_look({0: 1, 1: 0}.get(code, code))


def axes(ax: Axes | None, size: tuple[float, float] | None = None) -> Axes:
    return plt.subplots(figsize=size, layout="compressed")[1] if ax is None else ax
