"""A spreadsheet's row of totals or averages, which would pass for one more case."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fitbook._data.columns import Column
from fitbook._support.arrays import Array

_TOTALS = {"total", "totals", "grand total", "subtotal", "sub-total", "sum", "합계", "총계", "소계"}
_AVERAGES = {"average", "mean", "평균"}


def check_no_summary_row(columns: Sequence[Column], table: Array, response: Array | None) -> None:
    """Refuse a lone row labelled "Total" or the like, if its place or its numbers agree."""
    for column, codes in zip(columns, table.T, strict=True):
        for code, level in enumerate(column.levels or ()):
            word = str(level).strip(" :").casefold()
            if word not in _TOTALS | _AVERAGES or isinstance(column.dtype, pd.CategoricalDtype):
                continue
            is_row = codes == code
            numbers = pd.DataFrame(table[:, [other.levels is None for other in columns]])
            if response is not None:
                numbers["response"] = response
            if is_row.sum() == 1 and _sums_up(numbers, is_row, is_total=word in _TOTALS):
                raise ValueError(
                    f"Column {column.name!r} says {level!r} in one row, which looks like a "
                    "summary of the others. Drop that row or, if it is data, say so with "
                    '.astype("category").'
                )


def _sums_up(numbers: pd.DataFrame, is_row: Array, *, is_total: bool) -> bool:
    row, others = numbers[is_row].iloc[0].dropna(), numbers[~is_row]
    others = others[row.index]
    if is_total:
        return bool(is_row[-1] or (row.abs() > 2 * others.abs().max()).any())
    is_central = (row - others.mean()).abs() <= 0.2 * others.std()
    return bool(is_row[-1] and len(row) and np.all(is_central))
