"""A formula and a frame, checked and ready for a method."""

from collections.abc import Hashable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fitbook._data.columns import align
from fitbook._data.design import Design, fit_design
from fitbook._data.formula import Formula
from fitbook._data.new_rows import NewRows, check_none_missing, read_new
from fitbook._data.response import CLASSIFICATION, Response
from fitbook._data.totals import check_no_summary_row
from fitbook._data.weights import ClassWeight, PerRow, Weights, column_name, read_weights
from fitbook._metrics.origin import describe_scales
from fitbook._resampling.schemes import Resample
from fitbook._support.arrays import Array, Prediction, Threshold, Values, take
from fitbook._support.jobs import StopSignal, check_n_jobs, count_threads
from fitbook.errors import check_whole, listing
from fitbook.models._base import Method, Model, Parameter, TrainingSet

_FEW_CLASSES = 20


@dataclass(frozen=True, eq=False)
class Problem:
    """The training rows. It holds its own copy of them, so later edits to the frame are safe."""

    method: Method
    formula: Formula
    dummies: bool | None
    seed: int
    n_jobs: int | None
    response: Response
    weights: Weights
    weight_column: Hashable
    design: Design
    index: pd.Index
    table: Array
    matrix: Any
    #: The positions of the training rows among the ``n_given`` in the frame.
    positions: Array
    n_given: int
    #: For a response that is computed, its mean and spread, and those of its columns.
    scales: dict[str, list[float]]

    @classmethod
    def read(
        cls,
        method: Method,
        formula: Formula,
        data: pd.DataFrame,
        *,
        y: Values | None = None,
        task: str | None = None,
        weights: PerRow = None,
        class_weight: ClassWeight | None = None,
        dummies: bool | None = None,
        seed: int = 1,
        n_jobs: int | None = None,
    ) -> "Problem":
        """Check the rows. A given ``y`` takes the place of the formula's left side."""
        check_whole("seed", seed, 0)
        check_n_jobs(n_jobs)
        if dummies not in (None, True, False):
            raise ValueError(f"dummies must be True or False, not {dummies!r}.")
        if dummies not in method.designs:
            raise ValueError(f"{method.title} needs numbers, so it cannot take dummies={dummies}.")
        # A row of weight 0 is set aside at once, so that not even the folds depend on it.
        cases = read_weights(weights, data)
        positions = np.arange(len(data)) if cases is None else np.flatnonzero(cases)
        rows = data if len(positions) == len(data) else data.iloc[positions]
        series = formula.observed(rows) if y is None else align(y, data.index, "y").iloc[positions]
        response = _read_response(series, method, task)

        weighing = Weights(take(cases, positions), deepcopy(class_weight))
        weighing.check(response)
        design, table, matrix = fit_design(formula.predictors, rows, method.designs[dummies])
        if not design.features or all(len(c.levels or ()) == 1 for c in design.columns):
            raise ValueError(
                f"The predictors ({formula.predictors}) have one level each, so they tell nothing."
            )
        check_no_summary_row(design.columns, table, None if response.labels else response.values)
        if not method.accepts_missing:
            check_none_missing(design, table)
        scales = describe_scales(formula.response, response, rows) if y is None else {}
        return cls(
            method, formula, dummies, seed, n_jobs, response, weighing, column_name(weights),
            design, rows.index, table, matrix, positions, len(data), scales,
        )  # fmt: skip

    @property
    def n(self) -> int:
        return len(self.table)

    @property
    def parameters(self) -> dict[str, Parameter | None]:
        return self.method.parameters(len(self.design.features))

    def all_rows(self) -> TrainingSet:
        y, weights = self.response, self.weights.for_fit(self.response, slice(None))
        seed, threads = self._seed(0), count_threads(self.n_jobs)
        return TrainingSet(self.design, self.matrix, y.values, y.labels, weights, seed, threads)

    def training_set(self, resample: Resample, stop: StopSignal) -> TrainingSet:
        """A resample's training rows. A transform such as ``scale(x)`` learns from them alone."""
        rows, seed = resample.training_rows(self.n), self._seed(resample.number)
        design = self.design.refit(self.table, rows)
        X = design.matrix(self.table[rows]) if design.learns else self.matrix.take(rows, axis=0)
        y, weights = self.response, self.weights.for_fit(self.response, rows)
        return TrainingSet(design, X, y.values[rows], y.labels, weights, seed, stop=stop)

    def _seed(self, number: int) -> int:
        """It depends on the resample alone, and not on which worker runs it."""
        return int(np.random.SeedSequence([self.seed, number]).generate_state(1)[0] >> 1)

    def frame(self) -> pd.DataFrame:
        """The predictors' columns, as they were given."""
        pairs = zip(self.design.columns, self.table.T, strict=True)
        return pd.DataFrame({c.name: c.restore_dtype(v) for c, v in pairs}).set_axis(self.index)

    def predict(self, model: Model, data: pd.DataFrame, threshold: Threshold | None) -> Prediction:
        """Predict new rows by a model that was fitted to all the training rows."""
        design, table = read_new(self.design, data, accepts_missing=self.method.accepts_missing)
        if not len(table):
            n_classes = len(self.response.labels)
            return Prediction(np.empty(0, int if n_classes else float), np.empty((0, n_classes)))
        rows = NewRows.build(design, table, self.table)
        model._warn_of_doubts(rows.X)
        return rows.gather(model._predict_matrix(rows.X)).at(threshold)

    def new_weights(self, data: pd.DataFrame, given: PerRow) -> Array | None:
        """Those given, or else the column that weighed the training rows, if it is there."""
        named = self.weight_column is not None and self.weight_column in data.columns
        return read_weights(self.weight_column if given is None and named else given, data)


def _read_response(series: pd.Series, method: Method, task: str | None) -> Response:
    most = 2 if method.may_be_meant_for_counts else _FEW_CLASSES
    if task is None and method.tasks == (CLASSIFICATION,) and series.nunique() <= most:
        task = CLASSIFICATION
    response = Response.read(series, task)
    response.check_varies()
    if response.task not in method.tasks:
        examples = listing(series.drop_duplicates().tolist(), 3)
        override = f', or pass task="{method.tasks[0]}"' if task is None else ""
        others = ' ("lm" for amounts, or scikit-learn\'s PoissonRegressor() for counts)'
        raise ValueError(
            f"{method.title} is for {method.tasks[0]}, but {response.name!r} ({examples}) makes "
            f"this a {response.task}. Choose another method"
            f"{others * method.may_be_meant_for_counts}{override}."
        )
    return response
