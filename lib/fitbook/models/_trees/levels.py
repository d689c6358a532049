"""An order for a category's levels, along which a tree can cut it like a number.

For a number or two classes, the best division of the levels into two sets is a cut in the order
of their mean responses (Breiman and others, 1984). With more classes the order is that of the
first principal component of the levels' class shares (Wright and König, 2019).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitbook._support.arrays import Array

_MANY_LEVELS = 12


@dataclass(frozen=True, eq=False)
class Levels:
    """One numbering of the levels of several features. The last number is a missing value."""

    features: list[int]
    starts: Array

    @classmethod
    def of(cls, sizes: dict[int, int]) -> "Levels":
        return cls(list(sizes), np.cumsum([0, *sizes.values()]))

    def number(self, X: Array) -> Array:
        numbers = X[:, self.features] + self.starts[:-1]
        return np.where(np.isnan(numbers), self.starts[-1], numbers).astype(np.intp)

    def recode(self, X: Array, places: Array) -> Array:
        """The matrix with each level's code replaced by its place in an order."""
        if not self.features:
            return X
        recoded = X.copy(order="K")
        recoded[:, self.features] = places[self.number(X)]
        return recoded


class LevelSorter:
    """Orders the levels by the targets of the rows, under any weights."""

    def __init__(self, levels: Levels, X: Array, target: Array) -> None:
        self._levels, self._target = levels, target
        self._numbers = levels.number(X).ravel()
        self._size = int(levels.starts[-1]) + 1
        self._owner = np.searchsorted(levels.starts, np.arange(self._size), side="right") - 1
        # Ties go to the level that came first, so that neither names nor unused rows decide.
        self._first = np.full(self._size, len(self._numbers))
        np.minimum.at(self._first, self._numbers, np.arange(len(self._numbers)))

    def places(self, weights: Array, *, in_bag: bool = False) -> Array:
        """Each level's place within its feature, from 0. A level with no weight gets NaN."""
        if not self._levels.features:
            return np.empty(0)
        totals = self._sum(weights)
        totals[-1] = 0
        absent = totals == 0
        sums = np.column_stack([self._sum(weights * column) for column in self._target.T])
        means = sums / np.where(absent, 1, totals)[:, None]
        for own in self._by_feature if in_bag else ():
            if len(own := own[~absent[own]]) > _MANY_LEVELS:
                means[own] = self._redraw(means[own], own, weights)
        scores = means[:, 0] if means.shape[1] == 1 else self._first_component(means, totals)
        order = np.lexsort((self._first, scores, absent, self._owner))
        places = np.empty(self._size, dtype=np.float32)
        places[order] = np.arange(self._size) - self._levels.starts[self._owner]
        places[absent] = np.nan
        return places

    def _redraw(self, means: Array, levels: Array, counts: Array) -> Array:
        """Shrink the levels' means by empirical Bayes, and add noise where they are uncertain.

        In the order of its own sample's means, a tree would find signal in any category with many
        levels. This order is random where the levels differ no more than chance explains.
        """
        totals, squares = self._sum(counts)[levels], self._sum(counts**2)[levels]
        power = np.array([self._sum(counts * column**2)[levels].sum() for column in self._target.T])
        within = (power - totals @ means**2) / max((totals - squares / totals).sum(), 1)
        noise = np.outer(squares / totals**2, within.clip(min=1e-12))
        centred = means - np.average(means, 0, totals)
        signal = np.average(centred**2 - noise, 0, totals).clip(min=1e-6 * noise.min(axis=0))
        trust = signal / (signal + noise)
        rng = np.random.default_rng(int(counts @ np.arange(len(counts))))
        return rng.normal(trust * centred, np.sqrt(trust * noise) * (1 - trust))

    def _sum(self, values: Array) -> Array:
        return np.bincount(self._numbers, values.repeat(len(self._levels.features)), self._size)

    @cached_property
    def _by_feature(self) -> Sequence[Array]:
        return np.split(np.lexsort((self._first, self._owner)), self._levels.starts[1:])[:-1]

    def _first_component(self, shares: Array, totals: Array) -> Array:
        scores = np.zeros(self._size)
        for levels in self._by_feature:
            own, weights = shares[levels], totals[levels]
            centred = own - weights @ own / (weights.sum() or 1)
            axis = np.linalg.svd(centred * np.sqrt(weights)[:, None], full_matrices=False)[2][0]
            scores[levels] = (centred * axis).sum(axis=1)
        return scores
