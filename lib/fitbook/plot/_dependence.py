"""How a model's prediction changes with one predictor."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from fitbook._data.columns import Column, as_numbers, check_frame, check_has_values, pick
from fitbook._fit.fit import Fit
from fitbook._support.arrays import Array
from fitbook.errors import check_limit, unknown
from fitbook.plot._labels import finish, legend, legend_room, literal, name_ticks, short, shorten
from fitbook.plot._style import GREY, axes, nth_line, nth_look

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

    The curve equals scikit-learn's ``partial_dependence``: over a category's levels, or over the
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

    Returns
    -------
    matplotlib.axes.Axes
        The Axes drawn on: ``ax``, or by default that of a new figure.

    Examples
    --------
    >>> fit = fb.train("medv ~ .", fb.load("Boston"), method="treebag")
    >>> ax = fb.plot.partial_dependence(fit, "rm", individual=True)
    """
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
    column, grid = columns[predictor], _grid(columns[predictor], rows[predictor])

    def predict_at(value: object) -> Array:
        rows[predictor] = np.full(len(rows), value, grid.dtype)
        if not fit.classes:
            return fit.predict(rows).to_numpy()[:, None]
        shown = fit.classes if fit.positive is None else [fit.positive]
        return fit.predict_proba(rows).to_numpy()[:, [fit.classes.index(one) for one in shown]]

    some = np.random.RandomState(0).permutation(len(rows))[:_MOST_CURVES]
    weights = fit.weights if data is None else None
    points = [(np.average(one, 0, weights), one[some, 0]) for one in map(predict_at, grid)]
    means, curves = (np.array(part).T for part in zip(*points, strict=True))
    ax = axes(ax, (6.4 + legend_room(len(means)), 4.4 if column.levels else 3.8))
    x = np.arange(len(grid)) if column.levels else grid
    for at, mean in enumerate(means):
        name = literal(shorten(fit.classes, 20)[fit.classes[at]]) if len(means) > 1 else "mean"
        # Nothing lies between two levels, unless they have an order.
        apart = nth_look(at) | {"ls": "-" if column.ordered else ""}
        ax.plot(x, mean, label=name, zorder=3, **(apart if column.levels else nth_line(at)))
    if individual:
        lines = ax.plot(x, curves.T, color=GREY, lw=0.5, alpha=0.3)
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
