"""The design: how the columns of a frame become the matrix that a model sees."""

from collections import Counter
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from fitbook._data.columns import Column, is_numeric, pick, read_table
from fitbook._data.terms import Term, Terms
from fitbook._data.transforms import Transforms
from fitbook._support.arrays import Array
from fitbook.errors import MAX_CELLS, check_limit, listing


@dataclass(frozen=True)
class Feature:
    """A column of the matrix, and the columns of the table that it comes from."""

    name: str
    sources: tuple[int, ...]
    #: Its level's code, if it is a dummy.
    code: int | None = None
    #: Its column, if it holds a category's level codes.
    category: Column | None = None


def check_cells(count: int) -> None:
    check_limit("cells in the design", count, MAX_CELLS, "Use fewer rows, terms or levels.")


def _checked(feature: Feature, values: Array, table: Array) -> Array:
    """A computed feature's values, with NaN where the table has a missing value."""
    missing = np.isnan(table[:, feature.sources]).any(axis=1)
    if (broken := ~np.isfinite(values) & ~missing).any():
        raise ValueError(
            f"The term {feature.name!r} is undefined or infinite where its data are "
            f"{listing(table[broken, feature.sources[0]].tolist())}. Change the "
            "transform, or correct those values."
        )
    return np.where(missing, np.nan, values)


class Design:
    """Terms fitted to a table (see `read_table`), with dummies for a category.

    A row with a missing value in a column has NaN in every feature made from that column.
    """

    keeps_categories = False

    def __init__(self, terms: Terms, columns: tuple[Column, ...], table: Array) -> None:
        self.terms, self.columns = terms, columns
        self._slots = {at: slot for slot, at in enumerate(terms.used)}
        computed = self._terms_to_compute()
        check_cells(len(table) * (len(terms.terms) + sum(self._width(t) - 1 for t in computed)))
        # With no function in the formula there is nothing to learn, so any row gives the names.
        shown = table if terms.has_functions else np.zeros((1, len(columns)))
        self._transforms = Transforms(terms, computed, columns, shown) if computed else None
        names = self._transforms.names if self._transforms else {}
        self.features: list[Feature] = []
        #: By position, the features that need formulaic, and their places in what it returns.
        self._computed: dict[int, int] = {}
        place = 0
        for term in terms.terms:
            features = self._features(term, names.get(term.parsed))
            if not term.is_column:
                self._computed |= {len(self.features) + i: place + i for i in range(len(features))}
            place += len(names.get(term.parsed, ()))
            self.features += features

    def _terms_to_compute(self) -> list[Term]:
        """All but the columns that can be copied as they stand."""
        terms = self.terms.terms
        if self.keeps_categories:
            return [term for term in terms if not term.is_column]
        # formulaic needs to see a column's own term to choose the dummies of its interactions.
        uses = Counter(at for term in terms for at in term.sources)
        alone = {at for at, n in uses.items() if n == 1 and not self._column(at).levels}
        return [term for term in terms if not (term.is_column and term.sources[0] in alone)]

    def _column(self, at: int) -> Column:
        return self.columns[self._slots[at]]

    def _width(self, term: Term) -> int:
        levels = prod(len(self._column(at).levels or [1]) for at in term.sources)
        return levels * prod(factor.width for factor in term.factors)

    def _features(self, term: Term, names: list[str] | None) -> list[Feature]:
        sources, column = tuple(map(self._slots.__getitem__, term.sources)), None
        if term.is_column:
            column = self._column(term.sources[0])
        if names is None and column:
            return [Feature(str(column.name), sources, category=column if column.levels else None)]
        spelt = [self.terms.spell(name) for name in names or []]
        if column and column.levels:
            # Treatment dummies, for every level or for all but the first.
            first = len(column.levels) - len(spelt)
            return [Feature(name, sources, code) for code, name in enumerate(spelt, first)]
        return [Feature(name, sources) for name in spelt]

    @property
    def learns(self) -> bool:
        """Whether a transform, such as ``scale(x)``, depends on the rows it was fitted to."""
        return bool(self._transforms and self._transforms.learns)

    @property
    def dummy_slots(self) -> list[int]:
        """The table's categorical columns that the model sees only through computed features."""
        whole = {feature.sources[0] for feature in self.features if feature.category}
        return [at for at, column in enumerate(self.columns) if column.levels and at not in whole]

    def refit(self, table: Array, rows: Array) -> "Design":
        return type(self)(self.terms, self.columns, table[rows]) if self.learns else self

    def matrix(self, table: Array) -> Any:
        """The features of each row of the table, in the form that the model takes."""
        return self.present(self.numbers(table))

    def present(self, numbers: Array) -> Any:
        return numbers

    def numbers(self, table: Array) -> Array:
        if (transforms := self._transforms) is None and len(self.features) == len(self.columns):
            return table
        matrix = np.empty((len(self.features), len(table))).T
        computed = transforms.apply(table) if transforms and self._computed and len(table) else None
        for position, feature in enumerate(self.features):
            values = table[:, feature.sources[0]]
            if feature.code is not None:
                values = np.where(np.isnan(values), np.nan, values == feature.code)
            elif computed is not None and position in self._computed:
                values = _checked(feature, computed[self._computed[position]], table)
            matrix[:, position] = values
        return matrix

    def check_row_by_row(self, table: Array, numbers: Array) -> None:
        """Refuse a term like ``I(x - np.mean(x))``, which would change with the rows beside it."""
        if not self.terms.has_functions:
            return
        for rows in ([0], [-1], slice(None, None, -2)):
            same = np.isclose(self.numbers(table[rows]), numbers[rows], atol=0, equal_nan=True)
            if not same.all():
                raise ValueError(
                    f"The term {self.features[same.all(axis=0).argmin()].name!r} depends on the "
                    "other rows, so it cannot be repeated on new data. Use center(), scale() or "
                    "C(column), or compute the column first."
                )


