"""A training set and a test set."""

from collections.abc import Hashable
from dataclasses import replace
from math import ceil
from numbers import Real

import numpy as np
import pandas as pd

from fitbook._data.columns import check_frame, pick
from fitbook._data.response import Response, Task, check_complete
from fitbook._data.weights import PerRow, read_groups
from fitbook._resampling.r_stream import RStream, stratify
from fitbook._support.arrays import Array


def split(
    data: pd.DataFrame,
    response: Hashable,
    *,
    p: float = 0.7,
    seed: int = 1,
    groups: PerRow = None,
    task: Task | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split a frame into training and test rows, as caret's ``createDataPartition`` does.

    Each class, or each quartile of a numeric response, gives the share ``p`` of its rows
    (rounded up) to training. Rows keep their order and their index.

    Parameters
    ----------
    data
        The frame to split. It is not changed.
    response
        The name of the column to stratify by.
    p
        The share of rows for training, between 0 and 1.
    seed
        Picks the same rows as ``set.seed(seed)`` does in R.
    groups
        The name of a column, or a value for each row. No group is then on both sides. Groups are
        stratified by their commonest class or mean response, and training gets as near to ``p``
        of the rows as their sizes allow.
    task
        ``"classification"`` treats whole numbers other than 0/1 as classes.

    Returns
    -------
    train, test : pandas.DataFrame
        Copies of the rows.

    Examples
    --------
    >>> train, test = fb.split(fb.load("Boston"), "medv", p=0.7, seed=123)
    >>> len(train), len(test)
    (356, 150)
    >>> train, test = fb.split(fb.load("Boston"), "medv", groups="tax")
    >>> set(train.tax) & set(test.tax)
    set()
    """
    check_frame(data)
    if not isinstance(p, Real) or not 0 < p < 1:
        raise ValueError(f"p, the share of rows for training, must be between 0 and 1, not {p!r}.")
    check_complete(pick(data, response), [response])
    outcome = Response.read(pick(data, response), task)
    outcome.check_varies()
    stream = RStream(seed)
    training = np.zeros(len(data), dtype=bool)
    if (codes := read_groups(groups, data)) is not None:
        training = _deal_groups(outcome, codes, p, stream)[codes]
    else:
        for rows in stratify(outcome, min(5, len(data))).values():
            training[rows if len(rows) == 1 else stream.sample(rows, ceil(p * len(rows)))] = True
    if training.all():
        raise ValueError(f"p={p} leaves none of the {len(data)} rows for testing. Lower it.")
    return data.loc[training].copy(), data.loc[~training].copy()


def _deal_groups(outcome: Response, codes: Array, p: float, stream: RStream) -> Array:
    """Whether each group goes to training."""
    sizes = np.bincount(codes)
    if outcome.labels:
        typical = pd.crosstab(codes, outcome.values).to_numpy().argmax(axis=1)
    else:
        typical = np.bincount(codes, outcome.values) / sizes
    # Where all the groups are alike there is one stratum.
    strata = list(stratify(replace(outcome, values=typical), 5).values()) or [np.arange(len(sizes))]
    training, shortfall = np.zeros(len(sizes), dtype=bool), 0.0
    dealt = [
        group
        for at in stream.sample(range(len(strata)), len(strata))
        for group in stream.sample(strata[at], len(strata[at]))
    ]
    # A group far larger than the rest goes first, so that the small ones can make up for it.
    dealt.sort(key=lambda group: sizes[group] < 0.1 * len(codes))
    for group in dealt:
        shortfall += p * sizes[group]
        training[group] = shortfall >= sizes[group] / 2
        shortfall -= sizes[group] * training[group]
    if training.all() or not training.any():
        training[dealt[-1]] ^= True
    return training
