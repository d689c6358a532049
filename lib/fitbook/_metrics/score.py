"""Scores for predictions that have already been made."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from fitbook._data.columns import Column, align, is_declared, is_numeric
from fitbook._data.response import CLASSIFICATION, Response, Task, check_complete
from fitbook._data.text_checks import check_spelling
from fitbook._data.weights import read_weights
from fitbook._metrics import builtin, origin
from fitbook._support.arrays import Array, Prediction, Values
from fitbook.errors import MAX_CLASSES, check_limit, listing


def read_pair(
    obs: Any, pred: Any, task: str | None, positive: Any = None, more_classes: tuple[Any, ...] = ()
) -> tuple[Response, Array, int | None, pd.Index]:
    """The observed response, the predictions, the positive class's code and the row labels."""
    for name, values in (("obs", obs), ("pred", pred)):
        if np.ndim(values) != 1:
            raise ValueError(f"{name} must have one value a row, not shape {np.shape(values)}.")
    labelled = [side.index for side in (obs, pred) if isinstance(side, pd.Series)]
    index = labelled[0] if labelled else pd.RangeIndex(len(obs))
    obs, pred = align(obs, index, "obs"), align(pred, index, "pred")
    obs_name, obs, pred = obs.name, obs.rename("obs"), pred.rename("pred")
    check_complete(obs)
    check_complete(pred)
    task = task or origin.task_of(obs, pred, has_probabilities=bool(more_classes))
    if task != CLASSIFICATION:
        observed, predicted = Response.read(obs, task), Response.read(pred, task).values
        origin.check_same_scale(obs.rename(obs_name), pred)
        return observed, predicted, observed.positive_code(positive), index

    if is_numeric(pred) and (pred % 1).any():
        raise ValueError(
            "obs holds classes but pred holds fractions. Pass predicted classes, or "
            'task="regression" to score the numbers.'
        )
    seen, said = obs.unique().tolist(), pred.unique().tolist()
    if not set(seen) & set(said) and len(seen) + len(said) > 2:
        raise ValueError(
            f"obs ({listing(seen)}) and pred ({listing(said)}) have no class in common. "
            "Give them the same labels."
        )
    if len({*seen, *said, *more_classes}) == 1 and positive is not None:
        more_classes = (positive,)
    classes = _in_level_order([*seen, *said, *more_classes], obs, pred)
    check_limit("classes", len(classes), MAX_CLASSES, "Merge rare ones, or score a regression.")
    if not is_declared(obs) and not is_declared(pred):
        check_spelling("obs or pred", classes)
    read = Column("obs", obs.dtype, tuple(classes)).read
    observed = Response("obs", read(obs).astype(int), pd.Index(classes))
    positive = origin.positive_of(pred, classes) if positive is None else positive
    return observed, read(pred).astype(int), observed.positive_code(positive), index


def _in_level_order(labels: list[Any], obs: pd.Series, pred: pd.Series) -> list[Any]:
    """The classes in use, in the order of a declared category, or else sorted."""
    used = pd.factorize(pd.Series(labels), sort=True)[1].tolist()
    for side in (pred, obs):
        if isinstance(side.dtype, pd.CategoricalDtype) and set(used) <= set(side.cat.categories):
            levels = side.cat.categories.tolist()
            return levels if len(used) == 1 else [level for level in levels if level in used]
    if len(used) == 1 and used[0] in (0, 1):
        return [type(used[0])(0), type(used[0])(1)]
    return used


def score_one(
    observed: Response,
    predicted: Prediction,
    positive: int | None,
    weights: Array | None = None,
    about: tuple[str, ...] = (),
) -> pd.Series:
    """Every metric of one set of predictions, under a name that says what they are about."""
    if weights is not None:
        rows, about = np.flatnonzero(weights), (*about, "weighted")
        observed, predicted, weights = observed.take(rows), predicted.take(rows), weights[rows]
    stacked = Prediction.stack([predicted])
    scores = builtin.evaluate(observed.values, stacked, len(observed.labels), positive, weights)
    if positive is not None:
        about = (*about, f"positive: {observed.labels[positive]}")
    values = {metric: value[0] for metric, value in scores.items()}
    return pd.Series(values, name=", ".join(about) or None)


def score(
    *,
    obs: Values,
    pred: Values,
    proba: pd.DataFrame | None = None,
    weights: Values | None = None,
    positive: Hashable = None,
    task: Task | None = None,
) -> pd.Series:
    """Compute every metric that applies to a set of predictions.

    A regression gets ``RMSE``, ``MAE``, ``R2`` (1 − SSE/SST) and ``Cor2`` (the squared
    correlation, caret's Rsquared). A classification gets ``Accuracy`` and ``Kappa``; with two
    classes also ``Sens``, ``Spec``, ``Precision``, ``Recall`` and ``F``. With ``proba`` come
    ``LogLoss``, ``Brier`` (the mean squared error of the probabilities) and, for two classes,
    ``ROC`` and ``AP``. An undefined metric is NaN.

    To score a fit, `Fit.score` is safer: it knows the response, the task and the classes.

    Parameters
    ----------
    obs, pred
        The observed and the predicted values. Two Series are matched by their index, and
        anything else by position.
    proba
        Class probabilities, a column a class, as `Fit.predict_proba` gives them.
    weights
        A weight for each row, matched in the same way.
    positive
        The class that the two-class metrics refer to. By default it is that of the fit that made
        ``pred``, or else the second level.
    task
        ``"regression"`` or ``"classification"``. It is needed only where both sides are a few
        whole numbers, which could be either.

    Returns
    -------
    pandas.Series
        A value for each metric. With two classes, its name gives the positive one.

    Examples
    --------
    >>> fb.score(obs=[2.0, 4.0, 6.0], pred=[3.0, 5.0, 7.0]).round(3).to_dict()
    {'RMSE': 1.0, 'MAE': 1.0, 'R2': 0.625, 'Cor2': 1.0}
    """
    if proba is not None and not isinstance(proba, pd.DataFrame):
        raise TypeError("proba must be a DataFrame with a column a class.")
    more_classes = () if proba is None else tuple(proba.columns)
    observed, predicted, code, index = read_pair(obs, pred, task, positive, more_classes)
    chances = None
    if proba is not None:
        if observed.classes is None:
            raise ValueError('proba is for classes, so pass task="classification".')
        if not isinstance(obs, pd.Series) and not isinstance(pred, pd.Series):
            proba = proba.reset_index(drop=True)
        chances = _read_probabilities(align(proba, index, "proba"), observed)
    if not isinstance(obs, pd.Series) and not isinstance(pred, pd.Series) and weights is not None:
        weights = np.asarray(weights)
    cases = read_weights(weights, pd.DataFrame(index=index))
    return score_one(observed, Prediction(predicted, chances), code, cases)


def _read_probabilities(proba: pd.DataFrame, observed: Response) -> Array:
    chances = proba.reindex(columns=observed.labels, fill_value=0.0).to_numpy(dtype=float)
    if not observed.series(observed.values).isin(proba.columns).any():
        raise ValueError(f"The columns of proba ({listing(proba.columns)}) must be the classes.")
    if not ((chances >= 0).all() and np.allclose(chances.sum(axis=1), 1, atol=1e-3)):
        raise ValueError("Each row of proba must hold probabilities that sum to 1.")
    return chances
