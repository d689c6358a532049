"""What a fitted model gets right, what it leans on, and how it compares with others."""

from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from fitbook._fit.comparison import Comparison
from fitbook._fit.fit import Fit
from fitbook._metrics.builtin import count_pairs
from fitbook._metrics.scorer import Metric
from fitbook.plot._labels import finish, literal, name_ticks, say_rows, short, shorten
from fitbook.plot._style import COLOURS, GREY, REFERENCE, axes


def predictions(fit: Fit, data: pd.DataFrame | None = None, *, ax: Axes | None = None) -> Axes:
    """Plot predicted against observed values, or for classes the confusion matrix.

    The rows are those of ``data``, usually the test set, or by default the fit's held-out ones.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes drawn on: ``ax``, or by default that of a new figure.

    Examples
    --------
    >>> train, test = fb.split(fb.load("Boston"), "medv")
    >>> ax = fb.plot.predictions(fb.train("medv ~ .", train, method="lm"), test)
    """
    observed, (predicted, _), weights = fit._outcomes(data)
    grown = min(0.2 * max(0, len(observed.labels) - 6), 8)
    grown += 1.4 * any(len(str(label)) > 12 for label in observed.labels)
    ax = axes(ax, (4.6 + grown, 4.2 + grown))
    if observed.labels:
        from seaborn import heatmap

        (counts,) = count_pairs(observed.values, predicted[None], len(observed.labels))
        is_large = len(counts) > 10
        numbers = np.where(is_large & (counts == 0), "", counts.astype(str))
        look: dict = {"annot_kws": {"size": 7} if is_large else {}, "cmap": "Blues", "cbar": False}
        # The labels come afterwards, since seaborn would draw them before their font is set.
        heatmap(counts, annot=numbers, fmt="", vmin=0, xticklabels=0, yticklabels=0, ax=ax, **look)
        for axis in (ax.xaxis, ax.yaxis):
            name_ticks(axis, np.arange(len(counts)) + 0.5, observed.labels)
        ax.grid(False)
    else:
        ax.scatter(observed.values, predicted, s=20, alpha=0.7, color=COLOURS[0], linewidths=0)
        limits = min(ax.get_xlim()[0], ax.get_ylim()[0]), max(ax.get_xlim()[1], ax.get_ylim()[1])
        ax.plot(limits, limits, **REFERENCE)
        ax.set(xlim=limits, ylim=limits)
    ax.set_box_aspect(1)
    name = literal(short(observed.name, 26))
    ax.set(xlabel=f"Observed {name}", ylabel=f"Predicted {name}")
    say_rows(
        ax,
        fit._held_out_name if data is None else None,
        weighted=None if weights is None else False,
    )
    return finish(ax)


def importance(
    fit: Fit | pd.Series,
    *,
    kind: Literal["impurity", "permutation"] = "impurity",
    metric: Metric | None = None,
    top: int = 20,
    ax: Axes | None = None,
) -> Axes:
    """Plot each column's importance as a share of the largest.

    Parameters
    ----------
    fit
        A fit, or the Series that its `Fit.importance` returned.
    kind, metric
        As in `Fit.importance`.
    top
        How many columns to show. The axis label says so if any are left out.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes drawn on: ``ax``, or by default that of a new figure.

    Examples
    --------
    >>> ax = fb.plot.importance(fb.train("medv ~ .", fb.load("Boston"), method="treebag"))
    """
    values = fit.importance(kind, metric=metric) if isinstance(fit, Fit) else fit
    values = values.sort_values(ascending=False, kind="stable")
    shares = (values / (values.abs().max() or 1)).iloc[:top]
    ax = axes(ax, (6, 0.9 + 0.24 * len(shares)))
    ax.barh(range(len(shares)), shares, height=0.65, color=COLOURS[0])
    _name_rows(ax, shares.index)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    cut = f" (top {top} of {len(values)})" if len(values) > top else ""
    ax.set_xlabel(literal(f"{str(values.name).capitalize()} importance, % of largest{cut}"))
    return finish(ax)


def comparison(result: Comparison, *, paired: bool = False, ax: Axes | None = None) -> Axes:
    """Plot each model's resampled scores, with their mean and its 95% interval.

    ``result`` is what `compare` returned. With ``paired``, the plot shows the leading model's
    score minus each other model's, resample by resample.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes drawn on: ``ax``, or by default that of a new figure.

    Examples
    --------
    >>> fits = {m: fb.train("medv ~ .", fb.load("Boston"), method=m) for m in ["rpart", "lm"]}
    >>> ax = fb.plot.comparison(fb.compare(fits), paired=True)
    """
    table, scores, label = result.summary, result.scores, f"Resampled {result.metric}"
    if paired:
        leader, table = table.index[0], result.against_leader
        scores = scores.rsub(scores[leader], axis=0)
        label = f"{result.metric} of {short(leader)}, minus that of each model"
    ax = axes(ax, (7, 1.3 + 0.42 * len(table)))
    rows = np.arange(len(table))
    dots = scores[table.index].to_numpy()
    heights = np.broadcast_to(rows + 0.22, dots.shape)
    ax.scatter(dots, heights, s=12, color=GREY, alpha=0.45, linewidths=0, label="one resample")
    reach = table["upper"] - table["mean"]
    ax.errorbar(
        table["mean"], rows, xerr=reach, fmt="o", color=COLOURS[0], label="mean, 95% interval"
    )
    if paired:
        ax.axvline(0, **REFERENCE)
    _name_rows(ax, table.index)
    ax.set_xlabel(literal(label))
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0)
    return finish(ax)


def _name_rows(ax: Axes, names: pd.Index) -> None:
    ax.set_yticks(range(len(names)), map(literal, shorten(names).values()))
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.grid(False, axis="y")
