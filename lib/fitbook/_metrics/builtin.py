"""Every metric, for many candidates at once.

Predictions have a row a candidate, and each metric comes back with a value a candidate.
One scikit-learn call for each would take longer than growing the trees; the tests check that
the values equal scikit-learn's.
"""

import numpy as np

from fitbook._support.arrays import Array, Prediction

SMALLER_IS_BETTER = frozenset({"RMSE", "MAE", "LogLoss", "Brier"})
#: Metrics that are best for the true probabilities, and take no notice of a threshold.
PROPER = ("LogLoss", "Brier")


def ratio(top: Array, bottom: Array | float) -> Array:
    """Divide, giving NaN (undefined) where the denominator is 0."""
    return top / np.where(bottom == 0, np.nan, bottom)


def evaluate(
    observed: Array,
    predicted: Prediction,
    n_classes: int,
    positive: int | None,
    weights: Array | None = None,
) -> dict[str, Array]:
    """All the metrics that apply. ``n_classes`` is 0 for a regression."""
    if not n_classes:
        return _regression(observed, predicted.values, weights)
    scores = from_counts(count_pairs(observed, predicted.values, n_classes, weights), positive)
    if predicted.proba is None:
        return scores
    of_truth = predicted.proba[:, np.arange(len(observed)), observed]
    log_loss = -_mean(np.log(np.maximum(of_truth, np.finfo(float).eps)), weights)
    # Summed over the classes, and halved if there are two, as in scikit-learn.
    brier = _mean((predicted.proba**2).sum(axis=2) + 1 - 2 * of_truth, weights)
    proper = {"LogLoss": log_loss, "Brier": brier / 2 if n_classes == 2 else brier}
    scores = {name: scores[name] for name in ("Accuracy", "Kappa")} | proper | scores
    if positive is not None:
        scores |= _ranking(observed == positive, predicted.proba[:, :, positive], weights)
    return scores


def from_counts(counts: Array, positive: int | None) -> dict[str, Array]:
    """The metrics that need only the confusion tables."""
    if positive is None:
        return agreement(counts)
    rates = one_against_rest(counts, positive)
    return agreement(counts) | {short: rates[long] for short, long in _SHORT_NAMES.items()}


def _mean(values: Array, weights: Array | None) -> Array:
    return values.mean(axis=-1) if weights is None else (values * weights).sum(-1) / weights.sum()


def variance(values: Array, weights: Array | None) -> Array:
    return _mean(_centred(values, weights) ** 2, weights)


def _regression(observed: Array, predicted: Array, weights: Array | None) -> dict[str, Array]:
    errors = predicted - observed
    mse, spread = _mean(errors**2, weights), variance(observed, weights)
    y, fitted = _centred(observed, weights), _centred(predicted, weights)
    return {
        "RMSE": np.sqrt(mse),
        "MAE": _mean(np.abs(errors), weights),
        "R2": 1 - ratio(mse, spread),
        "Cor2": ratio(_mean(fitted * y, weights) ** 2, spread * _mean(fitted**2, weights)),
    }


def _centred(values: Array, weights: Array | None) -> Array:
    # Subtracting the first value makes a constant exactly 0, which its rounded mean may not.
    shifted = values - values[..., :1]
    return shifted - _mean(shifted, weights)[..., None]


def count_pairs(
    observed: Array, predicted: Array, n_classes: int, weights: Array | None = None
) -> Array:
    """Confusion tables, indexed by candidate, predicted class and observed class."""
    cells = [np.bincount(row * n_classes + observed, weights, n_classes**2) for row in predicted]
    return np.reshape(cells, (-1, n_classes, n_classes))


def agreement(counts: Array) -> dict[str, Array]:
    n = counts.sum(axis=(1, 2))
    accuracy = np.trace(counts, axis1=1, axis2=2) / n
    by_chance = (counts.sum(axis=1) * counts.sum(axis=2)).sum(axis=1) / n**2
    return {"Accuracy": accuracy, "Kappa": ratio(accuracy - by_chance, 1 - by_chance)}


_SHORT_NAMES = {
    "Sens": "Sensitivity",
    "Spec": "Specificity",
    "Precision": "Precision",
    "Recall": "Recall",
    "F": "F1",
}


def one_against_rest(counts: Array, positive: int) -> dict[str, Array]:
    """The statistics of one class against all the others, under caret's names."""
    n = counts.sum(axis=(1, 2))
    hits = counts[:, positive, positive]
    called, actual = counts[:, positive, :].sum(axis=1), counts[:, :, positive].sum(axis=1)
    others = np.delete(counts, positive, axis=2)
    true_negatives = np.delete(others, positive, axis=1).sum(axis=(1, 2))
    sensitivity, specificity = ratio(hits, actual), ratio(true_negatives, others.sum(axis=(1, 2)))
    precision = ratio(hits, called)
    return {
        "Sensitivity": sensitivity,
        "Specificity": specificity,
        "Pos Pred Value": precision,
        "Neg Pred Value": ratio(true_negatives, n - called),
        "Precision": precision,
        "Recall": sensitivity,
        "F1": np.where(np.isnan(precision + sensitivity), np.nan, ratio(2 * hits, called + actual)),
        "Prevalence": actual / n,
        "Detection Rate": hits / n,
        "Detection Prevalence": called / n,
        "Balanced Accuracy": (sensitivity + specificity) / 2,
    }


def mean_roc(
    observed: Array, predicted: Prediction, n_classes: int, weights: Array | None
) -> float:
    """The mean ROC area of each class against the rest. Classes count as probabilities of 1."""
    proba = np.eye(n_classes)[predicted.values] if predicted.proba is None else predicted.proba
    present = np.unique(observed)[-1:] if n_classes == 2 else np.unique(observed)
    return float(
        np.mean([_ranking(observed == c, proba[None, :, c], weights)["ROC"] for c in present])
    )


def _ranking(is_positive: Array, scores: Array, weights: Array | None) -> dict[str, Array]:
    """The area under the ROC curve, and average precision. Tied scores go together."""
    weights = np.ones(len(is_positive)) if weights is None else weights
    order = np.argsort(-scores, axis=1)
    steps = np.diff(np.take_along_axis(scores, order, axis=1), prepend=np.inf, append=-np.inf) != 0
    hits, misses = (weights * is_positive)[order], (weights * ~is_positive)[order]

    def with_ties(values: Array) -> Array:
        """The running total down to the last of the rows with the same score."""
        at_ends = np.where(steps[:, 1:], values.cumsum(axis=1), np.inf)
        return np.minimum.accumulate(at_ends[:, ::-1], axis=1)[:, ::-1]

    true, false = with_ties(hits), with_ties(misses)
    false_above = np.maximum.accumulate(steps[:, :-1] * (misses.cumsum(axis=1) - misses), axis=1)
    out_of_order = (hits * (false_above + false) / 2).sum(axis=1)
    return {
        "ROC": 1 - ratio(out_of_order, true[:, -1] * false[:, -1]),
        "AP": ratio((hits * true / (true + false)).sum(axis=1), true[:, -1]),
    }
