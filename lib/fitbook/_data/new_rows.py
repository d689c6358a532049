"""Rows to predict, which may hold levels and missing values that training did not."""

from copy import copy
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from fitbook._data.columns import check_frame, pick, read_table
from fitbook._data.design import Design, RawDesign, check_cells
from fitbook._support.arrays import Array, Prediction
from fitbook.errors import listing, warn

_MOST_LEVELS_TRIED = 200


def check_none_missing(design: Design, table: Array) -> None:
    if np.isnan(table.sum()):
        counts = zip(design.columns, np.isnan(table).sum(axis=0), strict=True)
        named = ", ".join(f"{column.name!r} ({count:,})" for column, count in counts if count)
        raise ValueError(
            f"A linear model cannot use rows with missing values, and these columns have some: "
            f"{named}. Fill them in, drop those rows with dropna, or use a tree method."
        )


def read_new(design: Design, data: pd.DataFrame, *, accepts_missing: bool) -> tuple[Design, Array]:
    """The table of new rows, and the design to go with it."""
    check_frame(data)
    new = [column.new_levels(pick(data, column.name)) for column in design.columns]
    if isinstance(design, RawDesign):
        # The pipeline's own encoder decides what a new level means.
        design = copy(design)
        design.columns = tuple(c.including(n) for c, n in zip(design.columns, new, strict=True))
        new = [[] for _ in new]
    for column, levels in zip(design.columns, new, strict=True):
        found = f"Column {column.name!r} has levels not seen in training: {listing(levels)}."
        if levels and not accepts_missing:
            raise ValueError(
                f"{found} A linear model has no coefficient for them. Recode them as one of "
                f"{listing(column.levels or (), 20)}, merge the rare levels before you split the "
                "data, or use a tree method."
            )
        if levels:
            warn(f"{found} They are treated as missing.")
    table = read_table(design.columns, data)
    if not accepts_missing:
        check_none_missing(design, table)
    for column in compress(design.columns, np.isnan(table.sum(axis=0))):
        if not column.has_missing and (count := data[column.name].isna().sum()):
            warn(
                f"Column {column.name!r} is missing in {count:,} of {len(data):,} rows, but was "
                "complete in training, so the model has not learnt what that means."
            )
    return design, table


@dataclass(frozen=True, eq=False)
class NewRows:
    """A matrix to predict from, and how its predictions make those of the rows asked for.

    A model that never met a missing value in a category's dummies would read it as all zeros, the
    first level. Such a row is predicted at each level, and gets the mean by the levels' shares.
    """

    X: Any
    shares: csr_array | None = None

    @classmethod
    def build(cls, design: Design, table: Array, training: Array) -> "NewRows":
        incomplete = (at for at in design.dummy_slots if np.isnan(table[:, at]).any())
        slots = np.array([at for at in incomplete if not np.isnan(training[:, at]).any()])
        if not len(slots):
            return cls(design.matrix(table))
        patterns, pattern_of = np.unique(np.isnan(table[:, slots]), axis=0, return_inverse=True)
        tables, owners, shares = [], [], []
        for number, pattern in enumerate(patterns):
            rows, empty = np.flatnonzero(pattern_of.ravel() == number), slots[pattern]
            levels, counts = np.unique(training[:, empty], axis=0, return_counts=True)
            common = np.argsort(-counts, kind="stable")[:_MOST_LEVELS_TRIED]
            check_cells(len(rows) * len(common) * len(design.features))
            owners.append(rows.repeat(len(common)))
            shares.append(np.tile(counts[common] / counts[common].sum(), len(rows)))
            tables.append(table[owners[-1]])
            tables[-1][:, empty] = np.tile(levels[common], (len(rows), 1))
        owner = np.concatenate(owners)
        mix = csr_array((np.concatenate(shares), (owner, np.arange(len(owner)))))
        return cls(design.matrix(np.vstack(tables)), mix)

    def gather(self, predicted: Prediction) -> Prediction:
        if self.shares is None:
            return predicted
        if predicted.proba is not None:
            return Prediction.from_proba(self.shares @ predicted.proba)
        if predicted.values.dtype.kind == "f":
            return Prediction(self.shares @ predicted.values)
        votes = self.shares @ np.eye(predicted.values.max() + 1)[predicted.values]
        return Prediction(Prediction.from_proba(votes).values)
