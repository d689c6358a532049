"""A metric of the user's own."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from fitbook._data.response import Response
from fitbook._support.arrays import Array, Prediction

_NOT_PREDICTIONS = {"estimator", "proba", "y_score", "y_proba", "y_prob", "pred_decision"}


@dataclass(frozen=True, eq=False)
class CustomMetric:
    """Calls ``function(obs, pred)`` with two Series, and whichever ``extras`` it asks for."""

    function: Callable[..., float]
    response: Response
    index: pd.Index
    weights: Array | None
    name: str
    extras: tuple[str, ...]

    @classmethod
    def wrap(
        cls,
        function: Callable[..., float],
        response: Response,
        index: pd.Index,
        weights: Array | None,
        taken: set[str],
    ) -> "CustomMetric":
        name = getattr(function, "__name__", "")
        parameters = list(signature(function).parameters)
        # Given classes where it expects scores, roc_auc_score would quietly give a wrong number.
        if _NOT_PREDICTIONS & set(parameters[:2]):
            raise ValueError(
                f"A metric is called as f(obs, pred), but {name or function} takes "
                f"({', '.join(parameters[:2])}). For probabilities, use 'ROC', 'AP' or 'LogLoss', "
                "or write f(obs, pred, proba), where proba has a column a class."
            )
        name = name if name.isidentifier() and name not in taken else "custom"
        extras = ["proba"] if "proba" in parameters else []
        if weights is not None:
            if not (known := [p for p in ("sample_weight", "weights") if p in parameters]):
                raise ValueError(
                    f"weights= weighs the scores too, but the metric {name} cannot take them. "
                    "Give it a parameter called sample_weight."
                )
            extras.append(known[0])
        return cls(function, response, index, weights, name, tuple(extras))

    def __getstate__(self) -> dict[str, Any]:
        # cloudpickle can store a lambda, which pickle cannot.
        return vars(self) | {"function": cloudpickle.dumps(self.function)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, function=cloudpickle.loads(state["function"]))

    def __call__(self, rows: Array, predicted: Prediction) -> float:
        """The metric, or NaN where it refuses the predictions, as a deviance refuses 0."""
        try:
            return self.strictly(rows, predicted)
        except ValueError:
            return np.nan

    def strictly(self, rows: Array, predicted: Prediction) -> float:
        response, index = self.response, self.index[rows]
        extras: dict[str, Any] = {}
        for name in self.extras:
            if name != "proba" and self.weights is not None:
                extras[name] = pd.Series(self.weights[rows], index)
            elif predicted.proba is None:
                raise ValueError(f"The metric {self.name} needs probabilities; the model has none.")
            else:
                # scikit-learn's metrics ignore the names, and assume sorted classes.
                proba = response.probabilities(predicted.proba, index)
                extras[name] = proba.iloc[:, np.argsort(response.labels)]
        obs, pred = (response.series(v, index) for v in (response.values[rows], predicted.values))
        try:
            value = float(self.function(obs, pred, **extras))
        except ValueError as error:
            raise ValueError(
                f"The metric {self.name} failed on some predictions: {error}"
            ) from error
        return value if np.isfinite(value) else np.nan

    def larger_is_better(self) -> bool:
        """Find out, by scoring right answers and wrong ones."""
        y, n_classes = self.response.values, len(self.response.labels)
        rows = np.arange(len(y))
        # Wrong: the next class, or the value from the other end of the order.
        wrong = (y + 1) % n_classes if n_classes else np.sort(y)[::-1][y.argsort().argsort()]
        request = (
            f"Whether a larger {self.name} is better cannot be told from its values. "
            "Pass it to train with maximize=True or maximize=False."
        )
        try:
            right_score, wrong_score = (
                self.strictly(rows, Prediction(v, np.eye(n_classes)[v] if n_classes else None))
                for v in (y, wrong)
            )
        except ValueError as error:
            raise ValueError(f"{error} If it suits real predictions: {request}") from error
        if np.isnan(right_score - wrong_score) or np.isclose(right_score, wrong_score, atol=0):
            raise ValueError(request)
        return right_score > wrong_score
