"""A search's scores against its tuning parameters."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, StrMethodFormatter

from fitbook._fit.fit import Fit
from fitbook.errors import check_limit
from fitbook.plot._labels import finish, literal, short
from fitbook.plot._style import COLOURS, GREY, axes, nth_look

_BEST: dict[str, Any] = {"marker": "*", "ms": 14, "color": COLOURS[1], "mec": "white", "mew": 0.5}
_ONE_SE: dict[str, Any] = {"marker": "o", "ms": 14, "mfc": "none", "color": "black", "mew": 1.3}


def tuning(fit: Fit, *, metric: str | None = None, ax: Axes | None = None) -> Axes:
    """Plot each candidate's mean score, marking the best and the one-standard-error choice.

    The first parameter that varies runs along the x-axis. A second gives one line a value, and
    a third and a fourth give the columns and rows of small multiples inside ``ax``. Bars reach
    one standard error each way; with several lines only the best candidate has one. The ``metric``
    is by default the one that the fit was chosen by.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes drawn on: ``ax``, or by default that of a new figure.

    Examples
    --------
    >>> ax = fb.plot.tuning(fb.train("medv ~ .", fb.load("Boston"), tune_length=10))
    """
    metric = metric or fit.metric
    search = fit._search
    scores, results = search.table(metric), search.results()
    marks, maximize = {"best": search.choose(metric, "best")}, search.scorer.maximize[metric]
    if len(scores) > 1:
        marks["one_se"] = search.choose(metric, "one_se")
    varied = search.varied or list(fit.best_tune)[:1]
    if not varied:
        raise ValueError(f"{fit._problem.method.title} has no tuning parameter to plot.")
    check_limit("parameters to plot", len(varied), 4, "Plot fit.results yourself.")

    points = pd.DataFrame({"mean": scores.mean(), "error": scores.sem()})
    for role, name in zip(["x", "line", "column", "row"], [*varied, *[None] * 3], strict=False):
        points[role] = "" if name is None else _plottable(results[name])
    columns, rows = (_levels(points[role]) for role in ("column", "row"))
    ax = axes(ax, (7.6, 1 + 2.6 * len(rows)) if len(varied) > 2 else (7, 3.9))
    panels = _small_multiples(ax, len(rows), len(columns)) if len(varied) > 2 else [[ax]]

    how = "Cross-validated" if "cross-validation" in str(search.resampling) else "Resampled"
    how = "Out-of-bag" if search.resampling.is_out_of_bag else how
    legend: dict[str, Any] = {}
    for row, row_of_panels in zip(rows, panels, strict=True):
        for column, panel in zip(columns, row_of_panels, strict=True):
            here = points[(points["row"] == row) & (points["column"] == column)]
            legend |= _draw_lines(panel, here, _levels(points["line"]))
            legend |= _draw_marks(panel, here, points, marks, maximize=maximize)
            _scale_x(panel, points["x"])
            facets = zip(varied[2:], (column, row), strict=False)
            if title := "\n".join(literal(f"{name} = {value}") for name, value in facets):
                panel.set_title(title, size=9, weight="normal", loc="left")
            panel.tick_params(labelleft=panel is row_of_panels[0], labelbottom=row == rows[-1])
        row_of_panels[0].set_ylabel(literal(f"{how} {short(metric)}"))
    for panel in panels[-1]:
        panel.set_xlabel(literal(short(varied[0], 48)))
    place: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 1), "ncols": 4}
    if len(varied) > 1:
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "title": literal(short(varied[1]))}
    ax.legend(legend.values(), legend.keys(), labelspacing=0.6, alignment="left", **place)
    return finish(ax)


def _plottable(values: pd.Series) -> pd.Series:
    is_number = all(isinstance(v, Real) and not isinstance(v, bool) for v in values)
    return values if is_number else pd.Series([literal(value) for value in values])


def _levels(values: pd.Series) -> list[Any]:
    distinct = values.unique().tolist()
    return sorted(distinct) if pd.api.types.is_numeric_dtype(values) else distinct


def _small_multiples(ax: Axes, n_rows: int, n_columns: int) -> list[list[Axes]]:
    ax.set_axis_off()
    width, height = 1 / n_columns, 1 / n_rows
    first = None
    panels: list[list[Axes]] = [[] for _ in range(n_rows)]
    for row, column in np.ndindex(n_rows, n_columns):
        place = (column * width, 1 - (row + 1) * height, 0.93 * width, 0.8 * height)
        panels[row].append(ax.inset_axes(place, sharex=first, sharey=first))
        first = panels[0][0]
    return panels


def _draw_lines(ax: Axes, points: pd.DataFrame, levels: list[Any]) -> dict:
    if pd.api.types.is_numeric_dtype(points["x"]):
        points = points.sort_values("x")
    if len(levels) == 1:
        bars = None if points["error"].isna().all() else points["error"]
        fine = {"ms": 2.5, "capsize": 0, "elinewidth": 0.5} if len(points) > 25 else {}
        style: dict = nth_look(0) | {"elinewidth": 1} | fine
        drawn = ax.errorbar(points["x"], points["mean"], bars, **style)
        return {"mean" if bars is None else "mean ± 1 SE": drawn}
    legend = {}
    shades = colormaps["viridis"](np.linspace(0.88, 0, len(levels)))
    for position, level in enumerate(levels):
        line = points[points["line"] == level]
        look: dict = nth_look(position) | {"color": shades[position], "ms": 3.5, "lw": 1.1}
        (legend[str(level)],) = ax.plot(line["x"], line["mean"], **look)
    return legend


def _draw_marks(
    ax: Axes, here: pd.DataFrame, points: pd.DataFrame, marks: dict[str, int], *, maximize: bool
) -> dict:
    legend: dict[str, Any] = {}
    best = points.iloc[marks["best"]]
    if "one_se" in marks:
        limit = best["mean"] + best["error"] * (-1 if maximize else 1)
        legend["1 SE from best"] = ax.axhline(limit, color=GREY, ls="--", lw=1, zorder=1)
        if marks["best"] in here.index:
            ax.errorbar([best["x"]], [best["mean"]], [best["error"]], color=COLOURS[1], lw=1.2)
    for rule, label, look in (("best", "best", _BEST), ("one_se", "1SE choice", _ONE_SE)):
        chosen = here[here.index == marks.get(rule)]
        if rule in marks:
            (legend[label],) = ax.plot(chosen["x"], chosen["mean"], ls="", zorder=5, **look)
    return legend


def _scale_x(ax: Axes, x: pd.Series) -> None:
    if not pd.api.types.is_numeric_dtype(x):
        return
    positive = x[x > 0]
    # Values that bunch near zero, as those of cp do, need a logarithmic axis.
    if len(positive) > 2 and x.min() >= 0 and positive.median() < 0.25 * positive.max():
        if x.min() > 0:
            ax.set_xscale("log")
        else:
            ax.set_xscale(
                "symlog", linthresh=10 ** np.floor(np.log10(positive.min())), linscale=0.4
            )
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        ax.minorticks_off()
        if positive.max() < 100 * positive.min() and x.min() > 0:
            ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    elif pd.api.types.is_integer_dtype(x):
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
