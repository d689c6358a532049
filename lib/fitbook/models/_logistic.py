"""The coefficients of a logistic regression, found safely.

Where the predictors separate the classes, statsmodels' steps overshoot and diverge, and
scikit-learn's stall with a warning. SciPy's trust region takes only steps that improve the fit.
"""

from functools import lru_cache

import numpy as np
from scipy.optimize import minimize

from fitbook._support.arrays import Array
from fitbook.models._base import TrainingSet
from fitbook.models._basis import Basis

#: On the summed log-likelihood. It moves a sound fit by about 1e-8, and keeps any fit finite.
RIDGE = 1e-6


def log_odds(
    training: TrainingSet, basis: Basis, ridge: float = RIDGE, start: Array | None = None
) -> Array:
    """A column of coefficients for each class that is present, against the first one."""
    X, y, weights = basis.apply(training.X), training.y, training.relative_weights
    # A row a class, so that sums over the classes run along contiguous rows.
    is_member = np.equal.outer(np.unique(y)[1:], y)
    shape = len(is_member), X.shape[1]
    if not len(is_member):
        # A resample that lacks the rare class leaves no other class to give odds for.
        return np.empty(shape[::-1])
    # Rare levels take thousands of products with the curvature, which only steers the search.
    quick = basis.sparse_product(training.X) or X

    @lru_cache(maxsize=2)
    def fitted(coefficients: bytes) -> tuple[float, Array]:
        """The loss and the probabilities, which serve many calls at one point."""
        linear = np.frombuffer(coefficients).reshape(shape) @ X.T
        log_total = np.logaddexp.reduce(linear, axis=0, initial=0)
        loss = (log_total - (linear * is_member).sum(axis=0)) @ weights
        return float(loss), np.exp(linear - log_total)

    def loss_and_slope(flat: Array) -> tuple[float, Array]:
        loss, p = fitted(flat.tobytes())
        slope = (((p - is_member) * weights) @ X).ravel()
        return loss + ridge * float(flat @ flat) / 2, slope + ridge * flat

    def curvature(flat: Array, direction: Array) -> Array:
        p, change = fitted(flat.tobytes())[1], direction.reshape(shape) @ quick.T
        bend = p * (change - (p * change).sum(axis=0))
        return ((bend * weights) @ quick).ravel() + ridge * direction

    first = (np.zeros(shape) if start is None else start.T).ravel()
    options = {"gtol": 1e-9, "maxiter": 500}
    found = minimize(loss_and_slope, first, (), "trust-ncg", True, hessp=curvature, options=options)
    return found.x.reshape(shape).T
