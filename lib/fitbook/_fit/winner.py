"""The chosen candidate: its model, and its predictions for the rows that were held out."""

from collections import deque
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fitbook._search.driver import Fold
from fitbook._search.grid import share_fits
from fitbook._search.tuning import Tuning
from fitbook._support.arrays import Array, Prediction, Threshold
from fitbook.models._base import Model, Params


class HeldOut(NamedTuple):
    """Predictions of training rows by models that did not see them. A row may come again."""

    rows: Array
    resample: Array
    predicted: Prediction

    def at(self, threshold: Threshold | None) -> "HeldOut":
        return self._replace(predicted=self.predicted.at(threshold))


@dataclass(eq=False)
class Winner:
    """Shared by the fits that `Fit.select` makes, for as long as they choose the same one."""

    tuning: Tuning
    position: int
    model: Model

    @classmethod
    def fit(cls, tuning: Tuning, position: int) -> "Winner":
        return cls(tuning, position, tuning.driver.fit_to_all(tuning.candidates[position]))

    @property
    def params(self) -> Params:
        return self.tuning.candidates[self.position]

    @cached_property
    def out_of_bag(self) -> HeldOut:
        bag: Any = self.model
        rows, predicted = bag.out_of_bag(self.tuning.driver.problem.matrix)
        return HeldOut(rows, np.zeros(len(rows), dtype=int), predicted)

    @cached_property
    def held_out(self) -> HeldOut:
        """Refits with the search's own seeds and stages, so that every digit comes out the same."""
        tuning, driver = self.tuning, self.tuning.driver
        tuning.check_resampled("held-out predictions")
        if tuning.is_out_of_bag:
            return self.out_of_bag
        groups = share_fits(tuning.candidates, driver.problem.method.staged)
        group = next(group for group in groups if self.position in group)
        stages = [tuning.candidates[at] for at in group if at <= self.position]
        ((predicted,),) = driver.predict(_last_stage, [stages])
        parts = [resample.held_out for resample in driver.resamples]
        numbers = np.arange(len(parts)).repeat([len(part) for part in parts])
        return HeldOut(np.concatenate(parts), numbers, predicted)

    def scores(self, threshold: Threshold | None) -> pd.DataFrame:
        """A row a resample and a column a metric."""
        tuning = self.tuning
        tuning.check_resampled("scores")
        if threshold is None:
            return pd.DataFrame({name: t[self.position] for name, t in tuning.scores.items()})
        rows, _, predicted = self.held_out.at(threshold)
        ends = np.cumsum([len(part) for part in tuning.driver.scored_parts])[:-1]
        parts = np.split(np.arange(len(rows)), ends)
        scores = (pd.DataFrame(tuning.scorer(rows[at], [predicted.take(at)])) for at in parts)
        return pd.concat(scores, ignore_index=True)

    def table(self, threshold: Threshold | None) -> pd.DataFrame:
        problem, (rows, resample, predicted) = (
            self.tuning.driver.problem,
            self.held_out.at(threshold),
        )
        response = problem.response
        columns: dict[Any, Any] = {
            "resample": resample,
            "obs": response.series(response.values[rows]).array,
            "pred": response.series(predicted.values).array,
        }
        if problem.weights.cases is not None:
            columns["weight"] = problem.weights.cases[rows]
        if predicted.proba is not None:
            clash = any(label in columns for label in response.labels)
            names = [f"proba {label}" for label in response.labels] if clash else response.labels
            columns |= zip(names, predicted.proba.T, strict=True)
        return pd.DataFrame(columns, copy=True).set_axis(problem.index[rows])


def _last_stage(fold: Fold, stages: list[Params]) -> list[Prediction]:
    return list(deque(fold.predict(stages), maxlen=1))
