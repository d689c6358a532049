"""The chosen model as a scikit-learn estimator that takes raw frames."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from fitbook._data.columns import check_frame
from fitbook._data.formula import Formula
from fitbook._data.response import CLASSIFICATION, REGRESSION
from fitbook._data.weights import ClassWeight
from fitbook._search.problem import Problem
from fitbook._support.arrays import Array, Prediction, Threshold, Values
from fitbook._support.jobs import count_threads
from fitbook.models._base import Method, Model, Params


class FormulaModel(BaseEstimator):
    """One candidate of a method, with the formula's predictors."""

    _task: str

    def __init__(
        self,
        formula: Formula,
        method: Method,
        params: Params,
        seed: int,
        dummies: bool | None,
        class_weight: ClassWeight | None,
        positive: Any,
        threshold: float | None,
        n_jobs: int | None,
    ) -> None:
        self.formula = formula
        self.method = method
        self.params = params
        self.seed = seed
        self.dummies = dummies
        self.class_weight = class_weight
        self.positive = positive
        self.threshold = threshold
        self.n_jobs = n_jobs

    def fit(self, X: pd.DataFrame, y: Values, sample_weight: Values | None = None) -> Self:
        check_frame(X)
        problem = Problem.read(
            self.method, self.formula, X, y=y, task=self._task,
            weights=sample_weight, class_weight=self.class_weight, dummies=self.dummies,
        )  # fmt: skip
        training = problem.training_set(seed=self.seed, n_jobs=count_threads(self.n_jobs))
        return self._holding(problem, self.method.fit(training, self.params))

    def _holding(self, problem: Problem, model: Model) -> Self:
        self._problem, self._model, self.labels_ = problem, model, problem.response.labels
        return self

    def _predict_codes(self, X: pd.DataFrame) -> Prediction:
        check_is_fitted(self)
        threshold = None
        if self.threshold is not None:
            threshold = Threshold(self.labels_.index(self.positive), self.threshold)
        return self._problem.predict(self._model, X, threshold)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.method.accepts_missing
        return tags


class FormulaRegressor(RegressorMixin, FormulaModel):
    _task = REGRESSION

    def predict(self, X: pd.DataFrame) -> Array:
        return self._predict_codes(X).values


class FormulaClassifier(ClassifierMixin, FormulaModel):
    _task = CLASSIFICATION

    @property
    def classes_(self) -> Array:
        """Sorted, as scikit-learn's metrics assume, whatever the order of the levels."""
        return np.sort(self.labels_)

    def predict(self, X: pd.DataFrame) -> Array:
        codes = self._predict_codes(X).values
        return np.asarray(self.labels_)[codes]

    @available_if(lambda self: self.method.gives_probabilities)
    def predict_proba(self, X: pd.DataFrame) -> Array:
        return np.asarray(self._predict_codes(X).proba)[:, np.argsort(self.labels_)]
