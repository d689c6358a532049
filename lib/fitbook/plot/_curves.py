"""How good a classifier's probabilities are: at ranking rows, and as probabilities."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from sklearn.calibration import calibration_curve
from sklearn.metrics import auc, roc_curve

from fitbook._fit.fit import Fit
from fitbook._support.arrays import Array
from fitbook.errors import check_whole
from fitbook.plot._labels import finish, legend, legend_room, literal, say_rows, short, shorten
from fitbook.plot._style import REFERENCE, axes, nth_line, nth_look


def _by_class(
    fit: Fit, data: pd.DataFrame | None, label: str | None
) -> Iterator[tuple[str, Array, Array, Array | None]]:
    """For each curve: its name, which rows are of its class, their probabilities and weights."""
    fit._check_gives_probabilities()
    observed, predicted, weights = fit._outcomes(data)
    proba: Any = predicted.proba
    codes = range(len(fit.classes)) if fit.positive is None else [fit.classes.index(fit.positive)]
    codes = [code for code in codes if 0 < (observed.values == code).sum() < len(proba)]
    if not codes:
        raise ValueError("This plot needs rows of the positive class and rows of another.")
    names = shorten(fit.classes, 14)
    for code in codes:
        name = f"{short(label or 'class')} “{names[fit.classes[code]]}”"
        is_named = label and fit.positive is not None
        yield short(label) if is_named else name, observed.values == code, proba[:, code], weights


def _square(ax: Axes | None, n_curves: int) -> Axes:
    ax = axes(ax, (4.8 + legend_room(n_curves), 4.4))
    if not ax.lines:
        ax.plot([0, 1], [0, 1], **REFERENCE)
    return ax


def roc(
    fit: Fit, data: pd.DataFrame | None = None, *, label: str | None = None, ax: Axes | None = None
) -> Axes:
    """Plot the ROC curve of the positive class, or of each class against the others.

    Parameters
    ----------
    data
        Rows with the response, usually the test set; by default the fit's held-out rows.
    label
        A name for the legend, to tell apart several fits drawn on one Axes.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes drawn on: ``ax``, or by default that of a new figure.

    Examples
    --------
    >>> ax = fb.plot.roc(fb.train("lfp ~ .", fb.load("Mroz"), method="glm"))
    """
    curves = list(_by_class(fit, data, label))
    ax = _square(ax, len(curves))
    for name, is_member, chance, weights in curves:
        false_rate, true_rate, _ = roc_curve(is_member, chance, sample_weight=weights)
        text = literal(f"{name} (area {auc(false_rate, true_rate):.3f})")
        ax.plot(false_rate, true_rate, label=text, **nth_line(len(ax.lines) - 1))
    ax.set(xlabel="1 − specificity", ylabel="Sensitivity", aspect="equal")
    say_rows(
        ax, "held-out rows" if data is None else None, weighted=None if weights is None else True
    )
    legend(ax, "lower right")
    return finish(ax)


def calibration(
    fit: Fit,
    data: pd.DataFrame | None = None,
    *,
    bins: int = 10,
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot how often a class occurs against the probability that was predicted for it.

    Probabilities that mean what they say lie on the diagonal. The points are those of
    scikit-learn's ``calibration_curve``, and count rows whatever their weights. With more than
    two classes, each gets a curve.

    Parameters
    ----------
    data, label
        As in `roc`.
    bins
        The rows are sorted by probability into this many groups of about one size.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes drawn on: ``ax``, or by default that of a new figure.

    Examples
    --------
    >>> ax = fb.plot.calibration(fb.train("lfp ~ .", fb.load("Mroz"), method="glm"))
    """
    check_whole("bins", bins, 1)
    curves = list(_by_class(fit, data, label))
    ax = _square(ax, len(curves))
    for name, is_member, chance, _ in curves:
        options = {"n_bins": min(bins, len(chance)), "strategy": "quantile"}
        share, mean = calibration_curve(is_member, chance.clip(0, 1), **options)
        ax.plot(mean, share, label=literal(name), **nth_look(len(ax.lines) - 1))
    # A rare class would huddle in one corner of the whole square.
    top = max(line.get_xydata().max() for line in ax.lines[1:])  # type: ignore[union-attr]
    limits = -0.04 * top, 1.06 * top
    ax.set(xlabel="Predicted probability", ylabel="Observed share", xlim=limits, ylim=limits)
    ax.set_aspect("equal")
    say_rows(
        ax,
        "held-out rows" if data is None else None,
        weighted=None if curves[0][3] is None else False,
    )
    legend(ax, "upper left")
    return finish(ax)
