"""Well-conditioned coordinates for a linear model."""

from dataclasses import dataclass

import numpy as np

from fitbook._support.arrays import Array


@dataclass(frozen=True, eq=False)
class Basis:
    """Uncorrelated combinations of the features, each of variance 1.

    They give the same predictions as the features do, but stay well conditioned with a
    timestamp, tiny units, collinear columns or a level that a resample lacks.
    """

    centre: Array
    rotation: Array
    intercept: bool

    @classmethod
    def fit(cls, X: Array, intercept: bool) -> "Basis":
        centre = X.mean(axis=0) * intercept
        # The triangle has the columns' lengths and angles, in few rows.
        triangle = np.linalg.qr(X - centre, mode="r") / np.sqrt(len(X))
        spread = np.linalg.norm(triangle, axis=0)
        # A column that is constant but for rounding has nothing to say.
        is_constant = np.ptp(X, axis=0) <= 8 * np.finfo(float).eps * np.abs(X[0])
        spread[(is_constant & intercept) | (spread == 0)] = np.inf
        _, lengths, directions = np.linalg.svd(triangle / spread, full_matrices=False)
        kept = lengths > 1e-9
        return cls(centre, directions[kept].T / lengths[kept] / spread[:, None], intercept)

    def apply(self, X: Array) -> Array:
        scores = (X - self.centre) @ self.rotation
        return np.column_stack([np.ones(len(X)), scores]) if self.intercept else scores
