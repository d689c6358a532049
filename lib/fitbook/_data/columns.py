"""A frame's columns, checked once and read as numbers or level codes."""

import re
from collections.abc import Container, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from fitbook._data import text_checks
from fitbook._support.arrays import Array
from fitbook.errors import MAX_LEVELS, check_limit, listing, unknown

_NUMERIC = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_TEMPORAL = {"datetime64", "datetime", "date", "time", "timedelta64", "timedelta", "period"}
_HEADERLESS = re.compile(r"Unnamed: \d+")


def check_frame(data: Any) -> None:
    if not isinstance(data, pd.DataFrame):
        raise TypeError(f"The data must be a pandas DataFrame, not {type(data).__name__}.")


def unknown_column(name: Any, columns: Iterable[Hashable]) -> ValueError:
    """The error for an absent column, with the likely cause if the file was misread."""
    names = list(columns)
    hint = ""
    if any(re.search(r"[;\t|]", str(column)) for column in names):
        hint = "If one name holds several, pass the file's separator to pd.read_csv as sep=."
    elif len(names) == 1 or any(_HEADERLESS.fullmatch(str(column)) for column in names):
        hint = "If a title stands above the file's header, pass skiprows= to pd.read_csv."
    return unknown("column", name, names, hint)


def check_meant(name: str, names: Container[str]) -> None:
    """Refuse a column that ``.`` took in, if pd.read_csv made up its name."""
    if _HEADERLESS.fullmatch(name):
        raise ValueError(
            f"Column {name!r} had no header. Pass index_col=0 to pd.read_csv if it holds row "
            "numbers, or skiprows= if a title stands above the header; or drop or rename it."
        )
    if name.endswith(".1") and name[:-2] in names:
        raise ValueError(
            f"Duplicate column name {name[:-2]!r}: pd.read_csv calls the second one {name!r}. "
            "Drop or rename it."
        )


def pick(data: pd.DataFrame, name: Hashable) -> pd.Series:
    """The one column with this name."""
    if name not in data.columns:
        raise unknown_column(name, data.columns)
    column: Any = data[name]
    if isinstance(column, pd.DataFrame):
        raise ValueError(f"Duplicate column name {name!r}. Rename or drop all but one.")
    return column


def check_has_values(series: pd.Series) -> None:
    if pd.isna(series.array).all():
        raise ValueError(
            f"Column {series.name!r} has no values. If the file's rows end in a separator, pandas "
            "has shifted the columns: pass index_col=False to pd.read_csv. Otherwise, drop it."
        )


def is_numeric(series: pd.Series) -> bool:
    return infer_dtype(series) in _NUMERIC


def is_declared(series: pd.Series) -> bool:
    return isinstance(series.dtype, pd.CategoricalDtype)


def as_numbers(series: pd.Series) -> Array:
    """The values as floats, with NaN for missing ones."""
    numbers = series.to_numpy(dtype=np.float64, na_value=np.nan)
    if (infinite := np.isinf(numbers)).any():
        raise ValueError(
            f"Column {series.name!r} is infinite in rows {listing(series.index[infinite])}. "
            "Correct those values or drop the rows."
        )
    too_long = series.dtype.kind in "iu" and (np.abs(numbers) > 2**53).any()
    if too_long and pd.Series(numbers).nunique() < series.nunique():
        raise ValueError(
            f"Column {series.name!r} has values that differ only past their 16th digit "
            f"({listing(series.head(2).tolist())}). Subtract a common starting value."
        )
    return numbers


def as_levels(series: pd.Series, *, declared: bool = False) -> tuple[Array, pd.Index]:
    """Each row's level code (-1 if missing) and the levels in use, in category or sorted order."""
    kind = infer_dtype(series)
    declared |= is_declared(series) or kind == "boolean"
    if kind in _TEMPORAL and not declared:
        raise text_checks.dates_error(series.name, series.dropna().head(3).tolist())
    try:
        codes, levels = pd.factorize(series, sort=True)
    except TypeError as error:
        raise ValueError(
            f"Column {series.name!r} holds values that are neither numbers nor labels "
            f"({listing(series.head(3))}). Convert it or leave it out."
        ) from error
    if not declared:
        text_checks.check_text(series.name, levels.tolist(), np.bincount(codes[codes >= 0]))
    return codes, levels


