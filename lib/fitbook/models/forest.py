"""``"rf"``: a random forest, tuned by ``mtry``."""

from math import isqrt

import numpy as np
from numpy.random import RandomState

from fitbook._support.arrays import Array
from fitbook.errors import MAX_TREES
from fitbook.models._bag import Bagging
from fitbook.models._base import Grid, Parameter, Params, TrainingSet
from fitbook.models._trees.grower import BagGrower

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

    def caret_grid(self, training: TrainingSet, length: int) -> Grid:
        p = training.X.shape[1]
        if length == 1:
            mtry = [isqrt(p) if training.labels else max(p // 3, 1)]
        else:
            mtry = np.unique(np.linspace(min(2, p), p, length).astype(int)).tolist()
        return {"mtry": mtry, "ntree": [500]}

    def default_grid(self, training: TrainingSet, given: Grid) -> Grid:
        grid = super().default_grid(training, given)
        return grid | {"nodesize": _NODE_SIZES[:1]} if training.labels and not given else grid

    def extend(self, candidates: list[Params], losses: Array, given: set[str]) -> list[Params]:
        """Pure leaves overfit noisy classes, so try larger nodes for as long as they win."""
        best = candidates[np.nanargmin(losses)]
        largest = max(params.get("nodesize", 0) for params in candidates)
        if given or best.get("nodesize") != largest or largest == _NODE_SIZES[-1]:
            return []
        return [best | {"nodesize": _NODE_SIZES[_NODE_SIZES.index(largest) + 1]}]

    def grower(self, training: TrainingSet, params: Params, rng: RandomState) -> BagGrower:
        # A node of this many distinct rows, or fewer, is not split. R's regression counts draws.
        size = params.get("nodesize", 1 if training.labels else 5)
        options = {"max_features": params["mtry"], "min_samples_split": size + 1}
        return BagGrower(training, random_state=rng, **options)
