"""Growing one scikit-learn tree on the ranks of a training set."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fitbook._support.arrays import Array
from fitbook.models._base import TrainingSet
from fitbook.models._trees.scales import RankScale, TargetScale, shrink_outliers

#: Up to this many classes, a regression on their indicators finds the same splits sooner.
_MOST_INDICATORS = 16


@dataclass(frozen=True, eq=False)
class TreeData:
    """A training set as the tree libraries are given it."""

    rank_scale: RankScale
    ranks: Array
    target_scale: TargetScale
    target: Array

    @classmethod
    def of(cls, training: TrainingSet) -> "TreeData":
        return training.once(cls._recode)

    @classmethod
    def _recode(cls, training: TrainingSet) -> "TreeData":
        target_scale, target = TargetScale.fit(training.y, len(training.labels))
        categories = {
            at: len(feature.category.levels or ())
            for at, feature in enumerate(training.design.features)
            if feature.category and not feature.category.ordered
        }
        rank_scale, ranks = RankScale.fit(training.X, categories, target, training.relative_weights)
        return cls(rank_scale, ranks, target_scale, target)


class Grower:
    """Grows one tree after another on the same rows. Not thread-safe."""

    def __init__(self, training: TrainingSet, **options: Any) -> None:
        data, y, n_classes = TreeData.of(training), training.y, len(training.labels)
        # scikit-learn handles missing values only if it checks its input, which is slow.
        self._has_missing = bool(np.isnan(data.ranks).any())
        split_target = shrink_outliers(data.target)
        #: Whether the trees' own node means and impurities are those of a shrunk response.
        self.shrinks_outliers = split_target is not data.target
        # The classifier has no column for an absent class, and warns if most rows are one each.
        if _MOST_INDICATORS < n_classes < len(y) // 2 and len(np.unique(y)) == n_classes:
            self.estimator, self._y = DecisionTreeClassifier(**options), y
        else:
            self.estimator, self._y = DecisionTreeRegressor(**options), split_target

    def grow(self, ranks: Array, weights: Array) -> Any:
        with config_context(skip_parameter_validation=True, assume_finite=not self._has_missing):
            return self.estimator.fit(ranks, self._y, weights, check_input=self._has_missing).tree_
