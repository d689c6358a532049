"""Growing a scikit-learn tree on the ranks of a training set, alone or as one of a bag."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fitbook._support.arrays import Array
from fitbook.models._base import TrainingSet
from fitbook.models._trees.levels import Levels, LevelSorter
from fitbook.models._trees.nodes import Nodes, split_gains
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
        data, y, n_classes = training.once(TreeData.of), training.y, len(training.labels)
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


class BaggedTree(NamedTuple):
    """A scikit-learn tree with its own order of the levels."""

    tree: Any
    levels: Levels
    places: Array
    #: If the tree is pruned, the node that each node was merged into.
    merged_into: Array | None = None

    def outputs(self, ranks: Array) -> Array:
        """For each row, its leaf's mean or class shares."""
        leaves = self.tree.apply(self.levels.recode(ranks, self.places))
        nodes = leaves if self.merged_into is None else self.merged_into[leaves]
        return self.tree.value.reshape(self.tree.node_count, -1).take(nodes, axis=0)

    def gains(self) -> Array:
        tree, left = self.tree, self.tree.children_left
        kept = left >= 0 if self.merged_into is None else self.merged_into[left] == left
        return np.bincount(tree.feature[kept], split_gains(tree)[kept], tree.n_features)


class BagGrower(Grower):
    """Called with how often each row was drawn, it grows the tree of that bootstrap sample."""

    def __init__(self, training: TrainingSet, **options: Any) -> None:
        super().__init__(training, **options)
        self._data = data = training.once(TreeData.of)
        self._levels = data.rank_scale.multi_level
        self._sorter = LevelSorter(self._levels, data.ranks, data.target)

    def __call__(self, counts: Array) -> BaggedTree:
        # Each tree orders the levels by its own rows, so that the others stay unseen.
        places = self._sorter.places(counts, in_bag=True)
        ranks = self._levels.recode(self._data.ranks, places)
        tree = self.grow(ranks, counts)
        if self.shrinks_outliers:
            mean, rss, _ = Nodes(tree, ranks).moments(self._data.target[:, 0], counts.astype(float))
            tree.value[:, 0, 0], tree.impurity[:] = mean, rss / tree.weighted_n_node_samples
        return BaggedTree(tree, self._levels, places)
