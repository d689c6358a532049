"""Sums, means and extremes of the rows in each node of a scikit-learn tree."""

from typing import Any

import numpy as np

from fitbook._support.arrays import Array


def split_gains(tree: Any) -> Array:
    """For each node, the total impurity that its split removes, summed over the outputs."""
    total = tree.impurity * tree.weighted_n_node_samples * tree.n_outputs
    left, right = tree.children_left, tree.children_right
    return np.where(left >= 0, total - total[left] - total[right], 0)


class Nodes:
    """A tree, and the leaf that each of some rows falls into."""

    def __init__(self, tree: Any, ranks: Array) -> None:
        self.count, self.leaf = tree.node_count, tree.apply(ranks)
        left, right, depth = tree.children_left, tree.children_right, tree.compute_node_depths()
        splits = np.flatnonzero(left >= 0)
        layers = (splits[depth[splits] == d] for d in range(depth.max() - 1, 0, -1))
        self._families = [(nodes, left[nodes], right[nodes]) for nodes in layers]

    def combine(self, operation: np.ufunc, at_leaves: Array) -> Array:
        """Fill in each split from its children, deepest first."""
        for nodes, left, right in self._families:
            at_leaves[nodes] = operation(at_leaves[left], at_leaves[right])
        return at_leaves

    def class_weights(self, y: Array, n_classes: int, weights: Array) -> Array:
        cells = np.bincount(self.leaf * n_classes + y, weights, self.count * n_classes)
        return self.combine(np.add, cells.reshape(-1, n_classes))

    def moments(self, y: Array, weights: Array) -> tuple[Array, Array, Array]:
        """Each node's mean, RSS and gain, summed from the leaves up to avoid cancellation."""
        total, weighted = (
            self.combine(np.add, np.bincount(self.leaf, values, self.count))
            for values in (weights, weights * y)
        )
        mean, gain = weighted / total, np.zeros(self.count)
        rss = np.bincount(self.leaf, weights * (y - mean[self.leaf]) ** 2, self.count)
        for nodes, left, right in self._families:
            share = total[left] / total[nodes]
            gain[nodes] = share * total[right] * (mean[left] - mean[right]) ** 2
            rss[nodes] = rss[left] + rss[right] + gain[nodes]
        return mean, rss, gain

    @property
    def rows_by_leaf(self) -> Array:
        return np.argsort(self.leaf)

    def reduce(self, operation: np.ufunc, values: Array) -> Array:
        """Reduce each column within each node. The rows must be in the order of `rows_by_leaf`."""
        sizes = np.bincount(self.leaf)
        leaves = np.flatnonzero(sizes)
        at_leaves = np.zeros((self.count, values.shape[1]), dtype=values.dtype)
        at_leaves[leaves] = operation.reduceat(values, (sizes.cumsum() - sizes)[leaves])
        return self.combine(operation, at_leaves)
