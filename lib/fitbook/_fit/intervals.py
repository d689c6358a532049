"""Prediction intervals from least squares, or from held-out errors."""

from math import ceil
from numbers import Real

import numpy as np
import pandas as pd

from fitbook._data.new_rows import read_new
from fitbook._data.weights import PerRow
from fitbook._search.search import Search
from fitbook._support.arrays import Array, take
from fitbook.models._base import Model
from fitbook.models.linear import LinearModel


def predict_interval(
    search: Search, position: int, model: Model, data: pd.DataFrame, level: float, weights: PerRow
) -> Array:
    """A row for each of the data's: the prediction, and the interval's two ends."""
    problem, cases = search.problem, search.problem.weights.cases
    if problem.response.labels:
        raise ValueError("An interval is for a regression. For classes, use predict_proba.")
    if not isinstance(level, Real) or not 0 < level < 1:
        raise ValueError(f"level must be between 0 and 1, such as 0.9, not {level!r}.")
    # In least squares, a row's weight is its precision: its error's variance is divided by it.
    has_precisions = isinstance(model, LinearModel) and cases is not None
    if weights is not None and not has_precisions:
        raise ValueError('weights= sets the width only for an "lm" that was given weights.')
    predicted = problem.predict(model, data, None).values
    if not len(predicted):
        return np.empty((0, 3))
    precisions = problem.new_weights(data, weights) if has_precisions else np.ones(len(data))
    if precisions is None or not precisions.all():
        raise ValueError(
            "In weighted least squares a row's interval depends on its weight. Pass "
            "weights= for the new rows, all above 0."
        )
    if isinstance(model, LinearModel) and search.resampling.rows_are_independent:
        X = problem.design.matrix(read_new(problem.design, data, accepts_missing=False)[1])
        width = model._half_width(X, level, precisions)
    else:
        rows, _, held_out = search.held_out(position, model)
        errors, counts = problem.response.values[rows] - held_out.values, take(cases, rows)
        if has_precisions and counts is not None:
            errors, counts = errors * np.sqrt(counts), None
        share = _share(level, np.abs(errors), rows, search.resampling.groups)
        width = np.quantile(np.abs(errors), share, method="inverted_cdf", weights=counts)
        width = width / np.sqrt(precisions)
    return np.column_stack([predicted, predicted - width, predicted + width])


def _share(level: float, sizes: Array, rows: Array, groups: Array | None) -> float:
    """The share of the held-out errors to cover, so that one more is covered at this level."""
    n: float = len(np.unique(rows))
    if level * (n + 1) / n > 1 + 1e-12:
        raise ValueError(
            f"An interval at level={level} needs {ceil(round(level / (1 - level), 9)):,} held-out "
            f"rows, but there are {n:,}. Lower the level."
        )
    if groups is not None:
        # Rows of one group err together, so they count as fewer: the effective sample size.
        misses = (sizes > np.quantile(sizes, level)) - (1 - level)
        n = min(n, len(rows) * (misses @ misses) / (np.bincount(groups[rows], misses) ** 2).sum())
    return min(level * (n + 1) / n, 1)
