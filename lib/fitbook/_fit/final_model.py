"""The chosen model as a scikit-learn estimator that takes raw frames."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from fitbook._data.columns import align, check_frame
from fitbook._data.new_rows import NewRows, read_new
from fitbook._data.response import CLASSIFICATION, REGRESSION, Response
from fitbook._data.terms import Terms
from fitbook._data.weights import ClassWeight, Weights, read_weights
from fitbook._search.problem import Problem, rows_that_count
from fitbook._support.arrays import Array, Prediction, Threshold, Values, take
from fitbook._support.jobs import count_threads
from fitbook.models._base import Method, Model, Params


class FormulaModel(BaseEstimator):
    """One candidate of a method, with the formula's predictors."""

    _task: str

    def __init__(
        self,
        predictors: Terms,
        method: Method,
        params: Params,
        seed: int,
        dummies: bool | None,
        class_weight: ClassWeight | None,
        positive: Any,
        threshold: float | None,
        n_jobs: int | None,
    ) -> None:
        self.predictors = predictors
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
        cases = read_weights(sample_weight, X)
        rows = rows_that_count(cases, len(X))
        response = Response.read(align(y, X.index, "y").iloc[rows], self._task)
        response.check_varies()
        weights = Weights(take(cases, rows), self.class_weight)
        problem = Problem.read(
            self.method, self.predictors, X.iloc[rows], response, weights, self.dummies
        )
        sample = problem.sample(count_threads(self.n_jobs))
        return self.holding(problem, self.method.fit(sample, self.params, self.seed))

    def holding(self, problem: Problem, model: Model) -> Self:
        self.design_, self.table_, self.model_ = problem.design, problem.table, model
        self.labels_ = problem.response.labels
        return self

    def predict_codes(self, X: pd.DataFrame) -> Prediction:
        check_is_fitted(self)
        design, table = read_new(self.design_, X, accepts_gaps=self.method.accepts_gaps)
        if not len(table):
            n_classes = len(self.labels_)
            return Prediction(np.empty(0, int if n_classes else float), np.empty((0, n_classes)))
        rows = NewRows.build(design, table, self.table_)
        predicted = rows.gather(self.model_.predict(rows.X))
        if self.threshold is None:
            return predicted
        return predicted.at(Threshold(self.labels_.index(self.positive), self.threshold))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.method.accepts_gaps
        return tags


class FormulaRegressor(RegressorMixin, FormulaModel):
    _task = REGRESSION

    def predict(self, X: pd.DataFrame) -> Array:
        return self.predict_codes(X).values


class FormulaClassifier(ClassifierMixin, FormulaModel):
    _task = CLASSIFICATION

    @property
    def classes_(self) -> Array:
        """Sorted, as scikit-learn's metrics assume, whatever the order of the levels."""
        return np.sort(self.labels_)

    def predict(self, X: pd.DataFrame) -> Array:
        codes = self.predict_codes(X).values
        return np.asarray(self.labels_)[codes]

    @available_if(lambda self: self.method.gives_probabilities)
    def predict_proba(self, X: pd.DataFrame) -> Array:
        return np.asarray(self.predict_codes(X).proba)[:, np.argsort(self.labels_)]
