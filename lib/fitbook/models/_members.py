"""One tree of a bag or a forest, and the bootstrap sample that it is grown on."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.random import RandomState

from fitbook._support.arrays import Array, take
from fitbook.models._base import Sample
from fitbook.models._learner import Learner
from fitbook.models._levels import Levels, LevelSorter
from fitbook.models._nodes import Nodes, SparseTree, node_outputs, split_gains

_FEW_CLASSES = 32


class Ranks:
    """Rows as ranks, which each tree reads under its own order of the levels. One thread's."""

    def __init__(self, ranks: Array, levels: Levels) -> None:
        self._features, self._numbers = levels.features, levels.number(ranks)
        self._ranks = ranks.copy(order="K") if levels.features else ranks

    def under(self, places: Array | None, rows: Array | None = None) -> Array:
        ranks = self._ranks if rows is None else self._ranks[rows]
        if places is not None:
            numbers = self._numbers if rows is None else self._numbers[rows]
            ranks[:, self._features] = places[numbers]
        return ranks


class Member(NamedTuple):
    """A scikit-learn tree, its order of the levels and, if it is pruned, each node's stand-in."""

    tree: Any
    places: Array | None = None
    stand_in: Array | None = None

    def compact(self) -> "Member":
        is_bulky = node_outputs(self.tree).shape[1] > _FEW_CLASSES
        return self._replace(tree=SparseTree(self.tree)) if is_bulky else self

    def outputs(self, table: Ranks, rows: Array | None = None) -> Array:
        leaves = self.tree.apply(table.under(self.places, rows))
        nodes = leaves if self.stand_in is None else self.stand_in[leaves]
        return node_outputs(self.tree).take(nodes, axis=0)

    def vote(self, totals: Array, table: Ranks, rows: Array | None = None) -> None:
        """Add its outputs for these rows, by default all, to their totals."""
        if isinstance(self.tree, SparseTree):
            shares = self.tree.predict(table.under(self.places, rows))
            totals[shares.row if rows is None else rows[shares.row], shares.col] += shares.data
        elif rows is None:
            totals += self.outputs(table)
        else:
            totals[rows] += self.outputs(table, rows)

    def _by_feature(self, amounts: Array | None) -> Array:
        left = self.tree.children_left
        kept = left >= 0 if self.stand_in is None else self.stand_in[left] == left
        return np.bincount(self.tree.feature[kept], take(amounts, kept), self.tree.n_features)

    def splits(self) -> Array:
        return self._by_feature(None)

    def gains(self) -> Array:
        return self._by_feature(split_gains(self.tree))


def bootstrap_counts(n: int, seed: int, weights: Array | None = None) -> Iterator[Array]:
    """How often each row is drawn, sample after sample. The seed replays them.

    Weights multiply the counts, which are then rounded up or down at random. So a light row is
    often left out, which matters to a tree with pure leaves, and a heavy one still has its
    turns out of the bag.
    """
    rng, rounding = np.random.default_rng(seed), np.random.default_rng([seed, 1])
    while True:
        counts = np.bincount(rng.integers(n, size=n), minlength=n)
        if weights is not None:
            counts = (counts * weights * (n / (counts @ weights)) + rounding.random(n)).astype(int)
        yield counts


def tree_grower(sample: Sample, rng: RandomState, **options: Any) -> Callable[..., Member]:
    """A function from a bootstrap sample's counts, and the fewest rows to split, to its tree."""
    (scale, ranks), (_, target) = sample.ranked, sample.target
    learner, table = Learner(sample, random_state=rng, **options), Ranks(ranks, scale.many)
    sorter = LevelSorter(scale.many, ranks, target) if scale.many.features else None

    def grow(counts: Array, fewest_to_split: int = 2) -> Member:
        sample.stop.check()
        # Each tree orders the levels by its own rows, so that the others stay unseen.
        places = sorter.places(counts) if sorter else None
        X, learner.estimator.min_samples_split = table.under(places), fewest_to_split
        tree = learner.grow(X, counts)
        if sample.split_target is not target:
            mean, rss, _ = Nodes(tree, X).moments(target[:, 0], counts.astype(float))
            tree.value[:, 0, 0], tree.impurity[:] = mean, rss / tree.weighted_n_node_samples
        return Member(tree, places)

    return grow
