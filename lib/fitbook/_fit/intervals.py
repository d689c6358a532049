"""Prediction intervals from least squares, or from held-out residuals."""

from math import ceil
from numbers import Real

import numpy as np
import pandas as pd

from fitbook._data.new_rows import read_new
from fitbook._search.problem import Problem
from fitbook._search.search import HeldOut
from fitbook._support.arrays import Array, take
from fitbook.models.linear import LinearModel


def check_level(level: float) -> None:
    if not isinstance(level, Real) or not 0 < level < 1:
        raise ValueError(f"level must be between 0 and 1, such as 0.9, not {level!r}.")


def exact(model: LinearModel, data: pd.DataFrame, level: float, weights: Array | None) -> Array:
    """A row for each of the data's: the prediction, and the interval's two ends."""
    design, table = read_new(model.training.design, data, accepts_missing=False)
    if not len(table):
        return np.empty((0, 3))
    if model.training.weights is not None and (weights is None or not weights.all()):
        raise ValueError(
            "In weighted least squares a row's interval depends on its weight. Pass "
            "weights= for the new rows, all above 0."
        )
    X = design.matrix(table)
    return np.column_stack([model._predict_matrix(X).values, model._interval(X, level, weights)])


def half_width(problem: Problem, held_out: HeldOut, level: float) -> float:
    """The size that this share of errors stay within, allowing for a finite number of rows."""
    rows, _, predicted = held_out
    n = len(np.unique(rows))
    share = level * (n + 1) / n
    if share > 1 + 1e-12:
        raise ValueError(
            f"An interval at level={level} needs {ceil(round(level / (1 - level), 9)):,} held-out "
            f"rows, but there are {n:,}. Lower the level."
        )
    errors = np.abs(problem.response.values[rows] - predicted.values)
    weights = take(problem.weights.cases, rows)
    return float(np.quantile(errors, min(share, 1), method="inverted_cdf", weights=weights))
