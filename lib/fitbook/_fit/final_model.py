"""The chosen model as a scikit-learn estimator that takes raw frames."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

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
from fitbook.models._base import Method, Model, Params


@dataclass(eq=False, repr=False)
class FormulaModel(BaseEstimator):
    """One candidate of a method, with the formula's predictors."""

    _task: ClassVar[str]
    formula: Formula
    method: Method
    params: Params
    seed: int
    dummies: bool | None
    class_weight: ClassWeight | None
    classes: tuple[Any, ...]
    positive: Any
    threshold: float | None
    n_jobs: int | None

    def fit(self, X: pd.DataFrame, y: Values, sample_weight: Values | None = None) -> Self:
        check_frame(X)
        names, class_weight = self._names_in(y), self.class_weight
        if isinstance(class_weight, Mapping):
            class_weight = {names.get(label, label): w for label, w in class_weight.items()}
        problem = Problem.read(
            self.method, self.formula, X, y=y, task=self._task,
            weights=sample_weight, class_weight=class_weight, dummies=self.dummies,
            seed=self.seed, n_jobs=self.n_jobs,
        )  # fmt: skip
        return self._holding(problem, self.method.fit(problem.all_rows(), self.params))

    def _names_in(self, y: Any) -> dict[Any, int]:
        """Each class's number, if ``y`` is numbered. Some of scikit-learn's tools do that."""
        found = set(pd.unique(np.asarray(y))) if self.classes else set()
        if found <= set(self.classes) or not found <= set(range(len(self.classes))):
            return {}
        return {self.classes[at]: number for number, at in enumerate(np.argsort(self.classes))}

    def _holding(self, problem: Problem, model: Model) -> Self:
        self._problem, self._model, self.labels_ = problem, model, problem.response.labels
        return self

    def _predict_codes(self, X: pd.DataFrame) -> Prediction:
        check_is_fitted(self)
        threshold = None
        if self.threshold is not None:
            positive = self._names_in(self.labels_).get(self.positive, self.positive)
            threshold = Threshold(self.labels_.index(positive), self.threshold)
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
