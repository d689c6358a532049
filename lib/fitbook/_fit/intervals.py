"""Prediction intervals from least squares, or from held-out errors."""

from math import ceil
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from fitbook._data.new_rows import read_new
from fitbook._data.weights import PerRow
from fitbook._search.search import Search
from fitbook._support.arrays import Array
from fitbook.models._base import Model
from fitbook.models.linear import LinearModel

_FEWEST_NEIGHBOURS = 75
_WINDOWS = 40
_SHARES_BELOW = np.linspace(0.1, 0.9, 9)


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
        ends = np.outer(model._half_width(X, level, precisions), [-1, 1])
        return np.column_stack([predicted, predicted[:, None] + ends])
    rows, _, (held_out, _) = search.held_out(position, model)
    if level * (1 + (n := len(np.unique(rows)))) > n + 1e-9:
        raise ValueError(
            f"An interval at level={level} needs {ceil(round(level / (1 - level), 9)):,} held-out "
            f"rows, but there are {n:,}. Lower the level."
        )
    errors = problem.response.values[rows] - held_out
    counts = np.ones(len(rows)) if cases is None else cases[rows]
    if has_precisions:
        errors, precisions = errors * np.sqrt(counts / counts.mean()), precisions / counts.mean()
        counts = np.ones(len(rows))
    clusters = rows if (groups := search.resampling.groups) is None else groups[rows]
    # Repeats, groups and weights make the errors worth fewer independent ones.
    misses = (np.abs(errors) > np.quantile(np.abs(errors), level)) - (1 - level)
    totals = np.bincount(clusters, counts * misses)
    worth = counts.sum() ** 2 * np.mean(misses**2) / (totals @ totals)
    ends = _error_range(held_out, errors, counts, min(n, worth), level, predicted)
    ends = predicted[:, None] + ends / np.sqrt(precisions)[:, None]
    ends[(ends < 0) & (predicted[:, None] >= 0) & (problem.response.values.min() >= 0)] = 0
    return np.column_stack([predicted, ends])


def _error_range(
    held_out: Array, errors: Array, weights: Array, n: float, level: float, predicted: Array
) -> Array:
    """For each prediction, the range of the errors of the held-out predictions nearest to it."""

    def quantiles(values: Array, shares: Any, rows: Any = ...) -> Array:
        shares = np.clip(shares, 0, 1)
        return np.quantile(values[rows], shares, method="inverted_cdf", weights=weights[rows])

    fewest = max(_FEWEST_NEIGHBOURS, _FEWEST_NEIGHBOURS * 0.1 / (1 - level))
    near = min(n, max(fewest, n / 10))
    starts = np.linspace(0, 1 - near / n, _WINDOWS)
    edges = quantiles(held_out, np.add.outer(starts, [0, near / n / 2, near / n]))
    # A new row counts as one more, so a little more than the level must be covered.
    covered = min(level * (near + 1) / near, 1)
    shares = np.add.outer((1 - covered) * _SHARES_BELOW, [0, covered])
    # Within a leaf, holding a row out shifts its prediction against its error. So near ties count.
    tie = 0.2 * quantiles(np.abs(errors), 0.5)
    windows = ((held_out >= low - tie) & (held_out <= high + tie) for low, _, high in edges)
    ranges = np.array([quantiles(errors, shares, rows) for rows in windows])
    # The misses are divided between the two sides in the way that is narrowest overall.
    narrowest = ranges[:, np.diff(ranges).mean(axis=0).argmin()]
    local = np.column_stack([np.interp(predicted, edges[:, 1], end) for end in narrowest.T])
    # With too few rows for two windows, fall back towards one width.
    width = quantiles(np.abs(errors), level * (n + 1) / n)
    trust = np.clip(n / fewest - 1, 0, 1)
    return (trust * local + (1 - trust) * width * np.array([-1, 1])).clip([-np.inf, 0], [0, np.inf])
