"""The metrics of one search, for predictions of its training rows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeAlias

import numpy as np
import pandas as pd

from fitbook._data.response import Response
from fitbook._metrics import builtin
from fitbook._metrics.custom import CustomMetric
from fitbook._support.arrays import Array, Prediction, take
from fitbook.errors import unknown

#: A metric's name, or a function of the observed and the predicted values.
Metric: TypeAlias = str | Callable[..., float]

_CELLS_AT_ONCE = 200_000
#: How far the held-out parts' own variances may inflate 1 − R², on average.
_MOST_INFLATION = 1.25


@dataclass(frozen=True, eq=False)
class Scorer:
    response: Response
    index: pd.Index
    positive: int | None
    weights: Array | None
    #: Each metric's name, and whether it is better when larger.
    maximize: dict[str, bool]
    #: The metric to choose by.
    metric: str
    custom: CustomMetric | None = None
    fingerprint: Array | None = None
    #: The variance that R² is measured against, where the rows' own would mislead.
    variance: float | None = None

    @classmethod
    def build(
        cls,
        response: Response,
        index: pd.Index,
        positive: int | None,
        weights: Array | None,
        *,
        probabilities: bool,
    ) -> "Scorer":
        y, n_classes = response.values[:2], len(response.labels)
        proba = np.eye(n_classes)[y] if n_classes and probabilities else None
        names = builtin.evaluate(y, Prediction.stack([Prediction(y, proba)]), n_classes, positive)
        maximize = {name: name not in builtin.SMALLER_IS_BETTER for name in names}
        return cls(response, index, positive, weights, maximize, next(iter(maximize)))

    @property
    def sign(self) -> int:
        """Times this, a larger `metric` is better."""
        return 1 if self.maximize[self.metric] else -1

    def by(
        self, metric: Metric, maximize: bool | None = None, taken: Iterable[str] = ()
    ) -> "Scorer":
        """A scorer that chooses by this metric. A function gets a name that is not ``taken``."""
        if not callable(metric):
            self.check(metric)
            if maximize not in (None, self.maximize[metric]):
                raise ValueError(
                    f"maximize={maximize} would choose the worst {metric}. Leave it out."
                )
            return replace(self, metric=metric)
        old = self.custom.name if self.custom else None
        known = {name: sign for name, sign in self.maximize.items() if name != old}
        own = CustomMetric.wrap(metric, self.response, self.index, self.weights, {*known, *taken})
        scorer = replace(self, custom=own, fingerprint=own.fingerprint())
        if old and self.has_same_function(scorer):
            return replace(self, metric=old)
        known[own.name] = own.larger_is_better() if maximize is None else maximize
        return replace(scorer, maximize=known, metric=own.name)

    def has_same_function(self, other: "Scorer") -> bool:
        if self.fingerprint is None or other.fingerprint is None:
            return False
        return np.allclose(self.fingerprint, other.fingerprint, 1e-12, 0, equal_nan=True)

    def check(self, metric: object) -> None:
        if not isinstance(metric, str) or metric not in self.maximize:
            hint = "A function of your own must be given to train, as metric=."
            if metric == "Rsquared":
                hint = "caret's Rsquared is 'Cor2' here; 'R2' is 1 − SSE/SST."
            raise unknown("metric", metric, self.maximize, hint)

    def for_parts(self, parts: list[Array]) -> "Scorer":
        """Use all held-out rows' variance for R², if that of single parts can be near 0."""
        if self.response.labels or len(parts) < 2:
            return self
        is_held_out = np.zeros(len(self.index), dtype=bool)
        for rows in parts:
            is_held_out[rows] = True
        *own, whole = (
            builtin.variance(self.response.values[rows], take(self.weights, rows))
            for rows in [*parts, is_held_out]
        )
        is_sound = builtin.ratio(whole, np.array(own)).mean() <= _MOST_INFLATION
        return self if is_sound or not whole else replace(self, variance=float(whole))

    def __call__(self, rows: Array, predictions: Iterable[Prediction]) -> dict[str, Array]:
        """Each metric, with a value for each set of predictions of these rows."""
        y, n_classes = self.response.values[rows], len(self.response.labels)
        waiting, batches = iter(predictions), []
        while batch := list(islice(waiting, 1 + _CELLS_AT_ONCE // (len(y) * max(n_classes, 1)))):
            stacked, weights = Prediction.stack(batch), take(self.weights, rows)
            scores = builtin.evaluate(y, stacked, n_classes, self.positive, weights)
            if self.variance:
                scores["R2"] = 1 - scores["RMSE"] ** 2 / self.variance
            if self.custom:
                scores[self.custom.name] = np.array([self.custom(rows, one) for one in batch])
            batches.append(scores)
        return {name: np.concatenate([scores[name] for scores in batches]) for name in batches[0]}