class WholeDesign(Design):
    """A category stays one feature, which holds its level codes."""

    keeps_categories = True


class FrameDesign(WholeDesign):
    """The features as a frame, in which a category has pandas' category dtype."""

    def present(self, numbers: Array) -> pd.DataFrame:
        pairs = zip(self.features, numbers.T, strict=True)
        return pd.DataFrame(dict(self._series(feature, values) for feature, values in pairs))

    def _series(self, feature: Feature, values: Array) -> tuple[Any, Any]:
        return feature.name, feature.category.restore(values) if feature.category else values


class RawDesign(FrameDesign):
    """The columns under their own names and dtypes, by which a pipeline may pick and encode."""

    def _series(self, feature: Feature, values: Array) -> tuple[Any, Any]:
        column = self.columns[feature.sources[0]]
        if feature.name == str(column.name):
            return column.name, column.restore_dtype(values)
        return feature.name, values


def _inspect_columns(terms: Terms, data: pd.DataFrame) -> tuple[Column, ...]:
    check_cells(len(data) * len(terms.used))
    declared = {factor.sources[0] for factor in terms.factors if factor.declares_category}
    elsewhere = {at for f in terms.factors if not f.declares_category for at in f.sources}
    for at in declared & elsewhere:
        if is_numeric(pick(data, terms.names[at])):
            raise ValueError(
                f"Column {terms.names[at]!r} is used both as a number and inside C(). Add a "
                "copy of it under another name for one of the two."
            )
    return tuple(
        Column.inspect(pick(data, terms.names[at]), categorical=at in declared) for at in terms.used
    )


def fit_design(
    terms: Terms, data: pd.DataFrame, kind: type[Design] = Design
) -> tuple[Design, Array, Any]:
    """Check a frame, and return its design, its table and its matrix."""
    columns = _inspect_columns(terms, data)
    table = read_table(columns, data)
    design = kind(terms, columns, table)
    numbers = design.numbers(table)
    design.check_row_by_row(table, numbers)
    return design, table, design.present(numbers)
