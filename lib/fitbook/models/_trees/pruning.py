"""Cost-complexity pruning by rpart's rules.

A tree is given as scikit-learn stores it: arrays of each node's children, -1 at a leaf, with
every parent before its children.
"""

from typing import Any

import numpy as np

from fitbook._support.arrays import Array

#: rpart's stopping rules, in scikit-learn's words. A split must also improve on its node.
GROWTH = {
    "min_samples_split": 20,
    "min_samples_leaf": 7,
    "max_depth": 30,
    "min_impurity_decrease": 1e-14,
}
#: rpart's own ``cp``.
DEFAULT_CP = 0.01
#: Complexities whose relative difference is below this count as equal.
ROUNDING = 1e-9


def growth(minbucket: int | None = None, maxdepth: int | None = None) -> dict[str, Any]:
    rules = GROWTH | {"max_depth": maxdepth or GROWTH["max_depth"]}
    if minbucket:
        # rpart's rule where only the leaf's size is given.
        rules |= {"min_samples_leaf": minbucket, "min_samples_split": 3 * minbucket}
    return rules


def parents(left: Array, right: Array) -> Array:
    """Each node's parent. The root is its own."""
    parent = np.zeros(len(left), dtype=np.intp)
    splits = np.flatnonzero(left >= 0)
    parent[left[splits]] = parent[right[splits]] = splits
    return parent


def complexities(left: Array, right: Array, risk: Array) -> Array:
    """For each node, the smallest ``cp`` that prunes its split away."""
    own = risk.tolist()
    complexity, kept_risk, kept_splits = [0.0] * len(own), list(own), [0] * len(own)
    splits = np.flatnonzero(left >= 0)
    families = list(
        zip(splits.tolist(), left[splits].tolist(), right[splits].tolist(), strict=True)
    )
    for node, low, high in reversed(families):
        below, count = kept_risk[low] + kept_risk[high], kept_splits[low] + kept_splits[high] + 1
        # A child whose split is worth less than this one would be gone before it.
        for child in (low, high) if complexity[low] < complexity[high] else (high, low):
            if (own[node] - below) / count <= complexity[child]:
                break
            below += own[child] - kept_risk[child]
            count -= kept_splits[child]
        if own[node] - below > 1e-12 * own[node]:
            complexity[node] = (own[node] - below) / count
            kept_risk[node], kept_splits[node] = below, count
    for node, low, high in families:
        complexity[low] = min(complexity[low], complexity[node])
        complexity[high] = min(complexity[high], complexity[node])
    return np.array(complexity) / (own[0] or 1)


def survives(complexity: Array, cp: float) -> Array:
    """Which nodes are still split at this ``cp``."""
    return complexity > cp * (1 + ROUNDING)


def merged_into(parent: Array, is_split: Array) -> Array:
    """For each node, itself if the pruned tree has it, or else the leaf that it fell into."""
    node = np.where(is_split[parent], np.arange(len(parent)), parent)
    while not np.array_equal(higher := node[node], node):
        node = higher
    return node
