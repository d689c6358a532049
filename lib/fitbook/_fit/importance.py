"""How much each original column matters to a model."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator

from fitbook._data.design import Design
from fitbook._fit.winner import Winner
from fitbook._metrics.builtin import mean_roc
from fitbook._metrics.scorer import Scorer
from fitbook._search.driver import Fold, Scores
from fitbook._search.problem import Problem
from fitbook._support.arrays import Array, Prediction, Threshold, take
from fitbook.models._bag import Bag, Judge
from fitbook.models._base import Model, Params

_SHUFFLES = 5
_ROWS_SHUFFLED = 2_000
#: The features that have changed, and a matrix that holds only until the next shuffle.
Shuffle: TypeAlias = tuple[list[int], Any]


def by_impurity(problem: Problem, model: Model) -> Array:
    """Add up each column's features. An interaction is shared equally among its columns."""
    gains = model.gains()
    if gains is None:
        raise ValueError(
            f'{problem.method.title} gives no impurity importance. Use kind="permutation".'
        )
    totals = np.zeros(len(problem.design.columns))
    for feature, gain in zip(problem.design.features, gains, strict=True):
        totals[list(feature.sources)] += gain / len(feature.sources)
    return totals


@dataclass(frozen=True, eq=False)
class Loss:
    """A metric, signed so that less is better. With no name, the default for the task."""

    scorer: Scorer
    metric: str | None
    threshold: Threshold | None

    def __call__(self, rows: Array, predictions: Iterable[Prediction]) -> Scores:
        scorer = self.scorer
        if self.metric is None:
            y, weights = scorer.response.values[rows], take(scorer.weights, rows)
            if n_classes := len(scorer.response.labels):
                losses = [-mean_roc(y, one, n_classes, weights) for one in predictions]
            else:
                losses = [one.squared_error(y, weights) for one in predictions]
            return {"loss": np.array(losses)}
        values = scorer(rows, (one.at(self.threshold) for one in predictions))[self.metric]
        if self.metric in ("F", "Precision", "Cor2") and np.isfinite(values[0]):
            # Undefined after a shuffle, the model has stopped telling rows apart.
            values = np.nan_to_num(values)
        return {"loss": -values if scorer.maximize[self.metric] else values}


def _shuffles(
    problem: Problem,
    design: Design,
    encode: Callable[[Any], Any],
    rows: Array,
    rng: Generator,
    times: int,
) -> Iterator[Shuffle]:
    """The rows' encoded matrix, and then the same with each column in turn from other rows."""
    table = problem.table[rows]
    whole = encode(problem.matrix if design is problem.design else design.matrix(problem.table))
    yield [], (matrix := whole.take(rows, axis=0))
    made_from: list[list[int]] = [[] for _ in design.columns]
    for position, feature in enumerate(design.features):
        for column in feature.sources:
            made_from[column].append(position)
    for column, own in list(enumerate(made_from)) * times:
        donors = rng.choice(problem.n, len(rows), replace=False)
        if isinstance(whole, np.ndarray) and all(len(design.features[f].sources) == 1 for f in own):
            # Features of this column alone need not be computed again.
            kept, matrix[:, own] = matrix[:, own], whole[donors[:, None], own]
            yield own, matrix
            matrix[:, own] = kept
        else:
            shuffled = table.copy()
            shuffled[:, column] = problem.table[donors, column]
            yield own, encode(design.matrix(shuffled))


def _shuffled_predictions(fold: Fold, group: list[Params]) -> Iterator[Prediction]:
    model = fold.problem.method.fit(fold.sample, group[0], fold.seed)
    rows, rng = fold.resample.held_out, np.random.default_rng(fold.seed)
    shuffles = _shuffles(fold.problem, fold.sample.design, model.encode, rows, rng, _SHUFFLES)
    yield (plain := model.predict_encoded(next(shuffles)[1]))
    splits = model.splits()
    for changed, X in shuffles:
        yield model.predict_encoded(X) if splits is None or splits[changed].any() else plain


