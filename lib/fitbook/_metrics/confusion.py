"""The confusion matrix, with every statistic that caret prints."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest, chi2

from fitbook._data.response import CLASSIFICATION, Response
from fitbook._metrics import builtin
from fitbook._metrics.score import read_pair
from fitbook._support.arrays import Array, Values
from fitbook._support.display import Report


@dataclass(frozen=True, repr=False, eq=False)
class ConfusionMatrix(Report):
    """What `confusion_matrix` returns.

    Attributes
    ----------
    table
        Counts, with a row for each predicted class and a column for each observed class.
    stats
        The overall statistics and, with two classes, those of the positive class.
    by_class
        A column for each class, taken as the positive one against all the others.
    positive
        The positive class, or ``None`` with more than two classes.

    Examples
    --------
    >>> fb.confusion_matrix(obs=["no", "yes", "yes"], pred=["no", "no", "yes"]).positive
    'yes'
    """

    table: pd.DataFrame
    stats: pd.Series
    by_class: pd.DataFrame
    positive: Any
    title: str = "Confusion matrix"

    def _blocks(self) -> tuple[str, list[str | pd.DataFrame]]:
        stats = self.stats
        overall = (
            f"Accuracy {stats['Accuracy']:.4f}, with 95% interval {stats['AccuracyLower']:.4f} "
            f"to {stats['AccuracyUpper']:.4f}. No-information rate {stats['AccuracyNull']:.4f}; "
            f"p-value for beating it {stats['AccuracyPValue']:.4g}. Kappa {stats['Kappa']:.4f}. "
            f"McNemar's test p-value {stats['McnemarPValue']:.4g}."
        ).replace(" nan", " undefined")
        if len(self.table) > 2 or self.positive is None:
            return self.title, [self.table, overall, self.by_class]
        rates = stats[self.by_class.index].to_frame(f"positive: {self.positive}")
        return self.title, [self.table, overall, rates]


def confusion_matrix(*, obs: Values, pred: Values, positive: Hashable = None) -> ConfusionMatrix:
    """Cross-tabulate predicted and observed classes, as caret's ``confusionMatrix`` does.

    The interval for accuracy is the exact binomial one, the test against the no-information
    rate is one-sided, and McNemar's test has a continuity correction.

    Parameters
    ----------
    obs, pred
        The observed and the predicted classes. Two Series are matched by their index, and
        anything else by position.
    positive
        With two classes, the one that sensitivity and the like refer to. By default it is that of
        the fit that made ``pred``, or else the second.

    Returns
    -------
    ConfusionMatrix
        The counts, with the overall statistics and those of each class.

    Examples
    --------
    >>> matrix = fb.confusion_matrix(obs=["no", "yes", "yes"], pred=["no", "no", "yes"])
    >>> matrix.table.to_numpy().tolist()
    [[1, 1], [0, 1]]
    >>> float(matrix.stats["Sensitivity"])
    0.5
    """
    observed, predicted, code, _ = read_pair(obs, pred, CLASSIFICATION, positive)
    return tabulate(observed, predicted, code, len(predicted))


def tabulate(observed: Response, predicted: Array, code: int | None, n: int) -> ConfusionMatrix:
    """``n``, the number of different rows, is the sample size of the interval and the tests."""
    classes = observed.labels
    counts = builtin.count_pairs(observed.values, predicted[None], len(classes))
    rates = [pd.DataFrame(builtin.one_against_rest(counts, i)) for i in range(len(classes))]
    by_class = pd.concat(rates).set_axis(pd.Index(classes)).T

    once = counts[0] * (n / len(predicted))
    right, commonest = round(np.trace(once)), counts[0].sum(axis=0).max() / len(predicted)
    interval = binomtest(right, n).proportion_ci(method="exact")
    stats = {name: value[0] for name, value in builtin.agreement(counts).items()} | {
        "AccuracyLower": interval.low,
        "AccuracyUpper": interval.high,
        "AccuracyNull": commonest,
        "AccuracyPValue": binomtest(right, n, commonest, alternative="greater").pvalue,
        "McnemarPValue": _mcnemar(once),
    }
    if code is not None:
        stats |= {str(name): value for name, value in by_class.iloc[:, code].items()}
    table = pd.DataFrame(
        counts[0], pd.Index(classes, name="predicted"), pd.Index(classes, name="observed")
    )
    return ConfusionMatrix(
        table, pd.Series(stats), by_class, None if code is None else classes[code]
    )


def _mcnemar(counts: Array) -> float:
    """Test whether each mistake is as common as its opposite (Bowker's test, past two classes)."""
    pairs = np.triu_indices(len(counts), k=1)
    excess, totals = np.abs(counts - counts.T)[pairs], (counts + counts.T)[pairs]
    if len(counts) == 2:
        excess = np.maximum(excess - 1, 0)
    return float(chi2.sf(builtin.ratio(excess**2, totals).sum(), df=len(totals)))
