"""Choosing the threshold: predict the positive class when its probability is at least this."""

from numbers import Real
from typing import Any

import numpy as np

from fitbook._metrics import builtin
from fitbook._metrics.scorer import Scorer, unweighted
from fitbook._search.search import HeldOut, Search
from fitbook._support.arrays import Array, Threshold, take
from fitbook.models._base import Model

#: ROC and AP take in every threshold at once, so these stand in for them.
_STAND_INS = {"ROC": "Sens + Spec", "AP": "F"}
_ONE_SIDED = ("Sens", "Spec", "Recall", "Precision")
_MOST_TRIED_ALL = 1_000
_COARSE_STEPS = 200


def shown_name(metric: str) -> str:
    return _STAND_INS.get(metric, metric)


def _positive(search: Search) -> int:
    problem, positive = search.problem, search.scorer.positive
    if positive is None:
        classes = len(problem.response.labels)
        kind = f"there are {classes}" if classes else "this is a regression"
        raise ValueError(f"A threshold decides between two classes, but {kind}.")
    if not problem.method.gives_probabilities:
        raise ValueError(f"A threshold needs probabilities, and {problem.method.title} gives none.")
    return positive


def fixed_threshold(search: Search, value: Any) -> Threshold:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise ValueError(f'threshold must be "best" or a probability from 0 to 1, not {value!r}.')
    return Threshold(_positive(search), float(value))


def best_candidate(search: Search, position: int, rule: str, by: Scorer) -> tuple[int, str | None]:
    """The candidate that does best at its best threshold, and the metric that put it forward.

    One that was chosen at a threshold of a half may be useless at any other, as a tree with one
    leaf is. So the given one competes with those that rank the rows best, and wins a tie.
    """
    rivals: dict[int, str | None] = {position: None}
    for metric in _STAND_INS if len(search.candidates) > 1 else ():
        if metric in search.scores and search.scores[metric].notna().any(axis=None):
            rivals.setdefault(search.choose(metric, rule), metric)
    if len(rivals) > 1:
        position = max(rivals, key=lambda at: best_threshold(search, at, by)[1])
    return position, rivals[position]


def best_threshold(
    search: Search, position: int, by: Scorer, model: Model | None = None
) -> tuple[Threshold, float]:
    """The best on the pooled held-out rows, and its merit. Of equals, the nearest to a half."""
    positive, metric = _positive(search), unweighted(by.metric)
    if metric in (*_ONE_SIDED, *builtin.PROPER):
        reason = "does not depend on it" if metric in builtin.PROPER else "is best at an extreme"
        raise ValueError(
            f'{metric} cannot choose a threshold, since it {reason}. Pass metric="F", "Kappa", '
            '"ROC" (for Sens + Spec) or a function of your own.'
        )
    rows, _, predicted = held_out = search.held_out(position, model)
    chances = np.asarray(predicted.proba)[:, positive].round(12)
    values, ranks = np.unique(chances, return_inverse=True)
    # Between each two neighbours, and at both ends: every way to divide the rows.
    cuts = np.r_[0, (values[:-1] + values[1:]) / 2, (values[-1] + 1) / 2]
    cuts = cuts[:-1] if values[-1] == 1 else cuts
    if by.custom and by.custom.name == metric:
        cuts, merit = _try_function(held_out, by, positive, cuts)
    else:
        weights = take(by.weights if metric == by.metric else by.class_weighted, rows)
        counts = _counts(ranks, by.response.values[rows] == positive, weights)
        scores = builtin.from_counts(counts[: len(cuts)], 1)
        merit = (scores | {"Sens + Spec": scores["Sens"] + scores["Spec"]})[shown_name(metric)]
    best = _best(cuts, merit, metric)
    return Threshold(positive, float(cuts[best])), merit[best]


def _try_function(held_out: HeldOut, by: Scorer, positive: int, cuts: Array) -> tuple[Array, Array]:
    """The thresholds worth trying with a user's function, and their merits. Each costs a call."""
    own: Any = by.custom

    def merits(tried: Array) -> Array:
        predictions = (held_out.predicted.at(Threshold(positive, cut)) for cut in tried)
        return by.sign * np.array([own(held_out.rows, one) for one in predictions])

    if len(cuts) > _MOST_TRIED_ALL:
        # Look over the whole range, by rank and by value, and then only beside its best.
        by_rank = np.linspace(0, len(cuts) - 1, _COARSE_STEPS).round().astype(int)
        coarse = np.union1d(by_rank, np.searchsorted(cuts[:-1], np.linspace(0, 1, _COARSE_STEPS)))
        near = _best(cuts[coarse], merits(cuts[coarse]), own.name)
        cuts = cuts[coarse[max(near - 1, 0)] : coarse[min(near + 1, len(coarse) - 1)] + 1]
    return cuts, merits(cuts)


def _counts(ranks: Array, is_positive: Array, weights: Array | None) -> Array:
    """The confusion table of each threshold, from running totals."""
    at_rank = np.bincount(2 * ranks + is_positive, weights, 2 * ranks.max() + 2).reshape(-1, 2)
    below = np.vstack([[0, 0], at_rank.cumsum(axis=0)])
    return np.stack([below, below[-1] - below], axis=1)


def _best(cuts: Array, merit: Array, metric: str) -> int:
    if np.isnan(merit).all():
        raise ValueError(
            f"{shown_name(metric)} is undefined at every threshold. Use another metric."
        )
    equals = np.flatnonzero(np.isclose(merit, np.nanmax(merit), rtol=1e-12, atol=0))
    return int(equals[np.abs(cuts[equals] - 0.5).argmin()])
