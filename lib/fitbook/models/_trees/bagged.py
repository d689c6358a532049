"""One tree of a bag or a forest."""

from typing import Any, NamedTuple

import numpy as np

from fitbook._support.arrays import Array
from fitbook.models._base import TrainingSet
from fitbook.models._trees.grower import Grower, TreeData
from fitbook.models._trees.levels import Levels, LevelSorter
from fitbook.models._trees.nodes import Nodes, split_gains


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
        self._data = data = TreeData.of(training)
        self._levels = data.rank_scale.multi_level
        self._sorter = LevelSorter(self._levels, data.ranks, data.target)

    def __call__(self, counts: Array) -> BaggedTree:
        # Each tree orders the levels by its own rows, so that the others stay unseen.
        places = self._sorter.places(counts)
        ranks = self._levels.recode(self._data.ranks, places)
        tree = self.grow(ranks, counts)
        if self.shrinks_outliers:
            mean, rss, _ = Nodes(tree, ranks).moments(self._data.target[:, 0], counts.astype(float))
            tree.value[:, 0, 0], tree.impurity[:] = mean, rss / tree.weighted_n_node_samples
        return BaggedTree(tree, self._levels, places)
