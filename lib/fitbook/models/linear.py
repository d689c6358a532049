"""``"lm"`` and ``"glm"``: linear and logistic regression."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from fitbook._data.design import Design
from fitbook._data.new_rows import read_new
from fitbook._data.response import CLASSIFICATION, REGRESSION
from fitbook._support.arrays import Array, Prediction
from fitbook.models._base import Method, Model, Params, TrainingSet
from fitbook.models._basis import Basis
from fitbook.models._logistic import RIDGE, log_odds


@dataclass(eq=False, repr=False)
class LinearModel(Model):
    """The `Fit.model` of ``"lm"`` and ``"glm"``.

    Examples
    --------
    >>> fit = fb.train("distance_m ~ mass_kg", fb.load("Spring"), method="lm")
    >>> fit.model.results.params.round(3).to_dict()
    {'Intercept': 0.066, 'mass_kg': 0.455}
    """

    method: "Linear"
    training: TrainingSet
    basis: Basis
    coefficients: Array

    def __repr__(self) -> str:
        return self.method.title

    def _predict_encoded(self, X: Array) -> Prediction:
        linear = self._linear(X)
        if not self.training.labels:
            return Prediction(linear)
        proba = np.zeros((len(X), len(self.training.labels)))
        against_first = np.column_stack([np.zeros(len(X)), linear])
        proba[:, np.unique(self.training.y)] = softmax(against_first, axis=1)
        return Prediction.from_proba(proba)

    def _linear(self, X: Array) -> Array:
        slopes = self.basis.rotation @ self.coefficients[self.basis.intercept :]
        return (X - self.basis.centre) @ slopes + self.basis.intercept * self.coefficients[0]

    def _interval(self, X: Array, level: float, weights: Array | None) -> Array:
        """Least squares' exact prediction interval, as a lower and an upper column."""
        results, X = self._results_in_basis, self.basis.apply(X)
        if results.df_resid < 1:
            raise ValueError("An interval needs more rows than the model has coefficients.")
        new = results.get_prediction(X, weights=1 if weights is None else weights)
        return new.conf_int(obs=True, alpha=1 - level)

    @cached_property
    def _results_in_basis(self) -> Any:
        training = self.training
        return self.method.estimate(training.y, self.basis.apply(training.X), training.weights)

    @cached_property
    def _separated_rows(self) -> int:
        """The rows whose log-odds only the ridge keeps finite: a firmer one moves them."""
        if not self.training.labels:
            return 0
        firmer = log_odds(self.training, self.basis, 100 * RIDGE, start=self.coefficients)
        moved = self.basis.apply(self.training.X) @ (self.coefficients - firmer)
        return int((np.abs(moved).max(axis=1, initial=0) > 1).sum())

    def _notes(self) -> list[str]:
        if not self._separated_rows:
            return []
        return [
            f"Separation: the predictors rule out a class for {self._separated_rows:,} of the "
            f"{len(self.training.y):,} rows, so some coefficients have no finite best value. The "
            "classes predicted are sound, but such probabilities are too near 0 and 1. Use fewer "
            "predictors, or a penalty, as scikit-learn's LogisticRegression does."
        ]

    @cached_property
    def results(self) -> Any:
        """statsmodels' results in the data's own names and units, with their ``summary()``.

        With two classes the coefficients are log-odds of the second level against the first.
        Its ``predict`` and ``get_prediction`` take a raw frame, as `Fit.predict` does.
        """
        training = self.training
        if self._separated_rows > 0.9 * len(training.y):
            raise ValueError(self._notes()[0])
        X = _named(training.design, training.X)
        results = self.method.estimate(pd.Series(training.y, name="response"), X, training.weights)
        raw = X.to_numpy() @ np.asarray(results.params)
        stable = self._linear(training.X).reshape(raw.shape)
        if self._separated_rows:
            # Log-odds that run off to infinity need only agree in their sign.
            stable, raw = np.clip(stable, -10, 10), np.clip(raw, -10, 10)
        if not np.allclose(raw, stable, rtol=1e-9, atol=1e-3 * np.ptp(stable)):
            raise ValueError(
                "".join(self._notes())
                or "The coefficients cannot be estimated in the data's own units, although the "
                "predictions are sound. A predictor has a huge offset or tiny units: write "
                "scale(x) for it in the formula."
            )
        for name in ("predict", "get_prediction"):
            setattr(results, name, partial(_by_name, getattr(results, name), training.design))
        return results


