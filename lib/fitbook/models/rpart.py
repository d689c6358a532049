"""``"rpart"``: one pruned tree, tuned by ``cp``."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from fitbook._support.arrays import Array, Prediction
from fitbook.models._base import Grid, Method, Parameter, Params, TrainingSet
from fitbook.models._trees import pruning
from fitbook.models.cart import Cart

_MOST_SUBTREES = 100


def _limits(params: Params) -> Params:
    return {name: value for name, value in params.items() if name != "cp"}


class Rpart(Method):
    title = "Decision tree"
    staged = "cp"
    untuned: Mapping[str, Any] = {"cp": pruning.DEFAULT_CP}

    def parameters(self, n_features: int) -> dict[str, Parameter | None]:
        return {
            "cp": Parameter(0, 1, whole=False, complexity_rises=False),
            "maxdepth": Parameter(1, 30, optional=True),
            "minbucket": Parameter(1, complexity_rises=False, optional=True),
        }

    def caret_grid(self, training: TrainingSet, length: int) -> Grid:
        cps = training.once(Cart._grow)._critical_cps()
        values = cps[:length] if len(cps) >= length else np.linspace(0, cps[0], length)
        if np.ptp(training.relative_weights):
            # At caret's largest cp the final tree has one leaf, but the resamples' trees may not.
            values[values.argmax()] **= 0.5
        return {"cp": values.tolist()}

    def default_grid(self, training: TrainingSet, given: Grid) -> Grid:
        """The whole pruning path, each subtree at the geometric middle of its range of ``cp``."""
        loosest = {"maxdepth": max, "minbucket": min}
        limits = {name: pick(given[name]) for name, pick in loosest.items() if name in given}
        ends = np.r_[1, training.once(Cart._grow, **limits)._critical_cps()]
        middles = np.sqrt(ends[:-1] * ends[1:])
        if len(middles) > _MOST_SUBTREES:
            # Every small subtree, and ever fewer of the large ones, which differ little.
            steps = np.geomspace(1, len(middles) - _MOST_SUBTREES + 1, _MOST_SUBTREES).round()
            middles = middles[np.arange(_MOST_SUBTREES) + steps.astype(int) - 1]
        return {"cp": middles.tolist()}

    def fit(self, training: TrainingSet, params: Params) -> Cart:
        return training.once(Cart._grow, **_limits(params)).prune(params["cp"])

    def predict_stages(
        self, training: TrainingSet, candidates: list[Params], X: Array
    ) -> Iterator[Prediction]:
        largest = Cart._grow(training, **_limits(candidates[-1])).prune(candidates[-1]["cp"])
        leaves, parent = largest._leaves(X), pruning.parents(largest.left, largest.right)
        for params in candidates:
            node = pruning.merged_into(parent, largest.prune(params["cp"]).is_split)
            yield largest._predict_nodes(node[leaves])


class RpartOneSE(Rpart):
    default_rule = "one_se"
