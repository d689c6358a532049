"""Well-conditioned coordinates for a linear model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import aslinearoperator

from fitbook._support.arrays import Array

#: What a sparse product costs, counted in the cells of a dense one.
_COST_A_CALL, _COST_A_CELL = 100_000, 5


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

    def sparse_product(self, X: Array) -> Any:
        """`apply(X)` as an operator that skips the zeros, or None if that would not pay."""
        filled = np.count_nonzero(X, axis=0)
        if _COST_A_CALL + _COST_A_CELL * (filled.sum() + len(X)) > X.size:
            return None
        # Centring would fill a column of dummies, so theirs goes through the column of ones.
        shift = np.where(filled > len(X) / 2, self.centre, 0)
        cells = csr_array(np.column_stack([np.ones(len(X)), X - shift]))
        mixing = np.vstack([(shift - self.centre) @ self.rotation, self.rotation])
        if self.intercept:
            mixing = np.column_stack([np.eye(len(mixing), 1), mixing])
        return aslinearoperator(cells) @ aslinearoperator(mixing)
