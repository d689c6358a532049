"""Tune, compare and draw tree models as R's caret does."""

from importlib import import_module
from typing import TYPE_CHECKING

from fitbook.comparison import Comparison, compare
from fitbook.confusion import ConfusionMatrix, confusion_matrix
from fitbook.datasets import data_path, load
from fitbook.fit import Fit
from fitbook.resampling import CV, LOOCV, Bootstrap, split
from fitbook.scoring import score
from fitbook.training import train

if TYPE_CHECKING:
    from fitbook import plot

__all__ = [
    "CV",
    "LOOCV",
    "Bootstrap",
    "Comparison",
    "ConfusionMatrix",
    "Fit",
    "compare",
    "confusion_matrix",
    "data_path",
    "load",
    "plot",
    "score",
    "split",
    "train",
]


def __getattr__(name: str) -> object:
    # Matplotlib is slow to import, so fb.plot loads when it is first used.
    if name == "plot":
        return import_module("fitbook.plot")
    raise AttributeError(f"module 'fitbook' has no attribute {name!r}")
