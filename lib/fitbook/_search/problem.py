"""A formula and a frame, checked and ready for a method."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fitbook._data.design import Design, evaluate_response, fit_design
from fitbook._data.formula import parse
from fitbook._data.new_rows import check_no_gaps
from fitbook._data.response import CLASSIFICATION, Response
from fitbook._data.terms import Terms
from fitbook._data.totals import check_no_summary_row
from fitbook._data.weights import Weights
from fitbook._support.arrays import Array
from fitbook._support.jobs import StopSignal
from fitbook.errors import listing
from fitbook.models._base import Method, Parameter, Sample

_FEW_CLASSES = 20


@dataclass(frozen=True, eq=False)
class Problem:
    """The training rows. It holds its own copy of them, so later edits to the frame are safe."""

    method: Method
    response: Response
    weights: Weights
    design: Design
    index: pd.Index
    table: Array
    matrix: Any

    @classmethod
    def read(
        cls,
        method: Method,
        predictors: Terms,
        data: pd.DataFrame,
        response: Response,
        weights: Weights,
        dummies: bool | None,
    ) -> "Problem":
        if dummies not in (None, True, False):
            raise ValueError(f"dummies must be True or False, not {dummies!r}.")
        if dummies not in method.designs:
            raise ValueError(f"{method.title} needs numbers, so it cannot take dummies={dummies}.")
        weights.check(response)
        if weights.cases is not None or weights.class_weight is not None:
            method.check_takes_weights()
        design, table, matrix = fit_design(predictors, data, method.designs[dummies])
        if not design.features or all(len(c.levels or ()) == 1 for c in design.columns):
            raise ValueError(
                f"The predictors ({predictors}) have one level each, so they tell nothing."
            )
        check_no_summary_row(design.columns, table, None if response.labels else response.values)
        if not method.accepts_gaps:
            check_no_gaps(design, table)
        return cls(method, response, weights, design, data.index, table, matrix)

    @property
    def n(self) -> int:
        return len(self.table)

    @property
    def parameters(self) -> dict[str, Parameter | None]:
        return self.method.parameters(len(self.design.features))

    def sample(self, threads: int = 1) -> Sample:
        """All the rows."""
        y, weights = self.response, self.weights.for_fit(self.response, slice(None))
        return Sample(self.design, self.matrix, y.values, y.labels, weights, threads)

    def subsample(self, rows: Array, stop: StopSignal) -> Sample:
        """Some of the rows, from which alone any transform learns."""
        y, weights = self.response, self.weights.for_fit(self.response, rows)
        if self.design.learns:
            design = self.design.refit(self.table[rows])
            X = design.matrix(self.table[rows])
        else:
            design, X = self.design, self.matrix.take(rows, axis=0)
        return Sample(design, X, y.values[rows], y.labels, weights, stop=stop)

    def frame(self) -> pd.DataFrame:
        """The predictors' columns, as they were given."""
        pairs = zip(self.design.columns, self.table.T, strict=True)
        return pd.DataFrame({c.name: c.restore_dtype(v) for c, v in pairs}).set_axis(self.index)


def rows_that_count(weights: Array | None, n: int) -> Array:
    """A row of weight 0 is set aside at once, so that not even the folds depend on it."""
    return np.arange(n) if weights is None else np.flatnonzero(weights)


def read_formula(
    formula: str,
    data: pd.DataFrame,
    method: Method,
    task: str | None,
    not_predictors: Iterable[Hashable] = (),
) -> tuple[Terms, Terms, Response]:
    """The formula's two sides, and a response that suits the method."""
    outcome, predictors = parse(formula, data, not_predictors=not_predictors)
    series = evaluate_response(outcome, data)
    if task is None and method.tasks == (CLASSIFICATION,) and series.nunique() <= _FEW_CLASSES:
        task = CLASSIFICATION
    response = Response.read(series, task)
    response.check_varies()
    if response.task not in method.tasks:
        examples = listing(series.drop_duplicates().tolist(), 3)
        override = f', or pass task="{method.tasks[0]}"' if task is None else ""
        raise ValueError(
            f"{method.title} is for {method.tasks[0]}, but {response.name!r} ({examples}) makes "
            f"this a {response.task}. Choose another method{override}."
        )
    return outcome, predictors, response
