"""Bagging and forests: draw a bootstrap sample, grow a tree on it, and average the trees."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice, pairwise
from typing import Any

import numpy as np
from numpy.random import RandomState

from fitbook._support.arrays import Array, Prediction
from fitbook._support.jobs import in_local_threads
from fitbook.models._base import Method, Model, Params, TrainingSet
from fitbook.models._trees.grower import BaggedTree, TreeData
from fitbook.models._trees.scales import RankScale, TargetScale


class Bagging(Method):
    """A method that averages trees. Its `staged` parameter is their number."""

    staged: str

    @abstractmethod
    def grower(
        self, training: TrainingSet, params: Params, rng: RandomState
    ) -> Callable[[Array], BaggedTree]:
        """A function that grows a tree, given how often each row was drawn."""

    def trees(
        self, training: TrainingSet, params: Params, start: int, stop: int
    ) -> Iterator[BaggedTree]:
        """Draw and grow the trees with these numbers, for a search and for the final fit."""
        rng = RandomState(training.seed)
        # scikit-learn takes one random number a tree. Skip those of the earlier trees.
        rng.randint(2**31 - 1, size=start)
        grow = self.grower(training, params, rng)
        for counts in islice(bootstrap_counts(training), start, stop):
            training.stop.check()
            yield grow(counts)

    def fit(self, training: TrainingSet, params: Params) -> "Bag":
        data, threads = training.once(TreeData.of), training.n_jobs
        shares = pairwise(np.linspace(0, params[self.staged], threads + 1).astype(int))
        jobs: Any = (partial(list, self.trees(training, params, *share)) for share in shares)
        trees = list(chain.from_iterable(in_local_threads(jobs, threads, training.stop)))
        return Bag(trees, data.rank_scale, data.target_scale, replace(training, _made={}))

    def predict_stages(
        self, training: TrainingSet, candidates: list[Params], X: Array
    ) -> Iterator[Prediction]:
        data, sizes = training.once(TreeData.of), [params[self.staged] for params in candidates]
        ranks, total = data.rank_scale.apply(X), np.zeros((len(X), data.target.shape[1]))
        # Each tree is dropped once it has predicted, so a search never holds a whole forest.
        for size, tree in enumerate(self.trees(training, candidates[-1], 0, sizes[-1]), start=1):
            total += tree.outputs(ranks)
            if size in sizes:
                yield data.target_scale.prediction(total / size)


def bootstrap_counts(training: TrainingSet) -> Iterator[Array]:
    """How often each row is drawn, in one sample after another. The seed repeats them.

    Weights multiply the counts, which are then rounded up or down at random. So a light row is
    often left out, which matters to a tree with pure leaves, and a heavy one is still
    sometimes out of the bag.
    """
    n, seed, weights = len(training.y), training.seed, training.weights
    rng, rounding = np.random.default_rng(seed), np.random.default_rng([seed, 1])
    while True:
        counts = np.bincount(rng.integers(n, size=n), minlength=n)
        if weights is not None:
            counts = (counts * weights * (n / (counts @ weights)) + rounding.random(n)).astype(int)
        yield counts


@dataclass(frozen=True, eq=False, repr=False)
class Bag(Model):
    """The mean of its trees' predictions, or of their class shares."""

    _trees: list[BaggedTree]
    _rank_scale: RankScale
    _target_scale: TargetScale
    _training: TrainingSet

    def __repr__(self) -> str:
        return f"{len(self._trees)} trees on bootstrap samples"

    def _encode(self, X: Array) -> Array:
        return self._rank_scale.apply(X)

    def _predict_encoded(self, X: Array) -> Prediction:
        # Threads take 10 ms to start, and get in each other's way unless each step is long.
        is_long = len(X) >= 2_000 and len(X) * len(self._trees) >= 400_000
        threads = self._training.n_jobs if is_long else 1
        jobs = (partial(self._average, block) for block in np.array_split(X, threads))
        return self._target_scale.prediction(np.vstack(in_local_threads(jobs, threads)))

    def _average(self, ranks: Array) -> Array:
        return np.asarray(sum(tree.outputs(ranks) for tree in self._trees)) / len(self._trees)

    def _gains(self) -> Array:
        mean = np.mean([tree.gains() for tree in self._trees], axis=0)
        return mean * self._target_scale.impurity_unit

    def _left_out(self) -> Iterator[tuple[BaggedTree, Array]]:
        """Each tree that left some training rows out of its bag, with those rows."""
        for tree, counts in zip(self._trees, bootstrap_counts(self._training), strict=False):
            if not counts.all():
                yield tree, np.flatnonzero(counts == 0)


class OutOfBag:
    """Predicts each training row of a bag by the trees that did not draw it.

    Its methods take the ranks of all the training rows. For permutation importance they are
    called again with one column shuffled.
    """

    def __init__(self, bag: Bag) -> None:
        self._scale, self._training = bag._target_scale, bag._training
        self._left_out, n = list(bag._left_out()), len(bag._training.y)
        if not self._left_out:
            raise ValueError(
                f"No row is out of the bag: every tree drew all {n} of them. Grow more trees."
            )
        self._n_trees = np.bincount(np.concatenate([rows for _, rows in self._left_out]))
        #: The rows that at least one tree left out.
        self.rows = np.flatnonzero(self._n_trees)

    def predict(self, ranks: Array) -> Prediction:
        total = np.zeros((len(ranks), self._scale.n_outputs))
        for tree, rows in self._left_out:
            total[rows] += tree.outputs(ranks[rows])
        return self._scale.prediction(total[self.rows] / self._n_trees[self.rows, None])

    def mean_tree_errors(self, rounds: list[Iterator[Array]]) -> Array:
        """Breiman's measure: each tree's mean squared error on the rows it left out, averaged.

        A round gives the ranks once for each error wanted. The trees are dealt among the rounds,
        so that no single shuffle decides.
        """
        totals = [
            [self._summed_errors(ranks, self._left_out[at :: len(rounds)]) for ranks in shuffles]
            for at, shuffles in enumerate(rounds)
        ]
        return np.sum(totals, axis=0) / len(self._left_out)

    def _summed_errors(self, ranks: Array, trees: list[tuple[BaggedTree, Array]]) -> float:
        y, weights, total = self._training.y, self._training.relative_weights, 0.0
        for tree, rows in trees:
            errors = y[rows] - self._scale.prediction(tree.outputs(ranks[rows])).values
            total += errors**2 @ weights[rows] / weights[rows].sum()
        return total
