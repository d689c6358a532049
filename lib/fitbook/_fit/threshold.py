"""The probability from which on a fit predicts the positive class."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from fitbook._fit.winner import Winner
from fitbook._metrics import builtin
from fitbook._metrics.scorer import Scorer
from fitbook._support.arrays import Array, Threshold, take

#: ROC and AP take in every threshold at once, so these stand in for them.
_STAND_INS = {"ROC": "Sens + Spec", "AP": "F"}
_ONE_SIDED = ("Sens", "Spec", "Recall", "Precision")
_MOST_TRIED_ALL = 1_000
_COARSE_STEPS = 200


@dataclass(frozen=True)
class Cut:
    """A threshold and, if it was the best by some metric, that metric."""

    threshold: Threshold
    by: tuple[Scorer, str] | None = None

    @property
    def name(self) -> str | None:
        return _shown(self.by[1]) if self.by else None


def _shown(metric: str) -> str:
    return _STAND_INS.get(metric, metric)


def _positive(winner: Winner) -> int:
    problem, positive = winner.tuning.driver.problem, winner.tuning.scorer.positive
    if positive is None:
        classes = len(problem.response.labels)
        kind = f"there are {classes}" if classes else "this is a regression"
        raise ValueError(f"A threshold decides between two classes, but {kind}.")
    if not problem.method.gives_probabilities:
        raise ValueError(f"A threshold needs probabilities, and {problem.method.title} gives none.")
    return positive


def fixed_cut(winner: Winner, value: Any) -> Cut:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise ValueError(f'threshold must be "best" or a probability from 0 to 1, not {value!r}.')
    return Cut(Threshold(_positive(winner), float(value)))


def best_cut(winner: Winner, scorer: Scorer, metric: str) -> Cut:
    """The best on the pooled held-out predictions. Of equals, the one nearest to a half."""
    positive = _positive(winner)
    if metric in (*_ONE_SIDED, "LogLoss"):
        reason = "does not depend on it" if metric == "LogLoss" else "is best at an extreme one"
        raise ValueError(
            f'{metric} cannot choose a threshold, since it {reason}. Pass metric="F", "Kappa", '
            '"ROC" (for Sens + Spec) or a function of your own.'
        )
    rows, _, predicted = winner.held_out
    chances = np.asarray(predicted.proba)[:, positive].round(12)
    values, ranks = np.unique(chances, return_inverse=True)
    # Between each two neighbours, and at both ends: every way to divide the rows.
    cuts = np.r_[0, (values[:-1] + values[1:]) / 2, (values[-1] + 1) / 2]
    cuts = cuts[:-1] if values[-1] == 1 else cuts
    if scorer.custom and scorer.custom.name == metric:
        cuts, merit = _try_function(winner, scorer, cuts)
    else:
        is_positive = scorer.response.values[rows] == positive
        counts = _counts(ranks, is_positive, take(scorer.weights, rows))[: len(cuts)]
        scores = builtin.from_counts(counts, 1)
        merit = (scores | {"Sens + Spec": scores["Sens"] + scores["Spec"]})[_shown(metric)]
    return Cut(Threshold(positive, float(cuts[_best(cuts, merit, metric)])), (scorer, metric))


def _try_function(winner: Winner, scorer: Scorer, cuts: Array) -> tuple[Array, Array]:
    """The cuts worth trying with a user's function, and their merits. Each costs a call."""
    own: Any = scorer.custom
    (rows, _, predicted), positive = winner.held_out, _positive(winner)

    def merits(tried: Array) -> Array:
        values = np.array([own(rows, predicted.at(Threshold(positive, cut))) for cut in tried])
        return values if scorer.maximize[own.name] else -values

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
        raise ValueError(f"{_shown(metric)} is undefined at every threshold. Use another metric.")
    equals = np.flatnonzero(np.isclose(merit, np.nanmax(merit), rtol=1e-12, atol=0))
    return int(equals[np.abs(cuts[equals] - 0.5).argmin()])
