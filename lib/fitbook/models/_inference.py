"""statsmodels' results for a linear model: coefficients, standard errors and tests."""

import warnings
from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from fitbook._data.design import Design
from fitbook._data.new_rows import read_new
from fitbook._support.arrays import Array
from fitbook.models._base import Context, TrainingSet


def estimate(training: TrainingSet, context: Context, start: Array) -> Any:
    """Fit statsmodels' model in the data's own units. A logistic one begins at ``start``."""
    from statsmodels.discrete.discrete_model import MNLogit
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM
    from statsmodels.regression.linear_model import OLS, WLS
    from statsmodels.tools.sm_exceptions import ModelWarning

    X, weights, name = named(training.design, training.X), training.weights, str(context.name)
    # statsmodels edits the options that it is given.
    errors = deepcopy(context.covariance)
    # The fit's summary reports separation and collinearity. Odds overflow harmlessly on the way.
    with warnings.catch_warnings(action="ignore", category=ModelWarning), np.errstate(all="ignore"):
        if not training.labels:
            y = pd.Series(training.y, name=name)
            return (OLS(y, X) if weights is None else WLS(y, X, weights)).fit(**errors)
        if (positive := context.positive) is not None:
            name = f"{name} = {training.labels[positive]}"
            y = pd.Series(1 * (training.y == positive), name=name)
            model = GLM(y, X, family=Binomial(), var_weights=weights)
            return model.fit(start[:, 0] * (1 if positive else -1), maxiter=25, **errors)
        if weights is not None:
            raise ValueError(
                "statsmodels has no weighted model for more than two classes, so there is no "
                "table of coefficients. The predictions do use the weights."
            )
        classes = pd.Categorical.from_codes(training.y, pd.Index(training.labels))
        model = MNLogit(pd.Series(classes, name=name), X)
        model.cdf = _softmax
        return model.fit(start.ravel(order="F"), disp=False, **errors)


def _softmax(log_odds: Array) -> Array:
    """statsmodels' own overflows where a predictor is skewed."""
    return softmax(np.pad(log_odds, [(0, 0), (1, 0)]), axis=1).clip(min=1e-300)


def named(design: Design, matrix: Array, index: pd.Index | None = None) -> pd.DataFrame:
    X = pd.DataFrame(matrix, index, [feature.name for feature in design.features])
    if design.terms.intercept:
        X.insert(0, "Intercept", 1.0, allow_duplicates=True)
    return X


def by_name(
    predict: Callable, design: Design, check: Callable, exog: Any = None, *args: Any, **more: Any
) -> Any:
    """Call one of statsmodels' functions, which would take a frame's columns by position."""
    if isinstance(exog, Mapping | pd.Series):
        is_one_row = all(np.ndim(value) == 0 for _, value in exog.items())
        exog = pd.DataFrame([dict(exog)] if is_one_row else exog)
    if isinstance(exog, pd.DataFrame):
        names = named(design, np.empty((0, len(design.features)))).columns
        if not exog.columns.equals(names):
            X = design.matrix(read_new(design, exog, accepts_missing=False)[1])
            check(X)
            exog = named(design, X, exog.index)
    elif exog is not None and design.terms.intercept and (np.atleast_2d(exog)[:, 0] != 1).any():
        raise ValueError("Pass a frame with the predictors under their names.")
    return predict(exog, *args, **more)
