"""scikit-learn's tree, set up for the ranks of a sample."""

from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import get_tags

from fitbook._support.arrays import Array
from fitbook.models._base import Sample

#: Up to this many, a regression on the classes' indicators is the quicker way to the same splits.
_MOST_INDICATORS = 16


class _Regressor(DecisionTreeRegressor):
    """Keeps the tags that every fit would otherwise build four times over."""

    _tags = get_tags(DecisionTreeRegressor())

    def __sklearn_tags__(self) -> Any:
        return self._tags


class Learner:
    """Grows one tree after another on the same rows. One thread's."""

    def __init__(self, sample: Sample, **options: Any) -> None:
        # Only a checked fit looks for gaps. Without any, checking costs more than a small tree.
        self._has_gaps = bool(np.isnan(sample.ranked[1]).any())
        y, n_classes = sample.y, len(sample.labels)
        # The classifier has no column for an absent class, and warns if most rows are one each.
        if _MOST_INDICATORS < n_classes < len(y) // 2 and len(np.unique(y)) == n_classes:
            self.estimator, self._y = DecisionTreeClassifier(**options), y
        else:
            self.estimator, self._y = _Regressor(**options), sample.split_target

    def grow(self, ranks: Array, weights: Array) -> Any:
        with config_context(skip_parameter_validation=True, assume_finite=not self._has_gaps):
            return self.estimator.fit(ranks, self._y, weights, check_input=self._has_gaps).tree_
