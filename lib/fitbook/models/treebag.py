"""``"treebag"``: bagged trees, as R's ipred grows them."""

from collections.abc import Callable

import numpy as np
from numpy.random import RandomState

from fitbook._support.arrays import Array
from fitbook.errors import MAX_TREES
from fitbook.models import _pruning as pruning
from fitbook.models._bag import Bagging
from fitbook.models._base import Grid, Parameter, Params, Sample
from fitbook.models._members import Member, tree_grower


class Treebag(Bagging):
    title = "Bagged trees"
    staged = "nbagg"

    def parameters(self, n_features: int) -> dict[str, Parameter | None]:
        return {"nbagg": Parameter(1, MAX_TREES)}

    def caret_grid(self, sample: Sample, length: int) -> Grid:
        return {"nbagg": [25]}

    def grower(self, sample: Sample, params: Params, rng: RandomState) -> Callable[[Array], Member]:
        return tree_grower(sample, rng) if sample.labels else _pruned_grower(sample, rng)


def _pruned_grower(sample: Sample, rng: RandomState) -> Callable[[Array], Member]:
    """Grows rpart's regression trees. A node's size counts a row as often as it was drawn."""
    rules, cp = pruning.GROWTH, pruning.DEFAULT_CP
    smallest_leaf = min(0.5, (rules["min_samples_leaf"] - 0.5) / len(sample.y))
    grow = tree_grower(
        sample, rng, min_weight_fraction_leaf=smallest_leaf, max_depth=rules["max_depth"]
    )
    # No splits below a node can gain more than its whole risk, so most of a full tree would only
    # be pruned again. Nodes smaller than this limit stay whole, unless one of them could pay.
    limit, smallest_to_pay = max(2, int(cp * len(sample.y) / 2)), len(sample.y)

    def grow_and_prune(counts: Array) -> Member:
        nonlocal limit, smallest_to_pay
        for fewest_to_split in (limit, 2):
            member = grow(counts, fewest_to_split)
            tree = member.tree
            size, risk = tree.weighted_n_node_samples, tree.impurity * tree.weighted_n_node_samples
            could_pay = (size >= rules["min_samples_split"]) & (risk > cp * risk[0])
            smallest = tree.n_node_samples[could_pay].min(initial=smallest_to_pay)
            if smallest >= fewest_to_split:
                break
        # The next tree will be much like those before it.
        limit, smallest_to_pay = max(2, 3 * smallest // 4), smallest
        left, right = tree.children_left, tree.children_right
        complexity = pruning.complexities(np.where(could_pay, left, -1), right, risk)
        is_split = pruning.survives(complexity, cp)
        return member._replace(stand_in=pruning.stand_ins(pruning.parents(left, right), is_split))

    return grow_and_prune
