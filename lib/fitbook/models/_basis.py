"""Well-conditioned coordinates for a linear model."""

from dataclasses import dataclass

import numpy as np

from fitbook._support.arrays import Array

_EPS = np.finfo(float).eps


@dataclass(frozen=True, eq=False)
class Basis:
    """Uncorrelated combinations of the features, each of variance 1.

    They give the same predictions as the features do, but stay well conditioned with a
    timestamp, tiny units, collinear columns or a level that a resample lacks.
    """

    centre: Array
    spread: Array
    rotation: Array
    #: A row for each combination of standardised features that is constant in training.
    dropped: Array
    intercept: bool

    @classmethod
    def fit(cls, X: Array, intercept: bool) -> "Basis":
        centre = X.mean(axis=0) * intercept
        # The triangle of a QR decomposition has the columns' lengths and angles, in few rows.
        triangle = np.linalg.qr(X - centre, mode="r") / np.sqrt(len(X))
        # A column that varies only by rounding counts as constant.
        triangle[:, (np.ptp(X, axis=0) <= 8 * _EPS * np.abs(X[0])) & intercept] = 0
        spread = np.linalg.norm(triangle, axis=0)
        spread = np.where(spread > 0, spread, np.where(centre == 0, 1, np.abs(centre)))
        _, lengths, directions = np.linalg.svd(triangle / spread)
        rank = np.count_nonzero(lengths > 1e-9)
        rotation = directions[:rank].T / lengths[:rank] / spread[:, None]
        return cls(centre, spread, rotation, directions[rank:], intercept)

    def apply(self, X: Array) -> Array:
        scores = (X - self.centre) @ self.rotation
        return np.column_stack([np.ones(len(X)), scores]) if self.intercept else scores

    def is_outside(self, X: Array) -> Array:
        """Whether each row varies along a dropped direction, by more than rounding explains."""
        along = np.abs((X - self.centre) / self.spread @ self.dropped.T)
        sizes = (np.abs(X) + np.abs(self.centre)) / self.spread @ np.abs(self.dropped.T)
        sizes += np.abs(self.apply(X)).sum(axis=1, keepdims=True)
        return (along > 32 * _EPS * sizes).any(axis=1)
