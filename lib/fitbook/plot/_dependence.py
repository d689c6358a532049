"""How a model's prediction changes with one predictor."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from sklearn import inspection

from fitbook._data.columns import Column, as_numbers, check_frame, check_has_values, pick
from fitbook._fit.fit import Fit
from fitbook._support.arrays import Array
from fitbook.errors import check_limit, unknown
from fitbook.plot._style import (
    GREY,
    axes,
    finish,
    legend,
    legend_room,
    literal,
    name_ticks,
    nth_line,
    nth_look,
    short,
    shorten,
)

_GRID_POINTS = 40
_MOST_CURVES = 100
_MOST_LEVELS = 100


def partial_dependence(
    fit: Fit,
    predictor: Hashable,
    data: pd.DataFrame | None = None,
    *,
    individual: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Plot the mean prediction when a predictor is set to each of its values in every row.

    The curve is scikit-learn's ``partial_dependence``: over a category's levels, or over the
    middle 90% of a number's values. It describes the model, not cause and effect, and where
    predictors are correlated it averages over rows that could not exist.

    Parameters
    ----------
    fit
        Any fit. Classes are shown as the probability of the positive one, or of each.
    predictor
        The name of a column.
    data
        The rows to average over; by default the training rows, with their weights.
    individual
        Also draw a curve a row, for up to 100 rows picked at random. Not with three classes.
    ax
        The Axes to draw on; by default a new figure's.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that was drawn on.

    Examples
    --------
    >>> fit = fb.train("medv ~ .", fb.load("Boston"), method="treebag")
    >>> ax = fb.plot.partial_dependence(fit, "rm", individual=True)
    """
    model = fit.final_model
    columns = {column.name: column for column in fit._problem.design.columns}
    if predictor not in columns:
        raise unknown("predictor", predictor, columns)
    if fit.classes:
        fit._check_gives_probabilities()
    if individual and len(fit.classes) > 2:
        raise ValueError("With more than two classes, a curve a row would be unreadable.")
    if data is not None:
        check_frame(data)
    rows = fit.predictors if data is None else pd.concat([pick(data, c) for c in columns], axis=1)
    column, position = columns[predictor], list(columns).index(predictor)
    grid = _grid(column, rows.iloc[:, position])
    rows = rows.astype({predictor: grid.dtype})

    def compute(rows: pd.DataFrame, kind: str, weights: pd.Series | None = None) -> Array:
        options = {"custom_values": {position: grid}, "kind": kind, "sample_weight": weights}
        curves = inspection.partial_dependence(model, rows, [position], **options)[kind]
        if len(fit.classes) > 2:
            return curves[[model.classes_.tolist().index(label) for label in fit.classes]]
        return 1 - curves if fit.classes and fit.positive != model.classes_[1] else curves

    means = compute(rows, "average", fit.weights if data is None else None)
    ax = axes(ax, (6.4 + legend_room(len(means)), 4.4 if column.levels else 3.8))
    x = np.arange(len(grid)) if column.levels else grid
    for at, mean in enumerate(means):
        name = literal(shorten(fit.classes, 20)[fit.classes[at]]) if len(means) > 1 else "mean"
        # Nothing lies between two levels, unless they have an order.
        apart = nth_look(at) | {"ls": "-" if column.ordered else ""}
        ax.plot(x, mean, label=name, zorder=3, **(apart if column.levels else nth_line(at)))
    if individual:
        some = rows.sample(min(len(rows), _MOST_CURVES), random_state=0)
        lines = ax.plot(x, compute(some, "individual")[0].T, color=GREY, lw=0.5, alpha=0.3)
        lines[0].set_label("one row")
    if column.levels:
        name_ticks(ax.xaxis, x, column.levels)
    quantity = f"Predicted {short(fit.observed().name, 20)}"
    if fit.classes:
        quantity = "Probability" + f" of “{short(fit.positive, 14)}”" * (len(means) == 1)
    ax.set(xlabel=literal(short(predictor)), ylabel=literal(quantity))
    if individual or len(means) > 1:
        legend(ax, "best")
    return finish(ax)


def _grid(column: Column, values: pd.Series) -> Array:
    if column.levels:
        check_limit("levels to plot", len(column.levels), _MOST_LEVELS, "Merge the rare ones.")
        return np.array(column.levels, dtype=object)
    check_has_values(values)
    known = as_numbers(values.dropna())
    distinct, ends = np.unique(known), np.percentile(known, [5, 95])
    if len(distinct) <= _GRID_POINTS:
        return distinct
    low, high = ends if ends[0] < ends[1] else distinct[[0, -1]]
    return np.linspace(low, high, _GRID_POINTS)
