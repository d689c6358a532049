"""Trees fitted to bootstrap samples and averaged: what bagging and forests have in common."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import TypeAlias

import numpy as np
from numpy.random import RandomState

from fitbook._support.arrays import Array, Prediction
from fitbook._support.jobs import in_local_threads
from fitbook.models._base import Method, Model, Params, Sample
from fitbook.models._members import Member, Ranks, bootstrap_counts
from fitbook.models._nodes import SparseTree
from fitbook.models._scales import RankScale, TargetScale

#: Fixed, so that the trees are the same for any number of threads.
_TREES_A_JOB = 7
#: A tree, and the training rows that were out of its bag.
Judge: TypeAlias = tuple[Member, Array]


@dataclass(frozen=True, eq=False, repr=False)
class Bag(Model):
    """The mean of its trees' predictions, or of their class shares."""

    members: list[Member]
    ranks: RankScale
    target: TargetScale
    seed: int
    weights: Array | None
    n_jobs: int

    def __repr__(self) -> str:
        return f"{len(self.members)} trees on bootstrap samples"

    def first(self, size: int) -> "Bag":
        return replace(self, members=self.members[:size])

    def read(self, ranks: Array) -> Ranks:
        return Ranks(ranks, self.ranks.many)

    def predict(self, X: Array) -> Prediction:
        threads = self.n_jobs if self._is_worth_threads(len(X)) else 1
        jobs = (partial(self._mean_outputs, block) for block in np.array_split(X, threads))
        return self.target.prediction(np.vstack(in_local_threads(jobs, threads)))

    def _is_worth_threads(self, n_rows: int) -> bool:
        """They take 10 ms to start, and get in each other's way unless each step is long."""
        fewest_rows = 20_000 if isinstance(self.members[0].tree, SparseTree) else 2_000
        return n_rows >= fewest_rows and n_rows * len(self.members) >= 400_000

    def _mean_outputs(self, X: Array) -> Array:
        ranks = self.read(self.ranks.apply(X))
        totals = np.zeros((len(X), self.target.n_outputs))
        for member in self.members:
            member.vote(totals, ranks)
        return totals / len(self.members)

    def gains(self) -> Array:
        mean = np.mean([member.gains() for member in self.members], axis=0)
        return mean * self.target.impurity_unit

    def _samples(self, n: int) -> Iterator[Array]:
        return islice(bootstrap_counts(n, self.seed, self.weights), len(self.members))

    def leaves_rows_out(self, n: int) -> bool:
        return not all(counts.all() for counts in self._samples(n))

    def unseen_rows(self, n: int) -> Iterator[Judge]:
        if not self.leaves_rows_out(n):
            raise ValueError(
                f"No row is out of the bag: every tree drew all {n} of them. Grow more trees."
            )
        for member, counts in zip(self.members, self._samples(n), strict=True):
            if not counts.all():
                yield member, np.flatnonzero(counts == 0)

    def tally(self, ranks: Array, judges: Iterable[Judge]) -> Array:
        """For each training row, its judges' summed outputs and, last, their number."""
        table, votes = self.read(ranks), np.zeros(len(ranks))
        totals = np.zeros((len(ranks), self.target.n_outputs))
        for member, rows in judges:
            member.vote(totals, table, rows)
            votes[rows] += 1
        return np.column_stack([totals, votes])

    def verdict(self, tally: Array) -> tuple[Array, Prediction]:
        rows = np.flatnonzero(tally[:, -1])
        return rows, self.target.prediction(tally[rows, :-1] / tally[rows, -1:])

    def out_of_bag(self, X: Array) -> tuple[Array, Prediction]:
        """The training rows that some tree never saw, each predicted by those trees alone."""
        return self.verdict(self.tally(self.ranks.apply(X), self.unseen_rows(len(X))))


class Bagging(Method):
    """A method that averages trees. Its `staged` parameter is their number."""

    staged: str

    @abstractmethod
    def grower(
        self, sample: Sample, params: Params, rng: RandomState
    ) -> Callable[[Array], Member]: ...

    def _samples(self, sample: Sample, params: Params, seed: int) -> Iterator[Array]:
        return islice(bootstrap_counts(len(sample.y), seed, sample.weights), params[self.staged])

    def fit(self, sample: Sample, params: Params, seed: int) -> Bag:
        (scale, _), (target, _) = sample.ranked, sample.target

        def grow(start: int, block: list[Array]) -> list[Member]:
            # A tree takes one draw, so this goes on from where the block before will end.
            rng = RandomState(seed)
            rng.randint(2**31 - 1, size=start)
            return [tree.compact() for tree in map(self.grower(sample, params, rng), block)]

        samples = self._samples(sample, params, seed)
        jobs = (
            partial(grow, start, list(islice(samples, _TREES_A_JOB)))
            for start in range(0, params[self.staged], _TREES_A_JOB)
        )
        members = list(chain.from_iterable(in_local_threads(jobs, sample.n_jobs)))
        return Bag(members, scale, target, seed, sample.weights, sample.n_jobs)

    def predict_stages(
        self, sample: Sample, candidates: list[Params], X: Array, seed: int
    ) -> Iterator[Prediction]:
        # Each tree is dropped once it has voted, so a search never holds a whole forest.
        scale, largest = sample.ranked[0], candidates[-1]
        ranks, sizes = Ranks(scale.apply(X), scale.many), {c[self.staged] for c in candidates}
        grow = self.grower(sample, largest, RandomState(seed))
        totals = np.zeros((len(X), sample.target[0].n_outputs))
        for size, counts in enumerate(self._samples(sample, largest, seed), start=1):
            grow(counts).vote(totals, ranks)
            if size in sizes:
                yield sample.target[0].prediction(totals / size)
