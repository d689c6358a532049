"""The nodes of a scikit-learn tree: what their rows add up to, and a small way to keep them."""

from typing import Any

import numpy as np
from scipy.sparse import coo_array, csr_array

from fitbook._support.arrays import Array


def node_outputs(tree: Any) -> Array:
    """A row for each node: its mean, or its share of each class."""
    return tree.value.reshape(tree.node_count, -1)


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
        """Each node's mean, its RSS and its split's gain. Only small numbers are subtracted."""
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
        """The largest, say, of each column in each node. The values follow `rows_by_leaf`."""
        sizes = np.bincount(self.leaf)
        leaves = np.flatnonzero(sizes)
        at_leaves = np.zeros((self.count, values.shape[1]), dtype=values.dtype)
        at_leaves[leaves] = operation.reduceat(values, (sizes.cumsum() - sizes)[leaves])
        return self.combine(operation, at_leaves)


class SparseTree:
    """Stands in for a tree of many classes, at a tenth of the size.

    scikit-learn keeps every class's share in every node, and nearly all of them are 0.
    """

    def __init__(self, tree: Any) -> None:
        self.n_features, self.n_outputs = tree.n_features, tree.n_outputs
        self.children_left, self.children_right, self.feature = np.array(
            [tree.children_left, tree.children_right, tree.feature], dtype=np.int32
        )
        self.impurity, self.weighted_n_node_samples, self._cut = np.array(
            [tree.impurity, tree.weighted_n_node_samples, tree.threshold]
        )
        children = np.column_stack([tree.children_right, tree.children_left])
        self._next = np.where(children < 0, np.arange(len(children))[:, None], children).ravel()
        self._gaps_go_left = tree.missing_go_to_left.astype(bool)
        shares = node_outputs(tree)
        cells = np.flatnonzero((shares > 0) & (self.children_left < 0)[:, None])
        self._shares = csr_array((shares.take(cells), divmod(cells, shares.shape[1])), shares.shape)

    def predict(self, X: Array) -> coo_array:
        nodes, rows = np.zeros(len(X), dtype=np.intp), np.arange(len(X))
        cells, has_gaps, at = X.ravel(), np.isnan(X).any(), nodes.copy()
        while len(rows):
            starts = rows * X.shape[1]
            # A leaf leads to itself, so rows that have arrived need dropping only now and then.
            for _ in range(6):
                x = cells.take(starts + self.feature.take(at), mode="clip")
                goes_left = x <= self._cut.take(at)
                if has_gaps:
                    goes_left |= np.isnan(x) & self._gaps_go_left.take(at)
                at = self._next.take(2 * at + goes_left)
            nodes[rows], on_the_way = at, self.children_left.take(at) >= 0
            rows, at = rows[on_the_way], at[on_the_way]
        return self._shares[nodes].tocoo()
