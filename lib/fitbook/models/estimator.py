"""Any scikit-learn estimator or pipeline, as a method.

It is handed copies, since it may work in place and the next candidate needs the same rows.
"""

from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.utils import get_tags

from fitbook._data.design import Design, FrameDesign, RawDesign
from fitbook._data.response import CLASSIFICATION, REGRESSION
from fitbook._support.arrays import Array, Prediction
from fitbook.models._base import Method, Model, Parameter, Params, TrainingSet


def class_names(labels: list[Any]) -> Array:
    """The labels if scikit-learn takes them for classes (not intervals, say), or their codes."""
    kind = pd.api.types.infer_dtype(labels)
    is_whole = kind == "floating" and not np.any(np.mod(labels, 1))
    is_plain = is_whole or kind in ("string", "integer", "boolean")
    return np.asarray(labels) if is_plain else np.arange(len(labels))


@dataclass(frozen=True, eq=False, repr=False)
class FittedEstimator(Model):
    _estimator: Any
    _classes: Array
    _design: Design

    def __repr__(self) -> str:
        return repr(self._estimator)

    @property
    def estimator(self) -> Any:
        """A copy of the fitted estimator, which knows its features' names and checks them."""
        first = estimator = deepcopy(self._estimator)
        while hasattr(first, "steps"):
            first = first.steps[0][1]
        if not isinstance(self._design, FrameDesign):
            # Some estimators keep the names as a read-only property.
            with suppress(AttributeError):
                first.feature_names_in_ = np.array([f.name for f in self._design.features], object)
        return estimator

    def _predict_encoded(self, X: Any) -> Prediction:
        estimator = self._estimator
        values = np.ravel(estimator.predict(X.copy()))
        if not len(self._classes):
            return Prediction(values.astype(np.float64))
        code = pd.Index(self._classes).get_indexer
        if not hasattr(estimator, "predict_proba"):
            return Prediction(code(pd.Index(values)))
        proba = np.zeros((len(X), len(self._classes)))
        proba[:, code(pd.Index(estimator.classes_))] = estimator.predict_proba(X.copy())
        return Prediction(code(pd.Index(values)), proba)

    def _gains(self) -> Array | None:
        return getattr(self._estimator, "feature_importances_", None)


def _encodes(estimator: Any) -> bool:
    """Whether it has a step that picks columns by name, or starts by encoding categories."""
    if any(key.endswith("__transformers") for key in estimator.get_params()):
        return True
    steps = [step for _, step in getattr(estimator, "steps", []) if isinstance(step, BaseEstimator)]
    return any(get_tags(step).input_tags.categorical for step in steps[:-1])


def _weight_argument(estimator: Any) -> str:
    """The name under which ``fit`` takes weights. In a pipeline they go to the last step."""
    if steps := getattr(estimator, "steps", None):
        return f"{steps[-1][0]}__{_weight_argument(steps[-1][1])}"
    parameters = signature(estimator.fit).parameters.values()
    if any(p.name == "sample_weight" or p.kind is p.VAR_KEYWORD for p in parameters):
        return "sample_weight"
    raise ValueError(
        f"{type(estimator).__name__} takes no sample_weight, so it cannot be given weights= or "
        "class_weight=. Choose another estimator, or leave them out."
    )


class Estimator(Method):
    """Tuned by its own parameters. Their ranges, and which way is simpler, are unknown."""

    # Some estimators share one random generator across threads.
    suits_threads = False
    knows_complexity = False

    def __init__(self, estimator: Any) -> None:
        self.estimator = clone(estimator)
        self.title = " → ".join(
            type(step).__name__ for _, step in getattr(estimator, "steps", [("", estimator)])
        )
        self.gives_probabilities = hasattr(estimator, "predict_proba")
        if is_classifier(estimator) or is_regressor(estimator):
            self.tasks = (CLASSIFICATION if is_classifier(estimator) else REGRESSION,)
        self.designs = {None: Design, True: Design, False: FrameDesign}
        if _encodes(estimator):
            self.designs = {None: RawDesign, True: Design, False: RawDesign}

    def parameters(self, n_features: int) -> dict[str, Parameter | None]:
        return dict.fromkeys(self.estimator.get_params())

    def fit(self, training: TrainingSet, params: Params) -> FittedEstimator:
        estimator = clone(self.estimator).set_params(**clone(params, safe=False))
        unseeded = [
            key
            for key, value in estimator.get_params().items()
            if key.endswith("random_state") and value is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, training.seed))
        classes, weights = class_names(training.labels), training.weights
        y = classes[training.y] if training.labels else training.y.copy()
        extra = {} if weights is None else {_weight_argument(estimator): weights.copy()}
        return FittedEstimator(
            estimator.fit(training.X.copy(), y, **extra), classes, training.design
        )
