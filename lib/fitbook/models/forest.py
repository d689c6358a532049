"""``"rf"``: a random forest, tuned by ``mtry``."""

from collections.abc import Callable
from functools import partial
from math import isqrt

import numpy as np
from numpy.random import RandomState

from fitbook._support.arrays import Array
from fitbook.errors import MAX_TREES
from fitbook.models._bag import Bagging
from fitbook.models._base import Grid, Parameter, Params, Sample
from fitbook.models._members import Member, tree_grower

_NODE_SIZES = [1, 15, 60, 240]


class Forest(Bagging):
    title = "Random forest"
    staged = "ntree"

    def parameters(self, n_features: int) -> dict[str, Parameter | None]:
        return {
            "mtry": Parameter(1, n_features),
            "nodesize": Parameter(1, complexity_rises=False, optional=True),
            "ntree": Parameter(1, MAX_TREES),
        }

    def caret_grid(self, sample: Sample, length: int) -> Grid:
        p = sample.X.shape[1]
        if length == 1:
            mtry = [isqrt(p) if sample.labels else max(p // 3, 1)]
        else:
            mtry = np.unique(np.linspace(min(2, p), p, length).astype(int)).tolist()
        return {"mtry": mtry, "ntree": [500]}

    def default_grid(self, sample: Sample, given: Grid) -> Grid:
        grid = super().default_grid(sample, given)
        return grid | {"nodesize": _NODE_SIZES[:1]} if sample.labels and not given else grid

    def extend(self, candidates: list[Params], best: Params) -> list[Params]:
        """Pure leaves overfit noisy classes, so try larger nodes for as long as they win."""
        largest = max(params.get("nodesize", 0) for params in candidates)
        if best.get("nodesize") != largest or largest == _NODE_SIZES[-1]:
            return []
        return [best | {"nodesize": _NODE_SIZES[_NODE_SIZES.index(largest) + 1]}]

    def grower(self, sample: Sample, params: Params, rng: RandomState) -> Callable[[Array], Member]:
        # A node of this many distinct rows, or fewer, is not split. R's regression counts draws.
        size = params.get("nodesize", 1 if sample.labels else 5)
        grow = tree_grower(sample, rng, max_features=params["mtry"])
        return partial(grow, fewest_to_split=size + 1)