@dataclass(frozen=True)
class Column:
    """A predictor as training found it: numeric, or categorical with these levels."""

    name: Hashable
    dtype: Any
    levels: tuple[Any, ...] | None = None
    #: Whether the order of the levels means something, as it does for False and True.
    ordered: bool = False
    has_missing: bool = False

    @classmethod
    def inspect(cls, series: pd.Series, *, categorical: bool) -> "Column":
        check_has_values(series)
        if is_numeric(series) and not categorical:
            return cls(series.name, series.dtype, has_missing=series.hasnans)
        _, levels = as_levels(series, declared=categorical)
        check_limit(
            f"levels in column {series.name!r}", len(levels), MAX_LEVELS, "Merge the rare ones."
        )
        names = tuple(levels.tolist())
        ordered = getattr(series.dtype, "ordered", False) or infer_dtype(names) == "boolean"
        return cls(series.name, series.dtype, names, bool(ordered), series.hasnans)

    def new_levels(self, series: pd.Series) -> list[Any]:
        """The levels that training did not see. Another spelling of a known one is refused."""
        if self.levels is None:
            return []
        known = set(self.levels)
        new = [level for level in series.dropna().unique().tolist() if level not in known]
        for variants in text_checks.other_spellings([*self.levels, *new]) if new else []:
            # Where training itself told such labels apart, one more is simply a new level.
            if len(known.intersection(variants)) == 1:
                raise ValueError(
                    f"Column {self.name!r} has {listing(variants[1:])} where training had "
                    f"{variants[0]!r}. Spell each level as it was spelt in training."
                )
        return new

    def including(self, levels: list[Any]) -> "Column":
        if not levels:
            return self
        dtype = self.dtype
        if isinstance(dtype, pd.CategoricalDtype):
            dtype = pd.CategoricalDtype(dtype.categories.union(levels, sort=False), dtype.ordered)
        return replace(self, dtype=dtype, levels=(*(self.levels or ()), *levels))

    def read(self, series: pd.Series) -> Array:
        """Numbers or level codes, with NaN for a missing value or an unknown level."""
        if self.levels is None:
            if not is_numeric(series) and series.notna().any():
                raise ValueError(
                    f"Column {self.name!r} was numeric in training but now holds "
                    f"{listing(series.dropna().unique().tolist())}. Convert it with pd.to_numeric."
                )
            return as_numbers(series)
        codes, found = pd.factorize(series)
        known = {level: code for code, level in enumerate(self.levels)}
        # The last entry serves code -1, a missing value.
        return np.array([*(known.get(level, np.nan) for level in found.tolist()), np.nan])[codes]

    def restore(self, values: Array) -> Array | pd.Categorical:
        """Undo `read`."""
        if self.levels is None:
            return values
        codes = np.nan_to_num(values, nan=-1).astype(int)
        return pd.Categorical.from_codes(codes, pd.Index(self.levels), ordered=self.ordered)

    def restore_dtype(self, values: Array) -> pd.Series:
        """As `restore`, in the training dtype if that is sure to hold the values."""
        series = pd.Series(self.restore(values))
        if self.levels is None:
            holds = self.dtype == np.int64 and not (values % 1).any()
        else:
            holds = self.dtype.kind not in "biu" or not series.hasnans
        return series.astype(self.dtype) if holds else series


def read_table(columns: Sequence[Column], data: pd.DataFrame) -> Array:
    """The columns side by side as floats. The result shares no memory with ``data``."""
    check_frame(data)
    return np.array([column.read(pick(data, column.name)) for column in columns]).T


def align(series: Any, index: pd.Index, what: str) -> Any:
    """Order a Series or frame by ``index``. Anything without labels is taken by position."""
    if len(series) != len(index):
        raise ValueError(f"{what} has {len(series):,} rows where {len(index):,} are expected.")
    if not isinstance(series, pd.Series | pd.DataFrame):
        return pd.Series(series, index=index)
    if series.index.equals(index):
        return series
    if len(strays := series.index.difference(index, sort=False)):
        problem = f"other row labels ({listing(strays)})"
    elif index.is_unique and series.index.is_unique:
        return series.reindex(index)
    else:
        problem = "repeated row labels in another order"
    raise ValueError(
        f"The index of {what} has {problem}, so its rows cannot be matched. If they are "
        "already in the right order, pass .to_numpy()."
    )
