"""A single tree: grown by scikit-learn, then given rpart's cut points and pruning."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from fitbook._data.design import Design
from fitbook._support.arrays import Array, Prediction, Threshold
from fitbook.models._base import Context, Model, TrainingSet
from fitbook.models._trees import pruning
from fitbook.models._trees.grower import Grower, TreeData
from fitbook.models._trees.nodes import Nodes, split_gains
from fitbook.models._trees.rules import Condition, Split, path_text
from fitbook.models._trees.scales import RankScale


@dataclass(frozen=True, eq=False, repr=False)
class Cart(Model):
    """A regression or classification tree: the `Fit.model` of ``"rpart"``.

    A row goes left where its value is below the cut, or its level is in the left set. A missing
    value or a new level goes to the side that suited missing values in training, or to the larger
    side if there were none.

    Examples
    --------
    >>> hitters = fb.load("Hitters").dropna(subset="Salary")
    >>> tree = fb.train("log(Salary) ~ Years + Hits", hitters, tune_grid={"cp": [0.05]}).model
    >>> tree.n_leaves
    3
    >>> tree.rules().round(3)
                                rule  rows  prediction
    0                    Years < 4.5    90       5.107
    1  Years ≥ 4.5 and Hits < 117.5    90       5.998
    2  Years ≥ 4.5 and Hits ≥ 117.5    83       6.740
    """

    design: Design
    order: RankScale
    labels: list[object]
    left: Array
    right: Array
    feature: Array
    threshold: Array
    neighbours: Array  # the training values on either side of the threshold
    missing_go_left: Array
    saw_missing: Array
    size: Array
    value: Array  # a node's mean, or its class shares
    risk: Array  # a node's RSS, or its number misclassified
    gain: Array
    complexity: Array
    cp: float = 0.0
    class_threshold: Threshold | None = None

    @classmethod
    def _grow(cls, training: TrainingSet, **limits: int) -> "Cart":
        data, weights = training.once(TreeData.of), training.relative_weights
        order, ranks, scale = data.rank_scale, data.ranks, data.target_scale
        # The random state only breaks ties. It is fixed, so that no seed changes the tree.
        tree = Grower(training, random_state=0, **pruning.growth(**limits)).grow(ranks, weights)
        left, right, nodes = tree.children_left, tree.children_right, Nodes(tree, ranks)
        if scale.n_classes:
            counts = nodes.class_weights(training.y, scale.n_classes, weights)
            total, gain = counts.sum(axis=1), split_gains(tree) * scale.impurity_unit
            value, risk = counts / total[:, None], total - counts.max(axis=1)
        else:
            mean, risk, gain = nodes.moments(training.y - scale.centre, weights)
            value = scale.centre + mean

        # What each node holds of the feature that it is split on, in the data's units.
        used, own = np.unique(np.maximum(tree.feature, 0), return_inverse=True)
        X = order.in_order(training.X)[np.ix_(nodes.rows_by_leaf, used)]
        below, above = nodes.reduce(np.fmax, X)[left, own], nodes.reduce(np.fmin, X)[right, own]
        missing = nodes.reduce(np.logical_or, np.isnan(X))
        midpoint = np.fmax((below + above) / 2, np.nextafter(below, np.inf))
        return cls(
            design=training.design,
            order=order,
            labels=training.labels,
            left=left.copy(),
            right=right.copy(),
            feature=tree.feature.copy(),
            # No value on one side means that the split sets the missing values apart.
            threshold=np.where(np.isnan(below + above), np.inf, midpoint),
            neighbours=np.column_stack([below, above]),
            missing_go_left=tree.missing_go_to_left.astype(bool),
            saw_missing=missing[np.arange(len(own)), own],
            size=tree.n_node_samples.copy(),
            value=value,
            risk=risk,
            gain=gain,
            complexity=pruning.complexities(left, right, risk),
        )

    def __repr__(self) -> str:
        return f"Tree with {self.n_leaves} leaves (cp = {self.cp:.4g})"

    @property
    def is_split(self) -> Array:
        return pruning.survives(self.complexity, self.cp)

    @property
    def n_leaves(self) -> int:
        """The number of leaves."""
        return int(self.is_split.sum()) + 1

    def prune(self, cp: float) -> "Cart":
        """Prune at another ``cp``, larger or smaller, with no refitting.

        Returns
        -------
        Cart
            A new tree. This one is unchanged.

        Examples
        --------
        >>> fb.train("medv ~ .", fb.load("Boston")).model.prune(0.1)
        Tree with 3 leaves (cp = 0.1)
        """
        if not isinstance(cp, Real) or not float(cp) >= 0:
            raise ValueError(f"cp must be a number of at least 0, not {cp!r}.")
        return replace(self, cp=cp)

    def _in_context(self, context: Context) -> "Cart":
        return replace(self, class_threshold=context.threshold)

    def _is_at_limit(self, parameter: str, *, upwards: bool) -> bool:
        return parameter == "cp" and self.prune(1 if upwards else 0).n_leaves == self.n_leaves

    def cp_table(self) -> pd.DataFrame:
        """List the subtrees that pruning passes through.

        Returns
        -------
        pandas.DataFrame
            From the root on, each subtree's smallest ``cp``, its ``leaves`` and its ``risk``:
            the training RSS, or the number of training rows misclassified.

        Examples
        --------
        >>> fb.train("medv ~ .", fb.load("Boston")).model.cp_table().head(2).round(2)
             cp  leaves      risk
        0  0.45       1  42716.30
        1  0.17       2  23376.74
        """
        parent, rows = pruning.parents(self.left, self.right), []
        for cp in self._critical_cps():
            is_split = pruning.survives(self.complexity, cp)
            is_leaf = np.r_[True, is_split[parent[1:]]] & ~is_split
            rows.append((cp, is_leaf.sum(), self.risk[is_leaf].sum()))
        return pd.DataFrame(rows, columns=["cp", "leaves", "risk"])

    def _critical_cps(self) -> Array:
        """The distinct complexities, largest first and ending in 0."""
        values = np.unique(self.complexity)
        return values[np.r_[True, values[1:] > values[:-1] * (1 + pruning.ROUNDING)]][::-1]

    def _leaves(self, X: Array) -> Array:
        """The leaf that each row falls into."""
        leaf, is_split = np.empty(len(X), dtype=np.intp), self.is_split
        # `take` would copy a whole column at every node, were it not contiguous.
        X, waiting = np.asfortranarray(self.order.in_order(X)), [(0, np.arange(len(X)))]
        while waiting:
            node, rows = waiting.pop()
            if is_split[node] and len(rows):
                x, cut = X[:, self.feature[node]].take(rows), self.threshold[node]
                goes_left = ~(x >= cut) if self.missing_go_left[node] else x < cut
                waiting.append((self.left[node], rows.compress(goes_left)))
                waiting.append((self.right[node], rows.compress(~goes_left)))
            else:
                leaf[rows] = node
        return leaf

    def _predict_nodes(self, nodes: Array) -> Prediction:
        if not self.labels:
            return Prediction(self.value[nodes])
        classes = Prediction.from_proba(self.value).at(self.class_threshold).values
        return Prediction(classes[nodes], self.value.take(nodes, axis=0))

    def _predict_encoded(self, X: Array) -> Prediction:
        return self._predict_nodes(self._leaves(X))

    def _gains(self) -> Array:
        splits = self.is_split
        return np.bincount(self.feature[splits], self.gain[splits], len(self.design.features))

    def _places(self, feature: int) -> dict[Any, float]:
        """A category's levels, each with the place that the tree's cuts refer to."""
        column = self.design.features[feature].category
        levels = column.levels or () if column else ()
        X = np.zeros((len(levels), len(self.design.features)))
        X[:, feature] = np.arange(len(levels))
        return dict(zip(levels, self.order.in_order(X)[:, feature], strict=True))

    def _split(self, node: int) -> Split:
        feature, places = self.design.features[self.feature[node]], self._places(self.feature[node])
        side = int(not self.missing_go_left[node]) if self.saw_missing[node] else None
        column = self.design.columns[feature.sources[0]]
        return Split(feature, column, self.threshold[node], self.neighbours[node], places, side)

    def _paths(self) -> Iterator[tuple[int, list[Condition]]]:
        """Each node, parents first and from left to right, with the conditions that lead to it."""
        waiting: list[tuple[int, list[Condition]]] = [(0, [])]
        is_split = self.is_split
        while waiting:
            node, path = waiting.pop()
            yield node, path
            if is_split[node]:
                low, high = self._split(node).conditions(path)
                waiting += [(self.right[node], [*path, high]), (self.left[node], [*path, low])]

    def rules(self) -> pd.DataFrame:
        """Spell out the tree, in the data's own names and levels.

        Returns
        -------
        pandas.DataFrame
            For each leaf, left to right: its ``rule``, its training ``rows``, its ``prediction``
            and any class shares.

        Examples
        --------
        >>> birds = fb.load("Penguins").dropna(subset="Body Mass (g)")
        >>> fit = fb.train("`Body Mass (g)` ~ Island", birds, tune_grid={"cp": [0.1]})
        >>> fit.model.rules().round()
                                   rule  rows  prediction
        0  Island in {Dream, Torgersen}   175      3711.0
        1               Island = Biscoe   167      4716.0
        """
        is_split = self.is_split
        paths = {node: path for node, path in self._paths() if not is_split[node]}
        leaves = np.array(list(paths))
        values, proba = self._predict_nodes(leaves)
        table = pd.DataFrame({"rule": [path_text(path) for path in paths.values()]})
        table["rows"] = self.size[leaves]
        table["prediction"] = values if proba is None else [self.labels[code] for code in values]
        if proba is not None:
            table[[f"share {label}" for label in self.labels]] = proba
        return table
