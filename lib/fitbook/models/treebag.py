"""``"treebag"``: bagged trees, as R's ipred grows them."""

from collections.abc import Callable

import numpy as np
from numpy.random import RandomState

from fitbook._support.arrays import Array
from fitbook.errors import MAX_TREES
from fitbook.models._bag import Bagging
from fitbook.models._base import Grid, Parameter, Params, TrainingSet
from fitbook.models._trees import pruning
from fitbook.models._trees.grower import BaggedTree, BagGrower


class Treebag(Bagging):
    title = "Bagged trees"
    staged = "nbagg"

    def parameters(self, n_features: int) -> dict[str, Parameter | None]:
        return {"nbagg": Parameter(1, MAX_TREES)}

    def caret_grid(self, training: TrainingSet, length: int) -> Grid:
        return {"nbagg": [25]}

    def grower(
        self, training: TrainingSet, params: Params, rng: RandomState
    ) -> Callable[[Array], BaggedTree]:
        if training.labels:
            return BagGrower(training, random_state=rng)
        # rpart's rules. A node's size counts a row as often as it was drawn.
        leaf = min(0.5, (pruning.GROWTH["min_samples_leaf"] - 0.5) / len(training.y))
        options = {"min_weight_fraction_leaf": leaf, "max_depth": pruning.GROWTH["max_depth"]}
        grow = BagGrower(training, random_state=rng, **options)
        return lambda counts: _pruned(grow(counts))


def _pruned(bagged: BaggedTree) -> BaggedTree:
    tree, cp = bagged.tree, pruning.DEFAULT_CP
    left, right, size = tree.children_left, tree.children_right, tree.weighted_n_node_samples
    risk = tree.impurity * size
    # The splits below a node cannot gain more than its whole risk.
    may_split = (size >= pruning.GROWTH["min_samples_split"]) & (risk > cp * risk[0])
    is_split = pruning.survives(
        pruning.complexities(np.where(may_split, left, -1), right, risk), cp
    )
    return bagged._replace(merged_into=pruning.merged_into(pruning.parents(left, right), is_split))