def by_permutation(winner: Winner, loss: Loss) -> Array:
    """The mean rise in the loss on unseen rows when a column is shuffled."""
    driver, model = winner.tuning.driver, winner.model
    problem, rng = driver.problem, np.random.default_rng(driver.seed)
    if isinstance(model, Bag):
        judges = list(model.unseen_rows(problem.n))
        every_row = np.arange(problem.n)
        shuffles = partial(_shuffles, problem, problem.design, model.ranks.apply, every_row, rng)
        if loss.metric is None and not problem.response.labels:
            # Breiman's measure. Each shuffle is judged by its own share of the trees.
            panels = (judges[start::_SHUFFLES] for start in range(_SHUFFLES))
            totals = [list(_tree_by_tree(model, panel, shuffles(1), loss)) for panel in panels]
            losses = np.sum(totals, axis=0, keepdims=True) / len(judges)
        else:
            # A single tree is too noisy to notice a rare class, or to be scored by most metrics.
            times = min(_SHUFFLES, ceil(_ROWS_SHUFFLED / problem.n))
            predictions = _by_all_trees(model, judges, shuffles(times))
            losses = loss(winner.out_of_bag.rows, predictions)["loss"][None]
    else:
        winner.tuning.check_resampled("permutation importance")
        losses = driver.score(_shuffled_predictions, loss, [[winner.params]])[0]["loss"]
    rises = (losses[:, 1:] - losses[:, :1]).reshape(-1, len(problem.design.columns))
    if np.isnan(rises).all(axis=0).any():
        raise ValueError(
            f"{loss.metric or 'ROC'} is undefined on the unseen rows. Pass another metric=."
        )
    return np.nanmean(rises, axis=0)


def _with_swayed(judges: list[Judge], shuffles: Iterator[Shuffle]) -> Iterator[tuple[Array, Array]]:
    """Each matrix, and which trees split on what has changed. On a wide table they are few."""
    uses = np.array([member.splits() > 0 for member, _ in judges])
    for changed, ranks in shuffles:
        yield ranks, np.flatnonzero(uses.reshape(-1, ranks.shape[1])[:, changed].any(axis=1))


def _tree_by_tree(
    bag: Bag, judges: list[Judge], shuffles: Iterator[Shuffle], loss: Loss
) -> Iterator[float]:
    """For each shuffle, the sum of each tree's loss on the rows out of its bag."""
    y, weights = loss.scorer.response.values, loss.scorer.weights

    def errors(ranks: Array, panel: list[Judge]) -> list[float]:
        table = bag.read(ranks)
        return [
            bag.target.prediction(tree.outputs(table, rows)).squared_error(
                y[rows], take(weights, rows)
            )
            for tree, rows in panel
        ]

    plain = np.array(errors(next(shuffles)[1], judges))
    yield plain.sum()
    for ranks, swayed in _with_swayed(judges, shuffles):
        each = plain.copy()
        each[swayed] = errors(ranks, [judges[at] for at in swayed])
        yield each.sum()


def _by_all_trees(
    bag: Bag, judges: list[Judge], shuffles: Iterator[Shuffle]
) -> Iterator[Prediction]:
    """For each shuffle, the out-of-bag predictions."""

    def tally(ranks: Array, panel: Array) -> Array:
        return bag.tally(ranks, (judges[at] for at in panel))

    def verdict(sums: Array) -> Prediction:
        # Rounded, so that rows with the same votes tie in whatever order those were added.
        return bag.verdict(sums.round(9))[1]

    plain = next(shuffles)[1].copy()
    everyone = bag.tally(plain, judges)
    yield verdict(everyone)
    for ranks, swayed in _with_swayed(judges, shuffles):
        if len(swayed) < len(judges) / 2:
            others = everyone - tally(plain, swayed)
        else:
            others = tally(plain, np.delete(np.arange(len(judges)), swayed))
        yield verdict(others + tally(ranks, swayed))