def _named(design: Design, matrix: Array, index: pd.Index | None = None) -> pd.DataFrame:
    X = pd.DataFrame(matrix, index, [feature.name for feature in design.features])
    if design.terms.intercept:
        X.insert(0, "Intercept", 1.0, allow_duplicates=True)
    return X


def _by_name(predict: Callable, design: Design, exog: Any = None, *args: Any, **more: Any) -> Any:
    """Call one of statsmodels' functions, which would take a frame's columns by position."""
    if isinstance(exog, Mapping | pd.Series):
        is_one_row = all(np.ndim(value) == 0 for _, value in exog.items())
        exog = pd.DataFrame([dict(exog)] if is_one_row else exog)
    if isinstance(exog, pd.DataFrame):
        names = _named(design, np.empty((0, len(design.features)))).columns
        if not exog.columns.equals(names):
            _, table = read_new(design, exog, accepts_missing=False)
            exog = _named(design, design.matrix(table), exog.index)
    elif exog is not None and design.terms.intercept and (np.atleast_2d(exog)[:, 0] != 1).any():
        raise ValueError("Pass a frame with the predictors under their names.")
    return predict(exog, *args, **more)


def _least_squares(X: Array, y: Array, weights: Array | None) -> Array:
    """A search has no use for the inverse and the rank that statsmodels also finds."""
    if weights is None:
        # In a `Basis` the normal equations are as well conditioned as can be.
        return np.linalg.solve(X.T @ X, X.T @ y)
    root = np.sqrt(weights)
    return np.linalg.lstsq(X * root[:, None], y * root)[0]


class Linear(Method):
    designs: Mapping[bool | None, type[Design]] = {None: Design, True: Design}
    accepts_missing = False
    suits_threads = False

    @abstractmethod
    def estimate(self, y: Any, X: Any, weights: Array | None) -> Any:
        """Fit statsmodels' model."""

    def fit(self, training: TrainingSet, params: Params) -> LinearModel:
        basis = Basis.fit(training.X, training.design.terms.intercept)
        if training.labels:
            return LinearModel(self, training, basis, log_odds(training, basis))
        X = basis.apply(training.X)
        return LinearModel(self, training, basis, _least_squares(X, training.y, training.weights))


class LeastSquares(Linear):
    title = "Linear regression"
    tasks = (REGRESSION,)

    def estimate(self, y: Any, X: Any, weights: Array | None) -> Any:
        from statsmodels.regression.linear_model import OLS, WLS

        return (OLS(y, X) if weights is None else WLS(y, X, weights)).fit()


class Logistic(Linear):
    title = "Logistic regression"
    tasks = (CLASSIFICATION,)

    def estimate(self, y: Any, X: Any, weights: Array | None) -> Any:
        from statsmodels.discrete.discrete_model import MNLogit
        from statsmodels.genmod.families import Binomial
        from statsmodels.genmod.generalized_linear_model import GLM

        # Where a predictor separates the classes, the odds overflow harmlessly on the way.
        with np.errstate(all="ignore"):
            if y.max() == 1:
                return GLM(y, X, family=Binomial(), var_weights=weights).fit(maxiter=25)
            if weights is not None:
                raise ValueError(
                    "statsmodels has no weighted model for more than two classes, so there is no "
                    "table of coefficients. The predictions do use the weights."
                )
            return MNLogit(y, X).fit(disp=False)
