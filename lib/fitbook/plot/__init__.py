"""Plots of fits. Each takes an optional Axes and returns the one that it drew on."""

from fitbook.plot.frames import slider
from fitbook.plot.regions import partition
from fitbook.plot.results import comparison, importance, predictions, roc
from fitbook.plot.searches import tuning
from fitbook.plot.style import use_style
from fitbook.plot.trees import tree

__all__ = [
    "comparison",
    "importance",
    "partition",
    "predictions",
    "roc",
    "slider",
    "tree",
    "tuning",
    "use_style",
]
