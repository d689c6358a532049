"""Comparing fits, resample by resample."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations, zip_longest
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import t as student

from fitbook._fit.fit import Fit
from fitbook._metrics.builtin import PROPER
from fitbook._metrics.scorer import unweighted
from fitbook._support.display import Report

_DEPENDS_ON_POSITIVE = {"Sens", "Spec", "Precision", "Recall", "F", "AP"}


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Report):
    """What `compare` returns.

    Attributes
    ----------
    metric
        The metric compared.
    scores
        A row for each resample and a column for each model.
    summary
        A row for each model, best first: its ``mean`` score, the ``SE`` of that mean, and the
        ``lower`` and ``upper`` ends of its 95% interval.
    differences
        The same for each pair, as the better-placed model's score minus the other's, with a
        ``p_value``. Neither is adjusted for the number of pairs.

    Examples
    --------
    >>> fits = {name: fb.train("medv ~ .", fb.load("Boston"), name) for name in ["rpart", "lm"]}
    >>> list(fb.compare(fits).against_leader)
    ['mean', 'SE', 'lower', 'upper', 'p_value']
    """

    metric: str
    scores: pd.DataFrame
    summary: pd.DataFrame
    differences: pd.DataFrame
    _caveats: tuple[str, ...] = ()

    @property
    def against_leader(self) -> pd.DataFrame:
        """The rows of ``differences`` that set the best model against each of the others."""
        return self.differences.head(len(self.summary) - 1).droplevel(0).rename_axis(None)

    def _blocks(self) -> tuple[str, list[str | pd.DataFrame]]:
        leader = self.summary.index[0]
        return f"{self.metric} on {len(self.scores)} shared resamples", [
            "Means, with 95% intervals that allow for the overlap between training sets:",
            self.summary,
            f"Paired differences, {leader} minus each other model:",
            self.against_leader,
            *self._caveats,
        ]


def compare(fits: Mapping[str, Fit], *, metric: str | None = None) -> Comparison:
    """Compare the chosen candidates of fits that share their rows and resamples.

    Resamples share most of their training rows, so their scores are correlated and the usual
    standard error is too small. The intervals use Nadeau and Bengio's correction: the variance
    of a mean over J resamples is s² (1/J + held-out rows / training rows).

    Parameters
    ----------
    fits
        At least two fits by name, trained on the same rows with the same ``resampling`` and
        ``seed``.
    metric
        By default, the one that the first fit was chosen by, without its class weights unless
        all share them. A plain call's proper score gives way to Accuracy if a fit was chosen by
        anything else, or has a threshold.

    Returns
    -------
    Comparison
        Each model's scores, and the paired differences between models, with 95% intervals.

    Examples
    --------
    >>> boston = fb.load("Boston")
    >>> fits = {name: fb.train("medv ~ .", boston, method=name) for name in ["rpart", "lm"]}
    >>> fb.compare(fits).scores.shape
    (10, 2)
    """
    if not isinstance(fits, Mapping) or not all(isinstance(fit, Fit) for fit in fits.values()):
        raise TypeError('compare takes a dict of fits, such as {"tree": fit, "forest": other}.')
    if len(fits) < 2:
        raise ValueError("compare needs at least two fits.")
    (first_name, first), *_ = fits.items()
    if metric is None:
        is_shared = all(_same_class_weights(first, fit) for fit in fits.values())
        metric = first.metric if is_shared else unweighted(first.metric)
        is_proper = (unweighted(f.metric) in PROPER and not f._threshold for f in fits.values())
        if first._search.given == set() and unweighted(metric) in PROPER and not all(is_proper):
            metric = "Accuracy"
    for name, fit in fits.items():
        if len(fit._search.resampling.scored_parts) < 2:
            raise ValueError(
                f"compare needs scores from at least two resamples, but {name!r} has fewer "
                f"(resampling: {fit._search.resampling}). Use fb.CV(k)."
            )
        if difference := _unlike(first, fit, metric):
            raise ValueError(f"{first_name!r} and {name!r} cannot be paired: {difference}.")
        fit._search.scorer.check(metric)
    scores = pd.DataFrame({name: fit.resample_scores[metric] for name, fit in fits.items()})
    if scores.isna().any(axis=None):
        raise ValueError(
            f"{metric} is undefined in some resamples of {scores.isna().any().idxmax()!r}, so "
            "they cannot all be paired. Compare by another metric."
        )

    n, resamples = len(first.observed()), first._search.resampling.resamples
    overlap = float(np.mean([len(r.held_out) / len(set(r.training_rows(n))) for r in resamples]))
    ascending = not first._search.scorer.maximize[metric]
    order = scores.mean().sort_values(ascending=ascending, kind="stable")
    pairs = pd.DataFrame({(a, b): scores[a] - scores[b] for a, b in combinations(order.index, 2)})
    differences = _intervals(pairs, overlap).rename_axis(["model", "minus"])
    t_statistic = (differences["mean"] / differences["SE"]).fillna(0).abs()
    differences["p_value"] = 2 * student.sf(t_statistic, len(scores) - 1)
    caveats = tuple(
        f"{name} is scored on the rows that chose its threshold, which is to its advantage."
        for name, fit in fits.items()
        if fit._threshold_by
    )
    summary = _intervals(scores[order.index], overlap)
    return Comparison(metric, scores, summary, differences, caveats)


def _unlike(first: Fit, other: Fit, metric: str) -> str | None:
    (a, mine), (b, theirs) = ((fit._search, fit._problem) for fit in (first, other))
    is_alike = mine.response.task == theirs.response.task
    if not is_alike or first.observed().tolist() != other.observed().tolist():
        return "they have different responses or training rows"
    cases = [np.ones(mine.n) if w is None else w / w.mean() for w in (first.weights, other.weights)]
    if not np.allclose(cases[0], cases[1]):
        return "their scores are under different weights"
    pairs: Any = zip_longest(a.resampling.resamples, b.resampling.resamples)
    if not all(r and s and all(map(np.array_equal, r, s)) for r, s in pairs):
        return "their resamples differ. Train both with the same resampling and seed"
    own = [s.custom.function for s in (a.scorer, b.scorer) if s.custom and s.custom.name == metric]
    if own and own != [own[0]] * 2:
        return f"they were not given the same function as {metric!r}. Pass both the same object"
    if metric != unweighted(metric) and not _same_class_weights(first, other):
        return f"their {metric} is under different class weights"
    if metric in _DEPENDS_ON_POSITIVE and first.positive != other.positive:
        return f"their {metric} refers to different positive classes"
    return None


def _same_class_weights(first: Fit, other: Fit) -> bool:
    return first._problem.weights.class_weight == other._problem.weights.class_weight


def _intervals(scores: pd.DataFrame, overlap: float) -> pd.DataFrame:
    mean, error = scores.mean(), scores.std() * np.sqrt(1 / len(scores) + overlap)
    margin = student.ppf(0.975, len(scores) - 1) * error
    return pd.DataFrame({"mean": mean, "SE": error, "lower": mean - margin, "upper": mean + margin})
